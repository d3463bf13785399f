"""Chooses the part of the parameter space to show."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.line_probe import probe_line
from descent_lab.engine.runs.history import History
from descent_lab.engine.session.snapshot import Racer, Snapshot
from descent_lab.gui.plots.landscapes.loss_slice import Slice


def _goal(snapshot: Snapshot) -> Floats | None:
    """The exact minimum, where there is one."""
    return snapshot.problem.best(snapshot.plan.start)


def must_show(snapshot: Snapshot, plane: Slice) -> Floats:
    goal = _goal(snapshot)
    starts = [trail.points[0] for trail in (snapshot.trail, *snapshot.pins)]
    return plane.places(np.array([*starts, *([] if goal is None else [goal])]))


def parameter_box(snapshot: Snapshot, plane: Slice) -> Floats:
    """Rows (low, high) around the start, the goal, and as much of the path as is not exploding."""
    run, problem, anchors = snapshot.history, snapshot.problem, must_show(snapshot, plane)
    if len(run.settings.bounds) == problem.size:
        box = plane.places(np.transpose(run.settings.bounds))
        points = np.vstack([box, anchors])
        return _widened(points, 0.0 if problem.size == 1 and shows(box, anchors, 0.02) else 0.08)
    runs = [*(each.history for each in rivals_elsewhere(snapshot)), run]
    reach = 10 * max(1.0, float(np.abs(anchors).max()))
    points = np.vstack([anchors, *(_route(each, plane, reach) for each in runs)])
    centre = anchors[-1] if _goal(snapshot) is not None else points[-1]
    spans = np.ptp(points, axis=0)
    if fit := problem.fit:
        # A run that starts on the optimum still needs some room round it.
        hessian = plane.to_point.T @ problem.hessian(plane.through) @ plane.to_point
        curvature = hessian.diagonal() / problem.loss_unit
        natural = fit.y_scale / np.sqrt(np.where(curvature > 0, curvature, 1))
        least = np.where(spans > 1e-6 * natural, 0.45 * spans, natural)
    else:
        least = np.full(
            len(spans),
            max(0.6 * spans.max(), 1.0 if spans.max() < 1e-6 or not problem.quadratic else 0),
        )
    return _widened(np.vstack([points, centre - least, centre + least]), 0.12)


def rivals_elsewhere(snapshot: Snapshot) -> tuple[Racer, ...]:
    """The racers that may be heading for another minimum than the current run is."""
    return () if snapshot.problem.fit or snapshot.problem.quadratic else snapshot.racers[1:]


def _route(run: History, plane: Slice, reach: float) -> Floats:
    """The places that a run is known to pass on its way down, and where it ought to end up."""
    problem, ahead = run.problem, run.path(run.last)
    places = plane.places(ahead.points)
    arrives = run.ending is None or run.ending.status != "diverged"
    tame = (ahead.loss <= ahead.loss[0]) & (
        np.abs(places).max(axis=1) <= (1e100 if arrives else reach)
    )
    tame[0] = True  # the start, however far out
    if problem.quadratic or problem.is_costly:
        return np.asarray(places[tame])
    foot = probe_line(problem, ahead.points[tame][-1])
    return np.vstack(
        [places[tame], *([plane.places(foot.point)] if foot.kind == "minimum" else [])]
    )


def close_up(snapshot: Snapshot, plane: Slice) -> Floats:
    """Around the point and where it is heading."""
    goal = _goal(snapshot)
    points = np.vstack([snapshot.path.points[-4:], *([] if goal is None else [goal])])
    points = np.clip(plane.places(points), -1e100, 1e100)
    least = 1e-9 * np.abs(points).max(axis=0) + 1e-12
    return _widened(np.vstack([points, points[-1] + least, points[-1] - least]), 0.6)


def still_fits(box: Floats, wanted: Floats) -> bool:
    """Whether a close-up is near enough to the one wanted, so that the axes can stay still."""
    ratio = np.ptp(box, axis=0) / np.ptp(wanted, axis=0)
    core = wanted.mean(axis=0) + np.outer([-0.25, 0.25], np.ptp(wanted, axis=0))
    return bool((ratio < 3).all()) and shows(box, core)


def shows(box: Floats, points: Floats, margin: float = 0) -> bool:
    inset = margin * (box[1] - box[0])
    return bool(((box[0] + inset <= points) & (points <= box[1] - inset)).all())


def _widened(points: Floats, margin: float) -> Floats:
    points = np.clip(points, -1e150, 1e150)
    low, high = points.min(axis=0), points.max(axis=0)
    pad = np.maximum(margin * (high - low), (1e-9 * np.abs(high) + 1e-150) * bool(margin))
    return np.array([low - pad, high + pad])
