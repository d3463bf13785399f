"""Places the lesson and the settings beside the plots."""

from PySide6.QtWidgets import QWidget

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.lesson import LessonPane
from descent_lab.gui.panels.parameters import ParameterPanel
from descent_lab.gui.panels.stage_controls import StageControls
from descent_lab.gui.theme import GUTTER, LESSON_PANEL, PANEL, current_theme
from descent_lab.gui.widgets.basic import column, holding, row

_WIDE = 1700  # from here on, the lesson's column grows with the window


class Workspace(QWidget):
    """One column at the side: a lesson, if there is one, above the settings."""

    def __init__(
        self, controller: Controller, panel: ParameterPanel, plots: QWidget, notes: LessonPane
    ) -> None:
        super().__init__()
        self._controller, self._panel, self._notes = controller, panel, notes
        self.controls = StageControls(controller, panel)
        self._usual = holding(column(panel))  # put away while a stage chooses the controls
        self._column = column(notes, self._usual, self.controls, gap=GUTTER)
        self._side = holding(self._column)
        self.setLayout(row(self._side, plots, grow=plots, gap=GUTTER))
        self.setContentsMargins(GUTTER, GUTTER, GUTTER, 0)
        notes.hide()
        self.controls.hide()
        controller.changed.connect(self._show_controls)
        panel.more_button.toggled.connect(self._share)

    def show_parts(self, panel: bool | None = None, notes: bool | None = None) -> None:
        for part, shown in ((self._panel, panel), (self._notes, notes)):
            if shown is not None:
                part.setVisible(shown)
        self._show_controls()
        self._side.setHidden(self._panel.isHidden() and self._notes.isHidden())
        self._share()

    def _show_controls(self) -> None:
        stage, wanted = self._controller.snapshot.stage, not self._panel.isHidden()
        names = stage.controls if stage else None
        self._panel.set_brief(names is None and not self._notes.isHidden())
        self._usual.setVisible(names is None and wanted)
        self.controls.setVisible(self.controls.show_controls(names or ()) and wanted)

    def _share(self) -> None:
        """Beside a lesson the settings take what they need, or half once they are unfolded."""
        with_notes, unfolded = not self._notes.isHidden(), self._panel.more_button.isChecked()
        theme, width = current_theme(), LESSON_PANEL if with_notes else PANEL
        self._column.setStretch(0, 1)
        self._column.setStretch(1, int(not with_notes or unfolded))
        across = self.window().width()  # known before the first layout, which is then the last
        roomy = max(1.0, 1.15 * across / theme.pixels(_WIDE))
        wanted = min(theme.pixels(width * roomy), round(0.27 * across))
        self._side.setFixedWidth(max(wanted, theme.pixels(PANEL)))

    def resizeEvent(self, event: object) -> None:
        self._share()
