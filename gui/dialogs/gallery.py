"""The lessons and landscapes as pictures to choose from."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from descent_lab.engine.files.lessons import course, lesson_files, lesson_number, load_lesson
from descent_lab.gui.control.progress import progress_in
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.dialogs.thumbnail import thumbnail
from descent_lab.gui.theme import MEDIUM, TICK, current_theme
from descent_lab.gui.widgets.basic import Label, button, column, explain, row, scrolling
from descent_lab.gui.widgets.button import Button
from descent_lab.gui.widgets.icons import draw_icon

_PICTURE, _EDGE = QSize(150, 76), 5
_MOST_COLUMNS = 8


class Tile(Button):
    """A lesson's picture, once it has been drawn, above its title."""

    def __init__(self, name: str) -> None:
        super().__init__("flat")
        self.experiment, self.picture = load_lesson(name), QImage()
        lesson, number = self.experiment.lesson, lesson_number(name)
        self.setText(f"{number}. {lesson.title}" if number else lesson.title)
        self._lines = 1 if number is None else 2
        self.setCheckable(True)
        explain(self, self.text(), lesson.summary)
        self.done = len(progress_in(lesson)[1]) / len(lesson.stages) if number is not None else 0

    def sizeHint(self) -> QSize:
        return (
            _PICTURE + QSize(2 * _EDGE, 2 * _EDGE + 18 * self._lines + 3)
        ) * current_theme().zoom

    def draw(self) -> None:
        self.picture = thumbnail(self.experiment, _PICTURE * 2, current_theme())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, outline = current_theme(), QPainterPath()
        edge, size = theme.pixels(_EDGE), _PICTURE * theme.zoom
        frame = QRectF(edge, edge, size.width(), size.height())
        outline.addRoundedRect(frame.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        with QPainter(self) as painter:
            self.paint_background(painter)
            painter.setFont(theme.font(TICK, MEDIUM))
            painter.setPen(QColor(theme.text))
            below = QRect(edge, edge + size.height() + 3, size.width(), self.height())
            painter.drawText(below, Qt.TextFlag.TextWordWrap, self.text())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipPath(outline)
            painter.drawImage(frame, self.picture)
            bar = QRectF(frame.left(), frame.bottom() - 6, frame.width() * self.done, 6)
            painter.fillRect(bar, QColor(theme.accent))
            painter.setClipping(False)
            painter.strokePath(outline, QColor(theme.border))
            if self.done == 1:
                disc = QRectF(frame.right() - 26, frame.top() + 4, 22, 22)
                painter.setBrush(QColor(theme.accent))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawEllipse(disc)
                draw_icon(painter, "tick", disc.adjusted(2, 2, -2, -2), theme.card)


class Gallery(Dialog):
    """The pictures are drawn one at a time once it is open, so that it opens at once."""

    def __init__(
        self,
        open_lesson: Callable[[str], None],
        own: Sequence[QAction],
        current: str | None,
        parent: QWidget,
    ) -> None:
        super().__init__("Gallery", parent, asks=False)
        self.tiles = {name: Tile(name) for name in lesson_files()}
        room = self.screen().availableSize().boundedTo(parent.size()) - QSize(20, 40)
        tile = next(iter(self.tiles.values())).sizeHint()
        across = min(max((room.width() - 44) // tile.width(), 1), _MOST_COLUMNS)
        shelves = column()
        for title, names in course().items():
            grid = QGridLayout()
            grid.setSpacing(0)
            grid.setColumnStretch(across, 1)
            for place, name in enumerate(names):
                self.tiles[name].setChecked(name == current)
                self.tiles[name].clicked.connect(partial(self._leave, partial(open_lesson, name)))
                grid.addWidget(self.tiles[name], *divmod(place, across))
            heading = Label(title, kind="title")
            heading.setIndent(_EDGE)
            shelves.addWidget(heading)
            shelves.addLayout(grid)
        shelves.addStretch(1)
        starts = [
            button(action.text().replace("&", ""), "", partial(self._leave, action.trigger))
            for action in own
        ]
        self.arrange(shelf := scrolling(shelves), grow=shelf, beside=row(*starts, gap=8))
        self.resize((shelves.sizeHint() + QSize(48, 96)).boundedTo(room))
        self.undrawn = list(self.tiles.values())
        QTimer.singleShot(0, self, self._draw_next)

    def _leave(self, then: Callable[[], None], *_: object) -> None:
        self.accept()
        then()

    def _draw_next(self) -> None:
        if self.undrawn:
            self.undrawn.pop(0).draw()
            QTimer.singleShot(1, self, self._draw_next)
