"""Finds the rate at which a rule converges soonest.

The search is bounded by work and never by the clock, so it gives the same answer every time.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.trials import affordable_steps, arrival, try_for

_MICROSECONDS = 50_000  # of one trial
_FEWEST_STEPS = 20
_DECADES = range(3, -3, -1)  # around the automatic rate
_FINER = (1.9, 1.6, 1.3, 0.8, 0.65, 0.55)  # times the best round rate


class Score(NamedTuple):
    """How well one rate did. Lower is better."""

    arrival: float  # the step from which the run stays converged; infinite if there is none
    late_loss: float


def tuned_rate(plan: Plan, progress: Progress = no_progress) -> float:
    """Where no rate converges within a trial, the one that gets the loss lowest."""
    steps = min(plan.settings.steps, max(affordable_steps(plan, _MICROSECONDS), _FEWEST_STEPS))
    middle = math.floor(math.log10(min(max(plan.suited_rate, 1e-300), 1e300)))
    round_rates = [float(f"{digit}e{middle + shift}") for shift in _DECADES for digit in (5, 2, 1)]
    scores: dict[float, Score] = {}

    def best_after(rates: Iterable[float]) -> float:
        for rate in rates:
            to_beat = min((score.arrival for score in scores.values()), default=math.inf)
            scores[rate] = _score(Run(plan.settings.but(rate=rate, stop=None)), steps, to_beat)
            progress(len(scores) / (1 + len(round_rates) + len(_FINER)))
        return min(scores, key=scores.__getitem__)

    # Of equal scores the first wins, so the automatic rate stands unless it is beaten.
    best = best_after([plan.suited_rate, *round_rates])
    return best_after(float(f"{best * factor:.2g}") for factor in _FINER)


@np.errstate(all="ignore")
def _score(run: Run, steps: int, to_beat: float) -> Score:
    lost = Score(math.inf, math.inf)
    if to_beat < steps and not run.converged(try_for(run, int(to_beat))):
        return lost
    last = try_for(run, steps)
    if (ending := run.ending_at(last)) and ending.broke_down:
        return lost
    loss = run.steps(0, last).loss
    if loss.max() - loss[0] > 10 * (loss[0] - loss.min()):
        return lost  # coming back from so far out is luck
    if (step := arrival(run, last)) is not None:
        return Score(step, 0.0)
    return Score(math.inf, float(loss[last - last // 10 :].mean()))
