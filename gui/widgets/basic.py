"""Labels, buttons and layouts."""

from collections.abc import Callable, Mapping
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayout,
    QMenu,
    QSizePolicy,
    QToolButton,
    QWidget,
)

WARNING, GOOD = QPalette.ColorRole.BrightText, QPalette.ColorRole.LinkVisited
MUTED, INK = QPalette.ColorRole.PlaceholderText, QPalette.ColorRole.WindowText


def tip(text: str) -> str:
    """As a tooltip: wrapped, and never read as markup."""
    return f"<p style='white-space:pre-wrap'>{escape(text)}</p>" if text else ""


def explain(widget: QWidget, name: str, meaning: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(meaning)
    widget.setToolTip(tip(meaning))


class Label(QLabel):
    """Plain text only, since it may hold a user's column names. With `hides`, empty means gone."""

    def __init__(self, text: str = "", role: QPalette.ColorRole = INK, hides: bool = False) -> None:
        super().__init__()
        self._hides = hides
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setForegroundRole(role)
        self.setMinimumWidth(1)
        self.say(text)

    def say(self, text: str) -> None:
        self.setText(text)
        if self._hides and (not text or self.parent()):
            self.setVisible(bool(text))


class OneLine(Label):
    """Shortens its text to fit, and never makes the layout move."""

    def __init__(self, text: str = "", role: QPalette.ColorRole = INK, bold: bool = False) -> None:
        super().__init__(text, role)
        self._bold = bold
        self.setWordWrap(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(1, self.fontMetrics().height() + 2)

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = self.font()
            font.setBold(self._bold)
            painter.setFont(font)
            shown = painter.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)


class Button(QToolButton):
    """Underlined while it is on, since a pressed look is hard to see in a dark theme."""

    opens: QMenu | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            with QPainter(self) as painter:
                painter.fillRect(
                    3, self.height() - 3, self.width() - 6, 2, self.palette().highlight()
                )


def menu_button(text: str, meaning: str, menu: QMenu) -> Button:
    made = button(text, meaning, flat=True)
    made.opens = menu
    made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
    return made


def button(
    text: str,
    meaning: str,
    act: Callable[[], object] | None = None,
    toggles: bool = False,
    flat: bool = False,
) -> Button:
    made = Button()
    made.setText(text)
    made.setCheckable(toggles)
    made.setAutoRaise(flat)
    explain(made, text, meaning)
    if act:
        made.clicked.connect(lambda: act())
    return made


class Choice(QComboBox):
    """Shows titles and holds keys. The wheel scrolls the panel rather than changing the choice."""

    def __init__(self, titles: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._titles: dict[str, str] = {}
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(titles or {})

    def offer(self, titles: Mapping[str, str]) -> None:
        if list(titles.items()) != list(self._titles.items()):
            self._titles = dict(titles)
            self.clear()
            for key, title in titles.items():
                self.addItem(title, key)

    def choose(self, key: str) -> None:
        self.setCurrentIndex(max(0, self.findData(key)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


Part = QWidget | QLayout | None  # None takes up the slack


def _boxed(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int, grow: Part
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _boxed(QBoxLayout.Direction.LeftToRight, parts, margin, grow)


def column(*parts: Part, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _boxed(QBoxLayout.Direction.TopToBottom, parts, margin, grow)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def paragraphs(text: str, heading: str = "") -> str:
    """Plain text as HTML that shows just that text."""
    parts = [heading and f"<b>{escape(heading)}</b>", *map(escape, text.split("\n\n"))]
    style = "white-space:pre-wrap; margin:0 0 8px 0"
    return "".join(f"<p style='{style}'>{part}</p>" for part in parts if part)
