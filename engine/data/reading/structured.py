"""Columns from ARFF, JSON, MATLAB and numpy files, each parsed by a library made for it."""

import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.data.reading.cells import PIECE_ROWS, Labels, Piece, in_pieces, spell
from descent_lab.engine.data.reading.formats import JSON_WRAPPING
from descent_lab.engine.data.reading.limits import check_bytes, check_columns, check_rows
from descent_lab.engine.data.reading.matlab_elements import check_elements, check_indices
from descent_lab.engine.data.reading.raw_column import Tick

# Each column's name, which may be empty, and its cells.
NamedColumns = list[tuple[str, list[Piece]]]

_ARFF_TYPE = re.compile(
    r"""(?i)^@attribute\s+('.*?'|".*?"|[^\s{]+)\s*"""
    r"(?:(real|integer|numeric)\b|(date)\b|(\{.*\}|\w+)).*"
)


class _Text(list[Any]):
    """A column that its file declares to be text."""


def structured_tables(format_name: str, content: object, tick: Tick) -> dict[str, NamedColumns]:
    """The file's tables, by name. Variables of one length make one table."""
    tables: dict[int, tuple[list[str], NamedColumns]] = {}
    try:
        for name, value in _upright(_PARSERS[format_name](content, tick)).items():
            for column, cells in _columns(name, value):
                check_rows(len(cells))
                variables, gathered = tables.setdefault(len(cells), ([], []))
                if name not in variables:
                    variables.append(name)
                check_columns(len(gathered) + 1)
                gathered.append((column, _pieces(cells)))
                tick()
    except (InputError, MemoryError, Cancelled):
        raise
    except Exception as error:  # the libraries report a bad file with errors of every kind
        cause = str(error)[:200].rstrip(".") or "it ends too soon"
        raise InputError(
            f"It is in {format_name} format, but could not be read ({cause}). "
            "Save the data as CSV or xlsx."
        ) from None
    if not tables:
        raise InputError(
            f"It is in {format_name} format, but holds no table, vector or two-dimensional array."
        )
    return {", ".join(variables): columns for variables, columns in tables.values()}


def _upright(variables: Mapping[str, object]) -> Mapping[str, object]:
    """A wide matrix is turned if only its width matches a vector, or if it is just [x, y]."""
    arrays = {name: a for name, a in variables.items() if isinstance(a, np.ndarray)}
    lengths = {a.size for a in arrays.values() if a.size > 1 and a.size in a.shape}
    return {
        **variables,
        **{
            name: a.T
            for name, a in arrays.items()
            if a.ndim == 2
            and len(a) < a.shape[1]
            and len(a) not in lengths
            and (a.shape[1] in lengths or (len(variables) == 1 and len(a) == 2))
        },
    }


