"""The loss at each step."""

import math
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.validation import ValidationCurve
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.maths.box import Box, below, beside
from descent_lab.gui.plots.drawing.axis import Axis, Scale, round_up
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW, RIGHT
from descent_lab.gui.plots.drawing.text import number, rounded, words
from descent_lab.gui.plots.plot import Plot, padded
from descent_lab.gui.plots.progress.loss_axes import (
    LossAxes,
    Progress,
    calm_trails,
    choose_axes,
    excess,
)
from descent_lab.gui.plots.progress.over_time import OverTime, trails_of
from descent_lab.gui.theme import SEMIBOLD, TICK

_ACROSS = {"steps": "step", "epochs": "epochs", "rows": "rows seen"}


def short_names(names: Sequence[str]) -> list[str]:
    """Each run's name, cut to the parts that tell it from the others."""
    split = [name.split(", ") for name in names]
    shared = set(split[0]).intersection(*split[1:])
    split = [[part for part in parts if part not in shared] or parts for parts in split]
    for count in range(1, max(map(len, split))):
        cut = [parts[:count] for parts in split]
        # A rate alone does not say how a run differs from one with a name of its own.
        alike = len({parts[0].startswith("rate ") for parts in cut}) == 1
        if len(set(map(tuple, cut))) == len(cut) and (alike or count > 1):
            return [", ".join(parts) for parts in cut]
    return [", ".join(parts) for parts in split]


