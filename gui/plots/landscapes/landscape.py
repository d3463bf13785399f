"""What the curve and the loss map share: framing, paths, and setting the start."""

from collections.abc import Hashable

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import PATH_WIDTH, Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW, RIGHT
from descent_lab.gui.plots.drawing.marks import DOTTED_STEPS
from descent_lab.gui.plots.drawing.polylines import evenly_spaced
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.plots.landscapes import framing
from descent_lab.gui.plots.landscapes.loss_slice import Slice
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import SEMIBOLD, Theme

APART = 16  # pixels between two marks, for each to be worth its own label


def parameter_axis(snapshot: Snapshot, index: int, unscaled: bool = False) -> Axis:
    fit, symbols = snapshot.problem.fit, snapshot.symbols
    symbol, name = (symbols.theta if unscaled else symbols.point)[index], ""
    if fit and (name := fit.term_names[index]) == fit.symbols[index]:
        name = ""
    elif fit and fit.model.is_straight and fit.data.x_names == (name,):
        name = "slope"
    if fit and fit.scaled and not unscaled:
        name = f"scaled {name}".strip()
    return Axis(name, symbol, "model" if fit else "")


def free_parameters(problem: Problem) -> list[int]:
    """Those that are not held still."""
    return np.flatnonzero(fit.is_free).tolist() if (fit := problem.fit) else [*range(problem.size)]


def _family(snapshot: Snapshot) -> Hashable:
    """Runs of one family can share a frame. Moving a data point does not leave the family."""
    problem = snapshot.problem
    if fit := problem.fit:
        return fit.term_names, fit.data.y_name, fit.model.link, fit.model.scale
    return problem.key


