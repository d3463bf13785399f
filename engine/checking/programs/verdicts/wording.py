"""Puts a verdict into words."""

import numpy as np

from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes.search import Found
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.optimizers.rules import RULES

_LOSSES = {
    "half-mse": "squared error",
    "cross-entropy": "log loss",
    "mae": "absolute error",
    "huber": "Huber loss",
    "poisson": "Poisson loss",
}


def about(
    case: Case, reference: Reference, wrong: tuple[int, ...], rule: str = "gradient descent"
) -> tuple[str, str]:
    """The headline and the detail for wrong steps, which should be those of `rule`."""
    study, departure = case.study, case.departure(reference)
    if study.walk.reshaped:
        variable, shape = study.walk.reshaped
        detail = f"It starts with shape {variable.shape}, and has shape {shape} after a step."
        return f"{variable.name} changes its shape", detail
    if known := departure.named_mistake:
        return known.title, known.fix
    labels = study.replayer.labels
    if not wrong or len(wrong) == departure.followed.sum() > 1:
        return "The steps are wrong", f"They are not those of {rule} on {described(reference)}."
    names = dict.fromkeys(
        v.name if set(at) <= set(wrong) else labels[p]
        for v, at in study.replayer.places.items()
        for p in at
        if p in wrong
    )
    step = departure.by_parameter[wrong[0]]
    is_unrelated = step.kind == "unrelated"
    how = "does not follow the gradient of" if is_unrelated else f"is off ({step.words}) for"
    has_right = len(wrong) < len(labels) and departure.followed.all()
    others = " The other parameters' steps are right." if has_right else ""
    listed = [*names] if len(names) <= 3 else [*[*names][:2], f"{len(names) - 2:,} more"]
    headline = f"The step for {' and '.join(listed)} is wrong"
    return headline, f"It {how} {described(reference)}.{others}"


def mistake(case: Case, found: Found) -> Judged:
    fitted, reference, edit = found.fitted, found.fitted.reference, found.edit
    wrong: tuple[int, ...] = ()
    if found.replayer.tick != case.study.replayer.tick:
        headline = "The parameters are updated before the gradient is complete"
        detail = "They change after every row, by a sum of the rows so far."
    elif fitted.optimizer == "gd":
        wrong = case.departure(reference).wrong
        headline, detail = about(case, reference, wrong)
    else:
        headline, detail = about(case, reference, (), method(fitted))
    return Judged("mistake", headline, detail, edit.node, edit.note, edit, reference, fitted, wrong)


def unknown(why: str, reference: Reference | None = None, fitted: Fitted | None = None) -> Judged:
    return Judged("unknown", "It could not be decided", why, reference=reference, fitted=fitted)


def described(reference: Reference) -> str:
    if not isinstance(reference, Standard):
        is_residual = getattr(reference, "form", "") == "residual"
        return "the squared error of your model" if is_residual else "your cost"
    kind = "L2" if np.any(reference.l2) else "L1" if np.any(reference.l1) else ""
    penalty = f" with an {kind} penalty" if kind else ""
    return f"the {_LOSSES[reference.cost]} of a {reference.model} model{penalty}"


def method(fitted: Fitted) -> str:
    title = RULES[fitted.optimizer].title
    title = title.lower() if fitted.optimizer in ("gd", "momentum") else title
    return f"{title}, with {fitted.variation}," if fitted.variation else title
