"""Which model is fitted, and what makes it more or less flexible."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.formulas.display import written
from descent_lab.engine.formulas.terms import joined, letter
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.problems.build import loss_name, model_name
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.parsing import parse_setting
from descent_lab.engine.settings.settings import MAX_DEGREE, Settings
from descent_lab.gui.maths.label import MathsLabel
from descent_lab.gui.panels.form import Changes, Field, Form
from descent_lab.gui.panels.sliding import RefitSlider, decades_around, log_values
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import Choice, OneLine, column

_TYPED = "\n"  # no model has this name
_LONGEST = 160
# What was chosen for one model means nothing for another.
_AFRESH: Changes = {"start": None, "rate": None, "scale": "auto"}
_NO_MORE_TERMS: Changes = {"degree": 1, "interactions": False, "intercept": True}


def _kind_of(settings: Settings) -> str:
    return _TYPED if settings.is_typed else model_name(settings)


class ModelChoice(QWidget):
    """A named model, or a typed one and how it was understood."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        titles = {name: link.full_title for name, link in MODELS.items()}
        self.kind = form.choice(
            "model",
            "",
            "The model: how a row is predicted",
            titles | {_TYPED: "Typed model"},
            lambda plan: _kind_of(plan.settings),
            self._read_kind,
        )
        self.kind.control.setAccessibleName("Model")
        self.typed = form.text(
            "typed model",
            "",
            "Such as a*exp(b*x). The feature is x, or x1, x2, … Other names are parameters.",
            lambda plan: plan.settings.model,
            lambda text: {"model": parse_setting("model", text)},
            wide=True,
        )
        self.typed.control.setAccessibleName("Typed model")
        self.understood = MathsLabel(current_theme(), 18, wraps=True)
        self.setLayout(column(self.kind, self.typed, self.understood, gap=6))
        form.synced.connect(self._sync)

    def _read_kind(self, key: str) -> Changes:
        snapshot = self._form.controller.snapshot
        if key == _kind_of(self._form.controller.editor.settings):
            return {}
        if key != _TYPED:
            return {"model": key, **_AFRESH}
        count = len(snapshot.fit.data.x_names)
        terms = [f"w{n}*x{n}" for n in range(1, count + 1)] if count > 1 else ["a*x"]
        return {"model": " + ".join([*terms, "b"]), **_AFRESH, **_NO_MORE_TERMS}

    def _sync(self, plan: Plan) -> None:
        fit = plan.problem.fit
        tree = fit.model.tree if fit else None
        self.setVisible(fit is not None)
        self.kind.setVisible(fit is not None)
        appears = tree is not None and self.typed.isHidden() and self.kind.control.hasFocus()
        self.typed.setVisible(tree is not None)
        self.understood.setVisible(tree is not None)
        if tree is not None:
            self.understood.set_theme(current_theme())
            formula = written(tree, longest=_LONGEST)
            self.understood.say(joined("=", letter("ŷ").of("model"), formula))
        if appears:
            self.typed.control.setFocus()


