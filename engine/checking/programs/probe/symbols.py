"""A number that remembers how it was worked out, so that a program's cost becomes a formula."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_LONGEST = 20_000
_FUNCTIONS = ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "log2", "log10")


def _text(value: Any) -> str:
    return value.text if isinstance(value, Symbol) else f"({float(value)!r})"


def _operator(sign: str, reflected: bool = False) -> Callable[[Symbol, Any], Any]:
    def apply(self: Symbol, other: Any) -> Any:
        if getattr(other, "ndim", 0):
            return NotImplemented  # the array applies it to each item
        left, right = (other, self) if reflected else (self, other)
        return Symbol(f"({_text(left)}{sign}{_text(right)})")

    return apply


class Symbol:
    """It can't be compared, so code that branches on it gives no formula."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise OverflowError("too long for a formula")
        self.text = text

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __pow__, __rpow__ = _operator("^"), _operator("^", True)

    def __neg__(self) -> Symbol:
        return Symbol(f"(-{self.text})")

    def __abs__(self) -> Symbol:
        return Symbol(f"abs({self.text})")

    def __round__(self, digits: int = 0) -> Symbol:
        """It is usually for printing, and a formula is checked against the real values anyway."""
        return self

    def __getattr__(self, name: str) -> Callable[[], Symbol]:
        """numpy calls `.exp()` on an object that it does not know."""
        if name not in _FUNCTIONS:
            raise AttributeError(name)
        return lambda: Symbol(f"{name}({self.text})")


@contextmanager
def accepting_symbols(names: dict[str, Any]) -> Iterator[None]:
    """`math`, and what the program imported from it, take symbols for a while."""

    def either(name: str, real: Any) -> Any:
        return lambda x: getattr(x, name)() if isinstance(x, Symbol) else real(x)

    real = {name: getattr(math, name) for name in (*_FUNCTIONS, "pow", "fabs")}
    stand_ins = {name: either(name, real[name]) for name in _FUNCTIONS}
    stand_ins.update(pow=pow, fabs=abs)
    vars(math).update(stand_ins)
    names.update({name: stand_ins[name] for name in real if names.get(name) is real[name]})
    try:
        yield
    finally:
        vars(math).update(real)
