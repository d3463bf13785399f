"""The tabs. Those for comparing and for breakpoints appear when they are first wanted."""

from functools import cached_property
from typing import TypeVar

from PySide6.QtWidgets import QTabWidget

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.plot import Plot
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
from descent_lab.gui.widgets.basic import column, holding
from descent_lab.gui.widgets.follower import Follower

Page = TypeVar("Page", bound=Follower)
_TITLES = {
    "step": "This step",
    "history": "History",
    "mistakes": "Mistakes",
    "check": "Check",
    "values": "Values",
    "data": "Data",
    "runs": "Runs",
    "breakpoints": "Breakpoints",
    "sweep": "Sweep",
}


class Tabs(QTabWidget):
    """Every page, of which only those that apply are offered. Each is made on first use."""

    titles = _TITLES

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__()
        self._controller, self._theme, self._syncing = controller, theme, False
        self._layouts = {name: column() for name in _TITLES}
        self._pages: dict[str, Follower] = {}
        for name, title in _TITLES.items():
            self.addTab(holding(self._layouts[name]), title)
        self.this_step = self._add("step", ThisStepTab(controller, theme))
        self.setAccessibleName("Details")
        self.setMinimumSize(240, 150)
        self.currentChanged.connect(self._chosen)
        controller.changed.connect(self._sync)

    def _add(self, name: str, page: Page) -> Page:
        if name not in ("step", "runs"):  # those have margins of their own
            page.setContentsMargins(7, 0, 7, 2)
        self._pages[name] = page
        self._layouts[name].addWidget(page)
        return page

    @cached_property
    def history(self) -> HistoryTab:
        return self._add("history", HistoryTab(self._controller))

    @cached_property
    def mistakes(self) -> MistakesTab:
        return self._add("mistakes", MistakesTab(self._controller, self._theme))

    @cached_property
    def check(self) -> CheckTab:
        return self._add("check", CheckTab(self._controller))

    @cached_property
    def values(self) -> ValuesTab:
        return self._add("values", ValuesTab(self._controller))

    @cached_property
    def data(self) -> DataTab:
        return self._add("data", DataTab(self._controller))

    @cached_property
    def runs(self) -> RunsTab:
        return self._add("runs", RunsTab(self._controller, self._theme))

    @cached_property
    def breakpoints(self) -> BreakpointsTab:
        return self._add("breakpoints", BreakpointsTab(self._controller))

    @cached_property
    def sweep(self) -> SweepTab:
        return self._add("sweep", SweepTab(self._controller, self._theme))

    def set_theme(self, theme: Theme) -> None:
        self._theme = self.this_step.theme = theme
        if "runs" in self._pages:
            self.runs.theme = theme
        for plot in self.findChildren(Plot):
            plot.set_theme(theme)
        for page in self._pages.values():
            if page.isVisible():
                page.refresh(self._controller.snapshot)

    def add_breakpoint(self) -> None:
        self._controller.set_view(tab="breakpoints")
        self.breakpoints.entry.setFocus()

    def _chosen(self, index: int) -> None:
        if not self._syncing:
            self._controller.set_view(tab=list(_TITLES)[index])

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
        chosen = wanted if wanted in _TITLES and offered.get(wanted, True) else usual
        if chosen not in self._pages:
            getattr(self, chosen)
        place = list(_TITLES).index
        if not self.isTabVisible(place(chosen)):  # else every drag would repaint the page
            self.setTabVisible(place(chosen), True)
        self.setCurrentIndex(place(chosen))
        for name, shown in offered.items():
            if self.isTabVisible(place(name)) != shown:
                self.setTabVisible(place(name), shown)
        self._syncing = False
