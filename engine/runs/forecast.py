"""How many more steps a run needs, worked out from the curvature rather than by taking them."""

import math

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Quadratic
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.step_details import apply_rule

_SMALL = 1e-7  # below this, rate × curvature is lost beside 1, and progress is in proportion to it


def _shrink_per_step(plan: Plan, products: Floats) -> Floats:
    """The log of the factor by which the error shrinks each step, for each rate × curvature."""
    state, safe = plan.equations.state, np.clip(products, _SMALL, 1e100)
    matrix = np.empty((len(products), len(state), len(state)))
    for column, unit in enumerate(state):
        values = {name: np.full(len(products), float(name == unit)) for name in state}
        given = {**values, **plan.settings.hyperparameters, "rate": 1, "g": safe * values["theta"]}
        after = {line.name: line.result for line in apply_rule(plan, given)}
        matrix[:, :, column] = np.transpose([after[name] for name in state])
    factors = np.abs(np.linalg.eigvals(matrix)).max(axis=1)
    return np.asarray(-np.log(np.maximum(factors, 1e-300)) * np.minimum(products / _SMALL, 1))


def momentum_kept(plan: Plan) -> float:
    """The share of the velocity that outlasts one step: β. It is 0 for a rule with none."""
    if not (velocity := plan.rule.momentum):
        return 0.0
    at_rest = {name: np.array([float(name == velocity)]) for name in (*plan.equations.state, "g")}
    lines = apply_rule(plan, {**at_rest, **plan.settings.hyperparameters, "rate": 1, "t": 1})
    return float({line.name: line.result for line in lines}[velocity][0])


@np.errstate(all="ignore")
def steps_needed(plan: Plan, quadratic: Quadratic, point: Floats, rate: float) -> float:
    """Until converged, for a rule whose step is linear in the gradient. Infinite if unstable."""
    best = quadratic.nearest_minimum(point)
    offsets = (quadratic.directions * ((point - best) @ quadratic.directions)).T
    distances = plan.problem.tolerances(best, offsets, plan.start)
    shrink = _shrink_per_step(plan, rate * quadratic.curvatures)
    far = ~(distances <= 1)
    if (shrink[far] <= 0).any():
        return math.inf
    needed = float((np.log(distances[far]) / shrink[far]).max(initial=1))
    return needed if needed < 1e300 else math.inf
