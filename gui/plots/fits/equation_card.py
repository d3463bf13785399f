"""The fitted equation, typeset on a card in a corner of a plot."""

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.display import written
from descent_lab.engine.formulas.terms import Term, joined, letter, numeral, row
from descent_lab.engine.problems.equation import curve_tree
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, below, beside
from descent_lab.gui.maths.breaking import wrapped
from descent_lab.gui.maths.typeset import coloured, typeset, typesetter
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.theme import MATHS, SEMIBOLD, Theme

_SIZES = (MATHS, 18, 16)
_TALL = 260  # pixels of plot, from which the card also says what an error is
_ERROR = joined("=", letter("e").of("loss"), joined("−", letter("ŷ"), letter("y")))


def _digits_needed(snapshot: Snapshot) -> int:
    """Enough that the rounded equation gives the curve that is drawn."""
    fit = snapshot.fit
    size = float(np.abs(snapshot.theta) @ fit.term_sizes()) / fit.y_scale
    if not (fit.model.reduction and size < 40):
        return 17
    return 3 if size < 4 and np.abs(snapshot.theta).max() < 100 else 4


def _with_coefficients_marked(term: Term, digits: int) -> Term:
    if term.kind == "numeral":
        if digits < 17:
            term = numeral(show(float(term.text.replace("−", "-")), digits))
        return term.of("model", bold=True)
    if term.kind == "power" or (term.kind == "brackets" and term.parts[0].text.startswith("x")):
        return term  # an exponent, or what x is centred on
    parts = [_with_coefficients_marked(part, digits) for part in term.parts]
    return row(*parts) if term.kind == "row" else term._replace(parts=tuple(parts))


def _typed_numbers(snapshot: Snapshot) -> dict[str, Term]:
    """A typed model's parameters, in the fewest digits that give the curve that is drawn."""
    fit = snapshot.fit
    x = fit.data.x[:: fit.rows // 50 + 1]
    for digits in range(3, 18):
        theta = np.array([float(f"{value:.{digits}g}") for value in snapshot.theta])
        slip = fit.predict(x, fit.to_points(theta)) - fit.predict(x, snapshot.point)
        if not np.abs(slip).max() > 0.01 * fit.y_scale:
            break
    numbers = (numeral(show(value, digits)).of("model", bold=True) for value in theta.tolist())
    return dict(zip(fit.names, numbers, strict=True))


class EquationCard:
    """It keeps to one corner and never shrinks, so that it is calm while the numbers change."""

    def __init__(self) -> None:
        self.corner, self._width = (0.0, 0.0), 0.0
        self._layout: object = None
        self._made_from: object = None
        self._terms, self._size, self._box = 0, 0, Box(0)

    def make_room(
        self, box: Floats, points: Floats, pixels: Floats, theme: Theme, terms: int
    ) -> Floats:
        """Choose a top corner that is clear of the points, making the box taller if none is."""
        height = (82 if pixels[1] > _TALL * theme.zoom else 58) * theme.zoom / pixels[1]
        width = min((110 + 72 * terms) * theme.zoom / pixels[0], 1)
        x, y = ((points - box[0]) / (box[1] - box[0])).T
        tops = [np.max(y[near & (y <= 1)], initial=0) for near in (x < width, x > 1 - width)]
        right = tops[1] < tops[0] and tops[0] > 1 - height
        self.corner, taller = (float(right), 0.0), box.copy()
        stretch = np.clip(tops[int(right)] / max(1 - height, 0.1), 1, 1.5)
        taller[1, 1] = box[0, 1] + stretch * (box[1, 1] - box[0, 1])
        return taller

    def draw(self, canvas: Canvas, snapshot: Snapshot, with_errors: bool) -> None:
        fit, theme, (room, height) = snapshot.fit, canvas.theme, canvas.screen.size
        with_errors &= bool(height > _TALL * theme.zoom)
        layout = fit.model.key, fit.size, theme, room, with_errors
        if layout != self._layout or not (snapshot.step or snapshot.dragging):
            self._layout, self._made_from, self._width = layout, None, 0.0
            self._terms, self._size = min(fit.size, 6), _SIZES[0]
        if (made_from := (fit, snapshot.point.tobytes())) != self._made_from:
            self._made_from, self._box = (
                made_from,
                self._equation(
                    snapshot, theme, np.array([room - 44, min(0.18 * height, 50 * theme.zoom)])
                ),
            )
            if with_errors:
                name = words("error", theme, theme.loss, SEMIBOLD)
                error = beside([name, Box(7), typeset(_ERROR, theme, 18)])
                self._box = below([(0, self._box), (0, error)], 9)
        if self._box.width <= room - 40 and self._terms >= min(fit.size, 2):
            self._width = max(self._width, self._box.width)
            canvas.card("equation", self._box, self.corner, self._width)

    def _equation(self, snapshot: Snapshot, theme: Theme, room: Floats) -> Box:
        """Smaller, then on more lines, then with fewer terms, until it fits. No number is cut."""
        digits = _digits_needed(snapshot)
        while True:
            if tree := snapshot.fit.model.tree:
                curve = written(tree, _typed_numbers(snapshot))
            else:
                curve = written(curve_tree(snapshot.fit, snapshot.point, self._terms))
                curve = _with_coefficients_marked(curve, digits)
            term = joined("=", letter("ŷ"), curve)
            while self._size != _SIZES[-1] and typeset(term, theme, self._size).width > room[0]:
                self._size = _SIZES[_SIZES.index(self._size) + 1]
            box = coloured(wrapped(typesetter(theme, self._size), term, room[0]), theme.text)
            if box.height <= room[1] or self._terms == 1 or tree:
                return box
            self._terms -= 1
