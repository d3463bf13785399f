"""Every colour, size and font, by name. Sizes are in pixels, which are alike on every system."""

import gc
from dataclasses import dataclass, replace
from functools import cache
from string import Template

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette, qGray
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.lessons import RESOURCES

HEADLINE, LESSON, TITLE, CODE, CONTROL, TICK, MATHS = 23, 19, 17, 16, 15, 14, 21
GUTTER, PADDING, RADIUS = 12, 16, 10
FIELD, PANEL, LESSON_PANEL = 30, 248, 296  # a control's height, and the side column's widths
REGULAR, MEDIUM, SEMIBOLD = QFont.Weight.Normal, QFont.Weight.Medium, QFont.Weight.DemiBold
# A run's shape repeats its colour, for those who can't tell the colours apart.
SHAPES = ("circle", "square", "diamond", "triangle", "down triangle", "plus", "pentagon", "hexagon")
CLASS_SHAPES = (
    *("circle", "triangle", "square", "diamond", "down triangle", "plus", "star", "cross"),
    *("pentagon", "left triangle", "right triangle", "hourglass", "bow tie", "four points"),
    *("wide bar", "tall bar", "three points", "six points", "slanted bar", "hexagon"),
)
_CLASS_COLOURS = (
    "6a35a6 8a5a00 0b6e69 b0236f 44700f 1f5fa8 b3361b 55606e 7d2090 6b6a00 "
    "00708f 9c2336 1c7440 4640b5 a04a08 70503f 962c8c 36687a 5a6b36 7a4a63"
)


@dataclass(frozen=True)
class Theme:
    """A quantity keeps one colour in prose, maths and plots."""

    title: str
    page: str
    card: str
    hairline: str
    border: str  # and axes
    text: str
    secondary: str
    accent: str  # controls, and the model and its parameters
    accent_tint: str
    loss: str  # and errors
    gradient: str
    wrong: str
    wrong_tint: str
    ramp: tuple[str, ...]  # from low loss to high
    runs: tuple[str, ...]
    basins: tuple[str, ...]  # told apart under colour blindness, even when half faded
    boldness: float = 1.0  # of lines and marks
    zoom: float = 1.0  # of text

    @property
    def is_dark(self) -> bool:
        return QColor(self.page).lightness() < 128

    @property
    def faint(self) -> str:
        """For what is disabled."""
        return mix(self.card, self.text, 0.42)

    def faded(self, colour: str, share: float) -> str:
        """Towards the background, though less so where marks are to be bold."""
        return mix(colour, self.card, share / self.boldness)

    def ink_on(self, background: str) -> str:
        """The text's colour or the page's, whichever reads better there."""
        return self.page if self.is_dark and qGray(QColor(background).rgb()) > 112 else self.text

    def pixels(self, size: float) -> int:
        """A size that grows with the text."""
        return round(size * self.zoom)

    def run(self, colour: int) -> str:
        return self.runs[colour] if colour >= 0 else self.secondary

    def shape(self, colour: int) -> str:
        return SHAPES[max(colour, 0) % len(SHAPES)]

    def class_ink(self, index: int) -> str:
        """For a class's points and name."""
        return _class_colours(index, self.is_dark)[0]

    def class_tint(self, index: int) -> str:
        """For the region in which a class is certain."""
        return _class_colours(index, self.is_dark)[1]

    def font(self, size: float = CONTROL, weight: QFont.Weight = REGULAR) -> QFont:
        return _font("Inter", round(size * self.zoom), weight, False)

    def figures_font(self, size: float = CONTROL, weight: QFont.Weight = REGULAR) -> QFont:
        """With digits of one width, for numbers that change or line up."""
        font = self.font(size, weight)
        font.setFeature(QFont.Tag("tnum"), 1)
        return font

    def maths_font(self, size: float = MATHS, italic: bool = False, bold: bool = False) -> QFont:
        weight = QFont.Weight.Bold if bold else REGULAR
        return _font("STIXGeneral", round(size * self.zoom), weight, italic)

    def code_font(self, size: float = CODE) -> QFont:
        return _font("JetBrains Mono", round(size * self.zoom), REGULAR, False)


def _font(family: str, pixels: int, weight: QFont.Weight, italic: bool) -> QFont:
    _load_fonts(family.replace(" ", ""))
    font = QFont(family, weight=weight, italic=italic)
    font.setPixelSize(pixels)
    return font


@cache
def _load_fonts(stem: str) -> None:
    for path in (RESOURCES / "fonts").glob(f"{stem}-*"):
        QFontDatabase.addApplicationFont(str(path))


def _colours(text: str) -> tuple[str, ...]:
    return tuple(f"#{code}" for code in text.split())


