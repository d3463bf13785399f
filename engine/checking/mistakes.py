"""The known mistakes. Each is a small change to a right program, with its explanation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text, show, show_point
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking import wrong_gradients
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.result import Mistake
from descent_lab.engine.data.table import table_of
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES


class Suspect(NamedTuple):
    """A mistake, and the program that makes it."""

    fit: Mistake
    program: Program


def in_either_units(program: Program) -> list[Program]:
    """With scaled features, a program prints its own parameters or converts them back."""
    return [program, *[replace(program, prints_scaled=True)] * program.plan.problem.scaled]


def in_the_update(right: Program) -> Iterator[Suspect]:
    """Mistakes that no choice of rate would imitate."""
    for kind in (sequential_update, _wrong_sign, _missing_x, _not_reset, _integers, _broadcasting):
        yield from kind(right)


def sequential_update(right: Program) -> Iterator[Suspect]:
    problem = right.plan.problem
    if problem.size == 1:
        return
    each = tuple((index,) for index in range(problem.size))
    in_two = ((0,), tuple(range(1, problem.size)))
    for turns in dict.fromkeys([each, each[::-1], in_two, in_two[::-1]]):
        first, second = (problem.symbols[turn[0]] for turn in turns[:2])
        fit = Mistake(
            "sequential-update",
            "The parameters are updated one after another",
            f"The gradient for {second} is worked out after {first} has already changed. Work out "
            "every gradient first, from the old values, and only then update them all.",
        )
        yield Suspect(fit, replace(right, turns=turns))


def _wrong_sign(right: Program) -> Iterator[Suspect]:
    fit = Mistake(
        "wrong-sign",
        "The steps go uphill",
        "The gradient is added where it should be subtracted. Check the sign in the update"
        + (", and that the error is prediction − y." if right.plan.settings.table else "."),
    )
    yield Suspect(fit, replace(right, before_update=("g = -g",)))


def in_the_step_length(right: Program) -> Iterator[Suspect]:
    for kind in (_sum_not_mean, _factor_two, _one_row_too_few):
        yield from kind(right)


def _sum_not_mean(right: Program) -> Iterator[Suspect]:
    if not (problem := right.plan.problem.fit):
        return
    rows = "rows_in(_batch)" if right.plan.batches else str(problem.rows)
    if problem.cost.averaged:
        title, verb, by = "The gradient is summed over the rows, not averaged", "Divide", "*"
    else:
        title, verb, by = "The gradient is averaged, not summed", "Do not divide", "/"
    fix = f"{verb} it by the number of rows{' in the batch' if right.plan.batches else ''}."
    for factor in (1.0, 2.0 if problem.cost.divisor == 2 else 0.5):
        also = f" It is also off by a factor of 2: the cost here is {problem.cost.equation}."
        fit = Mistake("sum-not-mean", title, fix + also * (factor != 1))
        yield Suspect(fit, replace(right, before_update=(f"g = {factor}*g{by}{rows}",)))


def _factor_two(right: Program) -> Iterator[Suspect]:
    fix = "Check the 2 that comes from differentiating a square."
    if (problem := right.plan.problem.fit) and problem.cost.is_squared:
        fate = "cancels against the ½" if problem.cost.divisor == 2 else "stays"
        fix = (
            f"The cost here is {problem.cost.equation}, so the 2 from the square {fate}. "
            "If your course defines the cost otherwise, choose that cost in the settings."
        )
    for factor, size in ((2.0, "twice"), (0.5, "half")):
        fit = Mistake("factor-two", f"The gradient is {size} what it should be", fix)
        yield Suspect(fit, replace(right, before_update=(f"g = {factor}*g",)))
        if right.plan.settings.rule.rate_is == "multiple":
            program = replace(right, rate_factor=factor * right.rate_factor)
            yield Suspect(different_rate(program, right), program)


def _one_row_too_few(right: Program) -> Iterator[Suspect]:
    problem = right.plan.problem.fit
    if problem and problem.cost.averaged and problem.rows > 2:
        rows = problem.rows
        fit = Mistake(
            "different-rate",
            f"The steps are as if the rate were {show(right.rate * rows / (rows - 1))}",
            f"That is what dividing by {rows - 1:,} does. Divide by the number of rows, {rows:,}.",
        )
        yield Suspect(fit, replace(right, before_update=(f"g = g*{rows / (rows - 1)}",)))


def _missing_x(right: Program) -> Iterator[Suspect]:
    if (problem := right.plan.problem.fit) and problem.is_least_squares:
        fit = Mistake(
            "missing-x",
            "The slope's gradient is not multiplied by x",
            "Every parameter moves by the same amount, because each gradient uses the error "
            "alone. For a slope, multiply each row's error by that row's x before adding up.",
        )
        gradient = wrong_gradients.linear_gradient(problem, wrong_gradients.mean_error_for_all)
        yield Suspect(fit, replace(right, linear_gradient=gradient))


def _not_reset(right: Program) -> Iterator[Suspect]:
    fit = Mistake(
        "gradient-not-reset",
        "The gradient is not reset between steps",
        "Each step's gradient is added to the one before. Set it to zero at the start of every "
        "step; in PyTorch, call zero_grad().",
    )
    yield Suspect(fit, replace(right, before_update=("_kept = _kept + g", "g = _kept")))
    problem, batches = right.plan.problem.fit, right.plan.batches
    if problem and problem.cost.averaged:
        # A loop that adds up the rows and then divides in place divides the leftover too.
        carry = f"_kept = _kept/{batches.size if batches else problem.rows} + g"
        yield Suspect(fit, replace(right, before_update=(carry, "g = _kept")))


def _integers(right: Program) -> Iterator[Suspect]:
    fit = Mistake(
        "integer-theta",
        "The parameters are stored as integers",
        "Every update loses its fraction, so small ones never take effect. Start from floats: "
        "np.array([0.0, 0.0]), not np.array([0, 0]).",
    )
    start = np.trunc(right.start)
    yield Suspect(fit, replace(right, start=start, after_update=("theta = trunc(theta)",)))


def _broadcasting(right: Program) -> Iterator[Suspect]:
    if not (problem := right.plan.problem.fit) or not problem.is_least_squares:
        return
    fit = Mistake(
        "broadcasting",
        "An (m,) array is combined with an (m, 1) one",
        "prediction − y has become an m × m table of every prediction against every y. Give both "
        "the same shape, with y.ravel() or y.reshape(-1, 1).",
    )
    for wrong in (wrong_gradients.all_pairs_x_with_prediction, wrong_gradients.all_pairs_x_with_y):
        for times_rows in (False, True):  # np.mean divides by m², and np.sum(…)/m by m
            gradient = wrong_gradients.linear_gradient(problem, wrong, times_rows)
            losses = wrong_gradients.all_pairs_losses(problem, times_rows)
            yield Suspect(fit, replace(right, linear_gradient=gradient, wrong_losses=losses))


def other_scalings(right: Program) -> Iterator[Suspect]:
    settings = right.plan.settings
    for scale in ("none", "standard", "range") if settings.table else ():
        if scale != settings.scale:
            for program in changed(right, scale=scale):
                fit = _scaling(SCALES[scale], right)
                yield from (Suspect(fit, one) for one in in_either_units(program))


def in_the_data(right: Program) -> Iterator[Suspect]:
    if not (problem := right.plan.problem.fit):
        return
    x, y = problem.data.x, problem.data.y
    if x.shape[1] == 1:
        x_name, y_name = problem.data.x_names[0], problem.data.y_name
        fit = Mistake(
            "swapped-xy",
            "x and y are swapped",
            f"Your program predicts “{x_name}” from “{y_name}”. Swap the two columns where you "
            "load the data or pass it in.",
        )
        for program in _on_data(right, y[:, None], x[:, 0], right.plan.settings.scale):
            yield from (Suspect(fit, one) for one in in_either_units(program))
    for how, (scale, with_y) in _SCALINGS.items() if len(y) > 1 else ():
        for program in _on_data(right, scale(x), scale(y) if with_y else y, "none"):
            yield Suspect(_scaling(how, right), program)


def _centred(values: Floats) -> Floats:
    centred: Floats = values - values.mean(axis=0)
    return centred


# Ways to scale that are common in homework and that the settings do not offer.
_SCALINGS: dict[str, tuple[Callable[[Floats], Floats], bool]] = {
    "standardised with the sample deviation (m − 1, as in pandas and Octave)": (
        lambda v: _centred(v) / v.std(axis=0, ddof=1),
        False,
    ),
    "centred and divided by their range": (lambda v: _centred(v) / np.ptp(v, axis=0), False),
    "divided by their largest value": (lambda v: v / np.abs(v).max(axis=0), False),
    "standardised, and so is y": (lambda v: _centred(v) / v.std(axis=0), True),
    "standardised with the sample deviation (m − 1), and so is y": (
        lambda v: _centred(v) / v.std(axis=0, ddof=1),
        True,
    ),
    "scaled to the range 0 to 1, and so is y": (
        lambda v: (v - v.min(axis=0)) / np.ptp(v, axis=0),
        True,
    ),
}


def _scaling(how: str, right: Program) -> Mistake:
    ours = SCALES[right.plan.scale]
    return Mistake(
        "scaling",
        "The features are scaled differently",
        f"Your features are {how}; here they are {ours}. Scaling changes every step, so use the "
        "same on both sides.",
    )


def _on_data(right: Program, x: Floats, y: Floats, scale: str) -> Iterator[Program]:
    if np.isfinite(x).all() and np.isfinite(y).all():
        columns = {f"x{index}": column for index, column in enumerate(x.T)}
        table = table_of("", columns | {"y": y})
        yield from changed(right, table=table, x=tuple(columns), y="y", scale=scale)


def changed(right: Program, **changes: Any) -> Iterator[Program]:
    """The program under other settings, unless they cannot run at all."""
    settings, start = right.plan.settings, right.plan.start_theta
    with suppress(InputError):
        plan = Plan(settings.but(start=tuple(start.tolist()), **changes))
        factor = right.rate / plan.first_rate  # an automatic rate changes with the problem
        # Whoever scales the features types the start for the scaled ones.
        yield replace(right, plan=plan, rate_factor=factor, start=start)


def different_rate(program: Program, right: Program) -> Mistake:
    theirs, ours = exact_text(float(f"{program.rate:.12g}")), exact_text(right.rate)
    if right.plan.settings.rate is None:
        fix = (
            f"No rate is set here, so {ours} was chosen automatically, which you could not have "
            f"known. Set the rate to {theirs} and check again."
        )
    else:
        fix = f"Your steps use the rate {theirs}; here it is {ours}. Use the same on both sides."
    return Mistake("different-rate", f"The rate is {theirs}, not {ours}", fix)


def different_start(program: Program, right: Program) -> Mistake:
    theirs, ours = (show_point(right.printed(one.start).round(12), 5) for one in (program, right))
    return Mistake(
        "different-start",
        f"The start is {theirs}, not {ours}",
        f"Your run starts from {theirs}; here it starts from {ours}. Use the same on both sides.",
    )
