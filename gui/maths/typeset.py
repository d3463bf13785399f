"""Sets terms in boxes, in the proportions that TeX uses."""

import re
from functools import lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainterPath, QPainterPathStroker

from descent_lab.engine.base.numerals import show
from descent_lab.engine.formulas.display import leaf, written
from descent_lab.engine.formulas.terms import Term, numeral, split_letter, split_numeral
from descent_lab.engine.formulas.tree import Node
from descent_lab.gui.maths.box import Box, Placed, beside, gathered
from descent_lab.gui.theme import MATHS, MEDIUM, REGULAR, SEMIBOLD, Theme

Maths = Term | Node | float | str  # a string is one symbol, or a number as `show` writes it

_AXIS = 0.255  # the height of a minus sign
_ASCENT, _DESCENT = 0.7, 0.2  # the least for any text, so that lines hold still as digits change
_SMALLEST_SCRIPT = 12  # pixels
_MOST_REMEMBERED = 3000
_WHOLE_PART = re.compile(r"(?<![.\d])[1-9]\d{4,}")  # is spaced in thousands
_ITALIC = re.compile(r"([A-Za-zα-ωϵ∂]+)")


def typeset(
    maths: Maths, theme: Theme, size: float = MATHS, colour: str = "", bold: bool = False
) -> Box:
    """`colour` is for whatever does not stand for a quantity."""
    box = typesetter(theme, size, bold).box(as_term(maths))
    return coloured(box, colour or theme.text)


def as_term(maths: Maths) -> Term:
    if isinstance(maths, Node):
        return written(maths)
    return leaf(maths) if isinstance(maths, Term | str) else numeral(show(maths, 3))


def coloured(box: Box, colour: str, quantity: str = "") -> Box:
    children = ((0.0, 0.0, box),)
    return Box(
        box.width, box.ascent, box.descent, children, colour=_colour(colour), quantity=quantity
    )


def colour_of(quantity: str, theme: Theme) -> str:
    return {"loss": theme.loss, "gradient": theme.gradient}.get(quantity, theme.accent)


_colour = lru_cache(maxsize=64)(QColor)


