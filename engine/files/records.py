"""Turns dataclasses into JSON values and back, checking each value against its annotation."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import Table


class _WrongType(InputError):
    """An entry holds a value of another kind than its field does."""

    def __init__(self, where: str) -> None:
        super().__init__(f"“{where}” has the wrong kind of value")


def to_json(value: Any, table_number: Callable[[Table], int]) -> Any:
    """Tables are written once, elsewhere, and named by number."""
    if isinstance(value, Table):
        return table_number(value)
    if is_dataclass(value):
        return {f.name: to_json(getattr(value, f.name), table_number) for f in fields(value)}
    return [to_json(item, table_number) for item in value] if isinstance(value, tuple) else value


def from_json(kind: Any, value: Any, tables: Sequence[Table], where: str) -> Any:
    if type(value) is kind and kind in (str, bool, NoneType):
        return value
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        first_fault = None
        for part in parts:
            try:
                return from_json(part, value, tables, where)
            except _WrongType as fault:
                first_fault = first_fault or fault
        raise first_fault or _WrongType(where)
    if origin is tuple and isinstance(value, list):
        kinds = [parts[0]] * len(value) if parts[-1] is ... else parts
        if len(kinds) == len(value):
            return tuple(from_json(k, v, tables, where) for k, v in zip(kinds, value, strict=True))
    elif origin is dict and isinstance(value, dict):
        return {key: from_json(parts[1], item, tables, where) for key, item in value.items()}
    elif origin is Literal and value in parts:
        return value
    elif kind is Table:
        if type(value) is int and 0 <= value < len(tables):
            return tables[value]
    elif is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value, tables, where)
    elif kind is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return float(value)
    elif kind is int and type(value) is int and abs(value) < 2**53:
        return int(value)
    raise _WrongType(where)


def _record(kind: Any, value: dict[str, Any], tables: Sequence[Table], where: str) -> Any:
    known = {field.name: field for field in fields(kind)}
    for name in value.keys() - known.keys():
        raise InputError(f"“{where}” has an unknown entry “{name[:40]}”")
    for name, field in known.items():
        if name not in value and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"“{where}” lacks “{name}”")
    return kind(
        **{name: from_json(known[name].type, item, tables, name) for name, item in value.items()}
    )
