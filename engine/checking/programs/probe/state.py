"""Saves all that a program can change, and puts it back in place.

Objects keep their identity, so two names for one array, a closure, and an optimizer that holds a
model's tensors all work after a restore as they did before.
"""

from __future__ import annotations

import random
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from .sandbox import SINK
from .values import library
from .variables import attributes

_LONG = 3000  # a longer list is data or a history, whose items do not change
_LARGE = 100_000
_PLAIN = {float, int, bool, str, bytes, type(None), range, complex}
_DRAWING = ("matplotlib", "mpl_toolkits", "seaborn", "pylab", "plotly", "IPython.display")
_large_copies: dict[int, Any] = {}


def _draws(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.startswith(_DRAWING)
    owner = value if isinstance(value, FunctionType) else type(value)
    return str(owner.__module__).startswith(_DRAWING)


def _quiet(value: Any) -> Any:
    """Plots are left out of a replay."""
    return value if type(value) in _PLAIN or not _draws(value) else SINK


class State:
    """What could be reached from the program's names and these cells at one moment."""

    def __init__(self, names: dict[str, Any], cells: Iterable[Any]) -> None:
        self._names, self._seen = names, set[int]()
        self._restorers: list[Callable[[], object]] = []
        self._tensors: list[tuple[Any, Any, Any]] = []
        self._waiting = [names, *cells]
        self._kept = []  # so that no id is used twice
        while self._waiting:
            value = self._waiting.pop()
            if type(value) not in _PLAIN and id(value) not in self._seen:
                self._seen.add(id(value))
                self._kept.append(value)
                with suppress(Exception):  # an object that can't be saved is left as it is
                    self._save(value)
        self._random = random.getstate()
        numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
        self._numpy = numpy and numpy.get_state()
        self._torch = torch.get_rng_state() if torch else None

    def restore(self, precise: bool = False) -> None:
        """With `precise`, tensors become float64, so that they can be differentiated by nudging."""
        for restore in self._restorers:
            try:  # noqa: SIM105
                restore()
            except Exception:  # a library's object that refuses is left as it is
                pass
        random.setstate(self._random)
        if numpy := sys.modules.get("numpy.random"):
            numpy.set_state(self._numpy) if self._numpy else numpy.seed(0)
        if self._torch is not None:
            sys.modules["torch"].set_rng_state(self._torch)

        def copy(saved: Any) -> Any:
            return (
                saved.double().clone() if precise and saved.is_floating_point() else saved.clone()
            )

        for tensor, data, gradient in self._tensors:
            if tensor.is_leaf:
                tensor.grad = None
            tensor.data = copy(data)
            if gradient is not None:
                tensor.grad = copy(gradient)

    def _save(self, value: Any) -> None:
        keep, visit = self._restorers.append, self._waiting.extend
        if isinstance(value, dict):
            entries = {key: _quiet(item) for key, item in value.items()}
            keep(value.clear)
            keep(lambda: value.update(entries))
            visit(item for key, item in entries.items() if not str(key).startswith("__"))
        elif isinstance(value, (list, set, deque)):
            items = list(value) if len(value) > _LONG else [*map(_quiet, value)]
            refill = getattr(value, "extend", None) or value.update  # type: ignore[union-attr]
            keep(value.clear)
            keep(lambda: refill(items))
            visit(items[-2:] if len(items) > _LONG else items)
        elif isinstance(value, tuple):
            visit(value[:_LONG])
        elif isinstance(value, CellType) and value == CellType():  # not set yet
            keep(lambda: delattr(value, "cell_contents"))
        elif isinstance(value, CellType):
            held = _quiet(value.cell_contents)
            keep(lambda: setattr(value, "cell_contents", held))
            visit([held])
        elif isinstance(value, FunctionType):
            if value.__globals__ is self._names:
                visit([*(value.__closure__ or ()), value.__defaults__])
        elif isinstance(value, MethodType):
            visit([value.__self__])
        elif isinstance(value, type) and value.__module__ == "__main__":
            shared = attributes(value) or {}
            self._restorers += [partial(setattr, value, *pair) for pair in shared.items()]
            visit(shared.values())
        elif library(value):
            self._save_array(value)
        elif not isinstance(value, (type, ModuleType)) and value is not SINK:
            self._save_object(value)

    def _save_array(self, value: Any) -> None:
        keep, kind = self._restorers.append, library(value)
        if kind == "torch":
            gradient = value.grad if value.is_leaf else None
            gradient = None if gradient is None else gradient.detach().clone()
            self._tensors.append((value, value.detach().clone(), gradient))
        elif kind == "pandas":
            table = value.copy()
            keep(lambda: value._update_inplace(table.copy()))
        elif value.flags.writeable:
            saved = _large_copies.get(id(value))
            if saved is None or not sys.modules["numpy"].array_equal(saved, value):
                saved = value.copy()
            if value.size > _LARGE:
                _large_copies[id(value)] = saved
            if value.dtype.kind == "O":
                saved.flat = [*map(_quiet, saved.flat)]
            keep(lambda: value.__setitem__(..., saved))

    def _save_object(self, value: Any) -> None:
        keep = self._restorers.append
        if hasattr(type(value), "bit_generator"):
            numpy_state = value.bit_generator.state
            keep(lambda: setattr(value.bit_generator, "state", numpy_state))
            return
        for get, put in (("get_state", "set_state"), ("getstate", "setstate")):
            if hasattr(type(value), get) and hasattr(type(value), put):
                state, restore = getattr(value, get)(), getattr(value, put)
                keep(partial(restore, state))
                return
        if str(type(value).__module__).partition(".")[0] in ("logging", "threading", "numpy"):
            return
        slots = {name: getattr(value, name) for name in getattr(type(value), "__slots__", ())}
        self._restorers += [partial(object.__setattr__, value, *pair) for pair in slots.items()]
        self._waiting += [getattr(value, "__dict__", None), *slots.values()]
