"""A lesson's words, with each quantity in the colour that the plots and the maths give it."""

import re
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt

from descent_lab.engine.base.numerals import with_powers
from descent_lab.engine.session.lesson_numbers import Piece
from descent_lab.gui.theme import CONTROL, Theme, current_theme
from descent_lab.gui.widgets.basic import Label

_WORDS = {
    "accent": r"\bline\b",
    "loss": r"\b(?:loss|errors?)\b(?! map)",
    "gradient": r"\b(?:gradient\b(?! descent)|(?:downhill )?arrows?\b|partial derivatives?\b)",
}
_NAMED = re.compile("|".join(f"(?P<{colour}>{words})" for colour, words in _WORDS.items()))
_UNBROKEN = re.compile(r" [=×÷] |\([^()]{1,9}\)")  # so that a line does not end inside a term
_NUMBERS = {"loss": r".*loss|change", "gradient": r"gradient.*|g.", "accent": r"theta\d+|[bwxy]\d*"}


def _html(pieces: Sequence[Piece], theme: Theme) -> str:
    """A quantity's name is coloured where it first comes."""
    seen: set[str] = set()

    def strong(text: str, colour: str) -> str:
        return f"<span style='color:{getattr(theme, colour)}; font-weight:600'>{text}</span>"

    def name(found: re.Match[str]) -> str:
        is_first = (colour := found.lastgroup or "") not in seen
        seen.add(colour)
        return strong(found[0], colour) if is_first else found[0]

    html = ""
    for piece in pieces:
        text = _UNBROKEN.sub(lambda s: s[0].replace(" ", "&nbsp;"), escape(with_powers(piece.text)))
        if piece.quantity:
            kinds = (c for c, names in _NUMBERS.items() if re.fullmatch(names, piece.quantity))
            html += strong(text.replace("×", "\u2060×\u2060"), next(kinds, "text"))
        else:
            html += _NAMED.sub(name, text)
    return html


class Prose(Label):
    """Paragraphs of plain text and computed numbers. It takes no room while it is empty."""

    def __init__(self) -> None:
        super().__init__(hides=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.plain = ""

    def show_words(self, pieces: Sequence[Piece], size: int = CONTROL) -> None:
        theme = current_theme()
        self.plain = "".join(piece.text for piece in pieces)
        style = f"font-size:{theme.pixels(size)}px; white-space:pre-wrap; line-height:112%"
        html = "".join(
            f"<p style='{style}; margin:{8 if place else 0}px 0 0 0'>{paragraph}</p>"
            for place, paragraph in enumerate(_html(pieces, theme).split("\n\n"))
        )
        self.say(html if self.plain else "")
        self.setAccessibleName(self.plain)
