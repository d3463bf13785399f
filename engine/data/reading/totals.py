"""Finding the rows that sum up other rows."""

import re
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.data.reading.texts import Texts
from descent_lab.engine.data.table import Column

_SUM_WORDS = ("total", "sum", "gesamt", "somme", "totaal", "итого", "всего", "合计", "总计", "合計")
_SUM = (
    r"(?:grand |sub-? ?)?tota(?:ls?|le|al|ux)|sum(?:me|ma|a)?|somm[ae]|soma|σ|∑|overall|razem|"
    r"(?:ins)?gesamt(?:summe)?|итого|всего|合计|总计|小计|合計|総計|합계"
)
_SUMMARY = re.compile(
    rf"{_SUM}|means?|averages?|avg|median|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|平均值?|"
    r"st(?:an)?d(?:ard)?\.? ?dev(?:iation)?|std|variance|minimum|maximum"
)
# These are also names of people and things, so they count only beside a surer sign.
_MAYBE_SUMMARY = re.compile(r"min|max|count|n|sd|range|mode|all|.*\btotals?\b.*")
_MOST_AT_THE_BOTTOM = 12


def find_totals(columns: Sequence[Column]) -> frozenset[int]:
    numbers = [column.values for column in columns if column.kind == "number"]
    if not numbers:
        return frozenset()
    totals = _subtotals(columns, numbers)
    totals |= _summaries_at_the_bottom(columns, totals)
    last = len(numbers[0]) - 1
    if not totals and _is_unlabelled_sum(numbers):
        totals.add(last)
    return frozenset(totals)


def _label(columns: Sequence[Column], row: int) -> tuple[Column | None, str]:
    """The first text in the row."""
    for column in columns:
        if text := column.texts.get(row):
            return column, text[:60].casefold().strip(" :：.*=")
    return None, ""


def _rows_holding(column: Column, words: Sequence[str]) -> list[int]:
    rows = []
    for start, cells in column.texts.stretches.items() if isinstance(column.texts, Texts) else ():
        lowered = cells.packed.casefold()
        for word in words:
            if word in lowered:
                rows += [start + i for i, c in enumerate(cells.unpack()) if word in c.casefold()]
    return rows


def _subtotals(columns: Sequence[Column], numbers: Sequence[Floats]) -> set[int]:
    """Rows that are called a total and do add up, wherever they stand."""
    candidates = sorted({row for c in columns[:3] for row in _rows_holding(c, _SUM_WORDS)})
    candidates = [
        row for row in candidates if re.search(rf"\b(?:{_SUM})\b", _label(columns, row)[1])
    ]
    if not candidates:
        return set()
    rows = np.array(candidates)
    agreeing = np.zeros(len(rows))
    filled = np.zeros(len(rows))
    for values in numbers:
        parts = np.nan_to_num(values)
        parts[rows] = 0
        running = np.cumsum(parts)
        since_the_last = np.diff(running[rows], prepend=0)
        claimed = values[rows]
        agreeing += (claimed != 0) & (
            _agrees(claimed, since_the_last) | _agrees(claimed, running[-1])
        )
        filled += np.isfinite(claimed)
    return set(rows[(agreeing > 0) & (2 * agreeing >= filled)].tolist())


def _agrees(claimed: Floats, summed: Floats) -> Bools:
    return np.asarray(np.isclose(claimed, summed, rtol=1e-3, atol=0))


def _summaries_at_the_bottom(columns: Sequence[Column], totals: set[int]) -> set[int]:
    count = len(columns[0].values)
    found: set[int] = set()
    sure = []
    for row in range(count - 1, max(0, count - 1 - _MOST_AT_THE_BOTTOM), -1):
        column, label = _label(columns, row)
        if row in totals or (column and _SUMMARY.fullmatch(label)):
            # "Average" may be one of the column's categories.
            if column and row not in totals and _is_category(column, label, row, totals):
                break
            sure.append(row)
        elif not _MAYBE_SUMMARY.fullmatch(label):
            if sum(np.isfinite(column.values[row]) for column in columns) > 1:
                break
            continue  # a remark below the totals
        found.add(row)
    return found if sure or len(found) > 1 else set()


def _is_category(column: Column, label: str, row: int, totals: set[int]) -> bool:
    others = set(_rows_holding(column, [label])) - totals - {row}
    return any(column.texts.get(other, "").casefold() == label for other in others)


def _is_unlabelled_sum(numbers: Sequence[Floats]) -> bool:
    """Whether the last row is exactly the sum of the rest, in two columns or more."""
    filled = [values for values in numbers if np.isfinite(values[-1])]
    if len(numbers[0]) < 5 or len(filled) < 2:
        return False
    totals = (values[:-1].sum(where=~np.isnan(values[:-1])) for values in filled)
    sums = [
        v for v, t in zip(filled, totals, strict=True) if v[-1] and np.isclose(v[-1], t, 1e-9, 0)
    ]
    if len(sums) < max(2, len(filled) - 1):
        return False
    # In 1, 2, 3, 6 against 2, 4, 6, 12, the second sum follows from the first and proves nothing.
    return not all(np.allclose(v / v[-1], sums[0] / sums[0][-1]) for v in sums[1:])
