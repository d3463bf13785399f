"""Builds a loop from (name, tree) statements, for the engine, for Check and for scripts.

With few parameters, each gets its own float variable and the statements are repeated for each:
about fifteen times faster than numpy calls on tiny arrays. Otherwise they run on arrays.

Every name in a statement is written with a prefix, so none can meet one of the loop's own.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.code import define, statements
from descent_lab.engine.formulas.functions import ARRAY, SCALAR
from descent_lab.engine.formulas.tree import Node, Statement, call, variable, variables

# Names that take a new value at each step, and the loop's arguments that hold those values.
_SOURCES = {"rate": "rates", "t": "numbers", "_batch": "batches"}


def _power(base: Any, exponent: Any) -> Any:
    """Python's keeps the bits of floats, where numpy's may differ in the last place."""
    if type(base) is float and base < 0 and type(exponent) is float:
        return math.pow(base, exponent)  # where ** could give a complex number
    return base**exponent


ON_ARRAYS = ARRAY | {"pow": _power}


def python_lines(
    lines: Iterable[Statement], identifier: Callable[[str], str], numpy: bool = False
) -> Iterator[str]:
    for name, tree in lines:
        names = {each: identifier(each) for each in variables(tree)}
        yield from statements({identifier(name): tree}, names, numpy)


@dataclass(frozen=True)
class Loop:
    """A state is one row: the point, then each thing that is carried."""

    function: Callable[..., None]
    sizes: tuple[int, ...]  # of the parts of a state
    on_floats: bool

    @property
    def width(self) -> int:
        return sum(self.sizes)

    def run(
        self, state: Floats, step: int, rates: Iterable[float], batches: Iterable[Any]
    ) -> tuple[Floats, Exception | None]:
        """The states after `state`, one per rate, and what cut them short if anything did."""
        recorded: list[Any] = []
        failure = None
        if self.on_floats:
            values = state[: self.width].tolist()
        else:
            values = np.split(state[: self.width].copy(), np.cumsum(self.sizes[:-1], dtype=int))
        try:
            with np.errstate(all="ignore"):
                # As a float, t^t overflows at once, where a whole number would grow for ever.
                self.function(values, count(step + 1.0), rates, batches, recorded)
        except (ArithmeticError, ValueError) as error:
            failure = error
        if self.on_floats:
            flat = np.frombuffer(struct.Struct(f"{len(recorded)}d").pack(*recorded))
        else:
            flat = np.concatenate([np.empty(0), *recorded])
        return flat.reshape(-1, self.width), failure


def _identifier(name: str, index: int | None, shared: frozenset[str]) -> str:
    return f"all_{name}" if name in shared else f"each{'' if index is None else index}_{name}"


# A Check builds hundreds of loops from the same few trees.
@lru_cache(maxsize=512)
def _written(lines: tuple[Statement, ...], index: int | None, shared: frozenset[str]) -> list[str]:
    if index is None:  # a value that is the same for every parameter must still be an array
        lines = tuple(
            (name, call("full", tree) if name not in shared and variables(tree) <= shared else tree)
            for name, tree in lines
        )
    return list(python_lines(lines, lambda name: _identifier(name, index, shared)))


@lru_cache(maxsize=64)
def _gradient_lines(trees: tuple[Node, ...], parameters: tuple[str, ...]) -> list[str]:
    names = {name: f"term_{name}" for name in variables(*trees)}
    names |= {name: f"each{index}_theta" for index, name in enumerate(parameters)}
    return statements({f"each{index}_g": tree for index, tree in enumerate(trees)}, names)


class LoopBuilder:
    """Collects the statements of one step.

    `carried` names have a value per parameter, which is kept from step to step and recorded. A
    name in `shared` has one value for all the parameters. Names that a caller makes up begin with
    an underscore, as a rule's never do.
    """

    def __init__(
        self, size: int, on_floats: bool, carried: Sequence[str], shared: Iterable[str]
    ) -> None:
        self.on_floats, self._size, self._carried = on_floats, size, carried
        self._shared = frozenset({*shared, *_SOURCES})
        self._lines: list[str] = []
        self._used = {"rate"}

    def _indexes(self, only: Sequence[int] | None = None) -> Sequence[int | None]:
        return (only or range(self._size)) if self.on_floats else [None]

    def add(self, lines: Sequence[Statement], only: Sequence[int] | None = None) -> None:
        """With `only`, the other parameters keep their carried values."""
        if only and not self.on_floats:
            mask = [index in only for index in range(self._size)]
            carried = [_identifier(name, None, self._shared) for name in self._carried]
            self._lines += [f"old_{name} = {name}" for name in carried]
            self.add(lines)
            self._lines += [f"{name} = where({mask}, {name}, old_{name})" for name in carried]
            return
        self._used |= variables(*(tree for _, tree in lines))
        for index in self._indexes(only):
            self._lines += _written(tuple(lines), index, self._shared)

    def add_gradient(
        self, trees: tuple[Node, ...], parameters: tuple[str, ...], batch: Sequence[str] = ()
    ) -> None:
        """On floats, sets g from one tree per parameter. `batch` names the items of a batch."""
        if batch:
            self._used.add("_batch")
            self._lines.append(f"{', '.join(f'term_{name}' for name in batch)}, = all__batch")
        self._lines += _gradient_lines(trees, parameters)

    def add_search(self, name: str, tree: Node) -> None:
        """On floats, calls a function that sees all the parameters, as tuples."""

        def whole(name: str) -> str:
            parts = (_identifier(name, index, self._shared) for index in range(self._size))
            return next(parts) if name in self._shared else f"({', '.join(parts)},)"

        self._used |= variables(tree)
        arguments = ", ".join(whole(each.name) for each in tree.args)
        self._lines.append(f"{whole(name)} = {tree.op}({arguments})")

    def add_call(self, name: str, function: str, *arguments: str) -> None:
        """On arrays, sets a name from one of the functions given to `build`."""
        self.add([(name, _call(function, *arguments))])

    def build(
        self, values: Mapping[str, Any], functions: Mapping[str, Any], singles: Sequence[str] = ()
    ) -> Loop:
        """`values` are those of constant names. `singles` are carried too, as arrays of one."""
        state = [
            _identifier(name, index, self._shared)
            for name in (*self._carried, *singles)
            for index in self._indexes()
        ]
        sources = {f"all_{name}": each for name, each in _SOURCES.items() if name in self._used}
        walked = ", ".join(sources.values())
        body = [
            f"{', '.join(state)}, = state",
            f"for {', '.join(sources)} in {f'zip({walked})' if len(sources) > 1 else walked}:",
            *(f" {line}" for line in self._lines),
            *(f" recorded.append({name})" for name in state),
        ]
        size = self._size
        own = {"where": np.where, "full": lambda value: np.full(size, value, dtype=float)}
        scope = {_identifier(name, None, self._shared): value for name, value in values.items()}
        scope |= (SCALAR if self.on_floats else ON_ARRAYS | own) | dict(functions)
        function = define(["state", "numbers", "rates", "batches", "recorded"], body, scope)
        return Loop(function, (*[size] * len(self._carried), *[1] * len(singles)), self.on_floats)


@lru_cache(maxsize=32)
def _call(function: str, *arguments: str) -> Node:
    return call(function, *map(variable, arguments))