class Typesetter:
    """One size and weight. It remembers its boxes, so a frame pays only for new numbers."""

    def __init__(self, theme: Theme, size: float, bold: bool, is_script: bool) -> None:
        self.theme, self.size, self._bold, self._is_script = theme, size, bold, is_script
        self.em = round(size * theme.zoom)  # in pixels
        self._fonts: dict[str, tuple[QFont, QFontMetricsF]] = {}
        self._boxes: dict[Term, Box] = {}

    def box(self, term: Term) -> Box:
        if (box := self._boxes.get(term)) is None:
            if len(self._boxes) > _MOST_REMEMBERED:
                self._boxes.clear()
            box = self._boxes[term] = self.styled(self.setter_of(term)._set(term), term)
        return box

    def setter_of(self, term: Term) -> "Typesetter":
        return typesetter(self.theme, self.size, True, self._is_script) if term.bold else self

    def styled(self, box: Box, term: Term) -> Box:
        if not term.quantity:
            return box
        return coloured(box, colour_of(term.quantity, self.theme), term.quantity)

    @property
    def _script(self) -> "Typesetter":
        size = max(round(0.68 * self.size), min(_SMALLEST_SCRIPT, self.size - 2), 10)
        return typesetter(self.theme, size, self._bold, True)

    def _set(self, term: Term) -> Box:
        match term.kind:
            case "numeral":
                return self._numeral(term.text)
            case "row":
                return beside(map(self.box, term.parts))
            case "group":
                return self.box(term.parts[0])
            case "letter":
                return self._letter(term.text)
            case "operator":
                return self._spaced(term.mark, 0.2 if term.mark in "+−" else 0.28)
            case "times":
                return self._spaced(term.mark, 0.1) if term.mark else Box(0.07 * self.em)
            case "comma":
                return beside([self.text(","), Box(0.3 * self.em)])
            case "fraction":
                return self._fraction(*term.parts)
            case "power":
                return self._power(*term.parts)
            case "root":
                return self._root(self.box(term.parts[0]))
            case "brackets":
                return self._brackets(self.box(term.parts[0]), term.mark)
            case "summation":
                sign = self.text("∑", "large")
                return gathered(
                    [(0.06 * self.em, 0.06 * self.em, sign)], sign.width + 0.1 * self.em
                )
            case "word" if term.mark:
                return self._function(term.text)
        return self.text(term.text, "prose" if term.kind == "prose" else "upright")

    def _font(self, face: str) -> tuple[QFont, QFontMetricsF]:
        if face not in self._fonts:
            if face in ("prose", "label"):
                weight = SEMIBOLD if self._bold else MEDIUM if face == "label" else REGULAR
                font = self.theme.font(max(0.76 * self.size, min(self.size, 14)), weight)
            else:
                size = 1.25 * self.size if face == "large" else self.size
                font = self.theme.maths_font(size, face == "italic", self._bold)
                font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
            self._fonts[face] = font, QFontMetricsF(font)
        return self._fonts[face]

    def text(self, text: str, face: str = "upright") -> Box:
        font, metrics = self._font(face)
        em, width = self.em, metrics.horizontalAdvance(text)
        if face == "large":
            return Box(width, 0.96 * em, 0.33 * em, text=text, font=font)
        box = Box(width, _ASCENT * em, _DESCENT * em, text=text, font=font)
        if face != "italic":
            return box
        ink = metrics.tightBoundingRect(text)  # an f leans out on both sides
        left = max(0.0, -ink.left() - 0.04 * em)
        return gathered([(left, 0.0, box)], left + max(width, ink.right()))

    def _spaced(self, sign: str, space: float) -> Box:
        gap = (0.04 if self._is_script else space) * self.em
        box = self.text(sign)
        return gathered([(gap, 0.0, box)], box.width + 2 * gap)

    def _numeral(self, text: str) -> Box:
        digits, exponent = split_numeral(text)
        if not exponent:
            return self.text(
                _WHOLE_PART.sub(lambda n: f"{int(n[0]):,}".replace(",", "\u2009"), digits)
            )
        first, times, ten = digits.rpartition("×")
        parts = [self.text(first), self._spaced(times, 0.05)] if times else []
        return self._scripts(beside([*parts, self.text(ten)]), self._script.text(exponent))

    def _letter(self, text: str, exponent: Box | None = None) -> Box:
        stem, hat, under, over, primes = split_letter(text)
        if len(stem) > 1 and stem.isascii():
            base = self.text(stem)
        else:
            runs = enumerate(_ITALIC.split(stem))
            base = beside(
                self.text(run, "italic" if i % 2 else "upright") for i, run in runs if run
            )
        if hat:
            lift = 0.22 if stem.isupper() or stem in "bdfhkltβθλ" else 0.0
            place = (base.width / 2 + 0.29 * self.em, -lift * self.em, self.text("\u0302"))
            base = gathered([(0.0, 0.0, base), place], base.width)
        above = [self._script.text(over)] if over else []
        if primes:  # the glyph is already raised
            mark = self.text(primes)
            above.append(Box(mark.width, children=[(0.0, 0.34 * self.em, mark)]))
        if exponent:
            above.append(exponent)
        lowered = self._script.box(leaf(under)) if under else None
        return self._scripts(base, beside(above) if above else None, lowered)

    def _function(self, name: str) -> Box:
        """As in sin or log₂."""
        stem = name.rstrip("0123456789")
        base = self._script.text(name[len(stem) :]) if stem != name else None
        return beside([Box(0.06 * self.em), self._scripts(self.text(stem), None, base)])

    def _scripts(self, base: Box, above: Box | None, under: Box | None = None) -> Box:
        em, x = self.em, base.width + 0.02 * self.em
        children: list[Placed] = [(0.0, 0.0, base)]
        if above:
            rise = max(0.4 * em, base.ascent - 0.42 * em, above.descent + 0.15 * em)
            children.append((x, -rise, above))
        if under:
            children.append((base.width, (0.26 if above else 0.2) * em, under))
        return gathered(children) if above or under else base

    def _power(self, base: Term, exponent: Term) -> Box:
        raised = self._script.box(exponent)
        if base.kind == "letter" and not split_letter(base.text).above:
            return self.styled(self._letter(base.text, raised), base)
        return self._scripts(self.box(base), raised)

    def _fraction(self, over: Term, under: Term) -> Box:
        em, top, bottom = self.em, self.box(over), self.box(under)
        if self._is_script and not over.parts and not under.parts and "×" not in under.text:
            return beside([top, self.text("/"), bottom])
        side, bar = 0.1 * em, max(top.width, bottom.width) + 0.16 * em
        axis, half = _AXIS * em, 0.025 * em
        children = [
            (side + (bar - top.width) / 2, -axis - 0.08 * em - top.descent, top),
            (side + (bar - bottom.width) / 2, -axis + 0.2 * em + bottom.ascent, bottom),
            (side, -axis, Box(bar, half, half, is_rule=True)),
        ]
        return gathered(children, bar + 2 * side)

    def _root(self, inner: Box) -> Box:
        em = self.em
        top, bottom = -inner.ascent - 0.1 * em, inner.descent - 0.04 * em
        hook, width = bottom - min(0.48 * (bottom - top), 0.7 * em), 0.62 * em
        thin, thick = QPainterPath(QPointF(0.05 * em, hook + 0.08 * em)), QPainterPath()
        thin.lineTo(0.17 * em, hook)
        thin.moveTo(0.35 * em, bottom)
        thin.lineTo(width, top)
        thick.moveTo(0.17 * em, hook + 0.02 * em)
        thick.lineTo(0.335 * em, bottom - 0.05 * em)
        shape = _stroked(thin, 0.045 * em).united(_stroked(thick, 0.085 * em))
        bar = Box(inner.width + 0.12 * em, 0.025 * em, 0.025 * em, is_rule=True)
        sign = Box(width, -top + 0.04 * em, bottom, shape=shape)
        return gathered([(0.0, 0.0, sign), (width, top, bar), (width + 0.05 * em, 0.0, inner)])

    def _brackets(self, inner: Box, pair: str) -> Box:
        em, axis = self.em, _AXIS * self.em
        if inner.height < 1.55 * em:
            return beside([self.text(pair[0]), inner, self.text(pair[1])])
        top, bottom = -max(inner.ascent, axis), inner.descent
        width, middle = (0.42 if pair == "()" else 0.3) * em, (top + bottom) / 2
        sides = []
        for tips, outward in ((width - 0.05 * em, -1), (0.05 * em, 1)):
            shape = QPainterPath(QPointF(tips, top))
            if pair == "()":
                shape.quadTo(tips + outward * 0.62 * em, middle, tips, bottom)
                shape.lineTo(tips - outward * 0.025 * em, bottom - 0.02 * em)
                shape.quadTo(tips + outward * 0.45 * em, middle, tips - outward * 0.025 * em, top)
            else:
                shape.addRect(width / 2 - 0.028 * em, top, 0.056 * em, bottom - top)
            sides.append(Box(width, -top, bottom, shape=shape))
        return beside([sides[0], inner, sides[1]])


def _stroked(path: QPainterPath, width: float) -> QPainterPath:
    stroker = QPainterPathStroker()
    stroker.setWidth(width)
    stroker.setCapStyle(Qt.PenCapStyle.RoundCap)
    return stroker.createStroke(path)


@lru_cache(maxsize=96)
def typesetter(
    theme: Theme, size: float = MATHS, bold: bool = False, is_script: bool = False
) -> Typesetter:
    return Typesetter(theme, size, bold, is_script)
