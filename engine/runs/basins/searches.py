"""A rule's search, for many runs at once. A run that has no step to take is given one of 0."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.optimizers.searches import NoStep, backtrack
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.plan import Plan

# From the rule's values, in which theta and g have shape (size, count).
Search = Callable[[Mapping[str, Any]], Floats]


def search_for_many(plan: Plan) -> tuple[Search | None, float]:
    """The search, and roughly its nanoseconds for each run."""
    problem, search = plan.problem, plan.rule.search
    cells = fit.rows * fit.size if (fit := problem.fit) and fit.is_costly else 0
    if not search:
        return None, 0
    if search.function is backtrack:
        return partial(_backtrack, problem), 100 * problem.size + 30 * cells
    if plan.rule.uses_hessian and problem.hessian_trees:
        hessians = evaluator(problem.hessian_trees, problem.names, ARRAY)
        return partial(_newton, hessians), 150 * problem.size**2
    return partial(_one_by_one, plan), 400_000 + 300 * cells


def _one_by_one(plan: Plan, values: Mapping[str, Any]) -> Floats:
    assert plan.rule.search
    call, theta = plan.rule.search.statement[1], values["theta"]
    function, found = plan.stepper.functions[call.op], np.zeros_like(theta)
    arguments = [values.get(arg.name, plan.stepper.values.get(arg.name)) for arg in call.args]
    for run in np.flatnonzero(np.isfinite(values["g"]).all(axis=0)):
        with suppress(NoStep):
            found[:, run] = function(*(a[..., run] if np.ndim(a) else a for a in arguments))
    return np.where(np.isfinite(values["g"]), found, np.nan)


def _newton(hessians: Callable[..., tuple[Any, ...]], values: Mapping[str, Any]) -> Floats:
    theta, g = values["theta"], values["g"]
    size, count = theta.shape
    entries = np.broadcast_arrays(*hessians(*theta), theta[0])[:-1]
    curvature = np.reshape(entries, (size, size, count))
    unit = np.sqrt(np.abs(curvature.diagonal().T))
    unit[unit == 0] = 1
    even = (curvature / unit / unit[:, None]).transpose(2, 0, 1)
    singular = ~(np.abs(np.linalg.det(even)) > 1e-15 * size)
    even[singular] = np.eye(size)
    direction = np.linalg.solve(even, (g / unit).T[..., None])[..., 0].T / unit
    return np.where(singular, 0 * g, direction)


def _backtrack(problem: Problem, values: Mapping[str, Any]) -> Floats:
    theta, g = values["theta"], values["g"]
    rates, shrink, armijo = (
        np.full(theta.shape[1], values[name]) for name in ("rate", "shrink", "armijo")
    )
    here, promised = problem.losses(theta.T), armijo * (g * g).sum(axis=0)
    found, trying = np.zeros(len(rates)), np.flatnonzero(np.isfinite(promised) & g.any(axis=0))
    for _ in range(1100):
        if not len(trying):
            break
        points = theta[:, trying]
        trials = points - rates[trying] * g[:, trying]
        drops = here[trying] - problem.losses(trials.T)
        enough = (drops >= rates[trying] * promised[trying]) & (drops > 0)
        found[trying[enough]] = rates[trying[enough]]
        trying = trying[~enough & (trials != points).any(axis=0)]
        rates[trying] *= shrink[trying]
    return found
