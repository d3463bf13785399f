"""Works a map out in spare moments, and draws as much of it as is known."""

import math
from collections.abc import Callable, Hashable, Sequence
from string import ascii_uppercase
from time import perf_counter
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QPainter

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted, show, show_point
from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.basins.basin_map import FINEST, BasinMap, Cells, Span
from descent_lab.engine.runs.basins.outcomes import UNFINISHED
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.maths.box import below
from descent_lab.gui.plots.basins.colouring import KEY_LINE, Colouring, Numbering, hues_for
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.text import paragraph, words
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import MEDIUM

_FIRST_SECONDS, _SLICE_SECONDS, _EXPORT_SECONDS = 0.012, 0.005, 0.05
_BETWEEN_PICTURES = 0.1  # seconds, while the first pass is still under way
_NUMBERINGS: WeakValueDictionary[Hashable, Numbering] = WeakValueDictionary()  # by problem


def shown_settings(snapshot: Snapshot) -> Settings:
    """What a new start would run with or, while a slider is dragged, would once it is let go."""
    plan = snapshot.previewed or snapshot.plan
    return plan.settings.but(
        rate=plan.base_rate(snapshot.step),
        start=tuple(plan.start_theta.tolist()),
        resolved=plan.settings.resolved,
    )


def _draw_note(canvas: Canvas, name: str, text: str, corner: tuple[float, float]) -> None:
    room = canvas.screen.size[0] - 42
    canvas.card(name, paragraph(text, canvas.theme, room), corner)


def _why_unsettled(plan: Plan, cells: Cells) -> str:
    if not plan.is_noisy or (cells.ends == UNFINISHED).sum() <= (cells.ends >= 0).sum():
        return ""
    return f"{'Mini-batches keep' if plan.batches else 'Noise keeps'} runs from settling."


