"""The switches in the plots' title bars."""

from PySide6.QtWidgets import QMenu

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.contours import ContourPlot
from descent_lab.gui.plots.data import DataPlot
from descent_lab.gui.plots.landscape import Landscape, parameter_title
from descent_lab.gui.plots.loss import LossPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.widgets.basic import Button, button, menu_button


class PlotOptions:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.saved = {
            name: self._saved_switch(name, title, meaning)
            for name, title, meaning in (
                ("squares", "Squares", "Draw each residual as a square. The loss is their area."),
                ("log_loss", "Log loss", "A log scale for the loss"),
                ("log_steps", "Log steps", "A log scale for the steps"),
                (
                    "split_arrows",
                    "Split",
                    "Split the next step into its gradient and momentum parts",
                ),
            )
        }
        self.editing = self._switch("Edit", "Add, drag and delete points")
        self.close_up = self._switch("Close up", "Follow the point as it nears the minimum")
        self.curve_close_up = self._switch("Close up", "Follow the point as it nears the minimum")
        self.solid = self._switch("3-D", "Show the loss as a surface")
        self.flat = button("Contours", "Back to the contours", self.solid.click, flat=True)
        self._axes_menu = QMenu()
        self.axes = menu_button(
            "Axes ▾", "Choose the two parameters to slice through", self._axes_menu
        )

    @staticmethod
    def _switch(title: str, meaning: str) -> Button:
        return button(title, meaning, toggles=True, flat=True)

    def _saved_switch(self, name: str, title: str, meaning: str) -> Button:
        switch = self._switch(title, meaning)
        switch.clicked.connect(lambda on: self._controller.set_view(**{name: on}))
        return switch

    def for_plot(self, plot: Plot) -> list[Button]:
        if isinstance(plot, DataPlot):
            self._bind(self.editing, plot, "editing")
            return [self.editing, self.saved["squares"]]
        if isinstance(plot, ContourPlot):
            self._bind(self.close_up, plot, "close_up")
            self._axes_menu.aboutToShow.connect(lambda: self._list_axes(self._axes_menu, plot))
            return [self.saved["split_arrows"], self.axes, self.close_up, self.solid]
        if isinstance(plot, Landscape):
            self._bind(self.curve_close_up, plot, "close_up")
            return [self.curve_close_up]
        return (
            [self.saved["log_loss"], self.saved["log_steps"]] if isinstance(plot, LossPlot) else []
        )

    def _bind(self, switch: Button, plot: Plot, attribute: str) -> None:
        def toggled(on: bool) -> None:
            setattr(plot, attribute, on)
            plot.redraw()

        setattr(plot, attribute, switch.isChecked())
        switch.toggled.connect(toggled)

    def _list_axes(self, menu: QMenu, plot: ContourPlot) -> None:
        def choose(axis: int, index: int) -> None:
            swapped = plot.pair[1 - axis] == index
            plot.pair = (
                plot.pair[::-1]
                if swapped
                else [index if a == axis else plot.pair[a] for a in (0, 1)]
            )
            plot.redraw()

        problem = self._controller.snapshot.problem
        menu.clear()
        for axis, title in enumerate(("Across", "Up")):
            choices = menu.addMenu(title)
            for index in range(problem.size):
                action = choices.addAction(parameter_title(problem, index).replace("&", "&&"))
                action.setCheckable(True)
                action.setChecked(plot.pair[axis] == index)
                action.triggered.connect(lambda _=False, a=axis, i=index: choose(a, i))

    def sync(self, snapshot: Snapshot) -> None:
        is_fit = snapshot.problem.fit is not None
        for name, switch in self.saved.items():
            switch.setChecked(getattr(snapshot.view, name))
        for switch, offered in (
            (self.saved["split_arrows"], bool(snapshot.plan.rule.momentum)),
            (self.axes, snapshot.problem.size > 2),
            (self.solid, is_fit),
            (self.flat, False),
        ):
            if switch.parent():
                switch.setVisible(offered)

    def forget(self) -> None:
        for switch in (self.editing, self.close_up, self.curve_close_up):
            switch.setChecked(False)
