"""Labels, buttons and layouts."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QWidget,
)

from descent_lab.gui.widgets.button import Button as Button
from descent_lab.gui.widgets.button import Look

# A label's size and weight.
Kind = Literal["", "headline", "title", "strong", "note", "letter", "caption"]
_NUMBER = re.compile(r"[−-]?\d[\d.,]*(e[−-]?\d+|×10[⁻⁰¹²³⁴-⁹]+)?")
SCROLL_BAR = 10  # its width in the style sheet
WARNING = QPalette.ColorRole.BrightText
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

    def __init__(
        self, text: str = "", role: QPalette.ColorRole = INK, hides: bool = False, kind: Kind = ""
    ) -> None:
        super().__init__()
        self._hides = hides
        self.setProperty("kind", kind)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setForegroundRole(role)
        self.setMinimumWidth(1)
        self.say(text)

    def set_kind(self, kind: Kind) -> None:
        if kind != self.property("kind"):
            self.setProperty("kind", kind)
            self.style().polish(self)

    def say(self, text: str) -> None:
        self.setText(text)
        if self._hides and (not text or self.parent()):
            self.setVisible(bool(text))


def note(role: QPalette.ColorRole = MUTED) -> Label:
    """Small print, which takes no room while it is empty."""
    return Label(role=role, hides=True, kind="note")


def shortened(text: str, metrics: QFontMetrics, width: int) -> str:
    """The text, or as much of it as fits. It is never cut within a number."""
    if metrics.horizontalAdvance(text) <= width:
        return text
    kept = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width).removesuffix("…")
    for number in _NUMBER.finditer(text):
        if number.start() < len(kept) < number.end():
            kept = text[: number.start()]
    return f"{kept}…"


class OneLine(Label):
    """Shortens its text to fit, and never makes the layout move."""

    def __init__(self, text: str = "", role: QPalette.ColorRole = INK, kind: Kind = "") -> None:
        super().__init__(text, role, kind=kind)
        self.setWordWrap(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, text: str, *shorter: str) -> None:
        """`shorter` are wordings to try, in order, before anything is cut."""
        self._wordings = text, *shorter
        super().say(text)

    def shown(self) -> str:
        metrics = self.fontMetrics()
        fitting = (w for w in self._wordings if metrics.horizontalAdvance(w) <= self.width())
        return next(fitting, None) or shortened(self._wordings[-1], metrics, self.width())

    def sizeHint(self) -> QSize:
        return QSize(1, self.fontMetrics().height() + 2)

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.shown())


class Card(QFrame):
    """A rounded sheet on the page."""

    def __init__(self, layout: QLayout | None = None) -> None:
        super().__init__()
        self.setObjectName("card")
        if layout:
            self.setLayout(layout)


def hairline() -> QFrame:
    """Goes between two groups of controls."""
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls up and down, over whatever is behind it. SCROLL_BAR pixels are kept for the bar."""
    area, contents = QScrollArea(widgetResizable=True), holding(layout)
    contents.setObjectName("contents")
    area.setWidget(contents)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # A bar that came and went would wrap the text anew, which could send the bar away again.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda least, most: bar.setEnabled(most > least))
    return area


def menu_button(text: str, meaning: str, menu: QMenu, icon: str = "") -> Button:
    made = button(text.removesuffix(" ▾"), meaning, flat=True, icon=icon)
    made.opens, made.after = menu, "" if icon else "down"
    made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
    return made


def button(
    text: str,
    meaning: str,
    act: Callable[[], object] | None = None,
    toggles: bool = False,
    flat: bool = False,
    look: Look = "outline",
    icon: str = "",
) -> Button:
    """With an `icon`, the text is only its name."""
    made = Button("flat" if flat or icon else look, icon, worded=not icon)
    made.setText(text)
    made.setCheckable(toggles)
    explain(made, text, meaning)
    if act:
        made.clicked.connect(lambda: act())
    return made


def check_box(title: str) -> QCheckBox:
    """A press takes no focus. That would end an entry, whose message may move the box away."""
    made = QCheckBox(title)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


class Choice(QComboBox):
    """Shows titles and holds keys. The wheel scrolls the panel rather than changing the choice."""

    def __init__(self, titles: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._titles: dict[str, str] = {}
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # Qt's own for a list ignores the theme
        self.setMaxVisibleItems(16)
        self.offer(titles or {})

    def offer(self, titles: Mapping[str, str]) -> None:
        if list(titles.items()) != list(self._titles.items()):
            self._titles = dict(titles)
            self.clear()
            for key, title in titles.items():
                self.addItem(title, key)

    @property
    def longest(self) -> int:
        return max(map(len, self._titles.values()), default=0)

    def choose(self, key: str) -> None:
        self.setCurrentIndex(max(0, self.findData(key)))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


Part = QWidget | QLayout | None  # None takes up the slack


def _boxed(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int, grow: Part, gap: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, margin: int = 0, grow: Part = None, gap: int = 4) -> QBoxLayout:
    return _boxed(QBoxLayout.Direction.LeftToRight, parts, margin, grow, gap)


def column(*parts: Part, margin: int = 0, grow: Part = None, gap: int = 4) -> QBoxLayout:
    return _boxed(QBoxLayout.Direction.TopToBottom, parts, margin, grow, gap)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def paragraphs(text: str, heading: str = "") -> str:
    """Plain text as HTML that shows just that text."""
    parts = [heading and f"<b>{escape(heading)}</b>", *map(escape, text.split("\n\n"))]
    style = "white-space:pre-wrap; margin:0 0 8px 0"
    return "".join(f"<p style='{style}'>{part}</p>" for part in parts if part)
