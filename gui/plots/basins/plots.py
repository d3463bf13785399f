"""Each start, coloured by the minimum that it reaches and how soon."""

import math
from collections.abc import Hashable

import numpy as np
from PySide6.QtGui import QPainter

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.sweep import rates_to_try
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.basins.layer import BasinLayer, shown_settings
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.plots.landscapes.contours import map_box
from descent_lab.gui.plots.landscapes.landscape import Landscape, free_parameters, parameter_axis
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import SEMIBOLD, Theme

_MOST_NAMED = 12  # minima


class Basins(Landscape):
    """A subclass says what varies across and up."""

    grid, has_readout = "", True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.layer = BasinLayer(self)

    @property
    def varied(self) -> list[int | str]:
        raise NotImplementedError

    def place_of(self, point: Floats) -> Floats:
        raise NotImplementedError

    def _prepare(self, snapshot: Snapshot) -> None:
        self.footer_height = self.layer.key_height
        super()._prepare(snapshot)

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        self.layer.follow(snapshot, self.varied)
        return self.layer.cells, self.layer.refusal

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        self.layer.draw(canvas)

    @property
    def refusal(self) -> str:
        return self.layer.refusal

    def paint_footer(self, painter: QPainter) -> None:
        self.layer.paint_key(painter)

    def draw_minima(self, canvas: Canvas) -> None:
        theme = self.theme
        places = {number: self.place_of(point) for number, point in self.layer.reached.items()}
        places = {number: at for number, at in places.items() if canvas.screen.holds(at)}
        few = len(places) <= _MOST_NAMED
        canvas.dots("minima", [*places.values()], theme.text, 15 if few else 9, "star")
        for number, place in places.items() if few and len(places) > 1 else ():
            if name := self.layer.letter_of(number):
                text = words(name, theme, theme.text, SEMIBOLD)
                canvas.label(f"minimum {name}", place, text, ABOVE, chip=True)

    def _start_at(self, place: Floats, first: bool, last: bool) -> None:
        """The very run that coloured the cell, for a start beside it may end elsewhere."""
        if settings := self.layer.settings_at(place):
            self.dragged.emit({"start": settings.start, "rate": settings.rate}, first, last)

    def adopt_view(self, other: Plot) -> None:
        super().adopt_view(other)
        if isinstance(other, Basins):
            self.layer.adopt(other.layer)


class BasinPlot(Basins):
    """Two parameters' starts. Any others start where they do now."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.pair = [0, 1]

    @property
    def varied(self) -> list[int | str]:
        return [*self.pair]

    def place_of(self, point: Floats) -> Floats:
        return point[self.pair]

    def project(self, trail: Trail) -> Floats:
        return trail.points[:, self.pair]

    def _prepare(self, snapshot: Snapshot) -> None:
        if not {*self.pair} <= {*(free := free_parameters(snapshot.problem))}:
            self.pair = free[:2]
        super()._prepare(snapshot)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        if self.layer.is_adopted:
            return None
        return map_box(self.region(snapshot), self.screen_map.size, snapshot.problem)

    def describe(self, snapshot: Snapshot) -> None:
        settings = shown_settings(snapshot)
        notes = ["where each start ends"]
        if len(free_parameters(snapshot.problem)) > 2:
            notes.append("the others start as they do now")
        if self.for_export or snapshot.pins:
            notes.insert(0, f"{settings.rule.title}, α = {show(settings.rate or 0)}")
        across, up = (parameter_axis(snapshot, index) for index in self.pair)
        self.name("Basins", " · ".join(notes), across, up)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        if self.layer.map:
            self.draw_paths(canvas, snapshot)
            self.draw_minima(canvas)
            self.draw_heads(canvas, snapshot, None)
            self.layer.draw_readout(canvas)


class StartAndRatePlot(Basins):
    """With one parameter there is room for every rate too. A line marks the one in use."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._height, self._rates = 0.0, np.array([0.0, 1.0])  # powers of ten

    @property
    def varied(self) -> list[int | str]:
        return [self.pair[0], "rate"]

    def place_of(self, point: Floats) -> Floats:
        return np.array([point[self.pair[0]], self._height])

    def project(self, trail: Trail) -> Floats:
        return np.array([self.place_of(trail.points[0])])

    def _prepare(self, snapshot: Snapshot) -> None:
        self.pair = free_parameters(snapshot.problem)
        self._height = math.log10(shown_settings(snapshot).rate or 1)
        super()._prepare(snapshot)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        if self.layer.is_adopted:
            return None
        region, (low, high) = self.region(snapshot), self._rates
        fresh = self.is_new("rates", (self._keys["meaning"], snapshot.plan.equations))
        if fresh or not low <= self._height <= high:
            rates = np.log10(rates_to_try(snapshot.plan, 5)[1:]) + 0.5
            self._rates = np.array(
                [min(rates[0], self._height - 0.3), max(rates[-1], self._height + 0.3)]
            )
        return np.column_stack([region[:, 0], self._rates])

    def describe(self, snapshot: Snapshot) -> None:
        across = parameter_axis(snapshot, self.pair[0])
        across = across._replace(name=f"starting {across.name}" if across.name else "start")
        up = Axis("rate", "α", scale="log")
        self.name("Basins", "where each start ends, at each rate", across, up)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        if not self.layer.map:
            return
        theme, screen, start = self.theme, canvas.screen, self.project(snapshot.trail)[0]
        colour = theme.run(snapshot.trail.colour)
        ends = [(screen.low[0], self._height), (screen.high[0], self._height)]
        canvas.line("rate", ends, colour, 1.6, outlined=True)
        self.draw_minima(canvas)
        canvas.dots("point", start, colour, 14, of="model")
        canvas.label(
            "start label", start, words("start", theme, colour, SEMIBOLD), ABOVE, chip=True
        )
        self.layer.draw_readout(canvas)
