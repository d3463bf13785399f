"""The edges of the range that a rule projects onto."""

from collections.abc import Iterable

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.canvas import Canvas


def draw_edges(canvas: Canvas, snapshot: Snapshot, sides: Iterable[int]) -> None:
    """`sides` are the plot's axes that show a parameter, in the units that the descent runs in."""
    screen = canvas.screen
    for side in sides:
        for name, edge in zip(("low", "high"), snapshot.plan.allowed_range, strict=True):
            if screen.low[side] < edge < screen.high[side]:
                canvas.rule(f"{name} edge {side}", side, edge, canvas.theme.text)
