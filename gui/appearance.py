"""The theme, the text zoom and projector mode."""

from dataclasses import replace

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from descent_lab.gui.preferences import Preferences
from descent_lab.gui.theme import THEMES, Theme, apply_theme

SYSTEM = "system"  # in place of a theme's name
_ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.4, 1.6, 2.0)
_LOWEST_SCREEN = 680  # pixels, for text of the full size
_PROJECTOR_ZOOM, _PROJECTOR_BOLDNESS = 1.35, 1.5
_TELLS_CONTRAST = hasattr(Qt, "ContrastPreference")  # from Qt 6.10


def system_theme() -> str:
    hints = QGuiApplication.styleHints()
    if _TELLS_CONTRAST and (
        hints.accessibility().contrastPreference() == Qt.ContrastPreference.HighContrast
    ):
        return "contrast"
    return "dark" if hints.colorScheme() == Qt.ColorScheme.Dark else "light"


def normal_zoom() -> float:
    """A screen that is scaled up to 200% has few pixels of ours, but each is large."""
    height = QGuiApplication.primaryScreen().availableSize().height()
    return max((zoom for zoom in _ZOOMS if zoom <= min(height / _LOWEST_SCREEN, 1)), default=0.8)


class Appearance(QObject):
    """Follows the system's theme until the user chooses one."""

    changed = Signal(Theme)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.name = name if (name := preferences.get("theme", SYSTEM)) in THEMES else SYSTEM
        self.zoom = zoom if (zoom := preferences.get("zoom", 0.0)) in _ZOOMS else normal_zoom()
        self.projector = False
        apply_theme(self.theme, with_style=False)
        hints = QGuiApplication.styleHints()
        hints.colorSchemeChanged.connect(self._apply)
        if _TELLS_CONTRAST:
            hints.accessibility().contrastPreferenceChanged.connect(self._apply)

    @property
    def theme(self) -> Theme:
        theme = THEMES[system_theme() if self.name == SYSTEM else self.name]
        if self.projector:
            return replace(theme, zoom=self.zoom * _PROJECTOR_ZOOM, boldness=_PROJECTOR_BOLDNESS)
        return replace(theme, zoom=self.zoom)

    def begin(self) -> None:
        """Call once the window is built."""
        apply_theme(self.theme)

    def choose(self, name: str) -> None:
        self.name = name
        self._apply()

    def zoom_by(self, notches: int) -> None:
        """0 goes back to the normal size."""
        place = min(max(_ZOOMS.index(self.zoom) + notches, 0), len(_ZOOMS) - 1)
        self.zoom = _ZOOMS[place] if notches else normal_zoom()
        self._preferences.set("zoom", self.zoom if notches else 0.0)
        self._apply()

    def set_projector(self, on: bool) -> None:
        self.projector = on
        self._apply()

    def _apply(self) -> None:
        self._preferences.set("theme", self.name)
        apply_theme(self.theme)
        self.changed.emit(self.theme)
