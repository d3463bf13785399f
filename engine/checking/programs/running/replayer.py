"""Asks the probe for replays of one loop, and turns its answers into arrays."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.programs.probe.syntax import Span
from descent_lab.engine.checking.programs.probe.values import Packed
from descent_lab.engine.checking.programs.probe.variables import Path
from descent_lab.engine.checking.programs.running.process import Process
from descent_lab.engine.checking.programs.source import Script

Trace = dict[Span, Floats]  # each expression's values in one step: (times reached, *its shape)
NOTHING = ((0, -1, 0, 0),)  # traces no expression, yet lets variables be held
_REPLAY_SECONDS = 2.0


def unpacked(block: Packed) -> Floats:
    return np.frombuffer(block[1]).reshape(block[0])


@dataclass(frozen=True)
class Variable:
    """A number or an array that the program holds."""

    path: Path
    shape: tuple[int, ...]
    kind: str  # its type, or that of its items

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def name(self) -> str:
        """As the program would write it."""
        text = str(self.path[0])
        for how, key, *_ in self.path[1:]:
            row = "[:, k]" if key else "[k]"
            text += {"attribute": f".{key}", "item": f"[{key!r}]", "row": row}[how]
        text = re.sub(r"\._modules\['(\d+)'\]", r"[\1]", text)
        return re.sub(r"\._(?:modules|parameters)\['(\w+)'\]", r".\1", text)

    @property
    def last_name(self) -> str:
        words = [part[1] for part in self.path[1:] if isinstance(part[1], str)]
        return str(words[-1] if words else self.path[0])

    @property
    def labels(self) -> list[str]:
        """One for each of its numbers."""
        shape = [length for length in self.shape if length > 1]
        if not shape:
            return [self.name]
        return [f"{self.name}[{', '.join(map(str, at))}]" for at in np.ndindex(*shape)]


@dataclass(frozen=True, eq=False)
class Walk:
    """The points that a replay passed through, up to where they changed shape."""

    numbers: Ints
    points: Floats  # (count, size)
    error: tuple[str, int] | None  # what it raised, and the line
    ended: bool  # the loop came to its own end
    reshaped: tuple[Variable, tuple[int, ...]] | None  # a variable, and the shape that it took


@dataclass(frozen=True)
class Replayer:
    """A step is one pass of the loop `tick`, within one entry of the loop `outer`."""

    process: Process
    program: Script
    outer: int
    entry: int
    tick: int
    variables: tuple[Variable, ...] = ()
    given: tuple[tuple[Path, list[float]], ...] = ()  # numbers that variables get before the loop

    @cached_property
    def size(self) -> int:
        return sum(each.size for each in self.variables)

    @cached_property
    def places(self) -> dict[Variable, range]:
        """Where each variable's numbers are in a point."""
        ends = np.cumsum([each.size for each in self.variables]).tolist()
        return {v: range(end - v.size, end) for v, end in zip(self.variables, ends, strict=True)}

    @cached_property
    def labels(self) -> list[str]:
        return [label for each in self.variables for label in each.labels]

    def but(self, **changes: Any) -> "Replayer":
        return replace(self, **changes)

    def with_text(self, text: str) -> "Replayer":
        return replace(self, program=self.program.changed(text))

    def ask(self, steps: int, **changes: Any) -> dict[str, Any]:
        request: dict[str, Any] = {
            "source": self.program.text,
            "outer": self.outer,
            "entry": self.entry,
            "tick": self.tick,
            "paths": [each.path for each in self.variables],  # read before each step
            "steps": steps,
            "seconds": _REPLAY_SECONDS,
            "first": 0,  # the first step that is reported
            "start": [],  # numbers that variables are given before that step
            "restarts": {},  # the same, for any steps by number
            "given": self.given,
            "held": None,  # for each step, numbers that variables keep throughout it
            "ignore_stops": True,
            "precise": True,  # tensors are float64
            "traced": False,  # True for every expression, or the spans of some
            "extras": (),  # expressions to evaluate after each step
            "symbolic": False,  # what is held is names, and what is traced is formulas
            "survey": False,  # report every variable before each step
            "visits": False,  # report each statement in turn
        } | changes
        reply: dict[str, Any] = self.process.ask("replay", request, 30 + request["seconds"])
        return reply

    def split(self, point: Sequence[Any] | Floats) -> list[tuple[Path, list[Any]]]:
        values = point.tolist() if isinstance(point, np.ndarray) else list(point)
        return [(each.path, values[at.start : at.stop]) for each, at in self.places.items()]

    def joined(self, blocks: Sequence[Packed | None]) -> Floats | None:
        """One point, unless a variable is missing or has changed its size."""
        sizes = [block and len(block[1]) // 8 for block in blocks]
        if sizes != [each.size for each in self.variables]:
            return None
        return np.frombuffer(b"".join(block[1] for block in blocks if block))

    def walk(self, steps: int, start: Floats | None = None, **changes: Any) -> Walk:
        reply = self.ask(steps, start=[] if start is None else self.split(start), **changes)
        points, reshaped = [], None
        for blocks in reply["points"]:
            if (point := self.joined(blocks)) is None:
                pairs = zip(self.variables, blocks, strict=True)
                grown = ((v, b[0]) for v, b in pairs if b and len(b[1]) != 8 * v.size)
                reshaped = next(grown, None)
                break
            points.append(point)
        numbers = np.array(reply["numbers"][: len(points)], dtype=np.int64)
        array = np.array(points).reshape(len(points), self.size)
        return Walk(numbers, array, reply["error"], reply["ended"], reshaped)

    def traces(self, reply: dict[str, Any]) -> list[Trace]:
        return [{key: unpacked(block) for key, block in each.items()} for each in reply["traces"]]

    def at(
        self, points: Floats, spans: Collection[Span] | None = None, extras: tuple[str, ...] = ()
    ) -> list[Trace]:
        """The values in step k with the variables held at point k. Fewer if a step fails."""
        traced = True if spans is None else tuple(sorted(spans)) or NOTHING
        held = [self.split(point) for point in points]
        reply = self.ask(len(points), held=held, traced=traced, extras=extras)
        traces = self.traces(reply)
        return traces[:-1] if reply["error"] and len(traces) > 1 else traces

    def _ends(self) -> list[Packed | None]:
        paths = [each.path for each in self.variables]
        return list(self.process.ask("at_end", (self.outer, self.entry, self.tick, paths)))

    def each_at_end(self) -> list[Floats | None]:
        return [np.frombuffer(block[1]) if block else None for block in self._ends()]

    def at_end(self) -> Floats | None:
        """Where the real run left the variables."""
        return self.joined(self._ends())

    def at_start(self) -> dict[Variable, Floats]:
        """Every variable that the loop could see as it began."""
        return surveyed(self.process.ask("at_start", (self.outer, self.entry)))


def surveyed(survey: dict[Path, Any]) -> dict[Variable, Floats]:
    found = ((path, block, kind) for path, (block, kind, *_) in survey.items() if block)
    return {Variable(path, block[0], kind): unpacked(block) for path, block, kind in found}
