"""Plots laid out off screen, to be saved or copied."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)

from descent_lab.engine.base.numerals import show
from descent_lab.engine.files.atomic import write_bytes
from descent_lab.engine.formulas.terms import joined, letter, numeral, prose, row
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.classifiers.accuracy import AccuracyPlot
from descent_lab.gui.plots.drawing.marks import pen
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.plots.fits.weights import WeightsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.surface.plot import Surface
from descent_lab.gui.theme import GUTTER, PADDING, RADIUS, SEMIBOLD, TITLE, Theme

_ALONE, _AMONG_OTHERS, _LOW_ROW = QSize(800, 520), QSize(520, 440), 280
_IN_A_STRIP: tuple[type[Plot], ...] = (WeightsPlot, AccuracyPlot)
_NARROW = 0.22  # the accuracy's width, as a share of its neighbour's
_SHARPNESS = 2  # pixels per point in a PNG
_MOST_IN_CAPTION = 3  # parameters


def caption(snapshot: Snapshot, theme: Theme) -> Box:
    """The step, the parameters if they are few, and the loss."""
    symbols, step = snapshot.symbols, f"Step {snapshot.step:,}"
    if batches := snapshot.plan.batches:
        step += f", epoch {snapshot.step // batches.per_epoch + 1:,}"
    terms = [
        joined("=", letter(name), numeral(show(value))).of("model")
        for name, value in zip(symbols.theta, snapshot.theta.tolist(), strict=True)
        if len(symbols.theta) <= _MOST_IN_CAPTION
    ]
    loss = joined("=", letter(symbols.loss), numeral(show(snapshot.loss))).of("loss")
    terms.append(row(prose("loss "), loss))
    if (lowest := snapshot.lowest_loss) is not None:
        terms.append(row(prose("lowest "), numeral(show(lowest))))
    parts = [
        part for term in terms for part in (Box(26), typeset(term, theme, 19, theme.secondary))
    ]
    return beside([words(step, theme, theme.text, SEMIBOLD, TITLE), *parts])


def _paint_to_fit(painter: QPainter, box: Box, left: float, baseline: float, width: float) -> None:
    """Smaller if need be, so that no number is cut."""
    scale = min(1.0, (width - 2 * PADDING) / max(box.width, 1))
    painter.save()
    painter.translate(left + PADDING, round(baseline))
    painter.scale(scale, scale)
    box.paint(painter, 0, 0)
    painter.restore()


def _encoded(encode: Callable[[QBuffer], object]) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    encode(buffer)
    return bytes(buffer.data().data())


def _write_png(image: QImage, path: Path) -> None:
    write_bytes(path, _encoded(lambda buffer: QImageWriter(buffer, b"png").write(image)))


def _places(kinds: Sequence[type[Plot]], grown: float) -> list[QRect]:
    """Two to a row, with any odd one across a lower row. The weights and the accuracy share one."""
    if len(kinds) == 1:
        return [QRect(QPoint(), _ALONE * grown)]
    full = [kind for kind in kinds if kind not in _IN_A_STRIP]
    strip, cell = [kind for kind in _IN_A_STRIP if kind in kinds], _AMONG_OTHERS * grown
    if strip == [AccuracyPlot] and len(full) % 2:
        strip.insert(0, full.pop())
    rows = [full[first : first + 2] for first in range(0, len(full), 2)]
    places, top = {}, GUTTER
    for line in filter(None, [*rows, strip]):
        height = cell.height() if len(line) == 2 and line is not strip else round(_LOW_ROW * grown)
        shares = [_NARROW if kind is AccuracyPlot else 1.0 for kind in line]
        room, left = 2 * cell.width() + GUTTER * (2 - len(line)), GUTTER
        for kind, share in zip(line, shares, strict=True):
            places[kind] = QRect(left, top, round(room * share / sum(shares)), height)
            left += places[kind].width() + GUTTER
        top += height + GUTTER
    return [places[kind] for kind in kinds]


class Figure:
    """Titled plots, two to a row, above a caption."""

    def __init__(
        self, kinds: Sequence[type[Plot]], theme: Theme, like: Sequence[Plot] = ()
    ) -> None:
        """`like` are the window's own plots, whose zoom and axes are copied."""
        self._theme, self.caption, self._line = theme, Box(0), round(42 * theme.zoom)
        self.plots = [kind(theme) for kind in kinds]
        self._places = _places(kinds, max(1.0, theme.zoom * 0.9))
        for plot, place in zip(self.plots, self._places, strict=True):
            plot.for_export = True
            plot.resize(place.width(), place.height() - self._line)
        whole = reduce(QRect.united, self._places)
        self.size = QSize(whole.width() + 2 * whole.x(), whole.bottom() + 1 + self._line)
        for plot, original in zip(self.plots, like, strict=False):
            plot.adopt_view(original)
        made = {type(plot): plot for plot in self.plots}
        if isinstance(surface := made.get(Surface), Surface) and ContourPlot in made:
            surface.follow(made[ContourPlot])

    def close(self) -> None:
        for plot in self.plots:
            plot.deleteLater()

    def present(self, snapshot: Snapshot) -> None:
        self.caption = caption(snapshot, self._theme)
        for plot in self.plots:
            plot.present(snapshot)

    def hold_still(self) -> None:
        """Keep the axes as they are now."""
        for plot in self.plots:
            plot.frozen = True

    def _paint(self, device: QPaintDevice) -> None:
        theme, baseline = self._theme, round(0.7 * self._line)
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(0, 0, self.size.width(), self.size.height(), QColor(theme.card))
            for plot, place in zip(self.plots, self._places, strict=True):
                if len(self.plots) > 1:
                    painter.setPen(pen(theme.hairline, 1))
                    edge = QRectF(place).adjusted(0.5, 0.5, -0.5, -0.5)
                    painter.drawRoundedRect(edge, RADIUS, RADIUS)
                title = words(plot.title, theme, theme.text, SEMIBOLD, TITLE)
                heading = beside([title, Box(10), words(plot.subtitle, theme)])
                _paint_to_fit(painter, heading, place.x(), place.y() + baseline, place.width())
                painter.save()
                painter.translate(place.x(), place.y() + self._line)
                plot.paint(painter)
                painter.restore()
            left, bottom = self._places[0].x(), self.size.height() - 0.36 * self._line
            _paint_to_fit(painter, self.caption, left, bottom, self.size.width() - 2 * left)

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
