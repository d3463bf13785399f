"""The plots, the findings and what the program printed."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTabWidget, QTextBrowser, QWidget

from descent_lab.engine.base.numerals import with_powers
from descent_lab.engine.session.program_view import ProgramSnapshot
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.plots import ProgramCurve, ProgramMap, RecordLossPlot, RecordPlot
from descent_lab.gui.plots.catalogue import plots_for
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.theme import PADDING, TICK, current_theme
from descent_lab.gui.widgets.basic import (
    MUTED,
    Card,
    OneLine,
    button,
    column,
    explain,
    holding,
    paragraphs,
    row,
    tip,
)


def plots_of(snapshot: ProgramSnapshot | None) -> dict[str, type[Plot]]:
    """By the titles of their tabs."""
    if not snapshot:
        return {}
    found: dict[str, type[Plot]] = {}
    if not snapshot.blank:
        is_map = snapshot.problem.size > 1
        found = {"Loss map": ProgramMap} if is_map else {"Loss curve": ProgramCurve}
        if data := plots_for(snapshot.problem).get("data"):
            # Of many parameters, a slice says less than the data do.
            found = found | {"Data": data} if snapshot.problem.size < 4 else {"Data": data} | found
        found["Loss"] = LossPlot
    elif snapshot.record.loss is not None:
        found["Loss"] = RecordLossPlot
    return found | {"Parameters": RecordPlot}


class PlotTabs(Card):
    """A tab stays chosen when the program is run again."""

    def __init__(self, control: ProgramControl, first: str, has_text: bool) -> None:
        """`first` is the tab to begin on."""
        super().__init__()
        self._control, self._wanted, self._has_text = control, first, has_text
        self.tabs, self.output, self.findings = QTabWidget(), QPlainTextEdit(), QTextBrowser()
        self.plots: dict[type[Plot], Plot] = {}
        self.pages: dict[str, QWidget] = {}
        self._snapshot: ProgramSnapshot | None = None
        self._texts: object = None
        self.output.setReadOnly(True)
        self.output.setFrameShape(QFrame.Shape.NoFrame)
        self.output.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.output.setStyleSheet("border: none; padding: 8px")
        self.findings.document().setDocumentMargin(PADDING - 4)
        explain(self.output, "Output")
        explain(self.findings, "Findings")
        self.remark = OneLine(role=MUTED, kind="note")
        self.unzoom = button("Reset view", "Undo zooming and panning", self._unzoom, flat=True)
        self._corner = holding(row(self.remark, self.unzoom, grow=self.remark))
        self._corner.setContentsMargins(PADDING - 4, 0, 4, 0)
        self.setLayout(column(self.tabs, margin=4))
        self._corner.setParent(self)  # over the room that the tabs leave
        self.tabs.tabBarClicked.connect(lambda at: setattr(self, "_wanted", self.tabs.tabText(at)))
        self.tabs.currentChanged.connect(lambda: self._present())

    def _plot(self, kind: type[Plot]) -> Plot:
        if kind not in self.plots:
            plot = self.plots[kind] = kind(current_theme())
            plot.is_read_only = plot.for_export = True  # so it has no handles
            plot.setMinimumHeight(130)
            plot.retitled.connect(self._retitle)
        return self.plots[kind]

    def offer(self, snapshot: ProgramSnapshot | None) -> None:
        """Sets out the tabs that suit it."""
        before, self._snapshot = self._snapshot, snapshot
        trial = self._control.trial
        pages: dict[str, QWidget] = {t: self._plot(kind) for t, kind in plots_of(snapshot).items()}
        if self._has_text and trial.result and trial.result.findings:
            pages["Findings"] = self.findings
        if self._has_text and trial.result and not trial.is_replaying:
            pages["Output"] = self.output
        if pages != self.pages:
            self.pages = pages
            self.tabs.blockSignals(True)
            self.tabs.clear()
            for title, page in pages.items():
                self.tabs.addTab(page, title)
            if self._wanted in pages:
                self.tabs.setCurrentWidget(pages[self._wanted])
            self.tabs.blockSignals(False)
        if snapshot and not (before and before.record is snapshot.record):
            for plot in self.plots.values():
                plot.reframe()
        self._write()
        self._retitle()

    def present(self, snapshot: ProgramSnapshot) -> None:
        self._snapshot = snapshot
        self._present()

    def _write(self) -> None:
        trial, theme = self._control.trial, current_theme()
        if (key := (trial.result, trial.cures, theme)) == self._texts or not trial.result:
            return
        self._texts, html = key, ""
        self.output.setFont(theme.code_font(TICK))
        self.output.setPlaceholderText("It printed nothing.")
        self.output.setPlainText(trial.result.output.rstrip())
        self.output.verticalScrollBar().setValue(self.output.verticalScrollBar().maximum())
        for place, finding in enumerate(trial.result.findings):
            cure = trial.cures[place] if trial.cures else None
            tried = f"\n\nTried, and it converges: {cure.label}." if cure else ""
            html += paragraphs(with_powers(finding.detail + tried), with_powers(finding.headline))
        self.findings.setHtml(html)

    def _present(self) -> None:
        plot, snapshot = self.tabs.currentWidget(), self._snapshot
        if isinstance(plot, Plot) and snapshot and not self.isHidden():
            plot.theme = current_theme()
            if isinstance(plot, ProgramMap):
                plot.pair = self._pair(snapshot)
            plot.present(snapshot)
        self._retitle()

    def _pair(self, snapshot: ProgramSnapshot) -> list[int]:
        """Of two, the slope goes across. Of more, the chosen one is among them."""
        if len(snapshot.order) == 2:
            fit = snapshot.problem.fit
            return [1, 0] if fit and fit.model.is_straight else [0, 1]
        chosen = snapshot.order.index(self._control.trial.parameter)
        return [0, chosen or 1]

    def _retitle(self) -> None:
        page = self.tabs.currentWidget()
        plot = page if isinstance(page, Plot) else None
        text = (
            plot.subtitle if plot else "the end of what it printed" if page is self.output else ""
        )
        self.remark.say(text, text.partition(" · ")[0], text.partition(",")[0], "")
        self.remark.setToolTip(tip(text))
        self.unzoom.setVisible(bool(plot and plot.zoomed))
        tabs = self.tabs.tabBar().sizeHint()
        left = tabs.width() + PADDING
        self._corner.setGeometry(
            left, 4, max(self.width() - left - 4, 0), max(tabs.height() - 2, 0)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._retitle()

    def _unzoom(self) -> None:
        if isinstance(plot := self.tabs.currentWidget(), Plot):
            plot.reframe()
            self._present()
