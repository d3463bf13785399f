"""Chooses the Python that a program is run with."""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.programs.source import Program

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_LIST_MISSING = (
    "import sys, importlib.util as u; assert sys.version_info >= (3, 9);"
    "print(*[name for name in sys.argv[1:] if not u.find_spec(name)])"
)


def imports(program: Program) -> list[str]:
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
    beside = {
        name for name in names if (folder / f"{name}.py").exists() or (folder / name).is_dir()
    }
    return sorted(names - beside - sys.stdlib_module_names - {"descent_lab"})


def _candidates(program: Program) -> Iterator[str]:
    """The student's own come first: beside the program, then active, then on the path."""
    folder, home = program.path.parent, Path.home()
    beside = [each / name for each in (folder, folder.parent) for name in (".venv", "venv")]
    active = [
        Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ
    ]
    usual = [base / name for base in (home, Path("/opt")) for name in ("anaconda3", "miniconda3")]

    def within(environments: list[Path]) -> Iterator[str]:
        for each in environments:
            names = ("bin/python", "Scripts/python.exe", "python.exe")
            yield from (str(each / name) for name in names if (each / name).is_file())

    yield from within(beside + active)
    for entry in os.get_exec_path():
        yield from filter(
            None, (shutil.which(name, path=entry) for name in ("python3", "python", "py"))
        )
    yield from within(usual)
    yield sys.executable


def _missing(python: str, names: list[str]) -> list[str] | None:
    """None if it is not a Python that can be used."""
    if os.path.normcase(python) == os.path.normcase(sys.executable):
        return [name for name in names if not find_spec(name)]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [python, "-c", _LIST_MISSING, *names],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=Path(python).parent,
            text=True,
            timeout=20,
            check=True,
            creationflags=NO_WINDOW,
        ).stdout.split()
    return None


def choose_python(program: Program, given: str | None = None) -> str:
    """The first that has all of its imports, or else the one that lacks the fewest."""
    if given:
        if not (found := shutil.which(os.path.expanduser(given))):  # noqa: PTH111
            raise InputError(f"There is no Python at {given}.", "python")
        return str(Path(found).absolute())
    needed, lacking = imports(program), {}
    for python in dict.fromkeys(_candidates(program)):
        if (missing := _missing(python, needed)) == []:
            return python
        if missing:
            lacking[python] = len(missing)
    return min(lacking, key=lacking.__getitem__)
