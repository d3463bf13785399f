"""A field for one number."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from descent_lab.gui.theme import current_theme

_NARROWEST, _WIDEST, _SIDES = 78, 196, 21


class NumberEdit(QLineEdit):
    """Widens with its text, so that no digit is hidden."""

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.textChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        pixels, wanted = current_theme().pixels, self.fontMetrics().horizontalAdvance(self.text())
        width = min(max(wanted + _SIDES, pixels(_NARROWEST)), pixels(_WIDEST))
        return QSize(width, super().sizeHint().height())
