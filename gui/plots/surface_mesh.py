"""The ground of the 3-D view, drawn by OpenGL into an image.

It stays off screen because one OpenGL widget makes Qt compose the whole window with OpenGL, which
takes 50 ms a frame on a machine with no graphics card.
"""

import numpy as np
import pyqtgraph.opengl as gl
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QImage, QResizeEvent, QVector3D
from PySide6.QtWidgets import QApplication

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem
from descent_lab.gui.theme import Theme, mix

_GRID = 61
_WIRE_EVERY = 5
_HEIGHT = 1.15  # of the box that the surface fills; its floor runs from −1 to 1
_LIFT = np.array([0, 0, 0.007])  # keeps the wires from sinking into the surface
_FLOOR = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (-1, -1, 0)], dtype=float)


def _rgba(colour: str) -> Floats:
    tint = QColor(colour)
    return np.array([tint.redF(), tint.greenF(), tint.blueF(), 1.0])


class SurfaceMesh:
    def __init__(self) -> None:
        self.view = gl.GLViewWidget()
        self.view.setCameraPosition(
            pos=QVector3D(0, 0, 0.3), distance=5.3, elevation=32, azimuth=-112
        )
        self.ground = gl.GLMeshItem(computeNormals=False)
        self._wires = gl.GLLinePlotItem(mode="lines", width=1.6, glOptions="opaque")
        self._floor = gl.GLLinePlotItem(pos=_FLOOR, width=2, glOptions="opaque")
        for item in (self.ground, self._wires, self._floor):
            self.view.addItem(item)
        self.log_height = False

    def shape(
        self, problem: Problem, pair: list[int], through: Floats, box: Floats, theme: Theme
    ) -> None:
        x, y = np.linspace(box[0], box[1], _GRID).T
        losses = problem.slice_losses(pair, x, y, through).ravel()
        known = np.abs(losses) < 1e300
        values = losses[known] if known.any() else np.zeros(1)
        self._box, self._low, self._span = box, values.min(), np.ptp(values) or 1.0
        # A few towering corners would flatten the part that matters.
        self.log_height = not problem.quadratic and bool(
            np.median(values) - self._low < self._span / 12
        )
        grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        places = self.places(grid, np.where(known, losses, self._low))

        index = np.arange(_GRID * _GRID).reshape(_GRID, _GRID)
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
        faces = np.stack([a, b, c, b, d, c], axis=-1).reshape(-1, 3)
        faces = faces[known[faces].all(axis=1)]
        deep = _rgba(mix(theme.hairline, theme.secondary, 0.35))
        high = _rgba(mix(theme.card, theme.hairline, 0.4))
        colours = deep + (high - deep) * np.sqrt(np.clip(places[:, 2:] / _HEIGHT, 0, 1))
        self.ground.setMeshData(vertexes=places, faces=faces, vertexColors=colours)

        wires = np.vstack([index[::_WIRE_EVERY], index.T[::_WIRE_EVERY]])
        strokes = np.stack([wires[:, :-1], wires[:, 1:]], axis=-1).reshape(-1, 2)
        self._wires.setData(
            pos=places[strokes[known[strokes].all(axis=1)].ravel()] + _LIFT,
            color=tuple(_rgba(mix(theme.border, theme.secondary, 0.4))),
        )
        for item in (self.ground, self._wires):
            item.setVisible(bool(len(faces)))
        self._floor.setData(color=tuple(_rgba(theme.secondary)))
        self.view.setBackgroundColor(theme.card)

    def places(self, points: Floats, losses: Floats) -> Floats:
        """Where points at these losses are in the box."""
        share = (losses - self._low) / self._span
        if self.log_height:
            share = np.log1p(1000 * np.maximum(share, 0)) / np.log1p(1000)
        floor = 2 * (points - self._box[0]) / (self._box[1] - self._box[0]) - 1
        return np.column_stack([floor, _HEIGHT * share])

    def picture(self, size: QSize) -> QImage:
        # The field of view is measured across, so a wide picture needs more of it.
        aspect = max(1.25, size.width() / size.height())
        self.view.opts["fov"] = 2 * np.degrees(np.arctan(0.34 * aspect))
        if size != (before := self.view.size()):
            self.view.resize(size)
            QApplication.sendEvent(self.view, QResizeEvent(size, before))  # hidden, it gets none
        image: QImage = self.view.grabFramebuffer()
        return image

    def project(self, places: Floats) -> Floats:
        """Where places are in the last picture, as shares of its width and height."""
        port = self.view.getViewport()
        matrix = self.view.projectionMatrix(port, port) * self.view.viewMatrix()
        columns = np.reshape(matrix.data(), (4, 4))
        seen = places @ columns[:3] + columns[3]
        return np.asarray((1 + seen[:, :2] / seen[:, 3:] * [1, -1]) / 2)
