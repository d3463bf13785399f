"""Builds the app for this system, in dist/: an installer, a disk image or an archive.

uv run --group build packaging/build.py
"""

import argparse
import os
import platform
import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).absolute().parent
ROOT = HERE.parent
STAGED, DIST = ROOT / "build" / "app", ROOT / "dist"
APP = STAGED / "frozen" / "descent-lab"
VERSION = runpy.run_path(str(ROOT / "engine" / "base" / "version.py"))["VERSION"]
MOST_MEGABYTES = 120
_PACKAGE = ("__init__.py", "main.py", "engine", "gui", "resources")


def stage_source() -> None:
    """PyInstaller must see the checkout under the package's name."""
    shutil.rmtree(STAGED, ignore_errors=True)
    package = STAGED / "source" / "descent_lab"
    package.mkdir(parents=True)
    for name in _PACKAGE:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, package / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, package)


def draw_icons() -> None:
    from PIL import Image
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ROOT / "resources" / "icon.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    reader.read().save(str(STAGED / "icon.png"))
    with Image.open(STAGED / "icon.png") as image:
        image.save(STAGED / "icon.ico")
        image.save(STAGED / "icon.icns")


def freeze() -> None:
    stage_source()
    draw_icons()
    places = ["--distpath", str(APP.parent), "--workpath", str(STAGED / "work")]
    spec = str(HERE / "descent-lab.spec")
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", *places, spec], check=True
    )
    shutil.copy(STAGED / "NOTICES.txt", APP)


def find_makensis() -> str:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    if found := shutil.which("makensis") or shutil.which("makensis", path=usual):
        return found
    sys.exit(
        f"The app is in {APP}, but its installer needs NSIS 3 (winget install NSIS.NSIS).\n"
        "Install that, then run this again with --pack-only."
    )


def pack_for_windows() -> Path:
    installer = DIST / f"descent-lab-{VERSION}-windows-setup.exe"
    values = {"VERSION": VERSION, "APP": APP, "ICON": STAGED / "icon.ico", "OUTPUT": installer}
    defined = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run([find_makensis(), "-V2", "-WX", *defined, HERE / "installer.nsi"], check=True)
    return installer


def pack_for_macos() -> Path:
    image = DIST / f"descent-lab-{VERSION}-macos-{platform.machine()}.dmg"
    shown = STAGED / "image"
    shutil.rmtree(shown, ignore_errors=True)
    subprocess.run(
        ["ditto", APP.with_name("Descent Lab.app"), shown / "Descent Lab.app"], check=True
    )
    shutil.copy(APP / "NOTICES.txt", shown)
    (shown / "Applications").symlink_to("/Applications")
    how = ["-volname", "Descent Lab", "-format", "ULMO", "-ov"]
    subprocess.run(["hdiutil", "create", *how, "-srcfolder", shown, image], check=True)
    return image


def pack_for_linux() -> Path:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    archive = DIST / f"descent-lab-{VERSION}-linux-{platform.machine()}.tar.xz"
    shutil.copytree(HERE / "linux", APP, dirs_exist_ok=True)
    shutil.copy(ROOT / "resources" / "icon.svg", APP / "descent-lab.svg")
    with tarfile.open(archive, "w:xz", preset=2) as file:
        file.add(APP, APP.name, filter=anonymous)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pack-only", action="store_true", help="pack the app that is already in build/app"
    )
    if not parser.parse_args().pack_only:
        freeze()
    if not APP.exists():
        sys.exit(f"There is no app in {APP} to pack.")
    DIST.mkdir(exist_ok=True)
    if (APP / "descent-lab.exe").exists():  # NSIS can pack it on any system
        download = pack_for_windows()
    else:
        download = pack_for_macos() if sys.platform == "darwin" else pack_for_linux()
    megabytes = download.stat().st_size / 1e6
    print(f"{download} ({megabytes:.0f} MB)")
    if megabytes > MOST_MEGABYTES:
        sys.exit(f"That is over {MOST_MEGABYTES} MB. See what descent-lab.spec should leave out.")


if __name__ == "__main__":
    main()
