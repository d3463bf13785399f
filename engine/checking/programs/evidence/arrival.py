"""Whether a run ended at the minimum, and if not, what defeated it."""

from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.numerals import counted, show, show_grouped
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.measurements import MOST_NUDGED
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.diagnosis.finding import Finding


class Field(Reference):
    """For a program with no cost: its own step, taken as the gradient of some unknown one."""

    tolerance = 1e-6

    def __init__(self, replayer: Replayer) -> None:
        self._replayer = replayer

    def values(self, points: Floats) -> Floats:
        return np.full(len(points), np.nan)

    def gradients(self, points: Floats) -> Floats:
        walks = (self._replayer.walk(1, point).points for point in points)
        return np.array([w[0] - w[1] if len(w) > 1 else np.nan * points[0] for w in walks])


@dataclass(frozen=True, eq=False)
class Arrival:
    """How a run ended, judged from the curvature there."""

    start_loss: float
    end_loss: float
    has_diverged: bool
    is_close: bool
    condition: float = 1.0  # the largest curvature over the smallest
    steepest: float = np.nan
    is_saddle: bool = False


def _curvature(reference: Reference, point: Floats) -> tuple[Floats, Floats]:
    widths = 1e-4 * np.maximum(np.abs(point), 1e-2 if isinstance(reference, Standard) else 1)
    nudges = np.diag(widths)
    gradients = reference.gradients(np.vstack([point, point + nudges, point - nudges]))
    high, low = np.split(gradients[1:], 2)
    hessian = (high - low) / (2 * widths[:, None])
    return gradients[0], (hessian + hessian.T) / 2


def arrival(reference: Reference, start: Floats, end: Floats, is_noisy: bool) -> Arrival:
    """`reference` is on all the rows. A noisy run is not expected to come to rest."""
    first, last = reference.values(np.array([start, end])).tolist()
    if not (np.abs(end) < 1e100).all() or last > first + 1e-6 * abs(first) or last == np.inf:
        return Arrival(first, last, True, False)
    is_smooth = getattr(reference, "cost", "") != "mae" and not np.any(getattr(reference, "l1", 0))
    fell_little = first - last < 0.05 * abs(first)
    if len(end) > MOST_NUDGED or not is_smooth:
        return Arrival(first, last, False, not fell_little)
    gradient, hessian = _curvature(reference, end)
    if not np.isfinite(hessian).all() or not np.isfinite(gradient).all():
        return Arrival(first, last, False, not fell_little)
    scales = np.sqrt(np.abs(np.diag(hessian)))
    scales[scales == 0] = 1
    balanced = hessian / np.outer(scales, scales)
    left = np.linalg.pinv(balanced, 1e-7) @ (gradient / scales) / scales  # still to go
    curvatures, axes = np.linalg.eigh(hessian)
    travelled = end - start
    if np.isnan(first):  # with no cost to go by, a run that has left the minimum further behind
        first_left = np.linalg.norm(reference.gradients(start[None])[0])
        if np.linalg.norm(gradient) > 2 * first_left:
            return Arrival(first, last, True, False, steepest=curvatures[-1])
        drop = abs(travelled @ hessian @ (travelled / 2 - left))
    else:
        drop = first - last
    excess, best = abs(gradient @ left) / 2, end - left
    # Along the flattest direction the loss hardly shows how far there is to go.
    share_left = np.abs(axes.T @ left) / (np.abs(axes.T @ (travelled - left)) + 1e-300)
    error = np.abs(left) / (
        np.abs(best) + 0.05 * np.abs(best).max() + 1e-3 * np.abs(travelled).max() + 1e-300
    )
    condition = abs(curvatures[-1] / curvatures[0]) if curvatures[0] else np.inf
    has_stalled = (
        share_left[0] > 0.5 and condition > 1000 and error.max() > (0.3 if is_noisy else 0.01)
    )
    is_far = (
        error.max() > 0.25 and excess > 0.1 * abs(last) and excess > 1e-4 * drop and not is_noisy
    )
    is_close = (
        excess <= (0.05 if is_noisy else 0.02) * drop + 1e-12 * abs(np.nan_to_num(last))
        and not has_stalled
        and not is_far
    )
    is_saddle = bool(np.linalg.eigvalsh(balanced)[0] < -1e-3 and not is_noisy and len(end) < 4)
    return Arrival(
        first,
        last,
        False,
        bool(is_close) and not is_saddle,
        condition,
        curvatures[-1],
        is_saddle and is_close,
    )


def plain_finding(ending: Arrival, steps: int, rate: float, was_stopped: bool) -> Finding:
    """For a run that the engine can't repeat. `rate` is per unit of the reference's gradient."""
    losses = ""
    if np.isfinite(ending.start_loss):
        first, last = (show_grouped(each, 4) for each in (ending.start_loss, ending.end_loss))
        last = last if np.isfinite(ending.end_loss) else "an overflow"
        losses = f" The loss went from {first} to {last}."
    after = f"After {counted(steps, 'step')} it is still far from the minimum.{losses}"
    if ending.has_diverged or rate * ending.steepest > 1.99:
        detail = f"Each step is in the right direction, but overshoots.{losses} Try a smaller rate."
        return Finding("rate-too-large", "The learning rate is too large.", detail)
    if ending.is_saddle:
        detail = "The gradient is zero there, but the loss curves downwards. Start somewhere else."
        return Finding("stationary", "It has come to rest at a point that is no minimum.", detail)
    if ending.condition > 1000 and not rate * ending.steepest < 0.05:
        detail = (
            f"The steepest direction is {show(ending.condition, 2)} times as curved as the "
            f"flattest, so a rate that is safe for one crawls along the other. {after} Scale the "
            "features."
        )
        return Finding("ill-conditioned", "The problem is ill-conditioned.", detail)
    if was_stopped:
        return Finding(
            "stopped-early",
            "The stop test ends the run too soon.",
            f"{after} Use a smaller tolerance or a larger rate.",
        )
    return Finding(
        "rate-too-small",
        "The steps are too small or too few.",
        f"{after} Try a larger rate or more steps.",
    )
