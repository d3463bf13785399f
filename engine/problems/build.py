"""From settings to a problem. The slow parts are remembered, so a new rate costs nothing."""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import Dataset, choose_columns, select
from descent_lab.engine.data.split import split
from descent_lab.engine.data.table import Table
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.models.links import MODELS, Link
from descent_lab.engine.models.losses import LOSSES, Loss
from descent_lab.engine.models.penalties import RIDGE, Penalty
from descent_lab.engine.problems.classifier import Classifier, Logistic
from descent_lab.engine.problems.fit import UNCONSTRAINED, Constraints, Fit
from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.least_squares import LeastSquares
from descent_lab.engine.problems.linear.basis import exponents
from descent_lab.engine.problems.linear.reduction import Reduction, in_suitable_basis, reduce_data
from descent_lab.engine.problems.linear.scaling import automatic_scale
from descent_lab.engine.problems.linear_model import LinearModel
from descent_lab.engine.problems.model import Model
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.problems.softmax import ScorePerClass, Softmax
from descent_lab.engine.problems.typed_formula import TypedFormula, typed_formula
from descent_lab.engine.problems.typed_model import TypedModel
from descent_lab.engine.problems.weight_names import weight_names_in
from descent_lab.engine.settings.settings import BasisName, Settings

P = ParamSpec("P")
T = TypeVar("T")


def problem_for(settings: Settings) -> Problem:
    if settings.table is None:
        return _formula(settings.formula or "")
    link = link_for(settings)
    seed = settings.seed if settings.validation and settings.shuffle else None
    data = _dataset(
        settings.table, settings.x, settings.y, link.classifies, settings.validation, seed
    )
    loss = _loss(settings, link, data)
    penalty = Penalty(RIDGE, settings.l2) if settings.l2 else None
    model = (
        _typed(settings, data, loss) if settings.is_typed else _linear(settings, data, link, loss)
    )
    return _fit(data, model, loss, penalty, Constraints(settings.l1, _places(settings, model)))


def model_name(settings: Settings) -> str:
    """The model that is used, which is never "auto"."""
    if settings.model != "auto" or settings.table is None:
        return settings.model
    y = choose_columns(settings.table, settings.x, settings.y)[1]
    return "logistic" if y.kind == "text" else "linear"


def link_for(settings: Settings) -> Link:
    return MODELS.get(model_name(settings), MODELS["linear"])


def loss_name(settings: Settings) -> str:
    return link_for(settings).loss if settings.cost == "auto" else settings.cost


def _loss(settings: Settings, link: Link, data: Dataset) -> Loss:
    loss = LOSSES[link.loss if settings.cost == "auto" else settings.cost]
    if loss.for_classes and not link.classifies:
        raise InputError(f"{loss.title} is for the logistic model.", "cost")
    if len(data.classes) > 2 and not loss.for_classes:
        raise InputError("With three classes or more, the cost must be cross-entropy.", "cost")
    return loss.given("δ", settings.delta)


def _given_scale(settings: Settings) -> str | None:
    """None if it is still to be chosen. Decorrelating would mix what must be told apart."""
    scale = settings.resolved.scale if settings.scale == "auto" else settings.scale
    if scale == "whiten" and settings.fixed:
        raise InputError("Decorrelating mixes the parameters, so none can be held still.", "scale")
    return scale or ("standard" if settings.l2 or settings.l1 or settings.fixed else None)


def _linear(settings: Settings, data: Dataset, link: Link, loss: Loss) -> Model:
    terms = settings.degree, settings.interactions, settings.resolved.repeats_terms
    reduction = _reduction(data, *terms, settings.intercept, settings.resolved.basis)
    is_least_squares = loss.is_squared and link.prediction == "z"
    scale = _given_scale(settings) or automatic_scale(reduction, is_least_squares)
    model = _linear_model(reduction, scale, link, True)
    if any(not model.is_weight[place] for place, _ in _places(settings, model)):
        return _linear_model(reduction, scale, link, False)
    return model


def _typed(settings: Settings, data: Dataset, loss: Loss) -> Model:
    for name, what in (
        ("degree", "a degree"),
        ("interactions", "products"),
        ("intercept", "an intercept"),
    ):
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(
                f"A typed model has just the terms typed, so {what} can't be set.", name
            )
    if (scale := _given_scale(settings) or "whiten") == "range":
        raise InputError("A typed model's parameters have no range to be scaled to.", "scale")
    formula = typed_formula(settings.model, len(data.x_names))
    given = settings.start if isinstance(settings.start, tuple) else ()
    start = [*given] if len(given) == len(formula.names) else [1.0] * len(formula.names)
    for place, value in _named_places(settings, formula.names):
        start[place] = value
    if not _given_scale(settings):
        return _better_scaled(formula, data, loss, tuple(start)).model
    if len(at := settings.resolved.scaled_at or start) != len(start):
        raise InputError("The scaling needs one number for each parameter.", "scale")
    return _typed_model(formula, data, scale, tuple(at))


def _places(settings: Settings, model: Model) -> tuple[tuple[int, float], ...]:
    if not settings.fixed:
        return ()
    return _named_places(settings, model.names, weight_names_in(model), model.term_names)