class LossPlot(OverTime):
    """Each run's loss, labelled at its end."""

    scales, progress = LossAxes(), Progress()

    def _places(self, plan: Plan, steps: Ints | Floats) -> Floats:
        return self.progress.places(plan, steps, self.log_steps)

    def step_axis(self) -> Axis:
        axis, unit = super().step_axis(), self.progress.unit
        scale: Scale = "plain" if unit == "epochs" and not self.log_steps else axis.scale
        return axis._replace(name=axis.name.replace("step", _ACROSS[unit]), scale=scale)

    def _curve(self, snapshot: Snapshot, trail: Trail) -> Floats:
        """A racer's stops where it crosses the finish line."""
        heights = self.scales.heights_of(trail, snapshot)
        curve = np.column_stack([self._places(trail.plan, trail.numbers), heights])
        finish = self._height(snapshot, snapshot.finish_line)
        if self.scales.log_loss and len(past := np.flatnonzero(heights < finish)):
            curve = curve[: past[0] + 1]
            curve[-1, 1] = finish
        return curve

    def _height(self, snapshot: Snapshot, loss: float | None) -> float:
        """NaN if there is none, or it has no place on this scale."""
        floor = (snapshot.lowest_loss or 0.0) if self.scales.excess_loss else 0.0
        if loss is None or (self.scales.log_loss and loss - floor <= 1e-20 * snapshot.path.loss[0]):
            return math.nan
        return float(self.scales.heights(np.array([loss]), snapshot)[0])

    def describe(self, snapshot: Snapshot) -> None:
        log, above, _ = self.scales
        fit, notes = snapshot.problem.fit, []
        if (validation := self._validation(snapshot)) and snapshot.racers:
            notes.append("validation is dashed")
        elif validation and self._overfits(snapshot, validation):
            notes.append(f"overfitting since step {validation.best_step:,}")
        if above:
            notes.append("above the lowest")
        if log:
            notes.append("log scale" if calm_trails(snapshot) else "log scale, as it is exploding")
        elif snapshot.view.log_loss:
            notes.append("not above 0, so no log scale")
        elif fit and not above:
            notes.append(fit.cost.title + " + penalty" * bool(fit.penalty or fit.lasso))
        scale: Scale = "log" if log else "plain"
        up = Axis("excess" if above else "", snapshot.symbols.loss, "loss", scale)
        self.name(
            "Loss", " · ".join(notes) if validation else ", ".join(notes), self.step_axis(), up
        )

    def frame(self, snapshot: Snapshot) -> Floats | None:
        self.scales, self.progress = choose_axes(snapshot), Progress.of(snapshot)
        self.log_steps, path, trails = self.scales.log_steps, snapshot.path, trails_of(snapshot)
        self.unzoom_for((self.scales, self.progress, snapshot.problem))
        # One exploding run must not flatten the others.
        curves = [self._curve(snapshot, t)[:, 1] for t in calm_trails(snapshot) or trails]
        first, lows = float(curves[0][0]), [float(curve.min()) for curve in curves]
        low, high = min(lows), max(float(curve.max()) for curve in curves)
        if self.scales.log_loss and len(curves) > 2:
            low = max(low, float(np.median(lows)) - 4)  # nor must one that lands exactly
        elif not self.scales.log_loss:
            scale = abs(float(path.loss[0])) or 1.0
            low, high = max(low, -1e6 * scale), min(high, 1e6 * scale)
            if snapshot.pins and first > low:
                high = min(high, first + 3 * (first - low))
        if self._shows_batches(snapshot) and snapshot.step:
            noise = np.percentile(self.scales.heights(path.batch_loss[1:], snapshot), [10, 99])
            low, high = min(low, noise[0]), max(high, min(noise[1], 2 * high - low))
        if validation := self._validation(snapshot):
            raced = [curve[:, 1] for _, curve in self._racers_validation(snapshot)]
            held_out = np.concatenate([self.scales.heights(validation.loss, snapshot), *raced])
            low = min(low, float(held_out.min()))
            high = max(high, min(float(held_out.max()), low + 3 * (max(high, held_out[0]) - low)))
        else:
            floor = self._height(snapshot, snapshot.problem.lowest_loss(snapshot.plan.start))
            low = float(np.fmin(low, floor))
        finish = math.nan if validation else self._height(snapshot, snapshot.finish_line)
        if finish < high and self.scales.log_loss:
            low = finish - (high - finish) * 22 * self.theme.zoom / self.screen_map.size[1]
        heights = _steady(low, high)
        if not self.scales.log_loss and 0 <= low < high / 2:
            heights[0] = -0.04 * heights[1]
        widths = [box.width for box in self._names(snapshot)] or [
            min(4 * TICK * self.theme.zoom, 0.15 * self.width())
        ]
        if validation and not snapshot.pins:
            widths = [0.0]  # the labels go above and below the ends
            heights[0] = min(heights[0], low - 30 * np.ptp(heights) / self.screen_map.size[1])
        left, right = self.progress.ends(
            [*trails, *filter(None, [snapshot.student])], self.log_steps
        )
        return np.column_stack([self.with_room(left, right, max(widths)), heights])

    def _validation(self, snapshot: Snapshot) -> ValidationCurve | None:
        """It may be below the lowest training loss, so it has no excess."""
        return None if self.scales.excess_loss else snapshot.validation

    def _racers_validation(self, snapshot: Snapshot) -> list[tuple[int, Floats]]:
        """Each colour and curve, of those that hold out the same rows under the same cost."""
        curves, shown = [], snapshot.problem
        for racer in snapshot.racers if self._validation(snapshot) else ():
            run, own = racer.history, racer.history.problem
            is_alike = (own.loss_kind, own.loss_unit) == (shown.loss_kind, shown.loss_unit)
            if is_alike and (held := run.validation(min(snapshot.cursor, run.last))):
                heights = self.scales.heights(held.loss, snapshot)
                curve = np.column_stack([self._places(run.plan, held.numbers), heights])
                curves.append((racer.trail.colour, curve))
        return curves

    @staticmethod
    def _overfits(snapshot: Snapshot, validation: ValidationCurve) -> bool:
        """The training loss has fallen while the other has risen."""
        then = np.interp(validation.best_step, snapshot.path.numbers, snapshot.path.loss)
        return validation.has_risen and bool(snapshot.loss < then)

    def _shows_batches(self, snapshot: Snapshot) -> bool:
        """A batch's loss can be below the lowest for all the rows, so it has no excess."""
        return bool(snapshot.plan.batches) and not self.scales.excess_loss

    def _names(self, snapshot: Snapshot) -> list[Box]:
        """The current run's and then the pins', if there are any."""
        trails, room = (snapshot.trail, *snapshot.pins), 0.42 * self.screen_map.size[0]
        return [
            words(name, self.theme, self.theme.run(trail.colour), SEMIBOLD, room=room)
            for trail, name in zip(trails, short_names([t.name for t in trails]), strict=True)
            if snapshot.pins
        ]

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, path = self.theme, snapshot.path
        colour = theme.run(snapshot.trail.colour) if snapshot.pins else theme.loss
        validation = None if snapshot.racers else self._validation(snapshot)
        if validation and validation.has_risen:
            self._shade_after(canvas, snapshot.plan, validation.best_step)
        self._draw_rules(canvas, snapshot)
        if self._shows_batches(snapshot) and snapshot.step:
            heights = self.scales.heights(path.batch_loss[1:], snapshot)
            noisy = np.column_stack([self._places(path.plan, path.numbers[1:] - 1), heights])
            canvas.line("batch loss", noisy, theme.faded(colour, 0.6), 1 / theme.boldness)
            peak = noisy[len(noisy) // 2 + heights[len(noisy) // 2 :].argmax()]
            canvas.label("batch label", peak, canvas.words("on each batch"), ABOVE, 4)
        for own, held in self._racers_validation(snapshot):
            ink = theme.run(own)
            canvas.line(f"validation {own}", held, ink, 1.6, dashed=True)
            canvas.dots(f"validation head {own}", held[-1], ink, 8, theme.shape(own), hollow=True)
        heads = []
        for index, pin in enumerate(snapshot.pins):
            heads.append((curve := self._curve(snapshot, pin))[-1])
            canvas.line(f"pin {index}", curve, theme.run(pin.colour), 2.2)
        if snapshot.preview:
            faint = theme.faded(colour, 0.5)
            canvas.line("preview", self._curve(snapshot, snapshot.preview), faint, 1.6)
        curve = self._curve(snapshot, snapshot.trail)
        canvas.line("loss", curve, colour, 2.2 if snapshot.racing else 3, of="loss")
        if snapshot.step <= 20 and not snapshot.pins:
            canvas.dots("steps", curve[:-1], colour, 7)
        if snapshot.student:
            theirs = self._curve(snapshot, snapshot.student)[:500]
            canvas.dots("student", theirs, theme.wrong, 12, "cross")
            canvas.label("student label", theirs[-1], canvas.words("your numbers", theme.wrong))
        for index, (pin, head) in enumerate(zip(snapshot.pins, heads, strict=True)):
            canvas.dots(
                f"pin head {index}", head, theme.run(pin.colour), 11, theme.shape(pin.colour)
            )
        canvas.dots("point", curve[-1], colour, 12, theme.shape(snapshot.trail.colour), of="loss")
        if validation:
            self._draw_validation(canvas, snapshot, validation)
        if snapshot.pins:
            self._label_runs(canvas, snapshot, [curve[-1], *heads])
        else:
            loss = path.loss[-1:]
            loss = excess(path.points[-1:], loss, snapshot) if self.scales.excess_loss else loss
            value = number(rounded(float(loss[0])), theme, colour, SEMIBOLD)
            if validation:
                self._label_ends(canvas, snapshot, validation, value)
            else:
                canvas.label("value", curve[-1], value, RIGHT, of="loss")
        if validation:
            self._label_best(canvas, snapshot, validation)

    def _label_ends(
        self, canvas: Canvas, snapshot: Snapshot, held: ValidationCurve, own_value: Box
    ) -> None:
        """Each on the side away from the other or, where there is no room for that, together."""
        theme, screen = self.theme, self.screen_map
        own, other = (
            np.clip(curve[-1], screen.low, screen.high)
            for curve in (
                self._curve(snapshot, snapshot.trail),
                self._held_out_curve(snapshot, held),
            )
        )
        value = number(rounded(float(held.loss[-1])), theme, theme.text, SEMIBOLD)
        ends = [
            ("value", own, words("training ", theme, theme.loss, SEMIBOLD), own_value),
            ("validation label", other, words("validation ", theme, theme.text, SEMIBOLD), value),
        ]
        lower, upper = ends if own[1] <= other[1] else ends[::-1]
        if screen.apart(own, other) < 16 * theme.zoom:
            both = _stacked(beside(upper[2:]), beside(lower[2:]))
            canvas.label(upper[0], upper[1], both, (-0.6, -0.8), 10)
            canvas.label(upper[0], upper[1], _stacked(upper[2], lower[2]), (-0.6, -0.8), 10)
            return
        cramped = lower[1][1] - screen.low[1] < 46 * theme.zoom * screen.per_pixel[1]
        canvas.label(*upper[:2], _stacked(*upper[2:]), ABOVE, 9)
        canvas.label(*lower[:2], beside(lower[2:]) if cramped else _stacked(*lower[2:]), BELOW, 8)
        for end, side in ((upper, ABOVE), (lower, BELOW)):
            canvas.label(*end[:3], side, 8)

    def _shade_after(self, canvas: Canvas, plan: Plan, step: int) -> None:
        theme, screen = self.theme, self.screen_map
        at = float(self._places(plan, np.array([step]))[0])
        canvas.strip("after the best", at, screen.high[0], theme.border, 0.14)
        canvas.rule("best step", 0, at, theme.border, 1 / theme.boldness)

    def _draw_validation(self, canvas: Canvas, snapshot: Snapshot, held: ValidationCurve) -> None:
        theme, screen, curve = self.theme, self.screen_map, self._held_out_curve(snapshot, held)
        canvas.line("validation", curve, theme.text, 1.8)
        # Hollow, as the held-out points are.
        slots = (curve[:, 0] - curve[0, 0]) // (42 * theme.zoom * screen.per_pixel[0])
        spots = curve[np.unique(slots, return_index=True)[1][:-1]]
        canvas.dots("validation steps", spots, theme.text, 6, hollow=True)
        canvas.dots("validation point", curve[-1], theme.text, 9, hollow=True)

    def _label_best(self, canvas: Canvas, snapshot: Snapshot, held: ValidationCurve) -> None:
        if held.best_step < snapshot.step:
            theme, best = self.theme, self._held_out_curve(snapshot, held)[held.loss.argmin()]
            canvas.dots("best validation", best, theme.text, 15, "star")
            value = number(rounded(held.best_loss), theme, theme.text, SEMIBOLD)
            title = beside([words("best ", theme, theme.text, SEMIBOLD), value])
            name = _stacked(title, words(f"step {held.best_step:,}", theme))
            canvas.label("best label", best, name, (-0.6, -0.8), 12)

    def _held_out_curve(self, snapshot: Snapshot, held: ValidationCurve) -> Floats:
        return np.column_stack(
            [self._places(snapshot.plan, held.numbers), self.scales.heights(held.loss, snapshot)]
        )

    def _draw_rules(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, screen = self.theme, self.screen_map
        for index, (step, _) in enumerate(snapshot.history.settings.rate_changes[-20:]):
            at = float(self._places(snapshot.plan, np.array([step]))[0])
            canvas.rule(f"rate change {index}", 0, at, theme.border, 1)
            canvas.label("rate label", (at, screen.high[1]), canvas.words("new rate"), (1, 1), 4)
        lowest = snapshot.lowest_loss
        if self.scales.log_loss and not math.isnan(
            level := self._height(snapshot, snapshot.finish_line)
        ):
            canvas.rule("finish line", 1, level, theme.border)
            canvas.label(
                "finish label", (screen.high[0], level), canvas.words("finish line"), BELOW, 4
            )
        elif snapshot.validation and not self.scales.excess_loss:
            return  # the lowest training loss is not the aim
        elif lowest is not None and not math.isnan(level := self._height(snapshot, lowest)):
            canvas.rule("lowest", 1, level, theme.border)
            text = canvas.words("lowest")
            if not self.scales.excess_loss:
                text = beside([text, Box(4), number(rounded(lowest), theme)])
            canvas.label("lowest label", (screen.high[0], level), text, ABOVE, 4)

    def _label_runs(self, canvas: Canvas, snapshot: Snapshot, heads: list[Floats]) -> None:
        """The runs that have gone furthest are named in a column, and the rest where they ended."""
        screen, names, ends = self.screen_map, self._names(snapshot), np.array(heads)
        for index, trail in enumerate((snapshot.trail, *snapshot.pins)):
            if not screen.holds(ends[index]):  # so name it where it leaves
                curve = self._curve(snapshot, trail)
                last = np.flatnonzero(screen.inside(curve)).max(initial=0)
                ends[index] = np.clip(curve[min(last + 1, len(curve) - 1)], screen.low, screen.high)
        leading = ends[:, 0] > ends[:, 0].max() - 30 * screen.per_pixel[0]
        leading &= ends[:, 1] != self._height(snapshot, snapshot.finish_line)
        column = np.flatnonzero(leading)
        canvas.labels_in_column("name", ends[column], [names[index] for index in column])
        for index in np.flatnonzero(~leading).tolist():
            canvas.label(f"name of {index}", ends[index], names[index], BELOW, 8)

    def adopt_view(self, other: Plot) -> None:
        if isinstance(other, LossPlot):
            self.scales, self.log_steps = other.scales, other.log_steps
            self.progress = other.progress
        super().adopt_view(other)


def _stacked(upper: Box, lower: Box) -> Box:
    """Their right ends in line."""
    width = max(upper.width, lower.width)
    return below([(width - box.width, box) for box in (upper, lower)], 2)


def _steady(low: float, high: float) -> Floats:
    """Rounded outwards, so that the axis does not creep on every step."""
    low, high = padded([(0, low), (0, high)], 0.07)[:, 1]
    unit = round_up((high - low) / 30)
    return np.array([math.floor(low / unit) * unit, math.ceil(high / unit) * unit])
