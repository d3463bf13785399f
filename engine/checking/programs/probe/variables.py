"""Finds the numeric variables that a loop can see, and reads and writes them by path."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from .values import filled, library, packed

# A name, then ("attribute", name), ("item", key), or ("row", axis, first) for the row of a table
# that is filled in one step after another.
Path = tuple[Any, ...]

_MOST_ITEMS, _DEEPEST = 32, 8


def cells_of(function: Any) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or ())) if function else {}


class Scope:
    """The variables of one call of a function, and then the program's own."""

    def __init__(self, cells: dict[str, Any], names: dict[str, Any], step: int = 0) -> None:
        self._cells, self._names, self._step = cells, names, step

    def everything(self) -> dict[str, Any]:
        found = {}
        for name, cell in self._cells.items():
            with suppress(ValueError):  # not set yet
                found[name] = cell.cell_contents
        return {**found, **{k: v for k, v in self._names.items() if k not in self._cells}}

    def variables(self) -> Iterator[tuple[Path, Any]]:
        seen: set[int] = set()
        for name, value in self.everything().items():
            if not name.startswith("__"):
                yield from _below((name,), value, seen)

    def read(self, path: Path) -> Any:
        name = path[0]
        value = self._cells[name].cell_contents if name in self._cells else self._names[name]
        for part in path[1:]:
            value = (
                getattr(value, part[1]) if part[0] == "attribute" else _rows(value)[self._key(part)]
            )
        return value

    def fill(self, path: Path, numbers: list[Any]) -> None:
        old = self.read(path)
        if (new := filled(old, iter(numbers))) is not old:
            self._write(path, new)

    def separate(self, paths: list[Path]) -> None:
        """Gives each its own array, after `old = new = np.zeros(3)`, so that they can differ."""
        values = [self.read(path) for path in paths]
        for place, value in enumerate(values):
            if library(value) == "numpy" and any(value is each for each in values[:place]):
                self._write(paths[place], value.copy())

    def _write(self, path: Path, value: Any) -> None:
        if len(path) == 1:
            if path[0] in self._cells:
                self._cells[path[0]].cell_contents = value
            else:
                self._names[path[0]] = value
            return
        owner, part = self.read(path[:-1]), path[-1]
        if part[0] == "attribute":
            (setattr if isinstance(owner, type) else object.__setattr__)(owner, part[1], value)
        elif isinstance(owner, tuple):
            items = list(owner)
            items[part[1]] = value
            self._write(path[:-1], getattr(type(owner), "_make", tuple)(items))
        else:
            _rows(owner)[self._key(part)] = value

    def _key(self, part: tuple[Any, ...]) -> Any:
        if part[0] != "row":
            return part[1]
        return (slice(None), part[2] + self._step) if part[1] else part[2] + self._step


def _rows(value: Any) -> Any:
    return value.iloc if library(value) == "pandas" else value


def attributes(value: Any) -> dict[str, Any] | None:
    """Those of an object that may hold parameters."""
    kind = value if isinstance(value, type) else type(value)
    is_own = kind.__module__ == "__main__"
    if (
        not is_own
        and kind is not SimpleNamespace
        and not str(kind.__module__).startswith("torch.nn")
    ):
        return None
    shared = {k: v for k, v in vars(kind).items() if is_own and k[0] != "_" and packed(v)}
    if kind is value:
        return shared
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return {**shared, **getattr(value, "__dict__", slots)}


def _below(path: Path, value: Any, seen: set[int]) -> Iterator[tuple[Path, Any]]:
    is_sequence = isinstance(value, (list, tuple))
    holds_tensors = is_sequence and value and library(value[0]) == "torch"
    if not holds_tensors and not isinstance(value, bool) and packed(value) is not None:
        yield path, value
        return
    if id(value) in seen or len(path) > _DEEPEST:
        return
    seen.add(id(value))
    parts: list[tuple[tuple[str, Any], Any]] = []
    if isinstance(value, dict):
        parts = [(("item", k), v) for k, v in value.items() if type(k) in (str, int)]
    elif is_sequence:
        places = range(len(value) - 1) if len(value) <= _MOST_ITEMS else ()
        # The last is named from the end, as it stays the last in a list that grows.
        parts = [(("item", place), value[place]) for place in (*places, -1) if value]
    elif (own := attributes(value)) is not None:
        parts = [(("attribute", name), item) for name, item in own.items()]
    for part, item in parts if len(parts) <= _MOST_ITEMS else ():
        yield from _below((*path, part), item, seen)
