"""The rows and columns of a table that a fit uses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.data.categories import (
    NO_LABEL,
    categories,
    classes,
    indicators,
    looks_like_classes,
)
from descent_lab.engine.data.derived import derived_column
from descent_lab.engine.data.reading.names import name_key
from descent_lab.engine.data.table import Column, Table

MAX_FEATURES = 50

_MOST_LISTED = 5
_MOST_NAMES_LISTED = 30
_COUNTER_NAME = re.compile(
    r"#|№|i|n[or°º]?\.?|idx|index|num(?:ber)?|序号|编号|"
    r"(?:row|obs|observation|case|record|sample|serial|s[lr]?)"
    r"\.?[ _/]?(?:#|no?\.?|num(?:ber)?|names?)|"
    r"rows?|obs|observation|case|record|.*id"
)
# These are never measurements, even once rows have been deleted or shuffled.
_IDENTIFIER_NAME = re.compile(r"(?:.*[ _])?id|unnamed: ?0|row\.?names")


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that can be fitted, as arrays, and the columns that they came from."""

    table: Table
    chosen: tuple[str, ...]  # the x that was asked for: columns, or formulas of them
    x_columns: tuple[Column, ...]  # one per feature; a text column makes several
    y_column: Column
    x: Floats  # (rows, features)
    y: Floats  # (rows,); with classes, each row's place among them
    rows: Ints  # each used row's place in the table
    is_indicator: tuple[bool, ...]  # for each feature, whether it is a text column's 0 or 1
    classes: tuple[str, ...] = ()
    validation: "Dataset | None" = None  # the rows that are held out
    skip_reasons: str = ""

    @property
    def x_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.x_columns)

    @property
    def y_name(self) -> str:
        return self.y_column.name

    @property
    def rows_skipped(self) -> int:
        held_out = len(self.validation.rows) if self.validation else 0
        return len(self.table) - len(self.rows) - held_out

    @property
    def is_editable(self) -> bool:
        """Whether a place on a plot can be written back to the table's cells."""
        return all(column in self.table.columns for column in self.x_columns)

    @property
    def date_note(self) -> str:
        dated = any(column.kind == "date" for column in (*self.x_columns, self.y_column))
        return "Dates count as days since 1970-01-01." if dated else ""

    def describe_skipped(self) -> str:
        """How many rows went, which lines and why, and what else the reader left out."""
        sentences = list(self.table.notes)
        if count := self.rows_skipped:
            sentences.insert(0, f"{counted(count, 'row')} skipped: {self.skip_reasons}.")
        return " ".join(sentences)


def choose_columns(
    table: Table, x: Sequence[str] = (), y: str | None = None, by_position: bool = False
) -> tuple[tuple[Column, ...], Column]:
    """The named columns, with defaults for those not named.

    `by_position` gives the defaults of format-1 experiments, which neither prefer a column named y
    nor pass over one that is constant or nearly empty.
    """
    if len(x) > MAX_FEATURES:
        raise InputError(f"At most {MAX_FEATURES} x columns can be fitted, not {len(x)}.", "x")
    x_columns = tuple(_find(table, name, "x") for name in x)
    y_column = None if y is None else _find(table, y, "y")
    if x_columns and y_column:
        return x_columns, y_column
    free = [
        column
        for column in table.columns
        if column not in (*x_columns, y_column) and column.kind != "text"
    ]
    if len(free) < (not x_columns) + (not y_column):
        if not y_column and (x_columns or free) and (labels := _label_column(table, x_columns)):
            return x_columns or (free[0],), labels
        raise InputError(
            f"A fit needs two columns of numbers, and {table.name} has too few. {_listing(table)}",
            "y" if x_columns else "x",
        )
    named = {name_key(column.name): column for column in free}
    if len(free) == 2 and named.keys() == {"x", "y"} and not x_columns and not y_column:
        return (named["x"],), named["y"]  # NIST, for one, puts y first
    if not by_position:
        if not y_column and "y" in named and np.isfinite(named["y"].values).any():
            y_column = named["y"]
            free.remove(y_column)
        informative = _informative(free, table)
        if len(informative) >= (not x_columns) + (not y_column):
            free = informative
        if not x_columns and y_column and y_column is named.get("y") and named.get("x") in free:
            x_columns = (named["x"],)
    # `max` takes the first of equals, so these are the last and the first fit for the part.
    priority = {column: _priority(column, table) for column in free}
    y_column = y_column or max(reversed(free), key=lambda c: (priority[c], c.kind == "number"))
    others = [column for column in free if column is not y_column]
    return x_columns or (max(others, key=priority.__getitem__),), y_column


