# The app for every system. build.py runs this, having put what it needs in build/app/.

import re
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.building import build_main

HERE = Path(SPECPATH)
STAGED = HERE.parent / "build" / "app"
SOURCE = STAGED / "source"
sys.path[:0] = [str(HERE), str(SOURCE)]

from descent_lab.engine.base.version import VERSION
from descent_lab.engine.checking.programs.running.interpreters import BUNDLED_PACKAGES
from notices import write_notices

# A student's program may import any of the standard library that needs no Tk.
UNUSED_STANDARD = {"_tkinter", "tkinter", "turtle", "turtledemo", "idlelib", "test", "ensurepip"}
UNUSED_STANDARD |= {"venv", "lib2to3", "distutils", "pydoc_data", "antigravity", "this"}
UNUSED_STANDARD |= {"curses", "_curses", "_curses_panel", "readline"}  # readline is under the GPL
UNUSED_STANDARD |= {"_gdbm", "_dbm", "nis"}
# Optional imports of our dependencies, which may be installed where the app is built.
UNUSED = (
    "OpenGL PyQt5 PyQt6 PySide2 IPython matplotlib pandas sympy numba cupy h5py colorcet psutil "
    "pytest _pytest hypothesis mypy setuptools pkg_resources yaml openpyxl rich "
    "PIL.ImageTk PIL.ImageQt PIL._avif PIL._webp PIL._imagingft PIL._imagingcms "
    "PySide6.QtNetwork PySide6.QtTest PySide6.QtDBus PySide6.QtUiTools "
    "scipy.stats scipy.optimize scipy.integrate scipy.interpolate scipy.signal scipy.ndimage "
    "scipy.spatial scipy.fft scipy.special scipy.cluster scipy.constants"
).split()
# Everything is painted without OpenGL, and the window is in English.
UNUSED_FILES = re.compile(
    r"opengl32sw|d3dcompiler|/translations/|Qt6?(Quick|Qml|Pdf|Network|VirtualKeyboard|Egl)"
    r"|/plugins/(egl|generic|tls|network|styles|xcbgl|wayland-graphics)"
    r"|/plugins/.*q(gtk3|pdf|tiff|webp|tga|wbmp|icns|virtualkeyboard|eglfs|linuxfb|minimal|vnc"
    r"|vkkhr|direct2d)|^pyqtgraph/icons/peegee"
)


def is_used(name):
    return not UNUSED_FILES.search(Path(name).as_posix())


def modules_of(name):
    """A module and all below it, without the tests."""
    if not (spec := find_spec(name)):
        return
    yield name
    unused = {"test", "tests", "conftest", "__main__", "_pyinstaller", "distutils", "_examples"}
    for folder in map(Path, spec.submodule_search_locations or ()):
        for file in folder.rglob("*.py"):
            parts = file.relative_to(folder).with_suffix("").parts
            if unused.isdisjoint(parts):
                yield ".".join([name, *parts]).removesuffix(".__init__")


# Unused plugins are dropped before their libraries are looked for, so that those stay out too.
find_libraries = build_main.find_binary_dependencies
build_main.find_binary_dependencies = lambda binaries, *rest: find_libraries(
    [each for each in binaries if is_used(each[0])], *rest
)

offered = sorted(sys.stdlib_module_names - UNUSED_STANDARD | BUNDLED_PACKAGES)
own = [path.relative_to(SOURCE) for path in SOURCE.rglob("*") if path.is_file()]
own = [path for path in own if "__pycache__" not in path.parts]
analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(SOURCE)],
    # Our source ships too: the probe is loaded by its path, and a script quotes our functions.
    datas=[(str(SOURCE / path), str(path.parent)) for path in own],
    hiddenimports=[module for name in offered for module in modules_of(name)],
    excludes=[*UNUSED_STANDARD, *UNUSED],
)
binaries = [each for each in analysis.binaries if is_used(each[0])]
datas = [each for each in analysis.datas if is_used(each[0])]

# These start-up hooks would load Qt and multiprocessing for every command. Only an .app has Qt's
# files away from where Qt looks for them.
slow = {"pyi_rth_multiprocessing"} | (set() if sys.platform == "darwin" else {"pyi_rth_pyside6"})
scripts = [each for each in analysis.scripts if each[0] not in slow]

installed = {name for name, path, _ in analysis.pure if "site-packages" in Path(path or "").parts}
private = {name.partition(".")[0] for name in installed} - BUNDLED_PACKAGES | {"descent_lab"}
(STAGED / "private-packages.txt").write_text("\n".join(sorted(private)), "utf-8")
datas.append(("private-packages.txt", str(STAGED / "private-packages.txt"), "DATA"))
write_notices(STAGED / "NOTICES.txt", private | BUNDLED_PACKAGES, [each[1] for each in binaries])
datas.append(("descent_lab/resources/ALL-NOTICES.txt", str(STAGED / "NOTICES.txt"), "DATA"))

archive = PYZ(analysis.pure)
icon = {"win32": str(STAGED / "icon.ico"), "darwin": str(STAGED / "icon.icns")}.get(sys.platform)
executables = [
    EXE(archive, scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in (("descent-lab-window", False), ("descent-lab", True))
]
folder = COLLECT(*executables, binaries, datas, name="descent-lab", upx=False)

if sys.platform == "darwin":
    EXPERIMENT = "org.descent-lab.experiment"
    OTHERS = ["public.delimited-values-text", "public.plain-text", "public.python-script"]
    OTHERS += ["org.openxmlformats.spreadsheetml.sheet", "public.data"]
    BUNDLE(
        folder,
        name="Descent Lab.app",
        icon=icon,
        bundle_identifier="org.descent-lab.app",
        version=VERSION,
        info_plist={
            "CFBundleExecutable": "descent-lab-window",
            "LSBackgroundOnly": False,  # PyInstaller infers it from the command-line executable
            "LSMinimumSystemVersion": "13.0",
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": name,
                    "CFBundleTypeRole": role,
                    "LSHandlerRank": rank,
                    "LSItemContentTypes": kinds,
                }
                for name, role, rank, kinds in (
                    ("Descent Lab experiment", "Editor", "Owner", [EXPERIMENT]),
                    ("Data or a program", "Viewer", "Alternate", OTHERS),
                )
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": EXPERIMENT,
                    "UTTypeDescription": "Descent Lab experiment",
                    "UTTypeConformsTo": ["public.data", "public.content"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["descent"]},
                }
            ],
        },
    )
