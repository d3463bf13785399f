"""Finding the rows that summarise other rows. A label suggests it; only arithmetic shows it."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.reading.texts import Texts
from descent_lab.engine.data.table import Column

_SUM_WORDS = ("total", "sum", "gesamt", "somme", "totaal", "итого", "всего", "合计", "总计", "合計")
_MEAN_WORDS = ("mean", "average", "avg", "mittelwert", "moyenne", "平均")
_SUM = (
    r"(?:grand |sub-? ?)?tota(?:ls?|le|al|ux)|sum(?:me|ma|a)?|somm[ae]|soma|σ|∑|overall|razem|"
    r"(?:ins)?gesamt(?:summe)?|итого|всего|合计|总计|小计|合計|総計|합계"
)
_MEAN = r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|среднее|平均值?"
_DEVIATION = r"st(?:an)?d(?:ard)?\.? ?dev(?:iation)?|std|variance"
Statistic = Callable[[Floats], Sequence[float] | Floats]
# What each label may stand for, given the two or more values that it summarises.
_STATISTICS: dict[str, Statistic] = {
    rf".*\b(?:{_SUM})\b.*|∑|all": lambda v: [v.sum()],
    rf"{_MEAN}|{_SUM}|all": lambda v: [v.mean()],
    rf"{_DEVIATION}|s\.?d|var|σ": lambda v: [v.std(), v.std(ddof=1), v.var(), v.var(ddof=1)],
    r"s\.?e\.?m?|st(?:an)?d(?:ard)?\.? ?err(?:or)?": lambda v: [v.std(ddof=1) / len(v) ** 0.5],
    r"median|q[123]|(?:25|50|75)%": lambda v: np.percentile(v, [25, 50, 75]),
    r"min(?:imum)?|max(?:imum)?|range": lambda v: [v.min(), v.max(), np.ptp(v)],
    r"count|n": lambda v: [len(v)],
}
# The other labels are also names of people, states and answers, so they need more evidence.
_UNMISTAKABLE = re.compile(rf"{_SUM}|{_MEAN}|{_DEVIATION}|median|minimum|maximum")
_ROWS_AT_THE_TOP, _ROWS_AT_THE_BOTTOM = 3, 12


def is_sum_label(text: str) -> bool:
    return re.fullmatch(_SUM, _normalised(text)) is not None


def find_totals(columns: Sequence[Column], lines: Ints) -> tuple[frozenset[int], str]:
    """The summary rows, and a note on any row that is labelled as one but is kept."""
    numbers = [column.values for column in columns if column.kind == "number"]
    if not numbers:
        return frozenset(), ""
    count = len(lines)
    words = (*_SUM_WORDS, *_MEAN_WORDS)
    named = sorted({row for column in columns[:3] for row in _rows_holding(column, words)})
    texts = {row: _label(columns, row)[1] for row in named}
    sums = [row for row in named if re.search(rf"\b(?:{_SUM})\b", texts[row])]
    means = [row for row in named if re.fullmatch(_MEAN, texts[row])]
    totals = _subtotals(sums, means, numbers) | _group_means(means, sums, numbers)
    ends = {*range(_ROWS_AT_THE_TOP), *range(count - _ROWS_AT_THE_BOTTOM, count)}
    labels = {row: _label(columns, row) for row in sorted(ends - totals) if 0 <= row < count}
    labelled = {
        row: label
        for row, (column, label) in labels.items()
        if column and _statistics(label) and not _is_category(column, label, row, totals)
    }
    # The other labelled rows may be real: "Average" between "Poor" and "Good".
    data = [
        row
        for row in labels.keys() - labelled.keys()
        if sum(np.isfinite(column.values[row]) for column in columns) > 1
    ]
    outer = {row for row in labelled if not min(data, default=0) < row < max(data, default=0)}
    totals |= _summaries(labelled, outer, numbers, totals)
    if not totals and _is_unlabelled_sum(numbers):
        totals.add(count - 1)
    kept = {row for row in outer - totals if _UNMISTAKABLE.fullmatch(labelled[row])}
    if summaries := [row for row in totals & labelled.keys() if row > 1]:
        kept |= {row for row in data if row > max(summaries)}
    listed = ", ".join(
        f'"{labels[row][1].capitalize()}" on line {lines[row]}'.removeprefix('"" on ')
        for row in sorted(kept - totals)
    )
    note = f"Not left out as totals, since the numbers do not sum up the others: {listed}."
    return frozenset(totals), note if listed else ""


def _normalised(text: str) -> str:
    return text[:60].casefold().strip(" :：.*=")


def _label(columns: Sequence[Column], row: int) -> tuple[Column | None, str]:
    """The first text in the row."""
    for column in columns:
        if text := column.texts.get(row):
            return column, _normalised(text)
    return None, ""


def _statistics(label: str) -> list[Statistic]:
    return [compute for names, compute in _STATISTICS.items() if re.fullmatch(names, label)]


def _rows_holding(column: Column, words: Sequence[str]) -> Iterator[int]:
    pieces = column.texts.text_pieces if isinstance(column.texts, Texts) else {}
    for start, cells in pieces.items():
        lowered = cells.packed.casefold()
        for word in words:
            if word in lowered:
                yield from (start + i for i, c in enumerate(cells.unpack()) if word in c.casefold())


def _is_category(column: Column, label: str, row: int, totals: set[int]) -> bool:
    """Whether other rows have the same label, as "N" and "Average" may."""
    return any(
        other != row and other not in totals and _normalised(column.texts.get(other, "")) == label
        for other in _rows_holding(column, [label])
    )


def _group_sums(values: Floats, rows: list[int], left_out: list[int]) -> Floats:
    """For each row, the sum since the row before it, and the sum of all: (2, rows)."""
    parts = np.nan_to_num(values)
    parts[rows + left_out] = 0
    running = np.cumsum(parts)
    return np.array([np.diff(running[rows], prepend=0), np.full(len(rows), running[-1])])


def _subtotals(rows: list[int], left_out: list[int], numbers: Sequence[Floats]) -> set[int]:
    """Those of the rows, called totals, that add up their group or the whole table."""
    if not rows:
        return set()
    agreeing, filled = np.zeros((2, len(rows)))
    for values in numbers:
        claimed, sums = values[rows], _group_sums(values, rows, left_out)
        agreeing += (claimed != 0) & np.isclose(claimed, sums, rtol=1e-3, atol=0).any(axis=0)
        filled += np.isfinite(claimed) & (claimed != 0)
    several = np.diff(rows, prepend=-1) > 2  # a group of one matches in any repeated value
    found = np.array(rows)[(agreeing > 0) & (np.where(several, 2, 1) * agreeing >= filled)]
    # Where "Total" is a category, a few of its rows add up by chance.
    return set(found.tolist()) if 4 * len(found) >= len(rows) else set()


def _group_means(rows: list[int], left_out: list[int], numbers: Sequence[Floats]) -> set[int]:
    """The rows, called means, if there are several and every one is the mean of its group."""
    if len(rows) < 2 or min(np.diff(rows[:-1], prepend=-1)) < 3:
        return set()
    for values in numbers:
        counts = _group_sums(np.isfinite(values).astype(float), rows, left_out)
        means = _group_sums(values, rows, left_out) / counts
        for claimed, candidates in zip(values[rows], means.T, strict=True):
            if np.isfinite(claimed) and not any(_rounds_to(m, claimed) for m in candidates):
                return set()
    return set(rows)


def _summaries(
    labelled: dict[int, str], outer: set[int], numbers: Sequence[Floats], totals: set[int]
) -> set[int]:
    """Those of the labelled rows whose numbers are the statistic that the label names."""
    sure: set[int] = set()
    likely: set[int] = set()  # these count only beside another summary
    for row, label in labelled.items():
        statistics, unmistakable = _statistics(label), _UNMISTAKABLE.fullmatch(label)
        # Another labelled row may be a summary too, or a person called Max.
        later = {other for other in outer if other >= row}
        choices = [set(labelled), {row, *later, *sure, *likely}]
        if row >= len(numbers[0]) - _ROWS_AT_THE_BOTTOM:  # rows below may have unknown labels
            choices.append({*sure, *likely, *range(row, len(numbers[0]))})
        for others in set(map(frozenset, choices)):
            left_out = totals | others
            matches = _matches(statistics, row, numbers, left_out)
            if matches and all(matches):
                by_chance = not unmistakable and (len(matches) < 2 or label in ("min", "max"))
                (likely if by_chance or row not in outer else sure).add(row)
            elif unmistakable and row in outer:
                # A row of totals may hold weighted means and ratios beside one long sum.
                long_sum = is_sum_label(label) and len(numbers[0]) > 5
                needed = 0 if long_sum else len(matches) / 2
                if sum(_matches(statistics[:1], row, numbers, left_out)) > needed:
                    sure.add(row)
    found = sure | likely | totals
    return sure | {row for row in likely if found & {row - 1, row + 1}}


def _matches(
    statistics: Sequence[Statistic], row: int, numbers: Sequence[Floats], left_out: set[int]
) -> list[bool]:
    """For each number in the row, whether it is one of these statistics of its column."""
    matches = []
    for values in numbers:
        if np.isfinite(claimed := float(values[row])):
            others = np.delete(values, list(left_out))
            others = others[np.isfinite(others)]
            if len(others) > 1 and np.ptp(others) == 0 and claimed == others[0]:
                continue  # a constant is its own mean and maximum, which shows nothing
            computed = [v for compute in statistics if len(others) > 1 for v in compute(others)]
            matches.append(any(_rounds_to(value, claimed) for value in computed))
    return matches


def _rounds_to(value: float, written: float) -> bool:
    decimals = len(np.format_float_positional(written).partition(".")[2])
    # Half a unit would let any small whole number pass for a mean.
    half_unit = min(0.5 * 10.0**-decimals, abs(written) * (0.2 if decimals else 0.02))
    return abs(value - written) <= half_unit + 1e-9 * abs(written)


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
