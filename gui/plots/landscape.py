"""What the curve and the contours share: framing, paths, and setting the start."""

from collections.abc import Hashable

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots import framing
from descent_lab.gui.plots.marks import DOTTED_STEPS
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import Theme, mix


def parameter_title(problem: Problem, index: int) -> str:
    symbol = problem.point_symbols[index]
    if not problem.fit:
        return symbol
    return f"{symbol}  {problem.term_names[index]}{', scaled' * problem.scaled}"


def _family(snapshot: Snapshot) -> Hashable:
    """Runs of one family can share a frame. Moving a data point does not leave the family."""
    problem = snapshot.problem
    if fit := problem.fit:
        return fit.term_names, fit.data.y_name, fit.model.link, fit.model.scale
    return problem.key


class Landscape(Plot):
    def __init__(self, theme: Theme) -> None:
        self.pair = [0]  # the parameters on the axes
        self.close_up = False
        self._region = np.zeros((2, 1))
        super().__init__(theme)

    def region(self, snapshot: Snapshot) -> Floats:
        """The range of each parameter on show. It holds still for as long as it serves."""
        if self.is_new("family", (_family(snapshot), *self.pair, self.close_up)):
            self.zoomed = False
            self._region = (framing.close_up if self.close_up else framing.parameter_box)(
                snapshot, self.pair
            )
        elif self.close_up:
            wanted = framing.close_up(snapshot, self.pair)
            if not framing.still_fits(self._region, wanted):
                self._region = wanted
        elif not snapshot.dragging:
            wanted = framing.must_show(snapshot, self.pair)
            if snapshot.loss <= snapshot.path.loss[0]:
                wanted = np.vstack([wanted, snapshot.point[self.pair]])
            if not framing.shows(self.shown_region(), wanted) and self.is_new(
                "tried", (snapshot.history, snapshot.history.last)
            ):
                self._region = framing.parameter_box(snapshot, self.pair)
        return self._region

    def shown_region(self) -> Floats:
        return self._region if self.zoomed else self.box[:, : len(self.pair)]

    def framed_box(self) -> Floats:
        """What is on show, without any widening to fill the pane."""
        return self.box if self.zoomed else self._region

    def project(self, trail: Trail) -> Floats:
        """A trail as rows of (x, y) on this plot."""
        raise NotImplementedError

    def draw_paths(self, snapshot: Snapshot) -> Floats:
        """Draws every path, and returns the current one."""
        theme = self.theme
        for index, pin in enumerate(snapshot.pins):
            path = self.project(pin)
            self.line(f"pin {index}", path, theme.run(pin.colour), 2)
            self.dots(f"pin head {index}", path[-1], theme.run(pin.colour), 10)
        if snapshot.preview:
            faint = mix(theme.run(snapshot.preview.colour), theme.card, 0.4)
            path = self.project(snapshot.preview)
            self.line("preview", path, faint, 2)
            self.dots("preview steps", path[:DOTTED_STEPS], faint, 6)
        colour, path = theme.run(snapshot.trail.colour), self.project(snapshot.trail)
        self.line("path", path, colour)
        self.dots("steps", path[:DOTTED_STEPS], colour, 7)
        if snapshot.student:
            theirs = self.project(snapshot.student)
            self.line("student path", theirs, theme.wrong, 1.5)
            self.dots("student", theirs[:200], theme.wrong, 11, symbol="x")
        return path

    def _start_at(self, place: Floats, first: bool, last: bool) -> None:
        assert self.snapshot
        problem, point = self.snapshot.problem, self.snapshot.plan.start.copy()
        point[self.pair] = self.tidy(place)[: len(self.pair)]
        self.dragged.emit({"start": tuple(problem.to_theta(point).tolist())}, first, last)

    def click(self, place: Floats, right: bool) -> None:
        if not right:
            self._start_at(place, True, True)

    def grab_at(self, place: Floats) -> Dragger | None:
        handles = self.project(self.snapshot.trail)[[0, -1]] if self.snapshot else ()
        return self._start_at if any(self.is_near(place, each) for each in handles) else None

    def adopt_view(self, other: Plot) -> None:
        if isinstance(other, Landscape):
            self.pair, self.close_up = other.pair, other.close_up
            self._keys["family"], self._region = other._keys.get("family"), other._region
        super().adopt_view(other)
