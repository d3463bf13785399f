"""Places the parameter panel and the lesson notes around the plots."""

from PySide6.QtWidgets import QWidget

from descent_lab.gui.widgets.basic import column, row

_WIDE_ENOUGH = 74  # heights of a line of text, for the panel, the plots and the notes in a row


class Workspace(QWidget):
    """In a narrow window the notes go under the panel, so that the plots keep their width."""

    def __init__(self, panel: QWidget, plots: QWidget, notes: QWidget) -> None:
        super().__init__()
        self._panel, self._notes = panel, notes
        self._side = column(panel, grow=panel)
        self._row = row(self._side, plots, notes, grow=plots)
        self.setLayout(self._row)
        notes.hide()

    def show_parts(self, panel: bool | None = None, notes: bool | None = None) -> None:
        for part, shown in ((self._panel, panel), (self._notes, notes)):
            if shown is not None:
                part.setVisible(shown)
        self._place_notes()

    def _place_notes(self) -> None:
        line = self.fontMetrics().height()
        stacked = self.width() < _WIDE_ENOUGH * line and not self._panel.isHidden()
        home, other = (self._side, self._row) if stacked else (self._row, self._side)
        if home.indexOf(self._notes) < 0:
            other.removeWidget(self._notes)
            home.addWidget(self._notes, int(stacked))
        beside = max(self.width() * 21 // 100, 12 * line)
        self._notes.setFixedWidth(self._panel.maximumWidth() if stacked else beside)

    def resizeEvent(self, event: object) -> None:
        self._place_notes()
