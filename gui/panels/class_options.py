"""The switches in the title bar of a classifier's data plot."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.classifiers.classes import ClassesPlot
from descent_lab.gui.plots.drawing.legend import class_name
from descent_lab.gui.widgets.basic import button, menu_button


def with_axis(pair: list[int], side: int, index: int) -> list[int]:
    """Choosing what is on the other axis swaps the two."""
    chosen = [index if each == side else pair[each] for each in (0, 1)]
    return pair[::-1] if chosen[0] == chosen[1] else chosen


def offer_choices(
    menu: QMenu, titles: list[str], chosen: int, choose: Callable[[int], None]
) -> None:
    menu.clear()
    for index, title in enumerate(titles):
        action = menu.addAction(title.replace("&", "&&"), partial(choose, index))
        action.setCheckable(True)
        action.setChecked(index == chosen)


class ClassOptions:
    """Editing, the class of new points, and the two features of a slice."""

    def __init__(self, controller: Controller, plot: ClassesPlot) -> None:
        self._controller, self._plot = controller, plot
        self.editing = button("Edit", "Add, drag and delete points", toggles=True, flat=True)
        self._classes, self._features = QMenu(), QMenu()
        self.adding = menu_button("Class ▾", "The class of the points to add", self._classes)
        self.features = menu_button("Axes ▾", "The two features to show", self._features)
        self.buttons = [self.editing, self.adding, self.features]
        self.axes = self._features.addMenu("Across"), self._features.addMenu("Up")
        for side, menu in enumerate(self.axes):
            menu.aboutToShow.connect(partial(self._list_features, side))
        self._classes.aboutToShow.connect(self._list_classes)
        self.editing.toggled.connect(self._edit)
        plot.class_chosen.connect(lambda: self.editing.setChecked(not self.editing.isHidden()))
        plot.threshold_chosen.connect(lambda at: controller.set_view(threshold=at))

    def _edit(self, on: bool) -> None:
        self._plot.editing = on
        self._plot.redraw()
        self.sync(self._controller.snapshot)

    def _list_classes(self) -> None:
        names = [class_name(label) for label in self._controller.snapshot.fit.data.classes]
        offer_choices(self._classes, names, self._plot.adding, self._plot.add_to)

    def _list_features(self, side: int) -> None:
        names = list(self._controller.snapshot.fit.data.x_names)
        offer_choices(self.axes[side], names, self._plot.features[side], partial(self._show, side))

    def _show(self, side: int, feature: int) -> None:
        self._plot.features = with_axis(self._plot.features, side, feature)
        self._plot.redraw()

    def sync(self, snapshot: Snapshot) -> None:
        if fit := snapshot.problem.fit:
            self.editing.setVisible(fit.data.is_editable)
            self.adding.setVisible(fit.data.is_editable and self.editing.isChecked())
            self.features.setVisible(len(fit.data.x_names) > 2 and len(self._plot.features) == 2)