class Flexibility(QWidget):
    """The terms, the penalties, and the rows that are held out to judge them."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.degree = form.text(
            "degree",
            "Degree",
            f"Fit a polynomial: x, x², … up to degree {MAX_DEGREE}",
            lambda plan: str(plan.settings.degree),
        )
        RefitSlider(form, "degree", lambda _: range(1, MAX_DEGREE + 1)).setSingleStep(1)
        self.products = form.tick(
            "interactions", "Products too", "Also x₁x₂, x₁²x₂ and so on, up to the degree"
        )
        self._form, self._in_use = form, set[str]()
        self._offered: tuple[str, ...] | None = None
        others = [
            self._penalty(form, "l2", "Ridge λ", "L2: adds λ/2m·Σw² to the loss. Weights shrink."),
            self._penalty(
                form, "l1", "Lasso λ", "L1: adds λ/m·Σ|w| to the loss. Some weights become 0."
            ),
            form.text(
                "validation",
                "Held out",
                "The share of the rows that is kept from the fit, to validate it",
                lambda plan: f"{plan.settings.validation * 100:.10g}%",
            ),
        ]
        RefitSlider(
            form,
            "validation",
            lambda _: [n / 20 for n in range(19)],
            lambda plan: plan.settings.validation,
        ).setSingleStep(1)
        self.setLayout(column(self.degree, self.products, *others, gap=4))
        form.controller.opened.connect(self._in_use.clear)
        form.synced.connect(self._sync)

    @staticmethod
    def _penalty(form: Form, name: str, caption: str, meaning: str) -> Field:
        field = form.text(
            name,
            caption,
            f"{meaning} The intercept is left alone.",
            lambda plan: exact_text(getattr(plan.settings, name)),
        )
        RefitSlider(form, name, lambda plan: _strengths(plan, name))
        return field

    def _sync(self, plan: Plan) -> None:
        settings, fit = plan.settings, plan.problem.fit
        has_terms = fit is not None and not settings.is_typed
        several = fit is not None and len(fit.data.x_names) > 1
        applies = dict.fromkeys(("l2", "l1", "validation"), fit is not None) | {
            "degree": has_terms,
            "interactions": has_terms
            and several
            and (settings.degree > 1 or settings.interactions),
        }
        self._in_use |= {name for name in applies if getattr(settings, name)}
        for name, wanted in applies.items():
            self._form.fields[name].setVisible(
                wanted and (self._offered is None or name in {*self._in_use, *self._offered})
            )
        count = f"Degree, {plan.problem.size} weights" if settings.degree > 1 else "Degree"
        assert isinstance(self.degree.caption, OneLine)
        self.degree.caption.say(count, "Degree")

    def offer(self, names: tuple[str, ...] | None) -> None:
        """Shows these, or with None all, and any that has been used, even if it is now 0."""
        if names != self._offered:
            self._offered = names
            self._form.sync()


def _strengths(plan: Plan, name: str) -> list[float]:
    """Up to where the weights are gone: λ is set against a sum over the rows."""
    if not (fit := plan.problem.fit):
        return []
    most = fit.rows * (fit.y_scale if name == "l1" else 10)
    top = decades_around(most)[1]
    return [0.0, *log_values(top - (4 if name == "l1" else 7), top)]


def is_about_the_model(plan: Plan) -> bool:
    """Whether these controls matter enough to be in view."""
    settings, fit = plan.settings, plan.problem.fit
    used = settings.degree > 1 or settings.l2 or settings.l1 or settings.validation
    return bool(fit and (used or fit.classifier))


class LossControls(QWidget):
    """The cost, and parameters that are held still."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self.cost = form.choice(
            "cost",
            "Cost",
            "How the errors e are summed up, for m rows: "
            + "; ".join(f"{c.title} {c.equation}" for c in LOSSES.values()),
            {},
            lambda plan: loss_name(plan.settings),
            self._read_cost,
        )
        self.delta = form.text(
            "delta",
            "Huber δ",
            "Errors up to δ count by their squares, and larger ones in proportion",
            lambda plan: exact_text(plan.settings.delta),
        )
        RefitSlider(form, "delta", self._deltas)
        self.intercept = form.tick("intercept", "Intercept", "Off: the score is 0 where x is 0")
        self.fixed = form.text(
            "fixed",
            "Hold",
            "Parameters to hold still, in the data's units, such as θ0=7, θ2=0",
            lambda plan: ", ".join(f"{n}={exact_text(v)}" for n, v in plan.settings.fixed),
            wide=True,
        )
        self.setLayout(column(self.cost, self.delta, self.intercept, self.fixed, gap=8))
        form.synced.connect(self._sync)

    @staticmethod
    def _deltas(plan: Plan) -> Sequence[float]:
        top = decades_around(fit.y_scale)[1] if (fit := plan.problem.fit) else 0
        return log_values(top - 3, top + 1)

    def _read_cost(self, key: str) -> Changes:
        return {} if key == loss_name(self._form.controller.editor.settings) else {"cost": key}

    def _sync(self, plan: Plan) -> None:
        settings, fit = plan.settings, plan.problem.fit
        self.setVisible(fit is not None)
        for field in (self.cost, self.fixed):
            field.setVisible(fit is not None)
        self.intercept.setVisible(fit is not None and not settings.is_typed)
        self.delta.setVisible(Settings.has_delta(settings.cost))
        if fit:
            classes = len(fit.data.classes)
            assert isinstance(self.cost.control, Choice)
            self.cost.control.offer(
                {
                    name: loss.title
                    for name, loss in LOSSES.items()
                    if (classes > 0 if loss.for_classes else classes < 3)
                }
            )
            example = self._form.controller.snapshot.symbols.theta[0]
            self.fixed.control.setProperty("placeholderText", f"such as {example}=0")
