"""One parameter's number in one step: yours, the right one, and a check by nudging."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from descent_lab.engine.base.numerals import show, with_powers
from descent_lab.engine.checking.programs.showing.inspection import Step
from descent_lab.engine.formulas.terms import (
    Term,
    brackets,
    fraction,
    joined,
    letter,
    numeral,
    operator,
    row,
    summation,
    word,
)
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.numbers import digits_for, figure, move_of, name_of, slope_of
from descent_lab.gui.debug.parameters import paint_fitted
from descent_lab.gui.debug.trial import Help
from descent_lab.gui.maths.box import Box, Placed, gathered
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.theme import CONTROL, PADDING, SEMIBOLD, TICK, current_theme

_HEIGHT, _LINE = 118, 54
_LEAST_SCALE = 0.72  # below which the nudge is left out


@dataclass(frozen=True)
class Working:
    """`yours` and `right` are each a name, perhaps a formula, and a number."""

    yours: tuple[Term, Term | None, Term]
    right: tuple[Term, Term | None, Term]
    is_wrong: bool
    caption: str
    nudge: Term | None


def _own_name(step: Step, label: str, value: float) -> Term:
    """The program's variable that holds this slope, or else the move over the rate."""
    held = [
        each.name
        for visit in step.visits
        if not visit.moved
        for each in visit.values
        if each.name and each.size == 1 and value and np.isclose(each.numbers[0], value, 1e-5, 0)
    ]
    names = [*dict.fromkeys(held)]
    stem = label.rpartition(".")[2]
    names = names if len(names) == 1 else [name for name in names if name.endswith(stem)]
    if len(names) == 1 and len(names[0]) < 16:
        return word(names[0])
    return row(word("−"), fraction(move_of(label), word("rate")))


def _formula(control: ProgramControl, place: int) -> Term | None:
    """The slope as a textbook has it, where that is a plain sum over the rows."""
    view, inspection = control.trial.view, control.trial.inspection
    if not (view and view.run and inspection and (restated := inspection.restated)):
        return None
    fit, settings = view.run.problem.fit, restated.settings
    factors = {"half-mse": "1/m", "mse": "2/m", "half-sse": "1", "sse": "2", "cross-entropy": "1/m"}
    usual = {"linear": [*factors][:4], "logistic": ["cross-entropy"]}.get(settings.model, [])
    if not fit or settings.cost not in usual or settings.l1 or settings.l2:
        return None
    index = restated.order.tolist().index(place) + (not settings.intercept)
    top, _, bottom = factors[settings.cost].partition("/")
    front = [fraction(numeral(top), letter(bottom))] if bottom else [numeral(top)][: top != "1"]
    feature = "x" if len(fit.data.x_names) == 1 else f"x[{index}]"
    if settings.degree > 1 and index > 1:
        return None
    terms = [letter("e").of("loss"), *([letter(feature)] if index else [])]
    return row(*front, summation(row(*terms)))


def working_of(control: ProgramControl) -> Working | None:
    step, result, place = control.step, control.trial.result, control.trial.parameter
    if not (result and step and (comparison := step.comparison) and comparison.verdicts[place]):
        return None
    label, digits = result.parameters[place], digits_for(comparison, place)
    yours, right = float(comparison.yours[place]), float(comparison.right[place])
    is_wrong, at = place in comparison.differing, f"step {step.number:,}"
    own, should = figure(yours, digits), figure(right, digits)
    if not comparison.are_gradients:
        moves = (move_of(label), None, own), (move_of(label), None, should)
        return Working(*moves, is_wrong, f"Both from your point at {at}", None)
    formula = own_formula = None
    if control.trial.help >= Help.LINE:
        formula = _formula(control, place)
        alike = np.flatnonzero(np.isclose(comparison.right, yours, 1e-5, 0) & bool(yours))
        if not is_wrong or len(alike) == 1:
            own_formula = _formula(control, int(alike[0]) if is_wrong else place)
    nudged, width, nudge = comparison.nudged[place], comparison.nudges[place], None
    caption = f"Both from your point at {at}"
    if math.isfinite(nudged) and np.isclose(nudged, right, 1e-3, 0):
        h, name = letter("h"), name_of(label) if len(name_of(label).text) < 6 else letter("θ")
        ends = (row(letter("J").of("loss"), brackets(joined(s, name, h))) for s in "+−")
        nudge = joined(
            "=", fraction(joined("−", *ends), row(numeral("2"), h)), figure(nudged, digits)
        )
        nudge = row(*nudge.parts[:-1], nudge.parts[-1].of("", bold=True))
        size = with_powers(show(width)).removeprefix("1×")
        caption = f"Confirmed at {at} by nudging, h = {size}"
    lines = (_own_name(step, label, yours), own_formula, own), (slope_of(label), formula, should)
    return Working(*lines, is_wrong, caption, nudge)


