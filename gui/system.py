"""What Qt needs from the system. This module must load when Qt can't."""

import sys

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"
)
_NEEDS = {
    "win32": "Windows 10 or 11, and Microsoft's Visual C++ Redistributable. If you have those, "
    "install Descent Lab again.",
    "darwin": "macOS 13 or later. If you have that, install Descent Lab again.",
    "linux": "a display and, on Debian or Ubuntu, these packages:\n\n"
    f"    sudo apt install {DEBIAN_PACKAGES}",
}


def qt_hint(system: str = sys.platform) -> str:
    needs = _NEEDS.get(system, "a display.")
    return f"Qt could not start. It needs {needs}\n\n`descent-lab run` works without it."


def alert_without_qt(text: str) -> None:
    """On Windows a program with no console has no other way to say anything."""
    if sys.platform == "win32" and sys.stderr is None:
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, "Descent Lab", 0x10)  # with the error icon
