"""Columns from ARFF, JSON, MATLAB and numpy files, each parsed by a library made for it."""

import csv
import html
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.cells import Cells, Piece, spell
from descent_lab.engine.data.reading.limits import check_columns, check_rows

# Each column's name, which may be empty, and its cells.
NamedColumns = list[tuple[str, Piece]]


def structured_tables(format_name: str, content: object) -> dict[str, NamedColumns]:
    """The file's tables, by name. Variables of one length make one table."""
    tables: dict[int, tuple[list[str], NamedColumns]] = {}
    try:
        for name, value in _PARSERS[format_name](content).items():
            if columns := list(_columns(name, value)):
                variables, gathered = tables.setdefault(len(columns[0][1]), ([], []))
                variables.append(name)
                gathered += columns
                check_columns(len(gathered))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the libraries report a bad file with errors of every kind
        cause = str(error)[:200].rstrip(".") or "it ends too soon"
        raise InputError(
            f"It is in {format_name} format, but could not be read ({cause}). "
            "Save the data as CSV or xlsx."
        ) from None
    if not tables:
        raise InputError(f"It is in {format_name} format, but holds no table.")
    return {", ".join(variables): columns for variables, columns in tables.values()}


def _columns(name: str, value: object) -> Iterator[tuple[str, Piece]]:
    """A vector is one column. A matrix X is X1, X2, … Anything else is none."""
    array = np.array(value, dtype=object) if isinstance(value, list) else value
    if not isinstance(array, np.ndarray) or not array.size:
        return
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(field, array[field])
    elif array.ndim == 1 or (array.ndim == 2 and 1 in array.shape):
        yield name, _piece(array.ravel())
    elif array.ndim == 2:
        check_columns(array.shape[1])
        for number, column in enumerate(array.T, 1):
            yield name and f"{name}{number}", _piece(column)


def _piece(cells: np.ndarray[Any, Any]) -> Piece:
    check_rows(len(cells))
    if cells.dtype.kind in "biuf" or all(type(cell) in (int, float) for cell in cells):
        values = cells.astype(float)
        return np.where(np.isfinite(values), values, np.nan)
    return Cells(list(map(spell, cells.astype(str) if cells.dtype.kind in "SM" else cells)))


def _in_memory(columns: Mapping[Any, Any]) -> Mapping[str, object]:
    arrays = {str(name): np.asarray(column) for name, column in columns.items()}
    if len({array.shape[:1] for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} {array.size:,}" for name, array in [*arrays.items()][:9])
        raise InputError(f"Its columns differ in length: {lengths}.")
    return arrays


def _arff(text: str) -> Mapping[str, object]:
    from scipy.io.arff import loadarff

    limit = csv.field_size_limit()
    try:  # SciPy holds nominal values as ASCII
        rows, _ = loadarff(io.StringIO(text.encode("ascii", "xmlcharrefreplace").decode(), None))
    finally:
        csv.field_size_limit(limit)  # which SciPy changes for the whole process
    return {
        html.unescape(name): [html.unescape(cell.decode()) for cell in rows[name]]
        if rows[name].dtype.kind == "S"
        else rows[name]
        for name in rows.dtype.names
    }


def _matlab(data: bytes) -> Mapping[str, object]:
    from scipy.io import loadmat

    def variables(struct: Mapping[str, object]) -> Iterator[tuple[str, object]]:
        for name, value in struct.items():
            if isinstance(value, dict):
                yield from ((f"{name}.{field}", inner) for field, inner in variables(value))
            elif not name.startswith("__"):
                yield name, value

    return dict(variables(loadmat(io.BytesIO(data), simplify_cells=True)))


def _numpy(data: bytes) -> Mapping[str, object]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": loaded}
    with loaded:
        return dict(loaded)


def _json(text: str) -> Mapping[str, object]:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        value = [json.loads(line) for line in text.split("\n") if line.strip()]  # JSON Lines
    return _json_columns(value)


def _json_columns(value: Any) -> Mapping[str, object]:
    if isinstance(value, list):
        if not _is_records(value):
            if value and all(isinstance(cell, str) for cell in value[0]):  # a row of names
                return dict(zip(value[0], map(list, zip(*value[1:], strict=True)), strict=True))
            return {"": list(map(list, zip(*zip(*value, strict=True), strict=True)))}
        names = dict.fromkeys(name for record in value for name in record)
        check_columns(len(names))
        return {name: [record.get(name) for record in value] for name in names}
    if value.keys() >= {"columns", "data"}:  # pandas' orient="split"
        return _json_columns([list(map(str, value["columns"])), *value["data"]])
    if _is_records(list(value.values())):  # pandas' other orients: by column, or by row
        if all(map(str.isdecimal, value)) and not all(
            map(str.isdecimal, next(iter(value.values())))
        ):
            return _json_columns(list(value.values()))
        index = dict.fromkeys(key for column in value.values() for key in column)
        return {name: [column.get(key) for key in index] for name, column in value.items()}
    wrapped = [inner for inner in value.values() if _is_records(inner)]
    if len(wrapped) > 1:
        raise ValueError("it holds several lists of records")
    return _json_columns(wrapped[0]) if wrapped else dict(value)


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


_PARSERS: dict[str, Any] = {
    "ARFF": _arff,
    "JSON": _json,
    "columns": _in_memory,
    "MATLAB": _matlab,
    "numpy": _numpy,
}
