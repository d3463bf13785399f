"""Numbers in any of a program's containers: reading them, and writing others in their place."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import Any

Shape = tuple[int, ...]
Packed = tuple[Shape, bytes]  # float64 values, row by row

_MOST = 5_000_000


def library(value: Any) -> str:
    """numpy, torch or pandas, for their arrays. Otherwise empty."""
    for name, kinds in (("numpy", ["ndarray"]), ("torch", ["Tensor"]), ("pandas", _TABLES)):
        module = sys.modules.get(name)
        if module and any(isinstance(value, getattr(module, kind, ())) for kind in kinds):
            return name
    return ""


_TABLES = ["Series", "DataFrame"]


def packed(value: Any) -> Packed | None:
    """None for whatever is not a rectangular block of numbers."""
    try:
        if isinstance(value, (float, int)):
            return (), array("d", [value]).tobytes()
        if isinstance(value, complex):
            return (2,), array("d", [value.real, value.imag]).tobytes()
        if isinstance(value, (list, tuple)):
            return _packed_items(value)
        if kind := library(value):
            if kind == "torch":
                value = value.detach().cpu().double()
                if value.numel() > 100 and "numpy" in sys.modules:
                    return packed(value.numpy())
                return tuple(value.shape), array("d", value.reshape(-1).tolist()).tobytes()
            value = value.to_numpy() if kind == "pandas" else value
            if value.dtype.kind in "fiubO" and value.size <= _MOST:
                return value.shape, value.astype(float, copy=False).tobytes()
        elif isinstance(value, Number):
            return (), array("d", [float(value)]).tobytes()  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError, RuntimeError):
        pass
    return None


def _packed_items(items: Sequence[Any]) -> Packed | None:
    if items and isinstance(items[0], (float, int)):
        return (len(items),), array("d", items).tobytes()
    parts: list[Packed] = []
    for item in items:
        if (part := packed(item)) is None or (parts and part[0] != parts[0][0]):
            return None
        parts.append(part)
    return ((len(parts), *parts[0][0]), b"".join(data for _, data in parts)) if parts else None


def kind_of(value: Any) -> str:
    """Such as float, list, int64 or torch.float32."""
    if isinstance(value, (list, tuple)) and value and library(value[0]):
        return kind_of(value[0])
    return str(getattr(value, "dtype", type(value).__name__))


def filled(old: Any, numbers: Iterator[Any]) -> Any:
    """`old` holding the next numbers. What can be is changed in place, as other names share it."""
    if isinstance(old, list):
        old[:] = [filled(item, numbers) for item in old]
        return old
    if isinstance(old, tuple):
        return getattr(type(old), "_make", tuple)([filled(item, numbers) for item in old])
    if isinstance(old, complex):
        return complex(next(numbers), next(numbers))
    kind = library(old)
    if kind == "torch":
        old.data.copy_(old.new_tensor([next(numbers) for _ in range(old.numel())]).view(old.shape))
        return old
    if not kind:
        number = next(numbers)
        if type(old).__module__ in ("decimal", "fractions"):
            return type(old)(number)
        is_numpy = hasattr(old, "dtype") and isinstance(number, float)
        return sys.modules["numpy"].float64(number) if is_numpy else number
    new = sys.modules["numpy"].array([next(numbers) for _ in range(old.size)]).reshape(old.shape)
    if kind == "pandas":
        return old.astype(float) * 0 + new
    if old.dtype != new.dtype or not old.flags.writeable:
        return new.view(type(old))
    old[...] = new
    return old
