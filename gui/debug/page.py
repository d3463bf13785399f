"""The debugger, which takes the place of the experiment in the window."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from descent_lab.engine.session.program_view import ProgramSnapshot
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.motion import Motion
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.parameters import ParameterCard
from descent_lab.gui.debug.source import SourceCard
from descent_lab.gui.debug.tabs import PlotTabs
from descent_lab.gui.debug.verdict import VerdictCard
from descent_lab.gui.panels.toolbar import TransportBar
from descent_lab.gui.theme import GUTTER, current_theme
from descent_lab.gui.widgets.basic import button, column, explain, holding

_BUTTONS = ("open", "reset", "back", "step", "run", "into", "end")
_ROOM_FOR_TWO = 940  # pixels of height, from which a second plot is on show


class DebugPage(QWidget):
    """The program and its parameters on the left; the verdict and the plots on the right."""

    snapshot: Snapshot  # the latest, once there has been one

    def __init__(
        self, control: ProgramControl, actions: Mapping[str, QAction], may_glide: Callable[[], bool]
    ) -> None:
        super().__init__()
        self.player, self._may_glide = control.player, may_glide
        self._motion: Motion | None = None
        self.control, self.menu = control, QMenu(self)
        self.leave = button("Close", "End the program, and go back to the experiment", flat=True)
        self.leave.before = "close"
        self.toolbar = TransportBar(control.player, actions, _BUTTONS, {"lesson": self.leave})
        name = self.toolbar.name
        explain(name, "Program", "Run it again, or choose its loop or its Python")
        name.clicked.connect(lambda: self.menu.popup(name.mapToGlobal(name.rect().bottomLeft())))
        self.toolbar.timeline.step_asked.connect(control.go_to)
        self.source, self.parameters = SourceCard(control), ParameterCard(control)
        self.verdict = VerdictCard(control)
        self.plots, self.more_plots = PlotTabs(control, "", True), PlotTabs(control, "Data", False)
        both = column(self.plots, self.more_plots, gap=GUTTER)
        both.setStretch(0, 5)
        both.setStretch(1, 4)
        self._plots = holding(both)
        self.splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self.splitter.setHandleWidth(GUTTER)
        for parts, grows, share in (
            ((self.source, self.parameters), self.source, 4600),
            ((self.verdict, self._plots), self._plots, 5400),
        ):
            self.splitter.addWidget(holding(column(*parts, grow=grows, gap=GUTTER)))
            self.splitter.setStretchFactor(self.splitter.count() - 1, share // 100)
        self.splitter.setSizes([4600, 5400])
        body = column(self.splitter, margin=GUTTER)
        self.setLayout(column(self.toolbar, body, grow=body, gap=0))
        control.changed.connect(self.refresh)

    def refresh(self) -> None:
        control = self.control
        if not control.listing:
            return
        trial, snapshot = control.trial, control.snapshot()
        self.toolbar.name.say("Debug my code", control.listing.program.path.name)
        self.toolbar.show_step(trial.cursor, trial.end)
        self.toolbar.timeline.setEnabled(trial.end > 0)
        for part in (self.source, self.parameters, self.verdict):
            part.refresh()
        is_tall = self.height() >= current_theme().pixels(_ROOM_FOR_TWO)
        self.more_plots.setVisible(bool(is_tall and snapshot and not snapshot.blank))
        for plots in (self.plots, self.more_plots):
            plots.offer(snapshot)
        if snapshot:
            self._glide_to(snapshot)
        self.plots.setVisible(bool(self.plots.pages))

    def _glide_to(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        if not self._motion:
            self._motion = Motion(self, self)
            self._motion.moved.connect(self._draw)
        self._motion.enabled = self._may_glide()
        self._motion.follow()

    def _draw(self) -> None:
        snapshot = self._motion.snapshot if self._motion else None
        if self.control.trial.view and isinstance(snapshot, ProgramSnapshot):
            self.plots.present(snapshot)
            self.more_plots.present(snapshot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        QTimer.singleShot(0, self, self.refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            QTimer.singleShot(0, self, self.refresh)