class Evidence(QWidget):
    """The equals signs line up."""

    def __init__(self) -> None:
        super().__init__()
        self.working: Working | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(200, current_theme().pixels(_HEIGHT))

    def show_working(self, working: Working | None) -> None:
        self.working = working
        lines = (working.yours, working.right) if working else ()
        texts = (joined("=", *filter(None, line)).text for line in lines)
        self.setAccessibleName(", should be ".join(texts))
        self.update()

    def _comparison(self, working: Working) -> Box:
        theme, lines = current_theme(), []
        for title, (name, formula, value), ink in (
            ("yours", working.yours, theme.wrong if working.is_wrong else theme.text),
            ("should be", working.right, theme.text),
        ):
            lines.append(
                [
                    words(title, theme, ink, SEMIBOLD, CONTROL),
                    typeset(name, theme, 20, ink),
                    typeset(row(operator("="), formula), theme, 20) if formula else Box(0),
                    typeset(row(operator("="), value.of("", bold=True)), theme, 20, ink),
                ]
            )
        widths = [max(box.width for box in pair) for pair in zip(*lines, strict=True)]
        end = widths[0] + theme.pixels(18) + widths[1]
        placed: list[Placed] = []
        for y, (who, left, middle, number) in zip((0, theme.pixels(_LINE)), lines, strict=True):
            placed += [(0.0, y, who), (end - left.width, y, left), (end, y, middle)]
            placed.append((end + widths[2] * bool(middle.width), y, number))
        box = gathered(placed)
        return Box(box.width, theme.pixels(29), theme.pixels(_LINE + 19), box.children)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, working = current_theme(), self.working
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_plain = theme.page == theme.card
            painter.setPen(QPen(QColor(theme.hairline)) if is_plain else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(theme.page))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.setPen(QColor(theme.text))
            area = QRectF(self.rect()).adjusted(PADDING, 4, -PADDING, -4)
            if not working:
                text = words("There is nothing to compare this step with.", theme, size=CONTROL)
                paint_fitted(painter, text, area, Qt.AlignmentFlag.AlignCenter)
                return
            left, caption = self._comparison(working), words(working.caption, theme, size=TICK)
            lines = [(0.0, 0.0, caption)]
            if working.nudge:
                lines.append((0.0, theme.pixels(_LINE - 6), typeset(working.nudge, theme, 20)))
            right, flush = gathered(lines), Qt.AlignmentFlag.AlignLeft
            room = area.width() - 2 * PADDING
            if room < _LEAST_SCALE * (left.width + right.width):
                paint_fitted(painter, left, area, flush)
                return
            # In the middle if it can be, so that it holds still as the numbers change.
            split = max(left.width, min(0.52 * room, room - right.width))
            split = (
                min(split, room * left.width / (left.width + right.width))
                if left.width + right.width > room
                else split
            )
            paint_fitted(painter, left, QRectF(area.x(), area.y(), split, area.height()), flush)
            line = QRectF(round(area.x() + split + PADDING), area.y() + 10, 1, area.height() - 20)
            painter.fillRect(line, QColor(theme.hairline))
            paint_fitted(painter, right, area.adjusted(split + 2 * PADDING, 0, 0, 0), flush)
