"""Final values that come with no step number: where in the run they belong."""

from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.compare import Agreement, Comparer, wanted_steps
from descent_lab.engine.checking.evidence import is_beyond_chance
from descent_lab.engine.checking.layouts import MAX_STEP, Layout
from descent_lab.engine.checking.mistakes import in_either_units
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings

_SLICE_SECONDS = 0.02
_SEARCHED_COST = 1e6  # of looking through the right run; each wrong one gets a tenth


def says_when_to_end(settings: Settings) -> bool:
    return settings.steps != Settings.steps or bool(settings.stop)


def at_the_end(layouts: Sequence[Layout], right: Program, effort: Effort) -> list[Layout]:
    """Puts them where the run ends. If the settings leave that open, any step will do."""
    settings = right.plan.settings
    run = _finished(settings, effort)
    if run.last > MAX_STEP:
        raise InputError(
            f"These look like final values, but the run goes past step {MAX_STEP:,}, which is the "
            "furthest that is checked. Set fewer steps, or print the step number.",
            "trace",
        )
    limit = min(settings.steps, MAX_STEP)
    if not says_when_to_end(settings):
        steps = np.append(run.last, np.arange(1, _SEARCHED_COST / 10 / right.step_cost, dtype=int))
    else:
        # The student's program runs its full count, whether or not it has settled or overflowed.
        stopped = run.ending is not None and run.ending.rule
        steps = np.array([run.last, limit] if stopped else [limit, run.last])
    return [layout.ending_at(steps) if layout.is_final_only else layout for layout in layouts]


def elsewhere(layouts: Sequence[Layout], right: Program, effort: Effort) -> Agreement | None:
    """The first step of the right run, carried on if need be, that has the final values."""
    longest = right.plan.settings.but(steps=int(_SEARCHED_COST / right.step_cost), stop=None)
    steps = np.arange(_finished(longest, effort).last + 1)
    anywhere = [layout.ending_at(steps) for layout in layouts if layout.is_final_only]
    for program in in_either_units(right):
        found = Comparer(program, wanted_steps(anywhere), effort).best(anywhere)
        if found.is_whole and is_beyond_chance(found, program):
            return found
    return None


def _finished(settings: Settings, effort: Effort) -> Run:
    run = Run(settings)
    while not run.ending and run.last <= MAX_STEP:
        run.finish(_SLICE_SECONDS)
        effort.spend(0)  # a chance to cancel
    return run
