"""Colours and sizes. Run colours begin with the Okabe–Ito colour-blind-safe set."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

BASE_POINTS = 10.0


@dataclass(frozen=True)
class Theme:
    title: str
    window: str
    paper: str
    ink: str
    muted: str
    rule: str  # borders and contour lines
    shade: str  # the deepest contour band
    highlight: str
    good: str
    warning: str
    runs: tuple[str, ...]
    boldness: float = 1.0  # of lines and marks
    zoom: float = 1.0  # of text

    def run(self, colour: int) -> str:
        return self.runs[colour] if colour >= 0 else self.muted

    def font(self, size: float = 1.0, bold: bool = False) -> QFont:
        font = QFont(QApplication.font().family())
        font.setPointSizeF(BASE_POINTS * self.zoom * size)
        font.setBold(bold)
        return font


def _colours(text: str) -> tuple[str, ...]:
    return tuple(f"#{code}" for code in text.split())


_ON_LIGHT = _colours("0072b2 d55e00 009e73 cc79a7 e69f00 56b4e9 6a3d9a 8c6d1f 882255")
_ON_DARK = _colours("56b4e9 ff8a3d 2fd3a0 f0a0cc f0e442 8f9bff c9a0ff c8b070 ff7088")
THEMES = {
    "light": Theme(
        "Light",
        window="#f3f4f6",
        paper="#ffffff",
        ink="#1b1f24",
        muted="#565f6b",
        rule="#a9b4c2",
        shade="#c3cfdf",
        highlight="#ffd84d",
        good="#14713d",
        warning="#a33a00",
        runs=_ON_LIGHT,
    ),
    "dark": Theme(
        "Dark",
        window="#24282e",
        paper="#16191d",
        ink="#e9ecef",
        muted="#a5adb8",
        rule="#56606d",
        shade="#3b4655",
        highlight="#8a6f12",
        good="#62d694",
        warning="#ffab70",
        runs=_ON_DARK,
    ),
    "contrast": Theme(
        "High contrast",
        window="#000000",
        paper="#000000",
        ink="#ffffff",
        muted="#ffffff",
        rule="#9a9a9a",
        shade="#383838",
        highlight="#7a6600",
        good="#5cff9d",
        warning="#ffd000",
        runs=_ON_DARK,
        boldness=1.3,
    ),
}


def mix(first: str, second: str, share: float) -> str:
    a, b = QColor(first), QColor(second)
    parts = ((a.red(), b.red()), (a.green(), b.green()), (a.blue(), b.blue()))
    return QColor(*(round(low + (high - low) * share) for low, high in parts)).name()


def apply_theme(theme: Theme) -> None:
    dark = QColor(theme.window).lightness() < 128
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.window), QColor(theme.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase, role.HighlightedText), theme.paper),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.ink),
        ((role.AlternateBase, role.Window), theme.window),
        (
            (role.Button,),
            mix(theme.window, theme.ink, 0.12) if dark else mix(theme.window, theme.shade, 0.3),
        ),
        ((role.Highlight, role.Link, role.Accent), theme.runs[0]),
        ((role.PlaceholderText,), theme.muted),
        ((role.Mid,), theme.rule),
        ((role.BrightText,), theme.warning),
        ((role.LinkVisited,), theme.good),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(
            QPalette.ColorGroup.Disabled, each, QColor(mix(theme.window, theme.ink, 0.45))
        )
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.styleSheet():
        application.setStyleSheet("")  # it would hold on to the old colours and font
    application.setPalette(palette)
    application.setFont(theme.font())
    if dark:  # Fusion's outlines are darker than the window, and so invisible
        outline = f"border: 1px solid {theme.muted}; border-radius: 2px"
        application.setStyleSheet(
            f"QLineEdit {{ {outline}; padding: 2px }} "
            f"QCheckBox::indicator:unchecked {{ {outline} }}"
        )
