"""The ways in which a right program may scale its data."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.program import Program, right_program
from descent_lab.engine.data.table import table_of
from descent_lab.engine.problems.build import model_name
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES

_MOST_CELLS = 10**6  # of data that is copied to try it in another form

# How homework scales a column: (the setting that it counts as, what is subtracted, the divisor).
Measure = Callable[[Floats], Any]
_SCALINGS: dict[str, tuple[str, Measure, Measure]] = {
    "standardised with the sample deviation (m − 1)": (
        "standard",
        np.mean,
        lambda values: values.std(ddof=1),
    ),
    SCALES["standard"]: ("standard", np.mean, np.std),
    SCALES["range"]: ("range", np.min, np.ptp),
    "centred and divided by their range": ("", np.mean, np.ptp),
    "divided by their largest value": ("", lambda values: 0.0, lambda values: abs(values).max()),
}


def in_either_units(program: Program) -> list[Program]:
    """With scaled features, a program prints its own parameters or converts them back."""
    return (
        [replace(program, prints_theta=True), program] if program.plan.problem.scaled else [program]
    )


def unscaled(plan: Plan) -> Iterator[Program]:
    """Most homework does not scale, whatever is set."""
    if plan.problem.scaled:
        yield from (replace(one, scaling=SCALES["none"]) for one in _changed(plan, scale="none"))


def scaled_otherwise(plan: Plan) -> Iterator[tuple[Program, bool]]:
    """Each with whether the settings allow for it."""
    fit = plan.problem.fit
    if not fit or not has_plain_terms(fit) or fit.fixed or not fit.model.reduction:
        return
    basis, y = fit.model.reduction.basis, fit.data.y
    terms = basis.terms(fit.data.x)[:, int(basis.intercept) :]
    for with_y in (False,) if fit.classifier else (False, True):
        for how, (setting, centre, spread) in _SCALINGS.items():
            shifts, spreads = np.array([(centre(term), spread(term)) for term in terms.T]).T
            y_shift, y_spread = (centre(y), spread(y)) if with_y else (0.0, 1.0)
            matrix, offset = np.diag(y_spread / spreads), np.zeros(fit.size)
            if basis.intercept:
                matrix = np.diag(y_spread / np.append(1, spreads))
                matrix[0, 1:], offset[0] = -y_spread * shifts / spreads, y_shift
            for program in on_data(plan, (terms - shifts) / spreads, (y - y_shift) / y_spread):
                yield (
                    replace(
                        program,
                        matrix=matrix,
                        offset=offset,
                        loss_unit=y_spread ** (2 if fit.cost.is_squared else 1),
                        scaling=f"{how}, and so is y" if with_y else how,
                    ),
                    plan.settings.scale in ("auto", setting),
                )


def has_plain_terms(fit: Fit) -> bool:
    """Each parameter multiplies one column, and there are few enough rows to try things on."""
    is_small = 1 < fit.rows <= _MOST_CELLS / fit.size
    return bool(fit.model.reduction) and len(fit.data.classes) <= 2 and is_small


def on_data(plan: Plan, x: Floats, y: Floats) -> Iterator[Program]:
    if np.isfinite(x).all() and np.isfinite(y).all():
        columns = {f"x{index + 1}": column for index, column in enumerate(x.T)}
        changes = {"scale": "none", "degree": 1, "interactions": False, "validation": 0}
        table, model = table_of("", columns | {"y": y}), model_name(plan.settings)
        settings = {"x": tuple(columns), "y": "y", "model": model, "cost": plan.settings.cost}
        yield from _changed(plan, table=table, **settings, **changes)


def _changed(plan: Plan, **changes: Any) -> Iterator[Program]:
    """The right program under other settings, unless they can't run at all."""
    settings = plan.settings
    kept = {"rate": plan.first_rate, "rate_changes": settings.rate_changes}
    with suppress(InputError):
        # Whoever scales the features types the start for the scaled ones.
        start = tuple(plan.start_theta.tolist())
        yield right_program(Plan(settings.but(start=start, **kept, **changes)))