def suggest_columns(table: Table, y: str | None = None) -> tuple[tuple[str, ...], str]:
    """What to offer first: as the defaults, but classes are predicted from all the numbers."""
    called_y = [c for c in table.columns if name_key(c.name) == "y"]
    last = (called_y or table.columns)[-1]
    if y is None and looks_like_classes(last):
        y = last.name
    x_columns, y_column = choose_columns(table, (), y)
    if looks_like_classes(y_column):
        others = [c for c in table.columns if c is not y_column and c.kind != "text"]
        features = [c for c in _informative(others, table) if _priority(c, table) == 2]
        x_columns = tuple(c for c in features if not c.doubt)[:MAX_FEATURES] or x_columns
    return tuple(column.name for column in x_columns), y_column.name


def select(
    table: Table, x: Sequence[str] = (), y: str | None = None, classify: bool = False
) -> Dataset:
    """The rows that have a value in every chosen column."""
    chosen, y_column = choose_columns(table, x, y)
    usable = ~_totals_mask(table)
    for column in (*chosen, y_column):
        if column.doubt:
            raise InputError(column.doubt, "y" if column is y_column else "x")
        usable &= _is_present(column)
    if y_column.kind == "text" and not classify:
        row = next(iter(y_column.texts), None)
        example = "" if row is None else f" ({_quote(y_column, row)} on line {table.lines[row]})"
        raise InputError(
            f'Column "{y_column.name}" holds text{example}, not numbers. To predict its classes, '
            "use the logistic model.",
            "y",
        )
    rows = np.flatnonzero(usable)
    if not len(table):
        raise InputError(f"{table.name} has no rows yet.")
    reasons = "" if usable.all() else _why_skipped(table, (*chosen, y_column))
    if not len(rows):
        raise InputError(f"{table.name} has no usable row: {reasons}.")
    kept = slice(None) if usable.all() else rows
    features: list[tuple[Column, Floats, bool]] = []
    for column in chosen:
        if column.kind == "text":
            features += [(c, c.values, True) for c in indicators(column, rows, MAX_FEATURES)]
        else:
            features.append((column, column.values[kept], False))
    if len(features) > MAX_FEATURES:
        raise InputError(
            f"These columns make {len(features)} features. The limit is {MAX_FEATURES}.", "x"
        )
    columns, values, is_indicator = zip(*features, strict=True)
    matrix = values[0][:, np.newaxis] if len(values) == 1 else np.array(values).T
    labels, targets = classes(y_column, rows) if classify else ((), y_column.values[kept])
    names, y_values = tuple(column.name for column in chosen), np.asarray(targets, dtype=float)
    return Dataset(
        table, names, columns, y_column, matrix, y_values, rows, is_indicator, labels, None, reasons
    )


def _is_present(column: Column) -> Bools:
    if column.kind == "text":
        return np.asarray(categories(column).codes != NO_LABEL)
    return np.isfinite(column.values)


def _label_column(table: Table, taken: Sequence[Column]) -> Column | None:
    """The last text column whose values repeat as those of classes do."""
    texts = (c for c in reversed(table.columns) if c.kind == "text" and c not in taken)
    return next(filter(looks_like_classes, texts), None)


