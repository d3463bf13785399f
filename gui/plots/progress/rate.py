"""The rate at each step, under a schedule or a warm-up."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, RIGHT
from descent_lab.gui.plots.drawing.text import number, rounded
from descent_lab.gui.plots.progress.over_time import OverTime, last_step, round_end, trails_of
from descent_lab.gui.theme import SEMIBOLD

_SAMPLES = 400
_FURTHEST_AHEAD = 10_000  # steps


def _curve(plan: Plan, last: float) -> Floats:
    """Rows of (step, rate), with every corner. It ends at `last`, which may be between steps."""
    settings, whole = plan.settings, int(last)
    turns = [settings.warmup, *(step for step, _ in settings.rate_changes)]
    if settings.schedule == "step":
        turns += range(settings.warmup, whole + 1, settings.decay_every)[:_SAMPLES]
    spread = np.linspace(0, whole, _SAMPLES).astype(int)
    steps = np.unique(np.clip([*spread, *turns, *np.subtract(turns, 1)], 0, whole))
    head = np.interp(last, [whole, whole + 1], plan.rates_at(np.array([whole, whole + 1])))
    return np.vstack([np.column_stack([steps, plan.rates_at(steps)]), (last, head)])


class RatePlot(OverTime):
    """Solid as far as each run has gone. What is to come for the current one is faint."""

    _last = 1.0

    def describe(self, snapshot: Snapshot) -> None:
        self.name("Learning rate", "", self.step_axis(), Axis(symbol="α"))

    def frame(self, snapshot: Snapshot) -> Floats | None:
        settings, trails = snapshot.plan.settings, trails_of(snapshot)
        shape = {"constant": 0, "cosine": settings.schedule_end, "step": 3 * settings.decay_every}
        ahead = max(2 * settings.warmup, shape.get(settings.schedule, 100))
        self._last = max(last_step(trails), round_end(min(ahead, settings.steps, _FURTHEST_AHEAD)))
        self.unzoom_for(snapshot.history)
        top = max(float(_curve(trail.plan, self._last)[:, 1].max()) for trail in trails)
        top = min(max(top, 1e-150), 1e150)
        return np.column_stack([self.step_range(self._last, 24), (-0.04 * top, 1.18 * top)])

    def _colour(self, snapshot: Snapshot, trail: Trail) -> str:
        return self.theme.run(trail.colour) if snapshot.pins else self.theme.accent

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, colour = self.theme, self._colour(snapshot, snapshot.trail)
        if (limit := snapshot.stable_limit) and limit < self.screen_map.high[1]:
            canvas.rule("limit", 1, limit, theme.wrong)
            words = canvas.words("stable limit", theme.wrong)
            canvas.label("limit label", (self.screen_map.high[0], limit), words, ABOVE, 4)
        coming = (snapshot.preview or snapshot.trail).plan
        planned = _curve(coming, min(self._last, coming.settings.steps))
        canvas.line("planned", planned, theme.faded(colour, 0.6), 1.6)
        for name, trail in (*enumerate(snapshot.pins), ("", snapshot.trail)):
            curve, ink = _curve(trail.plan, trail.numbers[-1]), self._colour(snapshot, trail)
            canvas.line(f"rate {name}".strip(), curve, ink, 2.2 if snapshot.pins else 3)
            canvas.dots(f"point {name}".strip(), curve[-1], ink, 11, theme.shape(trail.colour))
        value = number(rounded(snapshot.plan.rate(snapshot.step)), theme, colour, SEMIBOLD)
        canvas.label("value", curve[-1], value, RIGHT)