class BasinLayer(QObject):
    """The map behind a plot. It works only while the plot is on show."""

    def __init__(self, plot: Plot, finest: int = FINEST) -> None:
        super().__init__(plot)
        self._plot, self._finest = plot, finest
        self.map: BasinMap | None = None
        self.cells: Cells | None = None  # those on show
        self.colouring: Colouring | None = None
        self.refusal = ""
        self._key: Hashable = None
        self._numbering = Numbering()
        self._shown_at, self.is_adopted = 0.0, False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._work_a_little)

    @property
    def is_done(self) -> bool:
        return self.map is None or self.map.is_done

    def adopt(self, other: "BasinLayer") -> None:
        """An export shows the window's own map, and so does not hold the window up."""
        self.map, self._key, self._numbering = other.map, other._key, other._numbering
        self.is_adopted = other.map is not None

    def follow(self, snapshot: Snapshot, varied: Sequence[int | str]) -> None:
        """Begin again if the runs or the view have changed. `varied` are across and up."""
        plot, settings = self._plot, shown_settings(snapshot)
        spans = [Span(what, *ends) for what, ends in zip(varied, plot.box.T.tolist(), strict=True)]
        ignored: dict[str, Any] = {"rate": None} if "rate" in varied else {}
        hyper = tuple(pair for pair in settings.hyper if pair[0] not in varied)
        held = (f"{at:.12g}" for index, at in enumerate(snapshot.plan.start) if index not in varied)
        key = settings.but(start=None, stop=None, hyper=hyper, **ignored), *held, *spans
        if key != self._key and not (plot.panning and self.map):
            self._key = key
            self._begin(settings, *spans)
        if self.map and plot.for_export:
            self.map.work(_EXPORT_SECONDS if self.is_adopted else math.inf)
        elif not (self.is_done or self._timer.isActive()):
            self._timer.start(0)
        self.cells = self.map.cells if self.map else None

    def refuse(self, reason: str) -> None:
        self.map = self.cells = self._key = None
        self.refusal = reason

    def _begin(self, settings: Settings, across: Span, up: Span) -> None:
        try:
            plan = Plan(settings)
            problem = plan.problem
            key = problem.key, problem.loss_kind, problem.loss_unit, plan.scale, settings.fixed
            # The same minima keep their colours, whatever the rate or the rule.
            numbering = _NUMBERINGS.setdefault(key, Numbering())
            minima = self.map.minima if self.map and numbering is self._numbering else None
            is_large = self._plot.screen_map.size.max() > 2 * FINEST
            finest = self._finest * (1 + is_large)
            self.map = BasinMap(plan, across, up, minima, finest).work(_FIRST_SECONDS)
            self._numbering, self.refusal, self._shown_at = numbering, "", perf_counter()
        except InputError as error:
            self.map, self.refusal = None, str(error)

    def _work_a_little(self) -> None:
        if not (self.map and self._plot.isVisible()):
            return
        cells = self.map.work(_SLICE_SECONDS).cells
        is_finer = cells is not None and not (
            self.cells and len(self.cells.ends) == len(cells.ends)
        )
        is_due = cells is not self.cells and perf_counter() > self._shown_at + _BETWEEN_PICTURES
        if is_finer or is_due or self.map.is_done:
            self._shown_at = perf_counter()
            self._plot.redraw()
        if not self.map.is_done:
            self._timer.start(0)

    def draw(self, canvas: Canvas) -> None:
        self.colouring, theme = None, canvas.theme
        if self.map and self.cells:
            numbers = [self._numbering.of(minimum) for minimum in self.map.minima.found]
            hues = hues_for(self._numbering.minima, len(theme.basins))[numbers]
            self.colouring = Colouring(self.cells, hues, theme)
            canvas.image("basins", self.colouring.image(self.map.spans, canvas.screen))
            if reason := _why_unsettled(self.map.plan, self.cells):
                _draw_note(canvas, "reason", reason, (0.5, 1))
        elif self.refusal:
            _draw_note(canvas, "refusal", self.refusal, (0.5, 0.5))

    def letter_of(self, minimum: int) -> str:
        assert self.map
        number = self._numbering.of(self.map.minima.found[minimum])
        return ascii_uppercase[number : number + 1]

    @property
    def key_height(self) -> int:
        """The same whatever it holds, or the map would be resized by its own result."""
        return 2 * self._plot.theme.pixels(KEY_LINE) + 2

    def paint_key(self, painter: QPainter) -> None:
        if self.colouring and self._plot.footer_height:
            plot = self._plot
            self.colouring.paint_key(painter, plot.height() - plot.footer_height, plot.width())

    @property
    def reached(self) -> dict[int, Floats]:
        """The minima that some cell reaches, by number. A valley is no one point."""
        found = self.map.minima.found if self.map else []
        numbers = self.colouring.reached if self.colouring else []
        return {at: found[at].point for at in numbers if found[at].valley_rise is None}

    def settings_at(self, place: Floats) -> Settings | None:
        """Those of the cell that is drawn there."""
        if not (self.map and self.cells):
            return None
        return self.map.settings_at(self.cells, self.map.cell_at(self.cells, place))

    def outcome_at(self, place: Floats) -> list[str]:
        if not (self.map and self.cells and self.colouring):
            return []
        cell = self.map.cell_at(self.cells, place)
        if (end := int(self.cells.ends[cell])) < 0:
            return [self.colouring.meaning(end)]
        minimum, steps = self.map.minima.found[end], int(self.cells.steps[cell])
        if minimum.valley_rise is not None:
            near = max(abs(minimum.loss), minimum.valley_rise, 1e-300)
            name = f"a valley of loss {show(round(minimum.loss, 2 - int(np.log10(near))), 3)}"
        elif len(self.colouring.reached) == 1 and len(self.map.minima.found) == 1:
            name = "the minimum"
        else:
            name = self.letter_of(end) or show_point(
                self.map.plan.problem.to_theta(minimum.point)[:3], 3
            )
        return [f"reaches {name}", f"in about {counted(steps, 'step')}"]

    def draw_readout(self, canvas: Canvas, name: Callable[[Settings], str] | None = None) -> None:
        """`name` gives a first line, from the settings of the cell under the pointer."""
        if (pointer := self._plot.pointer) is None:
            return
        place, theme = canvas.screen.to_points(pointer), canvas.theme
        if lines := self.outcome_at(place):
            if name and (settings := self.settings_at(place)):
                lines = [name(settings), " ".join(lines)]
            boxes = [(0, words(line, theme, theme.text, MEDIUM)) for line in lines]
            canvas.tooltip("readout", place, below(boxes, 4))