def _find(table: Table, wanted: str, field: str) -> Column:
    key = name_key(wanted)
    columns = table.columns
    found = (
        [column for column in columns if column.name == wanted]
        or [column for column in columns if name_key(column.name) == key]
        or [column for number, column in enumerate(columns, 1) if str(number) == key]
        or [column for column in columns if key in map(name_key, column.aliases)]
    )
    if not found and field == "x" and (derived := derived_column(table, wanted)):
        return derived
    if len(found) != 1:
        # A note may give the cause: an assumed encoding, or another table in the file.
        causes = [note for note in table.notes if re.search("--(encoding|header|sheet)", note)]
        message = f'{table.name} has no column "{wanted[:100]}". {_listing(table)}'
        raise InputError(" ".join([message, *causes]), field)
    return found[0]


def _listing(table: Table) -> str:
    shown = table.columns[:_MOST_NAMES_LISTED]
    names = ", ".join(c.name[:60] + (" (text)" if c.kind == "text" else "") for c in shown)
    more = len(table.columns) - len(shown)
    return f"The columns are: {names}{f' and {more} more' if more else ''}."


def _informative(columns: Sequence[Column], table: Table) -> list[Column]:
    """Those that vary, and have over a quarter as many numbers as the fullest."""
    data_rows = ~_totals_mask(table)
    counts = {}
    for column in columns:
        present = np.isfinite(column.values) & data_rows
        varies = (
            present.any() and (present & (column.values != column.values[present.argmax()])).any()
        )
        counts[column] = np.count_nonzero(present) if varies else 0
    fullest = max(counts.values(), default=0)
    return [c for c in columns if 4 * counts[c] > fullest or c.doubt]


def _priority(column: Column, table: Table) -> int:
    """2 for data, 1 for a row index, 0 for an empty column or a remark beside the table."""
    present = np.isfinite(column.values)
    count = np.count_nonzero(present)
    if not count or (not column.named and 2 * count < len(table)):
        return 0
    key = name_key(column.name)
    if _IDENTIFIER_NAME.fullmatch(key):
        return 1
    if column.named and not _COUNTER_NAME.fullmatch(key):
        return 2
    values = column.values[present & ~_totals_mask(table)]
    counts_rows = len(values) > 1 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    # R and pandas leave row names unnamed, and keep them when rows are dropped or shuffled.
    first_of_named = column is table.columns[0] and not column.named and table.columns[-1].named
    row_names = first_of_named and column.kind == "number" and (values % 1 == 0).all()
    return 1 if counts_rows or row_names else 2


def _totals_mask(table: Table) -> Bools:
    mask = np.zeros(len(table), dtype=bool)
    mask[list(table.totals)] = True
    return mask


def _why_skipped(table: Table, columns: Sequence[Column]) -> str:
    explained = _totals_mask(table)
    reasons = []
    for column in columns:
        gaps = ~(_is_present(column) | explained)
        explained |= gaps
        if gaps.any():
            wanted = "value" if column.kind == "text" else column.kind
            reasons.append(f'no {wanted} for "{column.name}" on {_lines(table, gaps, column)}')
    if len(reasons) > _MOST_LISTED:
        reasons[_MOST_LISTED - 1 :] = [f"gaps in {len(reasons) - _MOST_LISTED + 1} more columns"]
    if table.totals:
        reasons.append(f"totals on {_lines(table, _totals_mask(table))}")
    return "; ".join(reasons)


def _lines(table: Table, mask: Bools, column: Column | None = None) -> str:
    rows = np.flatnonzero(mask)
    listed = [
        f"{table.lines[row]}" + (f" ({_quote(column, row)})" if column else "")
        for row in rows[:_MOST_LISTED].tolist()
    ]
    more = f" and {len(rows) - len(listed):,} more" if len(rows) > len(listed) else ""
    return f"line{'s' * (len(rows) > 1)} {', '.join(listed)}{more}"


def _quote(column: Column, row: int) -> str:
    text = " ".join(column.texts.get(row, "").split())
    return f'"{text[:60]}{"…" * (len(text) > 60)}"' if text else "empty"
