"""The values that a program's lines give, to be shown beside them."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.probe.syntax import Span
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.checking.programs.source import Script, is_stored, last_name

_IN_BRIEF, _IN_FULL = 3, 60  # numbers of an array


@dataclass(frozen=True, eq=False)
class Value:
    """A number or an array. Of a large one, `numbers` are only the first."""

    name: str  # as it is written; empty for what a function returns
    shape: tuple[int, ...]
    numbers: Floats

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def brief(self, digits: int) -> str:
        if 0 < self.size <= _IN_BRIEF:
            text = ", ".join(show(each, digits) for each in self.numbers.tolist())
            return text if self.size == 1 else f"[{text}]"
        return " × ".join(f"{n:,}" for n in self.shape) + " value" + "s" * (self.size != 1)

    @property
    def in_full(self) -> str:
        text = ", ".join(show(each, 7) for each in self.numbers[:_IN_FULL].tolist())
        if self.shape:
            text = f"[{text}{', …' if self.size > _IN_FULL else ''}], of shape {self.shape}"
        return f"{self.name} = {text}" if self.name else f"returns {text}"


@dataclass(frozen=True, eq=False)
class Visit:
    """One statement, just after it ran. `moved` has any parameters that it changed."""

    line: int
    values: tuple[Value, ...]
    moved: tuple[tuple[Value, Value], ...] = ()  # before and after


def results_of(program: Script) -> dict[Span, str]:
    """What is assigned to, with its name, and what is returned, with none."""
    found = {}
    for key, node in program.nodes.items():
        holder = program.parent(node)
        if isinstance(holder, ast.Tuple):
            holder = program.parent(holder)
        if is_stored(node) and not isinstance(node, ast.Tuple | ast.List):
            found[key] = program.written(node)
        elif isinstance(holder, ast.Return):
            found[key] = ""
    return found


def visits_by_step(
    replayer: Replayer, first: int, count: int, **changes: Any
) -> Iterator[tuple[int, Floats, Floats | None, tuple[Visit, ...]]]:
    """Each step that the replay reaches: its number, its point, the next, and its statements."""
    names = results_of(replayer.program)
    changes = {"ignore_stops": False, "precise": False, "visits": True} | changes
    reply = replayer.ask(first + count, first=first, traced=tuple(sorted(names)), **changes)
    starts, points = reply["first_visits"], [*map(replayer.joined, reply["points"]), None]
    for place, number in enumerate(reply["numbers"][:count]):
        if (point := points[place]) is None or number < first:
            return
        made, before = [], point
        ran = reply["visits"][starts[place] : [*starts, None][place + 1]]
        for line, seen, blocks in ran:
            values = (
                Value(names[key], shape, np.frombuffer(data))
                for key, (shape, data) in dict(seen).items()
                if key in names
            )
            after = replayer.joined(blocks)
            moved = () if after is None else tuple(_moved(replayer, before, after))
            made.append(Visit(line, tuple(values), moved))
            before = before if after is None else after
        if made or points[place + 1] is not None:
            yield number, point, before if "restarts" in changes else points[place + 1], tuple(made)


def _moved(replayer: Replayer, before: Floats, after: Floats) -> Iterator[tuple[Value, Value]]:
    changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
    for variable, places in replayer.places.items() if changed.any() else ():
        at = np.arange(places.start, places.stop)
        name, shape = variable.name, variable.shape
        if len(own := at[changed[at]]) == 1:
            at, name, shape = own, replayer.labels[own[0]], ()
        if len(own):
            yield Value(name, shape, before[at]), Value(name, shape, after[at])


def before_the_loop(replayer: Replayer) -> list[Visit]:
    """Each variable as the loop began, beside the line that last set it, where that is sure."""
    program, loop = replayer.program, replayer.program.loops[replayer.outer]
    held = {variable.name: values for variable, values in replayer.at_start().items()}
    around, own = {loop, *program.above(loop)}, program.function(loop)
    local = {each.arg for each in ast.walk(own) if isinstance(each, ast.arg)} if own else set()
    stores: dict[tuple[Any, str], list[Any]] = {}
    for _, node in sorted(program.nodes.items()):
        function = program.function(node)
        is_later = function is own and node.lineno >= loop.lineno
        if is_stored(node) and function is own and own:
            local.add(last_name(node))
        if is_stored(node) and function in (own, None) and not is_later:
            stores.setdefault((function, last_name(node)), []).append(node)
    lines: dict[int, list[Value]] = {}
    for (function, name), nodes in stores.items():
        statement, written = program.statement(nodes[-1]), program.written(nodes[-1])
        # Which of the program's own lines had run before it called the loop is not known.
        is_sure = function is own or (len(nodes) == 1 and name not in local)
        is_sure &= statement in around or not isinstance(statement, ast.For)  # a spent counter
        if is_sure and written in held and program.parent(statement) in around:
            value = Value(written, held[written].shape, held[written].ravel()[:_IN_FULL])
            lines.setdefault(statement.lineno, []).append(value)
    return [Visit(line, tuple(values)) for line, values in lines.items()]
