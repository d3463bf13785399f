"""What both of the app's executables run."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class Hiding:
    """An import finder that hides some of the app's packages, but not a student's of that name."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        others = [each for each in sys.path if not each.startswith(vars(sys)["_MEIPASS"])]
        if found := PathFinder.find_spec(name, others):
            return found
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def run_as_python(code: str, words: list[str]) -> int:
    """Stands in for `python -c`, for a student's program where there is no other Python."""
    import site

    # Of its other packages the app has only the parts that it uses, so they count as missing.
    listing = Path(vars(sys)["_MEIPASS"], "private-packages.txt")
    sys.meta_path.insert(0, Hiding(listing.read_text("utf-8").split()))
    del vars(sys)["frozen"]  # or multiprocessing would start its workers in another way
    site.setquit()
    sys.argv = ["-c", *words]
    sys.path.insert(0, "")
    exec(compile(code, "<string>", "exec"), {"__name__": "__main__"})
    return 0


def keep_libraries_from_children() -> None:
    """PyInstaller's setting is inherited, and would give another Python our libraries."""
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(vars(sys)["_MEIPASS"])
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def launch(words: list[str]) -> int:
    keep_libraries_from_children()
    flags = 0
    while words[flags : flags + 1] in (["-B"], ["-E"], ["-I"], ["-S"], ["-s"], ["-u"]):
        flags += 1
    match words[flags:]:
        case ["-c", code, *rest]:
            return run_as_python(code, rest)
        case ["--add-to-path" | "--remove-from-path" as which] if sys.platform == "win32":
            from user_path import set_on_path

            set_on_path(str(Path(sys.executable).parent), which == "--add-to-path")
            return 0

    from descent_lab.main import main, window

    return window() if Path(sys.executable).stem.lower().endswith("-window") else main()


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