def _columns(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A vector is a column, a matrix X is X1, X2, … and records are their fields."""
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            for field in value.dtype.names:
                yield from _columns(field, value[field])
        elif value.size and (value.ndim == 1 or (value.ndim == 2 and 1 in value.shape)):
            yield name, value.ravel()
        elif value.size and value.ndim == 2:
            check_columns(value.shape[1])
            yield from ((name and f"{name}{at}", column) for at, column in enumerate(value.T, 1))
    elif isinstance(value, list) and value:
        check_rows(len(value))
        if _is_records(value):
            for field, cells in _fields(value).items():
                yield from _columns(f"{name}.{field}", cells)
        elif all(isinstance(row, list) and len(row) == len(value[0]) for row in value):
            check_columns(width := len(value[0]))
            for at in range(width):
                suffix = str(at + 1) if name and width > 1 else ""
                yield name + suffix, [row[at] for row in value]
        else:
            yield name, value


def _pieces(cells: Any) -> list[Piece]:
    if isinstance(cells, _Text):
        return in_pieces(cells, Labels)
    kind = cells.dtype.kind if isinstance(cells, np.ndarray) else "O"
    if kind not in "biuf" and not all(cell is None or type(cell) in (int, float) for cell in cells):
        return in_pieces(cells.astype(str) if kind == "M" else cells)
    blocks = (cells[at : at + PIECE_ROWS] for at in range(0, len(cells), PIECE_ROWS))
    values = np.concatenate([np.array(block, dtype=float) for block in blocks])
    return [np.where(np.isfinite(values), values, np.nan)]


def _in_memory(columns: Mapping[Any, Any], tick: Tick) -> Mapping[str, object]:
    arrays = {str(name): np.asarray(column) for name, column in columns.items()}
    if len({array.shape[:1] for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} {array.size:,}" for name, array in [*arrays.items()][:9])
        raise InputError(f"Its columns differ in length: {lengths}.")
    return arrays


def _arff(text: str, tick: Tick) -> Mapping[str, object]:
    import arff

    text = text.replace("\r\n", "\n").replace("\r", "\n")
    dated, lines_read = set(), 0

    def plain_type(match: re.Match[str]) -> str:
        """The library knows no dates or ranges, and would cut 1.5 to an integer."""
        if match[3]:
            dated.add(match[1].strip("\"'"))
        return f"@attribute {match[1]} {'real' if match[2] else match[4] or 'string'}"

    def lines() -> Iterator[str]:
        nonlocal lines_read
        for found in re.finditer(r".*\n?", text):
            lines_read += 1
            line = found[0].strip()
            if line[:9].lower() == "@relation":
                line = "@relation data"
            yield _ARFF_TYPE.sub(plain_type, line) if line.startswith("@") else line

    other_lines = sum(text.count(f"\n{start}") for start in "%@\n")
    check_rows(rows := text.count("\n") - other_lines)
    loaded = arff.load(lines(), return_type=arff.DENSE_GEN)
    check_columns(width := len(loaded["attributes"]))
    check_bytes(8 * rows * width, " once unpacked")  # a sparse row leaves out its zeros
    columns = {
        name: [] if kind == "REAL" or name in dated or _are_numbers(kind) else _Text()
        for name, kind in loaded["attributes"]
    }
    try:
        for number, row in enumerate(loaded["data"], 1):
            for cells, cell in zip(columns.values(), row, strict=True):
                cells.append(cell)
            if not number % 1000:
                tick()
    except arff.ArffException as error:
        error.line = lines_read
        raise
    return columns


def _are_numbers(nominal: str | list[str]) -> bool:
    return isinstance(nominal, list) and all(re.fullmatch(r"-?[\d.]+", str(v)) for v in nominal)


def _matlab(data: bytes, tick: Tick) -> Mapping[str, object]:
    from scipy.io import loadmat, whosmat
    from scipy.sparse import issparse

    def variables(struct: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
        for name, value in struct.items():
            if isinstance(value, dict):
                yield from ((f"{name}.{field}", inner) for field, inner in variables(value))
            elif issparse(value):
                check_bytes(8 * math.prod(value.shape), " once unpacked")
                check_indices(value)
                yield name, value.toarray()
            elif not name.startswith("__"):
                yield name, value

    check_elements(data)
    cells = sum(math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(data)))
    check_bytes(8 * cells, " once unpacked")
    return dict(variables(loadmat(io.BytesIO(data), simplify_cells=True, spmatrix=False)))


def _numpy(data: bytes, tick: Tick) -> Mapping[str, object]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": loaded}
    with loaded:
        return dict(loaded)


def _json(text: str, tick: Tick) -> Mapping[str, object]:
    text, parsed = JSON_WRAPPING.sub("", text, 1).rstrip().removesuffix("```"), count()

    def number(written: str) -> float:
        """A call into Python lets the window's thread run, which the parser alone never does."""
        if not next(parsed) % PIECE_ROWS:
            tick()
        return float(written)

    check_rows(_json_rows(text))
    decoder = json.JSONDecoder(parse_float=number, parse_int=number)
    try:
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        lines = re.finditer(r"\S.*", text)  # JSON Lines
        value = [decoder.decode(line[0]) for line in lines]
    return _json_columns(value)


def _json_rows(text: str) -> int:
    """How many rows there are, where that can be seen without parsing; otherwise 0."""
    if flat_record := re.match(r'\[?\s*\{\s*("[^"]*")[^{}\[]*\}', text):
        return text.count(f"{flat_record[1]}:")
    start = text.find("[") + 1
    end = text.find("]", start)
    if not start or text.find('"', start, end) >= 0:
        return 0
    if text.find("[", start, end) < 0:  # a column of numbers
        return text.count(",", start, end) + 1
    return text.count("[", start) if start == 1 else 0


def _json_columns(value: Any) -> Mapping[str, object]:
    if isinstance(value, list):
        check_rows(len(value))
        if _is_records(value):
            return _fields(value)
        if len({len(row) for row in value}) > 1:
            raise ValueError("its rows differ in length")
        if value and all(isinstance(cell, str) for cell in value[0]):  # a row of names
            return {name: [row[at] for row in value[1:]] for at, name in enumerate(value[0])}
        return {"": value}
    if value.keys() >= {"columns", "data"}:  # pandas' orient="split"
        return _json_columns([list(map(spell, value["columns"])), *value["data"]])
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


def _fields(records: list[dict[str, Any]]) -> Mapping[str, object]:
    names = dict.fromkeys(name for record in records for name in record)
    check_columns(len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


_PARSERS: dict[str, Any] = {
    "ARFF": _arff,
    "JSON": _json,
    "columns": _in_memory,
    "MATLAB": _matlab,
    "numpy": _numpy,
}
