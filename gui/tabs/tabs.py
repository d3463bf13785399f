"""The tabs. Those for comparing and for breakpoints appear when they are first wanted."""

from PySide6.QtWidgets import QTabWidget, QWidget

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.tabs.breakpoints import BreakpointsTab
from descent_lab.gui.tabs.check import CheckTab
from descent_lab.gui.tabs.data import DataTab
from descent_lab.gui.tabs.history import HistoryTab
from descent_lab.gui.tabs.mistakes import MistakesTab
from descent_lab.gui.tabs.runs import RunsTab
from descent_lab.gui.tabs.sweep import SweepTab
from descent_lab.gui.tabs.this_step import ThisStepTab
from descent_lab.gui.tabs.values import ValuesTab
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.follower import Follower


class Tabs(QTabWidget):
    """Every page, of which only those that apply are offered."""

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__()
        self._controller, self._syncing = controller, False
        self.this_step, self.history = ThisStepTab(controller, theme), HistoryTab(controller)
        self.check, self.values, self.data = (
            CheckTab(controller),
            ValuesTab(controller),
            DataTab(controller),
        )
        self.runs, self.breakpoints = RunsTab(controller, theme), BreakpointsTab(controller)
        self.sweep = SweepTab(controller, theme)
        self.mistakes = MistakesTab(controller, theme)
        self._pages: dict[str, QWidget] = {}
        for name, page, title in (
            ("step", self.this_step, "This step"),
            ("history", self.history, "History"),
            ("mistakes", self.mistakes, "Mistakes"),
            ("check", self.check, "Check"),
            ("values", self.values, "Values"),
            ("data", self.data, "Data"),
            ("runs", self.runs, "Runs"),
            ("breakpoints", self.breakpoints, "Breakpoints"),
            ("sweep", self.sweep, "Sweep"),
        ):
            self._pages[name] = page
            if page not in (self.this_step, self.runs):  # those have margins of their own
                page.setContentsMargins(7, 0, 7, 2)
            self.addTab(page, title)
        self.setAccessibleName("Details")
        self.setMinimumSize(240, 150)
        self.currentChanged.connect(self._chosen)
        controller.changed.connect(self._sync)

    @property
    def titles(self) -> dict[str, str]:
        return {name: self.tabText(self.indexOf(page)) for name, page in self._pages.items()}

    def set_theme(self, theme: Theme) -> None:
        self.this_step.theme = self.runs.theme = theme
        for plot in (*self.sweep.plots, self.sweep.map, self.mistakes.plot):
            plot.set_theme(theme)
        if isinstance(page := self.currentWidget(), Follower):
            page.refresh(self._controller.snapshot)

    def add_breakpoint(self) -> None:
        self._controller.set_view(tab="breakpoints")
        self.breakpoints.entry.setFocus()

    def _chosen(self, index: int) -> None:
        if not self._syncing:
            self._controller.set_view(tab=list(self._pages)[index])

    def _sync(self) -> None:
        snapshot = self._controller.snapshot
        wanted = snapshot.view.tab
        offered = {
            "data": snapshot.settings.table is not None,
            "mistakes": bool(snapshot.problem.fit and snapshot.problem.fit.classifier),
            "runs": bool(snapshot.listed_pins),
            "breakpoints": bool(snapshot.breakpoints) or wanted == "breakpoints",
            "sweep": wanted == "sweep",
        }
        for name in ("step", "history", "values", "runs", "sweep"):  # each has the right numbers
            offered[name] = offered.get(name, True) and not snapshot.answers_hidden
        self._syncing, usual = True, "check" if snapshot.answers_hidden else "step"
        page = self._pages[wanted if wanted in self._pages and offered.get(wanted, True) else usual]
        if not self.isTabVisible(self.indexOf(page)):  # else every drag would repaint the page
            self.setTabVisible(self.indexOf(page), True)
        self.setCurrentWidget(page)
        for name, shown in offered.items():
            if self.isTabVisible(index := self.indexOf(self._pages[name])) != shown:
                self.setTabVisible(index, shown)
        self._syncing = False
