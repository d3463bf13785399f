"""Findings about how the model suits the data, however well the descent goes."""

from functools import lru_cache

from descent_lab.engine.base.numerals import counted, show, show_grouped
from descent_lab.engine.data.categories import two_labels
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.diagnosis.cures import first_that_works
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding

_WORTH_SAYING = 1.1  # times the lowest validation loss


def separable(facts: Evidence) -> Finding | None:
    fit = facts.problem.fit
    if not fit or not fit.classifier or not fit.optimum(facts.plan.start).recedes:
        return None
    which = "Some rows can be told from the other classes with no mistake"
    if fit.classifier.accuracy(facts.point) == 1:
        which = "A boundary separates the classes perfectly"
    penalties = [
        Cure(f"Add a penalty, L2 λ = {show(l2)}", {"l2": l2, "rate": None}) for l2 in (1.0, 10.0)
    ]
    if facts.settings.optimizer != "gd":  # some rules never settle at a constant rate
        changes = {**penalties[0].changes, "optimizer": "gd"}
        penalties.append(Cure(f"{penalties[0].label}, with gradient descent", changes))
    return Finding(
        "separable",
        f"{which}, so there is no best fit.",
        "Larger weights make those predictions more certain and no others less, so the loss falls "
        "for ever while the weights grow without limit. A penalty gives the loss a minimum.",
        first_that_works(facts, penalties, or_any_other=False),
    )


def labels_as_numbers(facts: Evidence) -> Finding | None:
    fit = facts.problem.fit
    if not fit or fit.classifier or fit.model.tree or not (labels := _labels_of(fit.data)):
        return None
    changes = {"model": "logistic", "scale": "auto", "rate": None, "start": None}
    return Finding(
        "labels-as-numbers",
        f"“{fit.data.y_name}” is only ever {show(labels[0])} or {show(labels[1])}, which look like "
        "two classes.",
        "A line treats them as amounts, and can predict beyond either. The logistic model gives "
        "the probability of each class instead.",
        lambda: Cure("Use logistic regression", changes),
    )


@lru_cache(maxsize=1)
def _labels_of(data: Dataset) -> tuple[float, float] | None:
    return two_labels(data.y)


def overfitting(facts: Evidence) -> Finding | None:
    if facts.exploded or not (curve := facts.run.validation(facts.step)):
        return None
    step, then, now = curve.best_step, curve.best_loss, float(curve.loss[-1])
    stopped_for_it = facts.ending and facts.ending.rule == "patience"
    risen = now > (then if stopped_for_it else _WORTH_SAYING * then)
    if not (risen and facts.loss < (before := float(facts.run.steps(step, step).loss[0]))):
        return None
    held_out = facts.problem.fit and facts.problem.fit.data.validation
    assert held_out
    return Finding(
        "overfitting",
        f"Overfitting: the validation loss was lower at step {step:,}.",
        f"Since then the training loss has fallen from {show_grouped(before, 4)} to "
        f"{show_grouped(facts.loss, 4)}, but that on the {counted(len(held_out.y), 'row')} held "
        f"out has risen from {show_grouped(then, 4)} to {show_grouped(now, 4)}. Stopping early, a "
        "penalty or fewer terms may predict new rows better.",
        lambda: Cure(f"Stop at step {step:,}", {"steps": step}),
    )