class Landscape(Plot):
    """A plot of the loss against one parameter or two."""

    unscaled = False  # its axes are in the data's own units
    is_shaded = True  # behind its marks

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.pair = [0]  # the parameters on the axes
        self.close_up = False
        self._region = np.zeros((2, 1))

    def region(self, snapshot: Snapshot) -> Floats:
        """The range of each parameter on show. It holds still for as long as it serves."""
        plane = Slice.of(snapshot, self.pair, self.unscaled)
        if self.unzoom_for((_family(snapshot), *self.pair, self.close_up)):
            self._region = (framing.close_up if self.close_up else framing.parameter_box)(
                snapshot, plane
            )
        elif self.close_up:
            wanted = framing.close_up(snapshot, plane)
            if not framing.still_fits(self._region, wanted):
                self._region = wanted
        else:
            rivals = framing.rivals_elsewhere(snapshot)
            trails = (snapshot.trail, *(each.trail for each in rivals))
            heads = [
                plane.places(each.points[-1]) for each in trails if each.loss[-1] <= each.loss[0]
            ]
            wanted = np.vstack([framing.must_show(snapshot, plane), *heads])
            runs = (snapshot.history, *(each.history for each in rivals))
            if not framing.shows(self.shown_region(), wanted) and self.is_new(
                "tried", tuple((each, each.last) for each in runs)
            ):
                self._region = framing.parameter_box(snapshot, plane)
        return self._region

    def shown_region(self) -> Floats:
        return self._region if self.zoomed else self.box[:, : len(self.pair)]

    def framed_box(self) -> Floats:
        """What is on show, without any widening to fill the pane."""
        return self.box if self.zoomed else self._region

    def project(self, trail: Trail) -> Floats:
        """A trail as rows of (x, y) on this plot."""
        raise NotImplementedError

    def path_of(self, trail: Trail) -> tuple[Floats, Floats | None]:
        """As polylines: what is in sight, and anything that is hidden."""
        return self.project(trail), None

    def _draw_path(
        self, canvas: Canvas, name: str, trail: Trail, colour: str, width: float, outlined: bool
    ) -> None:
        seen, hidden = self.path_of(trail)
        if hidden is not None:
            dots = evenly_spaced(hidden, 2.6 * width * self.theme.boldness, 200)
            canvas.dots(f"{name} hidden", dots, colour, width, outlined=False)
        canvas.line(name, seen, colour, width, outlined=outlined)

    def draw_paths(self, canvas: Canvas, snapshot: Snapshot) -> Floats:
        """Draws every path, without the heads, and returns the current one."""
        theme, few_steps = self.theme, snapshot.racing and snapshot.cursor <= 20
        few = len(snapshot.pins) < 5  # more outlines would hide each other's lines, and cost time
        for index, pin in enumerate(snapshot.pins):
            colour = theme.run(pin.colour)
            self._draw_path(canvas, f"pin {index}", pin, colour, 2.6 if few else 2, outlined=few)
            if few_steps:
                canvas.dots(f"pin steps {index}", self._spaced(self.project(pin)), colour, 6)
        if snapshot.preview:
            faint = theme.faded(theme.run(snapshot.preview.colour), 0.35)
            path = self.project(snapshot.preview)
            self._draw_path(canvas, "preview", snapshot.preview, faint, 1.6, outlined=False)
            canvas.dots("preview steps", self._spaced(path), faint, 5, hollow=True)
        colour, path = theme.run(snapshot.trail.colour), self.project(snapshot.trail)
        self._draw_path(canvas, "path", snapshot.trail, colour, PATH_WIDTH, outlined=True)
        if few_steps or not snapshot.racing:
            canvas.dots(
                "steps", self._spaced(path)[: len(path) - 1], colour, 6 if few_steps else 8.5
            )
        if snapshot.student:
            theirs = self.project(snapshot.student)
            self._draw_path(
                canvas, "student path", snapshot.student, theme.wrong, 1.5, outlined=False
            )
            canvas.dots("student", theirs[:200], theme.wrong, 12, "cross")
            canvas.label(
                "student label", theirs[-1], canvas.words("your numbers", theme.wrong), chip=True
            )
        return path

    def _spaced(self, path: Floats) -> Floats:
        """The first steps, for as long as their dots stand apart."""
        path = path[:DOTTED_STEPS]
        strides = np.hypot(*(np.diff(path, axis=0) / self.screen_map.per_pixel).T)
        return path[: 2 + np.flatnonzero(strides > 10 * self.theme.boldness).max(initial=-1)]

    def draw_heads(self, canvas: Canvas, snapshot: Snapshot, best: Floats | None) -> None:
        """The start, the best point and each run's head. `best` is a place on this plot."""
        theme, screen, path = self.theme, self.screen_map, self.project(snapshot.trail)
        colour = theme.run(snapshot.trail.colour)
        if snapshot.racing:
            canvas.dots("start", path[0], theme.text, 10, hollow=True)
        if best is not None:
            canvas.dots("optimum", best, theme.text, 17, "star")
        heads = [*(self.project(pin)[-1] for pin in snapshot.pins), path[-1]]
        for index, pin in enumerate(snapshot.pins):
            # A head grows to show round those that lie on it.
            size = 12 + 6 * min(
                sum(screen.apart(heads[index], h) < 4 for h in heads[index + 1 :]), 2
            )
            colour_of_pin, shape = theme.run(pin.colour), theme.shape(pin.colour)
            canvas.dots(f"pin head {index}", heads[index], colour_of_pin, size, shape)
        if screen.holds(path[-1]):
            size, shape = 12 if snapshot.racing else 16, theme.shape(snapshot.trail.colour)
            canvas.dots("point", path[-1], colour, size, shape, of="model")
        else:
            spot = np.nan_to_num(screen.to_pixels(path[-1]) - screen.middle)
            edge = np.clip(spot, 4 - screen.size / 2, screen.size / 2 - 4)
            ends = np.array([edge - 26 * np.sign(spot - edge), edge]) + screen.middle
            canvas.arrows("beyond", screen.to_points(ends), colour, 4)
            canvas.remark("The point is off the chart", below=edge[1] < 0)
        if best is not None:
            text = words("best", theme, theme.text, SEMIBOLD)
            canvas.label("best label", best, text, RIGHT, 12, chip=self._needs_chips)
        if snapshot.racing or screen.apart(path[0], path[-1]) > APART:
            start = words("start", theme, theme.text if snapshot.pins else colour, SEMIBOLD)
            canvas.label(
                "start label", path[0], start, ABOVE if snapshot.racing else BELOW, chip=True
            )

    def draw_next(self, canvas: Canvas, snapshot: Snapshot, here: Floats, ahead: Floats) -> None:
        canvas.dots(
            "next", ahead, self.theme.run(snapshot.trail.colour), 10, hollow=True, of="next"
        )
        if self.screen_map.apart(here, ahead) > APART:
            text = canvas.words("next", self.theme.text)
            canvas.label("next label", ahead, text, BELOW, chip=self._needs_chips, of="next")

    @property
    def _needs_chips(self) -> bool:
        """Pale words are lost on the pale end of a dark theme's ramp."""
        return self.is_shaded and self.theme.is_dark

    def start_from(self, snapshot: Snapshot) -> Floats:
        """What a new start keeps of the parameters that are not on the axes."""
        return snapshot.plan.start

    def _start_at(self, place: Floats, first: bool, last: bool) -> None:
        assert self.snapshot
        problem, start = self.snapshot.problem, self.start_from(self.snapshot)
        moved = (problem.to_theta(start) if self.unscaled else start).copy()
        moved[self.pair] = self.tidy(place)[: len(self.pair)]
        theta = moved if self.unscaled else problem.to_theta(moved)
        self.dragged.emit({"start": tuple(theta.tolist())}, first, last)

    def click(self, place: Floats, right: bool) -> None:
        if not right:
            self._start_at(place, True, True)

    def grab_at(self, place: Floats) -> Dragger | None:
        handles = self.project(self.snapshot.trail)[[0, -1]] if self.snapshot else ()
        return self._start_at if any(self.is_near(place, each) for each in handles) else None

    def adopt_view(self, other: Plot) -> None:
        if isinstance(other, Landscape):
            self.pair, self.close_up, self.box = other.pair, other.close_up, other.box
            self._keys["meaning"], self._region = other._keys.get("meaning"), other._region
        super().adopt_view(other)
