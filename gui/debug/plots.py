"""A program's run on our plots, with its step beside the right one."""

import numpy as np

from descent_lab.engine.base.numerals import with_powers
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.showing.inspection import Record
from descent_lab.engine.session.program_view import FIXED, ProgramSnapshot
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW, LEFT, RIGHT
from descent_lab.gui.plots.drawing.text import rounded, words
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.landscape import APART, Landscape
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.plots.progress.over_time import OverTime, is_l_shaped, round_end
from descent_lab.gui.theme import SEMIBOLD

_SHORTEST = 48  # pixels, of an arrow that shows its direction
_MOST_LINES = 12


def _draw_steps(
    plot: Landscape, canvas: Canvas, here: Floats, yours: Floats, right: Floats | None
) -> None:
    """Short steps that differ are both drawn longer, by a factor that is written on them."""
    theme, screen = plot.theme, plot.screen_map
    steps = [("your step", yours, theme.gradient if right is None else theme.wrong, LEFT)]
    steps += [] if right is None else [("right step", right, theme.text, RIGHT)]
    longest = max(screen.apart(here, end) for _, end, _, _ in steps)
    factor = 1.0
    if right is None and longest < APART:
        return  # drawn longer, a right step would seem to overshoot
    if right is not None and 1e-9 < longest < _SHORTEST and isinstance(plot, ContourPlot):
        factor = round_end(1.6 * _SHORTEST / longest)
    for name, end, colour, side in reversed(steps):
        tip = here + factor * (end - here)
        canvas.arrows(name, [here, tip], colour, 3.6)
        if np.array_equal(end, here):
            name += ": none"
        elif factor > 1:
            name += with_powers(f" × {rounded(factor)}")
        text = words(name, theme, colour, SEMIBOLD)
        for share in (1, 0.5, 0.1, 0.001):
            canvas.label(f"{name} label", here + share * (tip - here), text, side, 10, chip=True)


def _draw_rest(plot: Landscape, canvas: Canvas, snapshot: Snapshot, rest: Floats) -> None:
    """Where the run goes from here."""
    theme, history = plot.theme, snapshot.history
    canvas.line("rest", rest, theme.text, 1.3, dashed=True, opacity=0.75)
    if history.last > snapshot.step and plot.screen_map.apart(rest[0], rest[-1]) > APART:
        canvas.dots("end", rest[-1], theme.text, 10, hollow=True)
        assert isinstance(snapshot, ProgramSnapshot)
        loss = with_powers(rounded(float(history.path(history.last).loss[-1])))
        has_ended = snapshot.record.is_whole and snapshot.record.last == history.last
        text = f"your run ends here, at loss {loss}" if has_ended else f"step {history.last:,}"
        canvas.label("end label", rest[-1], canvas.words(text, theme.text), ABOVE, chip=True)


def _label_fix(plot: Landscape, canvas: Canvas, snapshot: Snapshot) -> None:
    for pin in snapshot.pins:
        path, text = plot.project(pin), words(pin.name, plot.theme, plot.theme.run(FIXED), SEMIBOLD)
        along = np.nancumsum(np.hypot(*(np.diff(path, axis=0) / plot.screen_map.per_pixel).T))
        for share in (0.65, 0.9) if len(along) else ():
            place = path[1:][np.searchsorted(along, share * along[-1]).clip(max=len(along) - 1)]
            canvas.label("fix label", place, text, BELOW, chip=True)


class ProgramMap(ContourPlot):
    """Of many parameters, it shows the chosen one against another."""

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        assert self.plane and isinstance(snapshot, ProgramSnapshot)
        places, history = self.plane.places, snapshot.history
        here, best = places(snapshot.trail.points[-1]), snapshot.best
        rest = np.vstack([here, places(history.steps(snapshot.step, history.last).points)])
        _draw_rest(self, canvas, snapshot, rest)
        self.draw_paths(canvas, snapshot)
        if snapshot.yours is not None and self.screen_map.holds(here):
            lag = here - places(snapshot.point)  # while it glides
            right = None if snapshot.right is None else places(snapshot.right) + lag
            _draw_steps(self, canvas, here, places(snapshot.yours) + lag, right)
        self.draw_heads(canvas, snapshot, None if best is None else places(best))
        _label_fix(self, canvas, snapshot)
        self.draw_readout(canvas, snapshot)


class ProgramCurve(CurvePlot):
    """For one parameter."""

    def draw_next(self, canvas: Canvas, snapshot: Snapshot, here: Floats, ahead: Floats) -> None:
        assert isinstance(snapshot, ProgramSnapshot)
        if (right := snapshot.right) is not None:
            right = np.append(right, self.plane(snapshot).losses(right[None]))
        _draw_steps(self, canvas, here, ahead, right)
        _label_fix(self, canvas, snapshot)


