"""The student's program, with values beside its lines."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QFontMetricsF,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy, QToolTip

from descent_lab.gui.debug.annotations import Beside, Kind, Row, rows_of, values_of
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.panels.pane import Title
from descent_lab.gui.theme import (
    CODE,
    CONTROL,
    MEDIUM,
    PADDING,
    REGULAR,
    SEMIBOLD,
    TICK,
    Theme,
    current_theme,
    mix,
)
from descent_lab.gui.widgets.basic import (
    MUTED,
    Card,
    OneLine,
    column,
    explain,
    hairline,
    row,
    shortened,
    tip,
)
from descent_lab.gui.widgets.icons import draw_icon

_MIDDLE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_GUTTER, _VALUES, _SMALLEST = 64, 156, 13
_LONGEST_LINE = 2000  # characters that are drawn


def _inks(theme: Theme) -> dict[str, str]:
    return {
        "": theme.text,
        "keyword": theme.class_ink(0),
        "literal": theme.class_ink(1),
        "call": theme.accent,
        "comment": theme.secondary,
    }


def _text_of(line: Row) -> str:
    return "".join(text for text, _ in line.pieces)


class SourceView(QAbstractScrollArea):
    """Read-only. The code scrolls sideways between its numbers and its values."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.values: dict[tuple[Kind, int], Beside] = {}
        self.current: int | None = None  # the line that has just run
        self.has_values = False
        self._revealed: tuple[tuple[int, int] | None, int] = None, 0
        self._lengths = 0, 0  # in characters: of most lines, and of the longest
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        explain(self, "Your program")

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 90)

    @property
    def values_width(self) -> int:
        return min(current_theme().pixels(_VALUES), self.width() // 3) * self.has_values

    def _room(self) -> float:
        return self.width() - self.values_width - current_theme().pixels(_GUTTER) - 14

    def _code_size(self) -> int:
        """A little smaller, if most lines then fit."""
        fitting = self._room() / (0.6 * current_theme().zoom * max(self._lengths[0], 1))
        return min(max(int(fitting), _SMALLEST), CODE)

    @property
    def row_height(self) -> int:
        """Closer, if the whole program then fits."""
        size, fitting = (
            current_theme().pixels(self._code_size()),
            (self.height() - 22) // max(len(self.rows), 1),
        )
        return min(fitting, round(1.7 * size)) if fitting >= 1.3 * size else round(1.5 * size)

    def show_rows(self, rows: list[Row]) -> None:
        self.rows, self._revealed = rows, (None, 0)
        lengths = (len(_text_of(each).expandtabs(4)) for each in rows if each.kind != "note")
        longest = min(max(lengths, default=0), _LONGEST_LINE)
        code = sorted(
            sum(len(text.expandtabs(4)) for text, kind in each.pieces if kind != "comment")
            for each in rows
            if each.kind == "code"
        )
        self._lengths = code[int(0.93 * len(code))] if code else 0, longest
        self.fit()

    def fit(self) -> None:
        theme, height = current_theme(), self.viewport().height()
        letter = QFontMetricsF(theme.code_font(self._code_size())).horizontalAdvance("0")
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        across.setRange(0, max(round(self._lengths[1] * letter - self._room()), 0))
        across.setPageStep(round(self._room()))
        across.setSingleStep(round(3 * letter))
        down.setRange(0, max(len(self.rows) * self.row_height + 12 - height, 0))
        down.setPageStep(height)
        down.setSingleStep(self.row_height)
        self.viewport().update()

    def reveal(self, first: int, last: int) -> None:
        """Scrolls only if these lines are not in view. Of too many, the first are shown."""
        places = [place for place, each in enumerate(self.rows) if first <= each.line <= last]
        if places:
            bar, room = self.verticalScrollBar(), self.viewport().height()
            top, bottom = places[0] * self.row_height, (places[-1] + 1) * self.row_height + 12
            if top < bar.value() or bottom > bar.value() + room:
                bar.setValue(top - max(room - (bottom - top), 0) // 2)
            self._revealed = (first, last), bar.value()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()
        lines, scrolled = self._revealed
        if lines and scrolled == self.verticalScrollBar().value():  # not scrolled away since
            self.reveal(*lines)

    def _top(self, place: int) -> int:
        return 6 + place * self.row_height - self.verticalScrollBar().value()

    def _explanation(self, spot: QPointF) -> str:
        place = int((spot.y() - self._top(0)) // self.row_height)
        if not 0 <= place < len(self.rows):
            return ""
        line = self.rows[place]
        if spot.x() < self.width() - self.values_width:
            return _text_of(line) if line.kind == "note" else ""
        beside = self.values.get((line.kind, line.line))
        return beside.in_full if beside else ""

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tip(self._explanation(QPointF(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        text = tip(self._explanation(event.position()))
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, height, width = current_theme(), self.row_height, self.viewport().width()
        edge, first = self.width() - self.values_width, max(-self._top(0) // height, 0)
        with QPainter(self.viewport()) as painter:
            if self.has_values:
                painter.fillRect(edge, 0, 1, self.height(), QColor(theme.hairline))
            for place in range(first, min(first + self.height() // height + 2, len(self.rows))):
                line, area = self.rows[place], QRectF(0, self._top(place), width, height)
                self._paint_gutter(painter, line, area)
                painter.save()
                left = theme.pixels(_GUTTER)
                beside = self.values.get((line.kind, line.line))
                area.setRight(edge if beside or line.kind == "code" else width)
                painter.setClipRect(QRectF(left, area.top(), area.right() - left - 4, height + 2))
                area.setLeft(left - self.horizontalScrollBar().value() * (line.kind != "note"))
                self._paint_code(painter, place, area)
                painter.restore()
                if beside:
                    area.setRight(width)
                    area.setLeft(edge + 12)
                    self._paint_values(painter, beside, area)

    def _paint_gutter(self, painter: QPainter, line: Row, area: QRectF) -> None:
        theme, icon = current_theme(), current_theme().pixels(16)
        is_current = line.kind == "code" and line.line == self.current
        ink = theme.wrong if line.is_wrong else theme.accent if is_current else theme.secondary
        box = QRectF(theme.pixels(10), area.center().y() - icon / 2, icon, icon)
        if line.kind == "cell":
            painter.fillRect(area.adjusted(0, 3, 0, -3), QColor(theme.page))
            painter.fillRect(QRectF(0, area.top() + 3, area.width(), 1), QColor(theme.hairline))
            painter.setFont(theme.font(TICK - 1, SEMIBOLD))
            painter.setPen(QColor(theme.secondary))
            painter.drawText(area.adjusted(PADDING, 0, 0, 0), _MIDDLE, _text_of(line))
        elif line.is_wrong or line.kind == "added":
            ink = theme.wrong if line.is_wrong else theme.loss
            tint = theme.wrong_tint if line.is_wrong else mix(theme.card, theme.loss, 0.14)
            painter.fillRect(area, QColor(theme.accent_tint if is_current else tint))
            painter.fillRect(QRectF(0, area.top(), 4, area.height()), QColor(ink))
        elif is_current:
            painter.fillRect(area, QColor(theme.accent_tint))
        if is_current:
            draw_icon(painter, "run", box.adjusted(1, 1, -1, -1), theme.accent)
        elif line.kind == "added" or (line.kind == "code" and line.is_wrong):
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ink))
            painter.drawEllipse(box)
            sign = "alert" if line.is_wrong else "tick"
            draw_icon(painter, sign, box.adjusted(1.5, 1.5, -1.5, -1.5), theme.card)
            painter.restore()
        if line.kind in ("code", "added"):
            painter.setFont(theme.code_font(min(TICK, self._code_size() - 1)))
            painter.setPen(QColor(ink))
            place = QRectF(0, area.top(), theme.pixels(_GUTTER - 12), area.height())
            painter.drawText(place, _MIDDLE | Qt.AlignmentFlag.AlignRight, str(line.number or "+"))

    def _paint_code(self, painter: QPainter, place: int, area: QRectF) -> None:
        theme, line = current_theme(), self.rows[place]
        font, inks = theme.code_font(self._code_size()), _inks(theme)
        metrics = QFontMetricsF(font)
        baseline = round(area.center().y() + metrics.capHeight() / 2)

        def left_of(text: str) -> float:
            return area.left() + metrics.horizontalAdvance(text[:_LONGEST_LINE].expandtabs(4))

        if line.kind == "note":
            above, note = _text_of(self.rows[place - 1]), _text_of(line)[:_LONGEST_LINE]
            painter.setFont(theme.font(min(CONTROL, self._code_size()), MEDIUM))
            painter.setPen(QColor(theme.wrong))
            room = int(area.width()) - 6
            spare = room - painter.fontMetrics().horizontalAdvance(note)
            indent = left_of(above[: len(above) - len(above.lstrip())])
            at = QPointF(min(indent, area.left() + max(spare, 0)), baseline - 1)
            painter.drawText(at, shortened(note, painter.fontMetrics(), room))
        if line.kind not in ("code", "added"):
            return
        font.setFeature(QFont.Tag("calt"), 0)  # <= and != stay as they were typed
        painter.setFont(font)
        before = ""
        for text, kind in line.pieces:
            if len(before) < _LONGEST_LINE:
                painter.setPen(QColor(inks[kind]))
                shown = (before + text[:_LONGEST_LINE]).expandtabs(4)[len(before.expandtabs(4)) :]
                painter.drawText(QPointF(left_of(before), baseline), shown)
                before += text
        if line.marked:
            start, end = (left_of(before[:count]) for count in line.marked)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.wrong), 1.4))
            count, low = int((end - start) / 3) + 1, baseline + theme.pixels(4)
            painter.drawPolyline([QPointF(start + 3 * n, low + n % 2 * 2.5) for n in range(count)])

    def _paint_values(self, painter: QPainter, beside: Beside, area: QRectF) -> None:
        theme, room = current_theme(), int(area.width()) - 6
        weight = SEMIBOLD if beside.is_strong else REGULAR
        options = [
            (theme.font(size, weight), text)
            for text in beside.wordings
            for size in (min(CONTROL, self._code_size() + 1), TICK - 1)
        ]
        fitting = (
            pair for pair in options if QFontMetrics(pair[0]).size(0, pair[1]).width() <= room
        )
        font, text = next(fitting, options[-1])
        painter.setFont(font)
        painter.setPen(QColor(getattr(theme, beside.ink)))
        painter.drawText(area, _MIDDLE, shortened(text, painter.fontMetrics(), room))


class SourceCard(Card):
    """Keeps the line that matters in view: the mistake, the line that has just run, or the loop."""

    def __init__(self, control: ProgramControl) -> None:
        super().__init__()
        self._control, self.view = control, SourceView()
        self.title, self.heading = Title(), OneLine(role=MUTED, kind="note")
        self.title.say("Your program")
        self.heading.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        header = row(self.title, self.heading, grow=self.title, gap=12)
        header.setContentsMargins(PADDING - 1, 10, 0, 10)
        layout = column(header, hairline(), self.view, grow=self.view, gap=0)
        layout.setContentsMargins(0, 0, 0, 6)
        self.setLayout(layout)
        self._rows_for: object = None
        self._followed: object = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.heading.setFixedWidth(max(self.view.values_width - 12, 0))

    def refresh(self) -> None:
        control, view = self._control, self.view
        if not (listing := control.listing):
            return
        trial, step, program = control.trial, control.step, listing.program
        has_values = bool(trial.result and trial.result.parameters)
        has_values |= view.has_values and trial.phase == "running"  # so that nothing jumps
        if (
            key := (listing, trial.result, trial.help, has_values, current_theme())
        ) != self._rows_for:
            self._rows_for, view.has_values = key, has_values
            view.show_rows(rows_of(listing, trial))
            self.heading.setFixedWidth(max(view.values_width - 12, 0))
        visits = step.visits if step and step.number == trial.cursor else ()
        at = trial.visit
        view.current = visits[at].line if at is not None and at < len(visits) else None
        view.values = values_of(control)
        view.viewport().update()
        self.heading.say(
            *([f"values in step {step.number:,}", f"step {step.number:,}"] if step else [""])
        )
        remark = f"has just run {program.where(view.current)}" if view.current else ""
        if trial.view and trial.shown not in trial.steps and not trial.trouble:
            remark = "replaying…" if abs(trial.shown - (step.number if step else 0)) > 1 else remark
        elif trial.steps.get(trial.shown, True) is None:
            remark = "this step could not be replayed" if trial.shown else ""
        self.title.remark = remark or ("point at a value to see it all" if step else "")
        self.title.update()
        self._follow()

    def _follow(self) -> None:
        view, trial = self.view, self._control.trial
        lines = [view.current] if view.current else [r.line for r in view.rows if r.is_wrong]
        if not lines and trial.inspection:
            lines = [*trial.inspection.loop_lines]
        if (key := (lines, trial.help, trial.result)) != self._followed and lines:
            self._followed = key
            view.reveal(min(lines), max(lines))
            line = next((each for each in view.rows if each.line == lines[0]), None)
            view.setAccessibleDescription(_text_of(line) if line else "")
