"""The few controls that a stage asks for, borrowed from the settings panel."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.parameters import ParameterPanel
from descent_lab.gui.panels.racers import RacersControl
from descent_lab.gui.theme import PADDING
from descent_lab.gui.widgets.basic import Card, column

# What a stage can name besides the panel's fields.
OTHER_CONTROLS = {
    "racers": "Each racer's rate",
    "verdict": "The verdict, under the plots",
    "cure": "The verdict's cure",
    "switches": "The switches over the plots",
    "into": "Step into",
    "end": "To end",
    "pin": "Pin",
}


def stage_shows(snapshot: Snapshot, control: str) -> bool:
    """One of `OTHER_CONTROLS`. All show unless a stage chooses among them."""
    stage = snapshot.stage
    return stage is None or stage.controls is None or control in stage.controls


def setting_of(field: str) -> str:
    """The name that a stage knows a field of the form by."""
    return re.sub(r"^hyper |(?<=^start)\d+$", "", field)


def _layout_of(widget: QWidget) -> QBoxLayout:
    parent = widget.parentWidget()
    assert parent
    layouts: list[QLayout] = [*parent.findChildren(QLayout)]
    return next(x for x in layouts if isinstance(x, QBoxLayout) and x.indexOf(widget) >= 0)


class StageControls(Card):
    """The fields themselves move here and back, so any that the panel has can be shown."""

    def __init__(self, controller: Controller, panel: ParameterPanel) -> None:
        super().__init__()
        self._controller, self._panel = controller, panel
        self._column = column(gap=6)
        self._borrowed: dict[QWidget, QWidget] = {}  # each with what keeps its place
        self.racers: RacersControl | None = None
        self.setLayout(self._column)
        self.setContentsMargins(PADDING, 12, PADDING, 12)

    def show_controls(self, names: tuple[str, ...]) -> bool:
        """Returns whether any of them applies."""
        wanted: list[QWidget] = []
        for name in names:
            wanted += [f for key, f in self._panel.form.fields.items() if setting_of(key) == name]
            wanted += [self._panel.rate.note] if name == "rate" else []
        if wanted != list(self._borrowed):
            if focused := self.focusWidget():
                focused.clearFocus()  # or Qt would pass it on to a stage's dot
            for widget, keeper in self._borrowed.items():
                self._swap(keeper, widget)
                keeper.deleteLater()
            self._borrowed = {widget: self._borrow(widget) for widget in wanted}
        if "racers" in names and not self.racers:
            self.racers = RacersControl(self._controller)
            self._column.insertWidget(0, self.racers)
            self._controller.announce_soon()
        races = "racers" in names and bool(self._controller.snapshot.racers)
        if self.racers:
            self.racers.setVisible(races)
        return races or any(not widget.isHidden() for widget in wanted)

    def _borrow(self, widget: QWidget) -> QWidget:
        keeper, hidden = QWidget(), self._is_put_away(widget)
        _layout_of(widget).replaceWidget(widget, keeper)
        keeper.hide()
        self._column.addWidget(widget)
        widget.setHidden(hidden)
        return keeper

    def _swap(self, keeper: QWidget, widget: QWidget) -> None:
        hidden = self._is_put_away(widget)
        self._column.removeWidget(widget)
        _layout_of(keeper).replaceWidget(keeper, widget)
        widget.setHidden(hidden)

    @staticmethod
    def _is_put_away(widget: QWidget) -> bool:
        """Qt also calls a widget hidden that has only not been shown yet."""
        return widget.isHidden() and widget.testAttribute(
            Qt.WidgetAttribute.WA_WState_ExplicitShowHide
        )
