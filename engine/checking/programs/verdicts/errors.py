"""Plain words for a program that did not run to its end."""

from typing import Any

from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.running.interpreters import (
    BUNDLED_PACKAGES,
    imports,
    is_bundled,
)
from descent_lab.engine.checking.programs.source import Script


def raised(program: Script, python: str, error: dict[str, Any]) -> Debugged:
    kind, message, line = error["kind"], error["message"], error["line"] or None
    headline, detail = f"It raised {kind}", message
    if kind == "EOFError":
        headline = "It waits for input"
        detail = (
            "Nothing can be typed to it here. Put the value in the program in place of input()."
        )
    elif kind == "ModuleNotFoundError":
        headline = "A module is missing"
        detail = f"{message} in {python}. Install it there, or choose the Python that you use."
        if is_bundled(python):
            needed = imports(program)
            detail = (
                f"{message}. It was run with Descent Lab's own Python, which has only numpy. "
                "Choose the Python that you use, or install one from python.org"
            )
            is_known = set(needed) - BUNDLED_PACKAGES
            detail += f" and give it {', '.join(needed)}." if is_known else "."
    elif kind == "FileNotFoundError":
        detail = (
            f"{message.rstrip('.')}. The program is run in its own folder, {program.path.parent}."
        )
    elif kind in ("SyntaxError", "IndentationError", "TabError"):
        headline = "Python can't read it"
    shapes = [f"{name} has shape {shape}" for name, shape in error["shapes"].items()]
    line = line if line and line <= len(program.lines) else None
    return Debugged(program, "error", headline, detail.strip(), line, note=", ".join(shapes))


def died(program: Script, python: str, status: int | None) -> Debugged:
    if status is None:
        detail = (
            "It stopped answering, as when it waits for a window or a long call, and was ended."
        )
        return Debugged(program, "unknown", "It did not finish", detail)
    detail = f"{python} ended with status {status} before the program could be checked."
    return Debugged(program, "error", "Its Python crashed or was told to exit", detail)
