"""The loop and the variables, where the student names them."""

import ast
from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.programs.probe.syntax import called_name
from descent_lab.engine.checking.programs.source import Script


@dataclass(frozen=True)
class LoopChoice:
    """The loop and the variables that the student has named."""

    line: int  # any line of the loop
    names: tuple[str, ...] = ()  # as the program writes them; none leaves them to be found


def checked_line(program: Script, line: int) -> int:
    """A line that is in no loop is refused, unless there are none to choose from."""
    if program.loops and not any(each.lineno <= line <= each.end_lineno for each in program.loops):
        starts = ", ".join(str(each.lineno) for each in program.loops[:12])
        counting = ", counting through all the code cells" if program.cells else ""
        raise InputError(f"Line {line} is in no loop. Loops begin at {starts}{counting}.", "loop")
    return line


def watched(program: Script) -> LoopChoice | None:
    """What a call to `descent_lab.watch` names."""
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Call) and called_name(node) == "watch" and node.keywords:
            names = [ast.unparse(each.value) for each in node.keywords if each.arg != "loss"]
            return LoopChoice(node.lineno, tuple(names))
    return None
