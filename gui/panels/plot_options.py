"""The switches in the plots' title bars."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.class_options import ClassOptions, offer_choices, with_axis
from descent_lab.gui.plots.basins.plots import BasinPlot
from descent_lab.gui.plots.catalogue import PLOTS
from descent_lab.gui.plots.classifiers.classes import ClassesPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.fits.line_as_classifier import has_two_labels
from descent_lab.gui.plots.fits.rows_plot import RowsPlot
from descent_lab.gui.plots.fits.weights import WeightsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.landscape import Landscape, parameter_axis
from descent_lab.gui.plots.landscapes.other_loss import has_other_loss
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.plots.progress.loss_axes import LossAxes, choose_axes
from descent_lab.gui.plots.surface.plot import Surface
from descent_lab.gui.widgets.basic import Button, button, menu_button

_ON_THE_MAP = {
    "gradient_field": "Downhill arrows everywhere",
    "split_arrows": "The step's gradient and momentum parts",
    "before_scaling": "The map before scaling, alongside",
    "partials": "The partial derivatives, as arrows",
    "slices": "A slice along each parameter, alongside",
    "other_loss": "The squared error and the log loss, side by side",
    "basins": "Basins: where each start ends",
}
_ON_THE_LOSS = {
    "auto_axes": "Automatic",
    "log_loss": "Logarithmic height",
    "excess_loss": "Height above the lowest loss",
    "log_steps": "Logarithmic steps",
}
_AGAINST = {"steps": "Against steps", "epochs": "Against epochs", "rows": "Against rows seen"}


class PlotOptions:
    """Makes each plot's switches, and ties the plot to the hover and motion that all share."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.editing = self._switch("Edit", "Add, drag and delete points")
        self.classes: dict[ClassesPlot, ClassOptions] = {}
        self.plots_menu = QMenu("Plots")
        self.plots_menu.aboutToShow.connect(self._list_plots)
        self.plots = menu_button("Plots ▾", "Choose which plots to show", self.plots_menu)
        self.squares = self._switch(
            "Squares", "Draw each error as a square. The loss is their area."
        )
        self.squares.clicked.connect(lambda on: controller.set_view(squares=on))
        self.curve_close_up = self._switch("Close up", "Follow the point as it nears the minimum")
        self.chord = self._switch("Chord", "Join two points of the curve, to see if it is convex")
        self.basins = self._switch("Basins", "Show where each start ends, at each rate")
        self.basins.clicked.connect(lambda on: controller.set_view(basins=on))
        self.as_classes = self._switch("Threshold", "Read the line as a classifier of 0 and 1")
        self.as_classes.clicked.connect(lambda on: controller.set_view(as_classes=on))
        self.solid = self._switch("3-D", "Show the loss as a surface")
        self.solid.clicked.connect(lambda on: controller.set_view(surface=on))
        self._map_menu, self._scale_menu = QMenu(), QMenu()
        self.show = menu_button("Show ▾", "More to see on the loss map", self._map_menu)
        self.scale = menu_button("Scale ▾", "Choose the scales of the axes", self._scale_menu)
        self.close_up = self._map_menu.addAction("Close up, following the point")
        self.close_up.setCheckable(True)
        self.saved: dict[str, QAction] = {}
        for menu, titles in ((self._map_menu, _ON_THE_MAP), (self._scale_menu, _ON_THE_LOSS)):
            for name, title in titles.items():
                self.saved[name] = action = menu.addAction(title)
                action.setCheckable(True)
                action.triggered.connect(partial(self._choose, name))
        self._scale_menu.insertSeparator(self.saved["log_loss"])
        self._scale_menu.addSeparator()
        self.against, group = dict[str, QAction](), QActionGroup(self._scale_menu)
        for unit, title in _AGAINST.items():
            self.against[unit] = action = group.addAction(self._scale_menu.addAction(title))
            action.setCheckable(True)
            action.triggered.connect(lambda _, to=unit: controller.set_view(loss_axis=to))
        self._scale_menu.aboutToShow.connect(self._tick_scales)
        self.axes = self._map_menu.addMenu("Across"), self._map_menu.addMenu("Up")
        self._maps: list[Landscape] = []
        for side, menu in enumerate(self.axes):
            menu.aboutToShow.connect(partial(self._list_parameters, side))

    @staticmethod
    def _switch(title: str, meaning: str) -> Button:
        return button(title, meaning, toggles=True, flat=True)

    def _choose(self, name: str, *_: object) -> None:
        """Choosing one scale keeps the others as they are showing. Automatic forgets them all."""
        changes = {name: self.saved[name].isChecked()}
        if name in _ON_THE_LOSS:
            automatic = changes.get("auto_axes", False)
            scales = LossAxes() if automatic else choose_axes(self._controller.snapshot)
            changes = {**scales._asdict(), "auto_axes": False, **changes}
        self._controller.set_view(**changes)

    def _tick_scales(self) -> None:
        snapshot = self._controller.snapshot
        for name, on in choose_axes(snapshot)._asdict().items():
            self.saved[name].setChecked(on or getattr(snapshot.view, name))
        self.saved["excess_loss"].setEnabled(bool(snapshot.lowest_loss))

    def for_plot(self, plot: Plot) -> list[Button]:
        controller = self._controller
        plot.pointed_at.connect(controller.point_at)
        controller.pointed_at.connect(plot.light)
        plot.view_asked.connect(lambda changes: controller.set_view(**changes))
        plot.may_move = lambda: controller.motion.enabled
        if isinstance(plot, RowsPlot):
            plot.row_chosen.connect(controller.choose_row)
        if isinstance(plot, WeightsPlot):
            plot.parameter_chosen.connect(controller.follow)
            return [self.plots]
        if isinstance(plot, ClassesPlot):
            self.classes[plot] = ClassOptions(controller, plot)
            return self.classes[plot].buttons
        if isinstance(plot, DataPlot):
            self._bind(self.editing, plot, "editing")
            return [self.editing, self.as_classes, self.squares]
        if isinstance(plot, ContourPlot | BasinPlot):
            if isinstance(plot, ContourPlot):
                self._bind(self.close_up, plot, "close_up")
            plot.pair = self._maps[0].pair if self._maps else plot.pair
            self._maps.append(plot)
            return [self.show, self.solid] if type(plot) is ContourPlot else []
        if isinstance(plot, Surface):
            return [button("Turn", "Turn the surface a little", plot.turn, flat=True)]
        if type(plot) is CurvePlot:
            self._bind(self.curve_close_up, plot, "close_up")
            self.chord.clicked.connect(
                lambda on: controller.set_view(chord=plot.usual_chord() if on else ())
            )
            return [self.curve_close_up, self.chord, self.basins]
        return [self.scale] if isinstance(plot, LossPlot) else []

    def offer_plots(self, menu: QMenu) -> None:
        """Every plot's menu has it, so that one that was hidden can be brought back."""
        if (
            self._controller.snapshot.problem.fit
            and self.plots_menu.menuAction() not in menu.actions()
        ):
            menu.addMenu(self.plots_menu)

    def _list_plots(self) -> None:
        problem, view = self._controller.snapshot.problem, self._controller.snapshot.view
        self.plots_menu.clear()
        for entry in PLOTS:
            if entry.title and entry.suits(problem):
                shows = entry.shows(problem, view)
                plots = tuple((dict(view.plots) | {entry.name: not shows}).items())
                action = self.plots_menu.addAction(entry.title)
                action.setCheckable(True)
                action.setChecked(shows)
                action.triggered.connect(lambda _, to=plots: self._controller.set_view(plots=to))

    def _bind(self, switch: Button | QAction, plot: Plot, attribute: str) -> None:
        def toggled(on: bool) -> None:
            setattr(plot, attribute, on)
            plot.redraw()

        setattr(plot, attribute, switch.isChecked())
        switch.toggled.connect(toggled)

    def _list_parameters(self, side: int) -> None:
        snapshot, pair = self._controller.snapshot, self._maps[0].pair

        def choose(index: int) -> None:
            for plot in self._maps:
                plot.pair = with_axis(pair, side, index)
            self._controller.show()

        axes = (parameter_axis(snapshot, index) for index in range(snapshot.problem.size))
        titles = [f"{axis.symbol}  {axis.name}" for axis in axes]
        offer_choices(self.axes[side], titles, pair[side], choose)

    def sync(self, snapshot: Snapshot) -> None:
        problem = snapshot.problem
        self.squares.setChecked(snapshot.view.squares)
        self.solid.setChecked(snapshot.view.surface)
        self.chord.setChecked(bool(snapshot.view.chord))
        self.basins.setChecked(snapshot.view.basins)
        self.as_classes.setChecked(snapshot.view.as_classes)
        self.saved["other_loss"].setVisible(has_other_loss(problem))
        for name, action in self.saved.items():
            action.setChecked(getattr(snapshot.view, name))
        self.against[snapshot.view.loss_axis].setChecked(True)
        for action in self.against.values():
            action.setVisible(problem.fit is not None)
        self.saved["split_arrows"].setVisible(bool(snapshot.plan.rule.momentum))
        self.saved["before_scaling"].setVisible(problem.fit is not None)
        self.saved["before_scaling"].setEnabled(problem.scaled)
        for menu in self.axes:
            menu.menuAction().setVisible(problem.size > 2)
        if self.editing.parent() and problem.fit:
            self.editing.setVisible(problem.fit.data.is_editable)
            self.as_classes.setVisible(has_two_labels(problem.fit.data))
            self.squares.setVisible(problem.fit.cost.is_squared)
        for options in self.classes.values():
            options.sync(snapshot)
        if self.solid.parent():
            self.solid.setVisible(problem.fit is not None)

    def forget(self) -> None:
        for options in self.classes.values():
            options.editing.setChecked(False)
        for switch in (self.editing, self.close_up, self.curve_close_up):
            switch.setChecked(False)
