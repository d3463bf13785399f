"""Puts a verdict into words."""

import numpy as np

from descent_lab.engine.checking.programs.evidence import blame
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes.search import Found
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.optimizers.rules import RULES


def wrong_parameters(case: Case, reference: Reference) -> tuple[int, ...]:
    if len(case.study.points) < 2:
        return ()
    return tuple(
        p for p, step in enumerate(blame.parameter_steps(case.study, reference)) if not step.agrees
    )


def about(case: Case, reference: Reference, wrong: tuple[int, ...]) -> tuple[str, str]:
    study = case.study
    if study.walk.reshaped:
        variable, shape = study.walk.reshaped
        return (
            f"{variable.name} changes its shape",
            f"It starts with shape {variable.shape}, and has shape {shape} after a step.",
        )
    if known := blame.named_mistake(study, reference):
        return known.title, known.fix
    labels = study.replayer.labels
    names = [
        v.name if set(at) <= set(wrong) else labels[p]
        for v, at in study.replayer.places.items()
        for p in at
        if p in wrong
    ]
    names = list(dict.fromkeys(names))
    if not wrong or len(wrong) == len(labels) > 1:
        return (
            "The steps are wrong",
            f"They are not those of gradient descent on {described(reference)}.",
        )
    words = blame.parameter_steps(study, reference)[wrong[0]].words
    how = "does not follow the gradient of" if words == "differs" else f"is off ({words}) for"
    others = " The other parameters' steps are right." if len(wrong) < len(labels) else ""
    return (
        f"The step for {' and '.join(names[:3])} is wrong",
        f"It {how} {described(reference)}.{others}",
    )


def mistake(case: Case, found: Found) -> Judged:
    reference, edit = found.fitted.reference, found.edit
    is_plain = found.fitted.optimizer == "gd" and found.replayer.tick == case.study.replayer.tick
    wrong = wrong_parameters(case, reference) if is_plain else ()
    headline, detail = (
        about(case, reference, wrong)
        if found.replayer.tick == case.study.replayer.tick
        else (
            "The parameters are updated before the gradient is complete",
            "They change after every row, by a sum of the rows so far.",
        )
    )
    if not is_plain and headline == "The steps are wrong":
        detail = f"They are not those of {method(found.fitted)} on {described(reference)}."
    return Judged(
        "mistake", headline, detail, edit.node, edit.note, edit, reference, found.fitted, wrong
    )


def unknown(why: str, reference: Reference | None = None, fitted: Fitted | None = None) -> Judged:
    return Judged("unknown", "It could not be decided", why, reference=reference, fitted=fitted)


def described(reference: Reference) -> str:
    if not isinstance(reference, Standard):
        is_residual = getattr(reference, "form", "") == "residual"
        return "the squared error of your model" if is_residual else "your cost"
    loss = {
        "half-mse": "squared error",
        "cross-entropy": "log loss",
        "mae": "absolute error",
        "huber": "Huber loss",
        "poisson": "Poisson loss",
    }
    penalty = (
        " with an L2 penalty"
        if np.any(reference.l2)
        else " with an L1 penalty"
        if np.any(reference.l1)
        else ""
    )
    return f"the {loss[reference.cost]} of a {reference.model} model{penalty}"


def method(fitted: Fitted) -> str:
    title = RULES[fitted.optimizer].title
    title = title.lower() if fitted.optimizer in ("gd", "momentum") else title
    return f"{title}, with {fitted.variation}," if fitted.variation else title
