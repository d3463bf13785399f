"""What trial runs have in common. They are bounded by work, never by the clock, so they repeat."""

import numpy as np

from descent_lab.engine.base.numerals import round_down
from descent_lab.engine.formulas.tree import walk
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run

_MOST_STEPS = 30_000


def affordable_steps(plan: Plan, microseconds: float) -> int:
    """A round number of steps that takes roughly this long, reckoned from the size of a step."""
    size, lines = plan.problem.size, len(plan.rule.equations)
    code = 6 * len(walk(plan.problem.gradient_trees))
    on_floats = plan.stepper.on_floats
    cost = code / 400 + size * lines / 10 if on_floats else 5 + 3 * lines + size**2 / 200
    if plan.problem.is_costly and (fit := plan.problem.fit):
        cost += (5 + fit.rows * (size + 10) / 1000) * (10 if plan.rule.search else 1)
    if plan.rule.search:
        cost += 20 + code * size / 100
    if plan.batches:
        cost += 1 + plan.batches.size * size / 50
    return int(round_down(min(microseconds / cost, _MOST_STEPS)))


@np.errstate(all="ignore")
def try_for(run: Run, steps: int) -> int:
    """Takes up to `steps` steps, and returns how many.

    Beside a pole or the domain's edge, a line search backtracks hundreds of times for each step.
    Such a trial is given up when it has done the work that was allowed for.
    """
    if not run.plan.rule.search or run.plan.rule.uses_hessian:
        return run.advance(0, steps)[0]
    last, halvings = 0, 0.0
    while last < steps and halvings < 10 * steps and not run.ending_at(last):
        first, last = last, run.advance(last, min(last + 4, steps))[0]
        taken = run.steps(first, last)
        shares = taken.step_size[1:] / (taken.rate * taken.gradient_norm)[:-1]
        halvings += np.nan_to_num(-np.log2(shares)).clip(0, 1000).sum()
    return last


@np.errstate(all="ignore")
def arrival(run: Run, last: int) -> int | None:
    """The step from which the run stays converged as far as `last`, if there is one."""
    ending = run.ending_at(last)
    if (ending and ending.broke_down) or not run.converged(last):
        return None
    points = run.steps(0, last).points
    away = np.flatnonzero(
        run.problem.tolerances(points[-1], points - points[-1], run.plan.start) > 1
    )
    step = int(away.max(initial=-1)) + 1
    at_rest = ending is not None and ending.cause in ("settled", "no-step")
    # A run that has only just arrived may be passing through.
    return step if at_rest or step <= 0.9 * last or _stays(run, last) else None


def _stays(run: Run, last: int) -> bool:
    state = run.steps(last, last).states[0]
    point = state[: run.problem.size]
    ahead = run.plan.advance(state, last, 16)[0][:, : run.problem.size]
    return bool((run.problem.tolerances(point, ahead - point, run.plan.start) <= 2).all())
