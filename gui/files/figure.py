"""Plots laid out off screen, to be saved or copied."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtWidgets import QStyleOptionGraphicsItem

from descent_lab.engine.files.atomic import write_bytes
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.panels.status import where_it_stands
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import SEMIBOLD, Theme

_ALONE, _AMONG_OTHERS = QSize(800, 500), QSize(520, 320)
_SHARPNESS = 2  # pixels per point in a PNG


def _paint_plot(painter: QPainter, plot: Plot, place: QRect) -> None:
    """Item by item, each with its own clip. Scene.render leaves SVG items with stale ones."""
    plot.scene().prepareForPaint()
    option, inside = QStyleOptionGraphicsItem(), plot.view.mapRectToScene(plot.view.rect())
    for item in plot.scene().items(Qt.SortOrder.AscendingOrder):
        if not item.isVisible():
            continue
        if hasattr(item, "setExportMode"):
            item.setExportMode(True, {"painter": painter, "resolutionScale": 1.0})
        painter.save()
        painter.translate(place.topLeft())
        painter.setClipRect(inside if plot.layer.isAncestorOf(item) else QRectF(plot.rect()))
        painter.setTransform(item.sceneTransform(), combine=True)
        option.exposedRect = item.boundingRect()
        item.paint(painter, option, None)
        painter.restore()
    painter.setClipRect(painter.window())


def _encoded(encode: Callable[[QBuffer], object]) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    encode(buffer)
    return bytes(buffer.data().data())


def _write_png(image: QImage, path: Path) -> None:
    write_bytes(path, _encoded(lambda buffer: QImageWriter(buffer, b"png").write(image)))


class Figure:
    def __init__(
        self, kinds: Sequence[type[Plot]], theme: Theme, like: Sequence[Plot] = ()
    ) -> None:
        """`like` are the window's own plots, whose zoom and axes are copied."""
        self._theme, self._caption = theme, ""
        self.plots = [kind(theme) for kind in kinds]
        self._line = round(28 * theme.zoom)
        cell, across = _ALONE if len(kinds) == 1 else _AMONG_OTHERS, min(len(kinds), 2)
        cell, rows = cell * max(1.0, theme.zoom * 0.9), math.ceil(len(kinds) / across)
        self.size = QSize(across * cell.width(), rows * (cell.height() + self._line) + self._line)
        self._places = []
        for index, plot in enumerate(self.plots):
            down, along = divmod(index, across)
            width = (across - along if plot is self.plots[-1] else 1) * cell.width()
            top = down * (cell.height() + self._line) + self._line
            self._places.append(QRect(along * cell.width(), top, width, cell.height()))
            plot.for_export = True
            plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            plot.resize(width, cell.height())
            plot.show()
        for plot, original in zip(self.plots, like, strict=False):
            plot.adopt_view(original)

    def close(self) -> None:
        for plot in self.plots:
            plot.hide()
            plot.deleteLater()

    def present(self, snapshot: Snapshot) -> None:
        self._caption = where_it_stands(snapshot)
        for plot in self.plots:
            plot.present(snapshot)

    def _paint(self, device: QPaintDevice) -> None:
        theme, left = self._theme, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(0, 0, self.size.width(), self.size.height(), QColor(theme.card))
            for plot, place in zip(self.plots, self._places, strict=True):
                _paint_plot(painter, plot, place)
                painter.setPen(QColor(theme.text))
                painter.setFont(theme.font(weight=SEMIBOLD))
                painter.drawText(
                    QRect(place.x() + 12, place.y() - self._line, place.width(), self._line),
                    left,
                    plot.title,
                )
            painter.setFont(theme.font())
            room = QRect(12, self.size.height() - self._line, self.size.width() - 24, self._line)
            painter.drawText(
                room,
                left,
                painter.fontMetrics().elidedText(
                    self._caption, Qt.TextElideMode.ElideRight, room.width()
                ),
            )

    def image(self, scale: int = _SHARPNESS) -> QImage:
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        self._paint(image)
        image.setDevicePixelRatio(1)
        return image

    def begin_saving(self, path: Path) -> Callable[[], None]:
        """As PNG, SVG or PDF, by the file's ending. Returns the rest, which any thread can do."""
        kind = path.suffix.lower()
        if kind == ".png":  # slow to encode, but that needs no widgets
            return partial(_write_png, self.image(), path)
        draw = {".svg": self._write_svg, ".pdf": self._write_pdf}[kind]
        return partial(write_bytes, path, _encoded(draw))

    def _write_svg(self, buffer: QBuffer) -> None:
        from PySide6.QtSvg import QSvgGenerator

        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # 1.1 has clipping
        generator.setOutputDevice(buffer)
        generator.setTitle("Descent Lab")
        generator.setDescription("")
        generator.setSize(self.size)
        generator.setViewBox(QRect(0, 0, self.size.width(), self.size.height()))
        generator.setResolution(self.plots[0].logicalDpiX())  # or the axes are mis-scaled
        self._paint(generator)

    def _write_pdf(self, buffer: QBuffer) -> None:
        writer, resolution = QPdfWriter(buffer), self.plots[0].logicalDpiX()
        writer.setResolution(resolution)
        writer.setPageSize(QPageSize(QSizeF(self.size) / resolution, QPageSize.Unit.Inch))
        writer.setPageMargins(QMarginsF())
        self._paint(writer)
