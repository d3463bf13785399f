"""A lesson's notes, a page at a time."""

import re
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from descent_lab.engine.base.numerals import with_powers
from descent_lab.gui.theme import CONTROL, LESSON, TITLE, Theme, current_theme
from descent_lab.gui.widgets.basic import explain

# Words for what the plots and the maths show in each of these colours.
_QUANTITIES = {
    "accent": re.compile(r"\bline\b"),
    "loss": re.compile(r"\b(loss|errors?)\b"),
    "gradient": re.compile(r"\b(gradient\b(?! descent)|(downhill )?arrow\b)"),
}
_SIZES = (LESSON, TITLE, CONTROL)  # the largest in which every paragraph fits is used


def _html(paragraphs: list[str], theme: Theme) -> str:
    """A quantity is coloured where each paragraph first names it."""
    html = ""
    for place, paragraph in enumerate(paragraphs):
        text = escape(with_powers(paragraph))
        for name, words in _QUANTITIES.items():
            style = f"color:{getattr(theme, name)}; font-weight:600"
            text = words.sub(rf"<span style='{style}'>\g<0></span>", text, 1)
        style = f"white-space:pre-wrap; line-height:108%; margin:{10 if place else 0}px 0 0 0"
        html += f"<p style='{style}'>{text}</p>"
    return html


class Notes(QTextBrowser):
    """A page has as many whole paragraphs as fit. One that is too long by itself scrolls."""

    turned = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[range] = [range(0)]
        self._paragraphs: list[str] = []
        self._shown: tuple[object, ...] = ()
        self._reading = 0  # the paragraph to keep in view
        self.document().setDocumentMargin(0)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        explain(self, "Lesson notes")

    @property
    def page(self) -> int:
        return next((at for at, page in enumerate(self.pages) if self._reading in page), 0)

    def say(self, text: str) -> None:
        self._paragraphs, self._reading = text.split("\n\n"), 0
        self._paginate()

    def turn_to(self, page: int) -> None:
        self._reading = self.pages[page].start
        self._paginate()

    def _paginate(self) -> None:
        wanted = self._paragraphs, self._reading, self.size(), current_theme()
        if not self.isVisible() or wanted == self._shown:  # a scroll bar that appears resizes too
            return
        self._shown = wanted
        theme, trial, paragraphs = current_theme(), QTextDocument(), self._paragraphs
        trial.setDocumentMargin(0)
        trial.setTextWidth(self.width())
        for size in _SIZES:
            trial.setDefaultFont(font := theme.font(size))
            trial.setHtml(_html([max(paragraphs, key=len, default="")], theme))
            if trial.size().height() <= self.height():
                break
        starts = [0]
        for last in range(1, len(paragraphs)):
            trial.setHtml(_html(paragraphs[starts[-1] : last + 1], theme))
            if trial.size().height() > self.height():
                starts.append(last)
        self.pages = list(map(range, starts, [*starts[1:], len(paragraphs)]))
        self.document().setDefaultFont(font)
        self.setHtml(_html([paragraphs[at] for at in self.pages[self.page]], theme))
        self.turned.emit()

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 44)

    def sizeHint(self) -> QSize:
        return QSize(60, 76) * current_theme().zoom

    def showEvent(self, event: QEvent) -> None:
        self._paginate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._paginate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._paginate()
