"""From settings to a problem. The slow parts are remembered, so a new rate costs nothing."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.table import Table
from descent_lab.engine.models.links import MODELS, Link
from descent_lab.engine.models.losses import LOSSES, Loss
from descent_lab.engine.models.penalties import RIDGE, Penalty
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.least_squares import LeastSquares
from descent_lab.engine.problems.linear.reduction import Reduction, reduce_data
from descent_lab.engine.problems.linear_model import LinearModel
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.settings.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


def problem_for(settings: Settings) -> Problem:
    if settings.table is None:
        return _formula(settings.formula or "")
    terms = settings.degree, settings.intercept, settings.resolved.basis
    reduction = _reduction(settings.table, settings.x, settings.y, *terms)
    penalty = Penalty(RIDGE, settings.l2) if settings.l2 else None
    scale = settings.scale
    if scale == "auto":  # a penalty on mixed features would mean little
        scale = settings.resolved.scale or ("standard" if penalty else scale)
    return _fit(reduction, scale, MODELS[settings.model], LOSSES[settings.cost], penalty)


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
def _reduction(
    table: Table, x: tuple[str, ...], y: str | None, degree: int, intercept: bool, basis: str | None
) -> Reduction:
    reduction = reduce_data(select(table, x, y), degree, intercept, basis)
    if not reduction.in_terms.weight.any():
        raise InputError("Every x is 0, so a fit with no intercept has nothing to go on.", "x")
    return reduction


@_while_in_use
def _fit(reduction: Reduction, scale: str, link: Link, loss: Loss, penalty: Penalty | None) -> Fit:
    model = LinearModel(reduction, scale, link)
    if loss.is_squared and link.prediction == "z" and (not penalty or penalty.value == RIDGE):
        return LeastSquares(model, loss, penalty)
    return Fit(reduction.data, model, loss, penalty)


def fitting_start(settings: Settings) -> Settings:
    """After a change of model, drop a start that no longer has one number per parameter."""
    if isinstance(settings.start, tuple) and len(settings.start) != problem_for(settings).size:
        return settings.but(start=None)
    return settings