def _named_places(
    settings: Settings, names: Sequence[str], *other_names: Sequence[str]
) -> tuple[tuple[int, float], ...]:
    """Capitals count only where two names differ in nothing else, as A and a do."""
    spellings = [
        (spelling, place)
        for texts in (names, *other_names)
        for place, text in enumerate(texts)
        for spelling in (text, symbol(text), unicodedata.normalize("NFKC", symbol(text)))
    ]
    fixed = {}
    for name, value in settings.fixed:
        places = {place for text, place in spellings if text == name} or {
            place for text, place in spellings if text.casefold() == name.casefold()
        }
        if not places:
            listed = ", ".join(names[:8]) + (", …" if len(names) > 8 else "")
            raise InputError(f"There is no parameter “{name[:40]}”. They are {listed}.", "fixed")
        if len(places) > 1:
            either = " or ".join(names[place] for place in sorted(places))
            raise InputError(f"“{name[:40]}” could mean {either}. Write which.", "fixed")
        fixed[places.pop()] = value
    if len(fixed) == len(names):
        raise InputError("Every parameter is held still, so there is nothing to fit.", "fixed")
    return tuple(sorted(fixed.items()))


@lru_cache(maxsize=16)
def _formula(text: str) -> Formula:
    return Formula(text)


def _while_in_use(make: Callable[P, T]) -> Callable[P, T]:
    """Remembers the latest result, and any other for as long as some run holds on to it."""
    made = WeakValueDictionary[Hashable, T]()

    @lru_cache(maxsize=1)
    def remembered(*arguments: Any) -> T:
        if (found := made.get(arguments)) is None:
            found = made[arguments] = cast(Callable[..., T], make)(*arguments)
        return found

    return cast(Callable[P, T], remembered)


@_while_in_use
def _dataset(
    table: Table, x: tuple[str, ...], y: str | None, classify: bool, share: float, seed: int | None
) -> Dataset:
    data = select(table, x, y, classify)
    return split(data, share, seed) if share else data


@_while_in_use
def _reduction(
    data: Dataset,
    degree: int,
    interactions: bool,
    repeats: bool,
    intercept: bool,
    basis: BasisName | None,
) -> Reduction:
    """A saved run names its basis. It is one problem with a run that chooses the same."""
    if not basis:
        return in_suitable_basis(
            partial(_reduction, data, degree, interactions, repeats, intercept)
        )
    powers = exponents(data.is_indicator, degree, interactions, repeats)
    reduction = reduce_data(data, powers, intercept, basis)
    if not reduction.in_terms.weight.any():
        raise InputError("Every x is 0, so a fit with no intercept has nothing to go on.", "x")
    return reduction


@_while_in_use
def _linear_model(reduction: Reduction, scale: str, link: Link, shifted: bool) -> Model:
    model, classes = LinearModel(reduction, scale, link, shifted), reduction.data.classes
    return ScorePerClass(model, classes) if len(classes) > 2 else model


@_while_in_use
def _typed_model(
    formula: TypedFormula, data: Dataset, scale: str, at: tuple[float, ...]
) -> TypedModel:
    return TypedModel(formula, data, scale, np.array(at))


def _decorrelated(formula: TypedFormula, data: Dataset, at: tuple[float, ...]) -> TypedModel:
    """Parameters that do each other's work can't be, and are only brought to one size."""
    model = _typed_model(formula, data, "whiten", at)
    return _typed_model(formula, data, "standard", at) if model.is_singular else model


@_while_in_use
def _better_scaled(
    formula: TypedFormula, data: Dataset, loss: Loss, start: tuple[float, ...]
) -> Fit:
    """Decorrelated at the best fit, where most steps are taken, unless that is much the worse."""
    theta, first = np.array(start), _decorrelated(formula, data, start)
    fit = _fit(data, first, loss, None, UNCONSTRAINED)
    if (found := fit.optimum(fit.to_points(theta))).point is None:
        return fit
    best = fit.to_theta(found.point)
    second = _decorrelated(formula, data, tuple(best.tolist()))
    if not second.condition(theta, best) < 10 * first.condition(theta, best):
        return fit
    other = _fit(data, second, loss, None, UNCONSTRAINED)
    is_as_low = other.optimum(other.to_points(theta)).loss <= found.loss + 1e-9 * fit.y_scale**2
    return other if is_as_low else fit


@_while_in_use
def _fit(
    data: Dataset, model: Model, loss: Loss, penalty: Penalty | None, constraints: Constraints
) -> Fit:
    """The one place that picks a class, by which fast path the parts allow."""
    kind = Fit
    is_plain = loss.is_squared and model.link.prediction == "z" and constraints == UNCONSTRAINED
    if data.classes:
        kind = Softmax if len(data.classes) > 2 else Logistic if loss.for_classes else Classifier
    elif is_plain and isinstance(model, LinearModel):
        return LeastSquares(model, loss, penalty)
    return kind(data, model, loss, penalty, constraints)


def fitting_start(settings: Settings) -> Settings:
    """After a change of model, drop a start that no longer has one number per parameter."""
    if isinstance(settings.start, tuple) and len(settings.start) != problem_for(settings).size:
        return settings.but(start=None)
    return settings
