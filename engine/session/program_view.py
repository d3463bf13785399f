"""A student's own run as snapshots, so that the ordinary plots can draw it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.as_settings import Restated
from descent_lab.engine.checking.programs.showing.inspection import Record, Step
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.runs.history import RecordedRun
from descent_lab.engine.runs.step_details import StepDetails
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.engine.session.snapshot import Snapshot, Trail

FIXED = 5  # the colour of the run with the fix


@dataclass(frozen=True, eq=False, kw_only=True)
class ProgramSnapshot(Snapshot):
    """With no problem that the engine has, it is `blank`, and only the first four mean anything."""

    record: Record
    fixed: Record | None  # the run with the fix
    labels: tuple[str, ...]  # the program's own names, in its order
    marked: tuple[int, ...]  # those of them whose steps are wrong
    order: tuple[int, ...]  # the place in the program's point of each of the problem's parameters
    yours: Floats | None  # where the program's step lands
    right: Floats | None  # where it should, if that is elsewhere

    @cached_property
    def symbols(self) -> Symbols:
        symbols = Symbols(self.problem)
        symbols.theta = symbols.point = tuple(self.labels[place] for place in self.order)
        symbols.loss = "J"
        return symbols

    @cached_property
    def details(self) -> StepDetails:
        gradient = self.problem.gradients(self.point[None])[0]
        return StepDetails(self.plan, self.step, self.point, None, self.loss, gradient)

    @property
    def next_point(self) -> Floats | None:
        return self.yours


class ProgramView:
    """Make it off the window's thread, since it passes over the rows."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        restated: Restated | None,
        labels: tuple[str, ...],
        record: Record,
        like: "ProgramView | None" = None,
    ) -> None:
        """`like` is a view of another run of the same problem."""
        self.record, self._labels = record, labels
        self._order = restated.order if restated else np.arange(0)
        self._base: Snapshot = like._base if like else _first_snapshot(restated)
        self.run: RecordedRun | None = None
        if not self._base.blank:
            theta = record.points[:, self._order]
            # Up to where it overflows, as our own runs are.
            count = max(int(np.cumprod((np.abs(theta) < 1e140).all(axis=1)).sum()), 1)
            unknown = np.full(count, np.nan)
            self.run = RecordedRun(self._base.plan, record.numbers[:count], theta[:count], unknown)

    def _path(self, run: RecordedRun, cursor: int, step: Step | None) -> Steps:
        """A long record skips steps, but the one on show is exact once it has been replayed."""
        path = run.path(cursor)
        if not step or not path.numbers[-1] < step.number == cursor <= run.last:
            return path
        theta = step.point[None, self._order]
        last = RecordedRun(run.plan, np.array([cursor]), theta, np.array([np.nan])).path(cursor)
        numbers, states, loss = (
            np.concatenate([getattr(part, name) for part in (path, last)])
            for name in ("numbers", "states", "loss")
        )
        return Steps(run.plan, numbers, states, loss)

    @np.errstate(all="ignore")
    def snapshot(
        self, cursor: int, step: Step | None, marked: tuple[int, ...], fixed: "ProgramView | None"
    ) -> ProgramSnapshot:
        base, run = self._base, self.run
        parts: dict[str, Any] = {each.name: getattr(base, each.name) for each in fields(base)}
        parts |= {"cursor": cursor, "end": self.record.last, "yours": None, "right": None}
        if run:
            path = self._path(run, cursor, step)
            trail = Trail.of(path, run.problem, "yours", 0)
            parts |= {"history": run, "path": path, "trail": trail}
            if fixed and fixed.run:
                whole = fixed.run.path(fixed.run.last)
                parts["pins"] = (Trail.of(whole, run.problem, "with the fix", FIXED),)
            is_here = step and step.number == cursor == path.numbers[-1] and not self.record.strays
            if step and is_here and step.after is not None:
                parts["yours"] = step.after[self._order]
                if step.right is not None and step.comparison and step.comparison.differing:
                    parts["right"] = step.right[self._order]
        return ProgramSnapshot(
            **parts,
            record=self.record,
            fixed=fixed.record if fixed else None,
            labels=self._labels,
            marked=marked,
            order=tuple(self._order.tolist()),
        )


def _first_snapshot(restated: Restated | None) -> Snapshot:
    try:
        if restated:
            snapshot = Session(Experiment(restated.settings.but(steps=1))).snapshot()
            _ = snapshot.best, snapshot.lowest_loss
            return replace(snapshot, view=replace(snapshot.view, hide_best=False))
    except InputError:  # as when the loss is undefined at the start
        pass
    return Session.empty().snapshot()
