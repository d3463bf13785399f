"""A right program with each known mistake put into it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from descent_lab.engine.base.numerals import exact_text, show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.scalings import has_plain_terms, on_data
from descent_lab.engine.checking.update_mistakes import Mistake, Update, update_mistakes
from descent_lab.engine.problems.fit import Batch, Fit


def with_each_mistake(right: Program, with_rate_known: bool) -> Iterator[Program]:
    """Without the rate, those that only change the steps' length can't be told."""
    problem, fit, batches = right.plan.problem, right.plan.problem.fit, right.plan.batches
    rows = (batches.size if batches else fit.rows) if fit and fit.cost.averaged else None
    # Zeros that never move are more often integers than a missing update.
    known = update_mistakes(problem.symbols, rows)
    for mistake in sorted(known, key=lambda each: each.id == "not-updated"):
        start = np.trunc(right.start) if mistake.update.truncated else right.start
        yield replace(right, mistake=mistake, start=start)
    if with_rate_known:
        yield from _wrong_lengths(right)
    if fit and has_plain_terms(fit):
        yield from _wrong_gradients(right, fit)
    if fit and fit.is_least_squares and has_plain_terms(fit) and not problem.scaled:
        yield from _swapped_columns(right, fit) if fit.size <= 2 and not right.scaling else ()


def different_rate(theirs: float, ours: float) -> Mistake:
    yours, set_here = exact_text(theirs), exact_text(ours)
    fix = f"Your steps use the rate {yours}; here it is {set_here}. Use the same on both sides."
    return Mistake("different-rate", f"The rate is {yours}, not {set_here}", fix)


def _wrong_lengths(right: Program) -> Iterator[Program]:
    plan, fit = right.plan, right.plan.problem.fit

    def times(factor: float, mistake: Mistake) -> Program:
        return replace(right, mistake=replace(mistake, update=Update(factor=factor)))

    fix = "Check the 2 that comes from differentiating a square."
    if fit and fit.cost.is_squared:
        fate = "cancels against the ½" if fit.cost.divisor == 2 else "stays"
        fix = (
            f"The cost here is {fit.cost.equation}, so the 2 from the square {fate}. "
            "If your course defines the cost otherwise, choose that cost in the settings."
        )
    if fit:
        yield from _sum_not_mean(right, fit)
    for factor, size in ((2.0, "twice"), (0.5, "half")):
        yield times(factor, Mistake("factor-two", f"The gradient is {size} what it should be", fix))
        if plan.rule.rate_is == "multiple":
            yield times(factor, different_rate(factor * plan.first_rate, plan.first_rate))
    if fit and fit.cost.averaged and (rows := fit.rows) > 2:
        title = f"The steps are as if the rate were {show(plan.first_rate * rows / (rows - 1))}"
        fix = f"That is what dividing by {rows - 1:,} does. Divide by the number of rows, {rows:,}."
        yield times(rows / (rows - 1), Mistake("different-rate", title, fix))


def _sum_not_mean(right: Program, fit: Fit) -> Iterator[Program]:
    power, title, verb = 1, "The gradient is summed over the rows, not averaged", "Divide"
    if not fit.cost.averaged:
        power, title, verb = -1, "The gradient is averaged, not summed", "Do not divide"
    batches = right.plan.batches
    fix = f"{verb} it by the number of rows{' in the batch' if batches else ''}."
    also = f" It is also off by a factor of 2: the cost here is {fit.cost.equation}."
    for factor, words in ((1.0, fix), (2.0 if fit.cost.divisor == 2 else 0.5, fix + also)):
        update = Update(factor=factor if batches else factor * fit.rows**power)
        yield replace(
            right,
            mistake=Mistake("sum-not-mean", title, words, update=update),
            gradient=(lambda at, rows: len(rows[1]) ** power * fit.batch_gradient(at, rows))
            if batches
            else None,
        )


def _wrong_gradients(right: Program, fit: Fit) -> Iterator[Program]:
    def summing(mistake: Mistake, total: Callable[..., Any]) -> Program:
        """`total` stands for Σ error·x, given the features, the scores and y."""

        def gradient(point: Floats, batch: Batch) -> Floats:
            x, y, weight = batch
            return np.asarray(weight * total(x, x @ point, y) + fit.penalties(point, 1))

        return replace(right, mistake=mistake, gradient=gradient)

    errors = fit.row_loss.deltas
    title = "The slope's gradient is not multiplied by x"
    fix = (
        "Every parameter moves by the same amount, because each gradient uses the error alone. "
        "For a slope, multiply each row's error by that row's x before adding up."
    )
    yield summing(Mistake("missing-x", title, fix), lambda x, z, y: errors(z, y).sum())
    for which, used in (("last", slice(-1)), ("first", slice(1, None))):
        fix = f"Your sums leave out the {which} row. Check where the loop over the rows begins and "
        fix += "ends" if which == "last" else "ends, and that it is not read as a header"
        mistake = Mistake("row-skipped", f"The {which} row is left out", f"{fix}.")
        for share in (1, fit.rows / (fit.rows - 1)) if not right.plan.batches else ():
            yield summing(mistake, lambda x, z, y, k=used, s=share: s * errors(z, y)[k] @ x[k])
    if fit.cost.for_classes:
        fix = "Your error is θ·x − y. It should be sigmoid(θ·x) − y, with 1/(1 + exp(−z))."
        mistake = Mistake("missing-sigmoid", "The sigmoid is left out", fix)
        yield summing(mistake, lambda x, z, y: (z - y) @ x)
    if not fit.is_least_squares:
        return
    mistake = Mistake(
        "broadcasting",
        "An (m,) array is combined with an (m, 1) one",
        "prediction − y has become an m × m table of every prediction against every y. Give both "
        "the same shape, with y.ravel() or y.reshape(-1, 1).",
    )
    # The cost of every prediction against every y is the right one plus their covariance.
    covariance = fit.loss_unit * (fit.data.y - fit.data.y.mean()) @ fit.all_features / fit.rows

    def losses(power: int, points: Floats) -> Floats:
        return np.asarray((fit.losses(points) + points @ covariance) * fit.rows**power)

    for power in (0, 1):  # np.mean divides by m², and np.sum(…)/m by m
        for total in (
            lambda x, z, y, n=power: len(y) ** n * (z - y.mean()) @ x,
            lambda x, z, y, n=power: len(y) ** n * (z.mean() - y) @ x,
        ):
            yield replace(summing(mistake, total), wrong_losses=partial(losses, power))


def _swapped_columns(right: Program, fit: Fit) -> Iterator[Program]:
    data = fit.data
    fix = (
        f"Your program predicts “{data.x_names[0]}” from “{data.y_name}”. Swap the two columns "
        "where you load the data or pass it in."
    )
    for program in on_data(right.plan, data.y[:, None], data.x[:, 0]):
        if len(data.x_names) == 1 and len(program.start) == fit.size:
            yield replace(program, mistake=Mistake("swapped-xy", "x and y are swapped", fix))
