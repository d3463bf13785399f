"""Lays out the plots that suit the problem, and the tabs."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.arrangement import Splitters, arranged, staged
from descent_lab.gui.panels.click_target import ClickTarget
from descent_lab.gui.panels.pane import Pane
from descent_lab.gui.panels.plot_options import PlotOptions
from descent_lab.gui.panels.stage_controls import stage_shows
from descent_lab.gui.plots.blank import BlankPlot
from descent_lab.gui.plots.catalogue import plots_for
from descent_lab.gui.plots.classifiers.accuracy import AccuracyPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.fits.weights import WeightsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.plots.surface.plot import Surface
from descent_lab.gui.theme import Theme, is_restyling
from descent_lab.gui.widgets.basic import Card, column

Kind = type[Plot]
_BELOW = (LossPlot, AccuracyPlot, WeightsPlot)  # each has a place of its own
_UNSEEN_MAP = 400  # pixels


class PlotArea(Splitters):
    """A card for each plot that is wanted, made when it first is, and one for the tabs."""

    copy_asked = Signal(Pane)
    export_asked = Signal(Pane)

    def __init__(self, controller: Controller, tabs: QTabWidget, theme: Theme) -> None:
        super().__init__()
        self._controller, self._tabs, self.theme = controller, tabs, theme
        self.tabs_card = Card(column(tabs, margin=4))
        self.options = PlotOptions(controller)
        self.panes: dict[Kind, Pane] = {}
        self.enlarged: QWidget | None = None
        self._kinds: list[Kind] = []
        self.target = ClickTarget(controller.guide, self.tabs_card)
        self._pane(LossPlot)
        self.second.addWidget(self.tabs_card)
        controller.opened.connect(self._start_afresh)
        controller.changed.connect(self._arrange)
        controller.guide.entered.connect(self._frame_the_stage)
        controller.guide.changed.connect(self._lay_target)
        controller.motion.moved.connect(self.present)

    def _pane(self, kind: Kind) -> Pane:
        if kind not in self.panes:
            plot = kind(self.theme)
            plot.dragged.connect(
                lambda changes, first, last: self._controller.editor.drag(first, last, **changes)
            )
            if isinstance(plot, Surface):
                plot.follow(self._pane(ContourPlot).view)
            pane = Pane(plot, *self.options.for_plot(plot))
            pane.menu.aboutToShow.connect(lambda: self.options.offer_plots(pane.menu))
            pane.enlarge_asked.connect(lambda: self.enlarge(pane))
            pane.copy_asked.connect(lambda: self.copy_asked.emit(pane))
            pane.export_asked.connect(lambda: self.export_asked.emit(pane))
            self.panes[kind] = pane
            self.first.addWidget(pane)
            pane.hide()
        return self.panes[kind]

    def plots(self) -> list[Plot]:
        """Those on show, or the enlarged one."""
        if isinstance(self.enlarged, Pane):
            return [self.enlarged.view]
        snapshot = self._controller.snapshot
        kinds = self._staged() or plots_for(snapshot.problem, snapshot.view).values()
        return [self._pane(kind).view for kind in kinds]

    def _staged(self) -> list[Kind]:
        """The plots that a stage names. If none of them suits the problem, it has no say."""
        snapshot = self._controller.snapshot
        if snapshot.blank or not (snapshot.stage and snapshot.stage.plots):
            return []
        suited = plots_for(snapshot.problem)
        # A plot that the student turns on or off comes or goes, as it would in the full window.
        now, staged = (plots_for(snapshot.problem, v) for v in (snapshot.view, snapshot.stage.view))
        names = dict.fromkeys(
            [*snapshot.stage.plots, *(name for name in now if name not in staged)]
        )
        return [suited[n] for n in names if n in suited and (n in now or n not in staged)]

    def _frame_the_stage(self) -> None:
        stage = self._controller.guide.stage
        if not (stage and stage.carries_on):
            self._start_afresh()

    def _lay_target(self) -> None:
        snapshot = self._controller.snapshot
        name = snapshot.stage.question.plot if snapshot.stage and snapshot.stage.question else ""
        kind = plots_for(snapshot.problem).get(name) if name else None
        self.target.lay_over(self._pane(kind).view if kind else None)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        for pane in self.panes.values():
            pane.view.set_theme(theme)
        self._rearrange()

    def _start_afresh(self) -> None:
        self.enlarged = None
        for pane in self.panes.values():
            pane.view.snapshot = None
            pane.view.let_go()  # a drag must not edit what has just been opened
            pane.view.reframe()
        self.options.forget()

    def _top_row(self) -> list[Kind]:
        problem = self._controller.snapshot.problem
        if self._controller.snapshot.blank:
            return [BlankPlot]
        kinds: list[Kind] = [
            kind
            for kind in plots_for(problem, self._controller.snapshot.view).values()
            if kind not in _BELOW
        ]
        # With no data to show, the surface leads.
        return kinds if problem.fit else sorted(kinds, key=lambda kind: kind is not Surface)

    def _arrange(self) -> None:
        if is_restyling():  # moving a card out of a splitter deletes a handle
            QTimer.singleShot(0, self, self._rearrange)
            return
        snapshot, chosen = self._controller.snapshot, self._staged()
        kinds = chosen or self._top_row()
        plots = [self._pane(kind) for kind in kinds]
        if kinds != self._kinds:
            self.enlarged = self.enlarged if self.enlarged is self.tabs_card else None
            if self._kinds == [BlankPlot] and DataPlot in kinds:
                self._carry_on_drawing()
            self._kinds = kinds
        loss, room = self.panes[LossPlot], self.size().toSizeF() / self.theme.zoom
        is_usual = not (snapshot.blank or chosen)
        offered = plots_for(snapshot.problem, snapshot.view).values() if is_usual else ()
        weights, accuracy = (
            self._pane(kind) if kind in offered else None for kind in (WeightsPlot, AccuracyPlot)
        )
        wanted: list[QWidget] = [*plots, *filter(None, [weights, accuracy])]
        wanted += [loss, self.tabs_card] if is_usual else []
        # A command, such as Breakpoints, may still ask for a tab that the stage does not show.
        stage = snapshot.stage if chosen else None
        own_tab = stage is not None and snapshot.view.tab == (stage.tab or stage.view.tab)
        wanted += [self.tabs_card] if stage and (stage.tab or not own_tab) else []
        self._tabs.tabBar().setVisible(not own_tab)
        self.enlarged = self.enlarged if self.enlarged in wanted else None
        for pane in self.panes.values():
            pane.offer_switches(stage_shows(snapshot, "switches"))
            if pane not in wanted:
                pane.view.snapshot = None
        if loss_map := self.panes.get(ContourPlot):
            # The surface takes its levels from the map, which a splitter would squash if hidden.
            side = 0 if loss_map in wanted else _UNSEEN_MAP
            loss_map.view.setMinimumSize(side, side)
        shown = [card for card in wanted if self.enlarged in (None, card)]
        for card in (*self.panes.values(), self.tabs_card):
            card.setVisible(card in shown)
        racing = bool(snapshot.racers)
        if chosen:
            plan = staged(plots, loss, self.tabs_card, self.tabs_card in wanted, room)
        else:
            sweeps = snapshot.view.tab == "sweep"
            plan = arranged(plots, loss, self.tabs_card, racing, room, weights, accuracy, sweeps)
        # Turning the splitters resizes the tabs many times, and each would lay out the maths.
        turns, focused = plan.in_columns != self.in_columns, self.focusWidget()
        had_focus = turns and focused is not None and focused.hasFocus()
        self._tabs.setHidden(turns)
        self.place(plan)
        self._tabs.show()
        if had_focus and focused and focused.isVisible():
            focused.setFocus()
        self.show_groups()
        self.options.sync(snapshot)
        self._lay_target()

    def _carry_on_drawing(self) -> None:
        """After the first point, the empty plot's axes stay, ready for more."""
        plot, blank = self.panes[DataPlot].view, self.panes[BlankPlot].view
        assert isinstance(plot, DataPlot)
        self.options.editing.setChecked(True)
        plot.present(self._controller.snapshot)
        plot.set_box(blank.box)

    def _rearrange(self) -> None:
        self._arrange()
        self.present()

    def enlarge(self, widget: QWidget | None) -> None:
        """Or restore, if it is already enlarged."""
        widget = self.tabs_card if widget and self.tabs_card.isAncestorOf(widget) else widget
        self.enlarged = (
            None if widget is self.enlarged or self._controller.snapshot.blank else widget
        )
        self._rearrange()

    def enlarge_next(self) -> None:
        snapshot = self._controller.snapshot
        weights = {WeightsPlot} & {*plots_for(snapshot.problem, snapshot.view).values()}
        order: list[QWidget | None] = [
            *map(self._pane, self._staged() or (*self._kinds, LossPlot, *weights)),
            *([] if self._staged() else [self.tabs_card]),
            None,
        ]
        place = order.index(self.enlarged) if self.enlarged in order else -1
        self.enlarge(order[(place + 1) % len(order)])

    def present(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._controller.motion.snapshot
        for pane in self.panes.values():
            if pane.isVisible():
                pane.view.present(snapshot)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.present()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()
