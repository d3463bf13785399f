"""What Qt needs from the system. This module must load when Qt can't."""

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"
)
QT_HINT = (
    "Qt could not start. It needs a display and, on Debian or Ubuntu, these packages:\n\n"
    f"    sudo apt install {DEBIAN_PACKAGES}\n\n"
    "With no display, `descent-lab run` still works."
)
