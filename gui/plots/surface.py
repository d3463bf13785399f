"""The loss as a surface that can be turned, with the paths on it. Needs OpenGL."""

from typing import Any

import numpy as np
import pyqtgraph.opengl as gl
from OpenGL import GL
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QVector3D

from engine.numerals import show
from engine.session.snapshot import Snapshot
from engine.types import Floats
from gui.plots.framing import goal_of
from gui.plots.levels import slice_losses
from gui.theme import Theme, mix

_GRID = 61
_WIRE_EVERY = 5
_HEIGHT = 1.15  # of the box that the surface fills; its floor runs from −1 to 1
_LIFT = 0.02  # keeps lines from sinking into the surface
_MOST_POINTS = 600
# No depth test, so that a path is never hidden behind a hill.
_ON_TOP = {
    GL.GL_DEPTH_TEST: False,
    GL.GL_BLEND: True,
    "glBlendFunc": (GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA),
}


def _rgba(colour: str) -> Floats:
    tint = QColor(colour)
    return np.array([tint.redF(), tint.greenF(), tint.blueF(), 1.0])


class Surface(gl.GLViewWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCameraPosition(pos=QVector3D(0, 0, 0.25), distance=5.1, elevation=32, azimuth=-112)
        self.opts["fov"] = 50
        self.marks: dict[str, Any] = {}
        self.log_height = False
        self._ground_key: object = None

    def _mark(self, name: str, kind: Any, **data: Any) -> None:
        if name not in self.marks:
            self.marks[name] = kind(
                glOptions="translucent" if name in ("wires", "floor") else _ON_TOP
            )
            self.addItem(self.marks[name])
        self.marks[name].setData(**data)
        self.marks[name].setVisible(True)

    def present(self, snapshot: Snapshot, pair: list[int], box: Floats, theme: Theme) -> None:
        with np.errstate(all="ignore"):
            if (key := (snapshot.problem, *pair, *box.flat, theme)) != self._ground_key:
                self._ground_key, self._box = key, box
                self._draw_ground(snapshot, pair, theme)
            for name, mark in self.marks.items():
                mark.setVisible(not name.startswith("run"))
            for index, trail in enumerate(
                filter(None, (*snapshot.pins, snapshot.preview, snapshot.trail))
            ):
                every = max(1, len(trail.loss) // _MOST_POINTS) | 1  # odd, to keep zigzags
                rows = np.union1d(
                    np.arange(0, len(trail.loss), every),
                    [*range(min(60, len(trail.loss))), len(trail.loss) - 1],
                )
                places = self._places(trail.points[rows][:, pair], trail.loss[rows])
                self._draw_path(
                    f"run {index}", places, _rgba(theme.run(trail.colour)), theme.boldness
                )

    def _draw_path(self, name: str, places: Floats, colour: Floats, bold: float) -> None:
        places = places + np.array([0, 0, _LIFT])
        inside = (np.abs(places) <= 1.5).all(axis=1)
        joined = np.flatnonzero(inside[:-1] & inside[1:])
        if len(joined):
            strokes = np.stack([places[joined], places[joined + 1]], axis=1).reshape(-1, 3)
            self._mark(
                f"{name} path",
                gl.GLLinePlotItem,
                pos=strokes,
                color=tuple(colour),
                width=3 * bold,
                mode="lines",
            )
        sizes = np.full(len(places), 6.0 * bold)
        sizes[-1] *= 2.6
        if inside.any():
            self._mark(
                f"{name} steps",
                gl.GLScatterPlotItem,
                pos=places[inside],
                color=tuple(colour),
                size=sizes[inside],
            )

    def _places(self, points: Floats, losses: Floats) -> Floats:
        share = (losses - self._low) / self._span
        if self.log_height:
            share = np.log1p(1000 * np.maximum(share, 0)) / np.log1p(1000)
        floor = 2 * (points - self._box[0]) / (self._box[1] - self._box[0]) - 1
        return np.column_stack([floor, _HEIGHT * share])

    def _draw_ground(self, snapshot: Snapshot, pair: list[int], theme: Theme) -> None:
        problem, (x, y) = snapshot.problem, np.linspace(self._box[0], self._box[1], _GRID).T
        losses = slice_losses(problem, pair, x, y)
        known = np.abs(losses) < 1e300
        values = losses[known] if known.any() else np.zeros(1)
        self._low, self._span = values.min(), np.ptp(values) or 1.0
        # A few towering corners would flatten the part that matters.
        self.log_height = not problem.bowl and np.median(values) - self._low < 0.08 * self._span
        grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        places = self._places(grid, np.where(known, losses, self._low).ravel())
        index = np.arange(_GRID * _GRID).reshape(_GRID, _GRID)
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
        faces = np.vstack(
            [np.stack(corners, axis=-1).reshape(-1, 3) for corners in ((a, b, c), (b, d, c))]
        )
        deep, high = (
            _rgba(mix(theme.shade, theme.muted, 0.35)),
            _rgba(mix(theme.paper, theme.shade, 0.4)),
        )
        colours = deep + (high - deep) * np.sqrt(np.clip(places[:, 2:] / _HEIGHT, 0, 1))
        if "ground" not in self.marks:
            self.marks["ground"] = gl.GLMeshItem(computeNormals=False, glOptions="opaque")
            self.addItem(self.marks["ground"])
        self.marks["ground"].setMeshData(
            vertexes=places, faces=faces[known.ravel()[faces].all(axis=1)], vertexColors=colours
        )
        wires = np.vstack([index[::_WIRE_EVERY], index.T[::_WIRE_EVERY]])
        strokes = np.stack([wires[:, :-1], wires[:, 1:]], axis=-1).reshape(-1, 2)
        wire = places[strokes[known.ravel()[strokes].all(axis=1)].ravel()] + np.array(
            [0, 0, _LIFT / 3]
        )
        frame = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (-1, -1, 0)]
        muted = tuple(_rgba(theme.muted))
        self._mark(
            "wires",
            gl.GLLinePlotItem,
            pos=wire,
            color=tuple(_rgba(mix(theme.rule, theme.muted, 0.4))),
            mode="lines",
            antialias=True,
        )
        self._mark(
            "floor",
            gl.GLLinePlotItem,
            pos=np.array(frame, dtype=float),
            color=muted,
            antialias=True,
        )
        goal = goal_of(snapshot)
        star = (
            np.empty((0, 3))
            if goal is None
            else self._places(goal[None, pair], problem.losses(goal[None]))
        )
        self._mark(
            "optimum",
            gl.GLScatterPlotItem,
            pos=star + np.array([0, 0, _LIFT]),
            color=tuple(_rgba(theme.ink)),
            size=9,
        )
        for axis, place in enumerate([(0, -1.3, -0.12), (-1.75, 0.45, -0.12)]):
            low, high_end = (show(value, 3) for value in self._box[:, axis])
            text = f"{problem.point_symbols[pair[axis]]}: {low} to {high_end}"
            self._mark(
                f"label {axis}",
                gl.GLTextItem,
                pos=place,
                text=text,
                color=QColor(theme.ink),
                font=theme.font(0.9),
            )
        self.setBackgroundColor(theme.paper)
