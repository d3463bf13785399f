"""Chooses the Python that a program is run with."""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from os.path import isdir, isfile
from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.programs.source import Script

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
BUNDLED_PACKAGES = frozenset({"numpy"})  # what the built app's own Python offers a program
_WITH_STREAMS = {"pythonw": "python", "descent-lab-window": "descent-lab"}
_USUAL_ON_MACOS = (
    "/Library/Frameworks/Python.framework/Versions/Current",
    "/opt/homebrew",
    "/usr/local",
)
_LIST_MISSING = (
    "import sys, importlib.util as u; assert sys.version_info >= (3, 9);"
    "print(*[name for name in sys.argv[1:] if not u.find_spec(name)])"
)


def _bundle() -> str | None:
    """The folder that holds the app's libraries, if this is a built app."""
    return getattr(sys, "_MEIPASS", None)


def own_python() -> str:
    """The built app takes `-c` as Python does."""
    path = Path(sys.executable)
    return str(path.with_stem(_WITH_STREAMS.get(path.stem.lower(), path.stem)))


def is_bundled(python: str) -> bool:
    """Whether it is the built app's own, in which nothing can be installed."""
    return bool(_bundle()) and python == own_python()


def environment() -> dict[str, str]:
    """The user's own, without what a built app adds so as to find its libraries."""
    if not (bundle := _bundle()):
        return dict(os.environ)
    kept = {}
    for name, value in os.environ.items():
        entries = [each for each in value.split(os.pathsep) if not each.startswith(bundle)]
        if entries and not name.startswith("_PYI_") and name != "LD_LIBRARY_PATH_ORIG":
            kept[name] = os.pathsep.join(entries)
    return kept


def imports(program: Script) -> list[str]:
    """The installed packages that it needs. One that it only tries to import is not needed."""
    names = set()
    for node in ast.walk(program.tree):
        if any(isinstance(each, ast.Try) for each in program.above(node)):
            continue
        if isinstance(node, ast.Import):
            names |= {each.name.partition(".")[0] for each in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
    folder = program.path.parent
    # Unlike a Path's, these tests take a name that is too long for a file.
    beside = {n for n in names if isfile(folder / f"{n}.py") or isdir(folder / n)}  # noqa: PTH112, PTH113
    return sorted(names - beside - sys.stdlib_module_names - {"descent_lab"})


def _candidates(program: Script) -> Iterator[str]:
    """The student's own come first: beside the program, then active, then on the path."""
    folder, home = program.path.parent, Path.home()
    beside = [each / name for each in (folder, folder.parent) for name in (".venv", "venv")]
    active = [
        Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ
    ]
    # A program that is started from a menu or the Finder does not get the shell's path.
    bases = (home, home / "opt", Path(os.environ.get("PROGRAMDATA", "/opt")))
    usual = [base / name for base in bases for name in ("anaconda3", "miniconda3", "miniforge3")]
    usual += sorted(home.glob("AppData/Local/Programs/Python/Python3*"), reverse=True)
    usual += map(Path, _USUAL_ON_MACOS if sys.platform == "darwin" else ())

    def within(environments: list[Path]) -> Iterator[str]:
        for each in environments:
            names = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
            yield from [str(each / name) for name in names if (each / name).is_file()][:1]

    yield from within(beside + active)
    for entry in os.get_exec_path():
        yield from filter(
            None, (shutil.which(name, path=entry) for name in ("python3", "python", "py"))
        )
    yield from within(usual)
    yield own_python()


def _only_offers_to_install(python: str) -> bool:
    """Running Apple's python3 without the developer tools opens a dialog that offers them."""
    return (
        sys.platform == "darwin"
        and python == "/usr/bin/python3"
        and subprocess.run(["/usr/bin/xcode-select", "-p"], capture_output=True).returncode != 0
    )


def _missing(python: str, names: list[str]) -> list[str] | None:
    """None if it is not a Python that can be used."""
    if _only_offers_to_install(python):
        return None
    if is_bundled(python):
        return [name for name in names if name not in BUNDLED_PACKAGES]
    if os.path.normcase(python) == os.path.normcase(own_python()):
        return [name for name in names if not find_spec(name)]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [python, "-c", _LIST_MISSING, *names],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=Path(python).parent,
            env=environment() | {"PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            errors="replace",
            timeout=20,
            check=True,
            creationflags=NO_WINDOW,
        ).stdout.split()
    return None


def choose_python(program: Script, given: str | None = None) -> str:
    """The first that has all of its imports, or else the one that lacks the fewest."""
    if given:
        if not (found := shutil.which(os.path.expanduser(given))):  # noqa: PTH111
            raise InputError(f"There is no Python at {given}.", "python")
        if _missing(found := str(Path(found).absolute()), []) is None:
            raise InputError(f"{given} is not Python 3.9 or later.", "python")
        return found
    needed, lacking = imports(program), {}
    for python in dict.fromkeys(_candidates(program)):
        if (missing := _missing(python, needed)) == []:
            return python
        if missing:
            lacking[python] = len(missing)
    return min(lacking, key=lacking.__getitem__)