@cache
def _class_colours(index: int, is_dark: bool) -> tuple[str, str]:
    ink = QColor(_colours(_CLASS_COLOURS)[index])
    hue, strength = ink.hslHueF(), min(ink.hslSaturationF(), 0.88)
    strength *= 0.55 if 0.14 < hue < 0.56 else 1  # greens glare
    if not is_dark:
        return ink.name(), QColor.fromHslF(hue, strength, 0.88 - 0.09 * strength).name()
    pale = QColor.fromHslF(hue, min(1.6 * strength, 1), 0.86 - 0.2 * strength)
    return pale.name(), QColor.fromHslF(hue, 0.72 * strength, 0.3 - 0.12 * strength).name()


_DARK = Theme(
    "Dark",
    page="#0c1118",
    card="#161d28",
    hairline="#2f3a4b",
    border="#74829a",
    text="#f1f4f9",
    secondary="#b0bbcb",
    accent="#7db1ff",
    accent_tint="#1f2f4c",
    loss="#62d6c2",
    gradient="#ffa04d",
    wrong="#ff8a94",
    wrong_tint="#3a1d24",
    ramp=_colours("0a2233 12475a 1e7274 4e9c82 afc98f"),
    runs=_colours("7db1ff ffa04d ffffff ee66b4 f0e442 c9a0ff 6fe0f5 c8b070 ff8a94"),
    basins=_colours("6fd6cc eefb95 4f4fe0 c12b28 af68bb"),
)
THEMES = {
    "light": Theme(
        "Light",
        page="#eef0f3",
        card="#ffffff",
        hairline="#d3d8e0",
        border="#7f8999",
        text="#161c28",
        secondary="#4b5565",
        accent="#1a52d1",
        accent_tint="#e6edfd",
        loss="#066b64",
        gradient="#b93c06",
        wrong="#b4182d",
        wrong_tint="#fdecec",
        ramp=_colours("3ba3a8 6cc2b0 a6dbb2 dcefbe fffadc"),
        runs=_colours("1a52d1 b93c06 161c28 b5238a 8a5a00 6a35a6 00708f 5c6b12 882255"),
        basins=_colours("4ad5d5 f0d030 6f3fc4 a8284f 4f9638"),
    ),
    "dark": _DARK,
    "contrast": replace(
        _DARK,
        title="High contrast",
        page="#000000",
        card="#000000",
        hairline="#9a9a9a",
        border="#ffffff",
        text="#ffffff",
        secondary="#ffffff",
        accent="#9cc4ff",
        ramp=_colours("000000 0a2f3d 14504f 2b6e58 587a3a"),
        runs=("#9cc4ff", *_DARK.runs[1:]),
        boldness=1.3,
    ),
}


def mix(first: str, second: str, share: float) -> str:
    a, b = QColor(first), QColor(second)
    parts = ((a.red(), b.red()), (a.green(), b.green()), (a.blue(), b.blue()))
    return QColor(*(round(low + (high - low) * share) for low, high in parts)).name()


_applied, _restyling = [THEMES["light"]], [False]


def current_theme() -> Theme:
    """For controls that paint themselves. They hear of a new one as a `StyleChange` event."""
    return _applied[0]


def is_restyling() -> bool:
    """Qt is going through a list of all widgets, and would crash if one of them were deleted."""
    return _restyling[0]


def apply_theme(theme: Theme, with_style: bool = True) -> None:
    """Windows are built far sooner without the style sheet, which can follow afterwards."""
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.page), QColor(theme.page))
    for roles, colour in (
        ((role.Base, role.Button, role.ToolTipBase, role.HighlightedText), theme.card),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.AlternateBase, role.Window), theme.page),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.PlaceholderText,), theme.secondary),
        ((role.Mid,), theme.border),
        ((role.BrightText,), theme.wrong),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    collecting = gc.isenabled()
    gc.disable()  # a collection may delete a widget
    _restyling[0] = True
    if theme != current_theme() or application.font() != theme.font():
        _applied[0] = theme
        application.setStyleSheet("")  # it would hold on to the old colours and font
        application.setPalette(palette)
        application.setFont(theme.font())
    if with_style and not application.styleSheet():
        application.setStyleSheet(_style_sheet(theme))
    _restyling[0] = False
    if collecting:
        gc.enable()


def _style_sheet(theme: Theme) -> str:
    _load_fonts("STIXGeneral")
    folder = RESOURCES / "style"
    sizes = {
        "headline": HEADLINE,
        "maths": LESSON,
        "caption": 66,
        "title": TITLE,
        "control": CONTROL,
        "tick": TICK,
        "field": FIELD - 4,
    }
    return Template((folder / "controls.qss").read_text("utf-8")).substitute(
        vars(theme) | {name: theme.pixels(size) for name, size in sizes.items()},
        faint=theme.faint,
        radius=RADIUS,
        folder=folder.as_posix(),
        tone="dark" if theme.is_dark else "light",
    )