class RecordPlot(OverTime):
    """Columns of a record against the step. It needs no problem of ours."""

    heading, upright = "Parameters", Axis("value")

    def columns(self, snapshot: ProgramSnapshot, record: Record) -> dict[str, tuple[Floats, str]]:
        """Each curve's heights and colour, by name."""
        marked, theme = snapshot.marked, self.theme
        places = sorted([*dict.fromkeys([*marked, *range(len(snapshot.labels))])][:_MOST_LINES])
        return {
            snapshot.labels[p]: (record.points[:, p], theme.wrong if p in marked else theme.accent)
            for p in places
        }

    def remark(self, snapshot: ProgramSnapshot) -> str:
        count = len(snapshot.labels)
        return f"{_MOST_LINES} of {count:,}" if count > _MOST_LINES else ""

    def describe(self, snapshot: Snapshot) -> None:
        assert isinstance(snapshot, ProgramSnapshot)
        notes = self.remark(snapshot), "dashed: with the fix" if snapshot.fixed else ""
        self.name(self.heading, " · ".join(filter(None, notes)), self.step_axis(), self.upright)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        assert isinstance(snapshot, ProgramSnapshot)
        record, records = snapshot.record, filter(None, (snapshot.record, snapshot.fixed))
        curves = [
            heights for each in records for heights, _ in self.columns(snapshot, each).values()
        ]
        own = np.array(curves[: len(self.columns(snapshot, record))])
        known = np.isfinite(own).all(axis=0)
        self.log_steps = False
        if known.sum() > 8:
            to_go = np.abs(own[:, known] - own[:, known][:, -1:]).max(axis=0)
            self.log_steps = is_l_shaped([np.column_stack([record.numbers[known], to_go])])
        self.unzoom_for((record, self.log_steps))
        heights = np.concatenate(curves)
        heights, early = heights[np.isfinite(heights)], np.abs(own[:, known][:, :2]).max(initial=0)
        if np.abs(heights).max(initial=0) > 1e6 * (early + 1):  # it explodes, so follow the cursor
            heights = own[:, known & (record.numbers <= snapshot.cursor + 4)]
        low, high = (heights.min(), heights.max()) if heights.size else (0, 1)
        names = [words(f"{name}   ", self.theme).width for name in self.columns(snapshot, record)]
        across = self.step_range(max(record.last, 4), max(names))
        return np.column_stack([across, padded([(0, low), (0, high)], 0.1)[:, 1]])

    def _curve(self, record: Record, heights: Floats, last: int) -> Floats:
        shown = np.isfinite(heights) & (record.numbers <= last)
        return np.column_stack([self.across(record.numbers[shown]), heights[shown]])

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        assert isinstance(snapshot, ProgramSnapshot)
        record, theme, ends, names = snapshot.record, self.theme, [], []
        if fixed := snapshot.fixed:
            for name, (heights, _) in self.columns(snapshot, fixed).items():
                curve = self._curve(fixed, heights, record.last)
                canvas.line(f"fixed {name}", curve, theme.run(FIXED), 1.6, dashed=True)
        for name, (heights, colour) in self.columns(snapshot, record).items():
            whole = self._curve(record, heights, record.last)
            canvas.line(f"rest {name}", whole, colour, 1.6, opacity=0.45)
            if len(curve := self._curve(record, heights, snapshot.cursor)):
                canvas.line(f"curve {name}", curve, colour, 2.8)
                canvas.dots(f"head {name}", curve[-1], colour, 10)
                ends.append(whole[-1] if self.screen_map.holds(whole[-1]) else curve[-1])
                names.append(words(name, theme, colour, SEMIBOLD))
        if ends:
            canvas.labels_in_column("name", np.array(ends), names)


class RecordLossPlot(RecordPlot):
    """The program's own cost."""

    heading, _is_log = "Loss", False

    def columns(self, snapshot: ProgramSnapshot, record: Record) -> dict[str, tuple[Floats, str]]:
        own, loss = snapshot.record.loss, record.loss
        if own is None or loss is None:
            return {}
        known = own[np.isfinite(own)]
        self._is_log = bool(len(known) and 0 < 100 * known.min() < known.max())
        self.upright = Axis("", "J", "loss", "log" if self._is_log else "plain")
        return {"loss": (np.log10(loss) if self._is_log else loss, self.theme.loss)}

    def remark(self, snapshot: ProgramSnapshot) -> str:
        return "log scale" if self._is_log else ""
