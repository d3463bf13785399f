"""Gathers the licence of everything that a build holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, packages_distributions
from itertools import takewhile
from pathlib import Path

HERE = Path(__file__).parent
_RESOURCES = HERE.parent / "resources"
_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)

Notice = tuple[str, str]  # a title and its text


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def _of_python() -> Notice:
    folders = (Path(sys.base_prefix), Path(sysconfig.get_path("stdlib")))
    files = [file for folder in folders for file in sorted(folder.glob("LICENSE*.txt"))]
    return f"Python {sys.version.split()[0]}", _read(files[0])


def _opening_comments(package: Distribution) -> Iterator[str]:
    """A package that is a single module may have its licence there."""
    for file in package.files or ():
        if len(file.parts) == 1 and file.suffix == ".py":
            lines = _read(Path(str(file.locate()))).splitlines()
            yield "\n".join(takewhile(lambda line: line.startswith("#"), lines))


def _of_packages(modules: Iterable[str]) -> Iterator[Notice]:
    owners = packages_distributions()
    names = {name for module in modules for name in owners.get(module, ())} - {"descent-lab"}
    for package in map(distribution, sorted(names, key=str.lower)):
        about = package.metadata
        files = [
            Path(str(file.locate()))
            for file in package.files or ()
            if file.parts[0].endswith(".dist-info") and _LICENCE.search(str(file))
        ]
        fields = ("License-Expression", "Author", "Home-page", "Project-URL")
        lines = [f"{field}: {value}" for field in fields for value in about.get_all(field, [])]
        texts = [*map(_read, files)] or [*_opening_comments(package)]
        yield f"{package.name} {package.version}", "\n\n".join(["\n".join(lines), *texts])


def _of_system(libraries: Iterable[str]) -> Iterator[Notice]:
    """The libraries that came from the system that built the app, and not from a wheel."""
    paths = [Path(each) for each in libraries if "site-packages" not in Path(each).parts]
    names = sorted({path.name for path in paths if not re.search(r"\.pyd$|\.cpython-", path.name)})
    yield "Libraries that came with Python or with the system", "\n".join(names)
    if shutil.which("dpkg-query"):
        words = ["dpkg-query", "--search", *(f"*/{name}" for name in names)]
        found = subprocess.run(words, capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in found.splitlines()}):
            if (file := Path("/usr/share/doc", package, "copyright")).exists():
                yield package, _read(file)


def write_notices(path: Path, modules: Iterable[str], libraries: Iterable[str]) -> None:
    """`modules` are the top-level ones in the build, and `libraries` the paths of its binaries."""
    texts = [*sorted(_RESOURCES.glob("fonts/LICENCE*")), *sorted(HERE.glob("licences/*GPL*"))]
    notices = [
        *((file.stem, _read(file)) for file in texts),
        _of_python(),
        *_of_packages(modules),
        *_of_system(libraries),
    ]
    parts = [f"{'=' * 78}\n{title}\n{'=' * 78}\n\n{text.strip()}\n" for title, text in notices]
    path.write_text("\n\n".join([_read(_RESOURCES / "NOTICES.txt"), *parts]), "utf-8")
