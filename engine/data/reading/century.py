"""The century of two-digit years."""

from collections.abc import Callable, Sequence, Set

# Fixed, so that a file reads the same in any year.
_USUAL_FIRST_YEAR = 1940


def full_year(digits: int, first_year: int) -> int:
    """The year that ends in these two digits, in the hundred from `first_year` on."""
    return first_year + (digits - first_year) % 100


def first_year(years: Set[int], in_file_order: Callable[[], Sequence[int]]) -> int | None:
    """The earliest year of a column, which keeps its dates together. None if nothing shows it."""
    ordered = sorted(years)
    # The run of unused years before each one. A column starts after a long run.
    gaps = {year: (year - ordered[i - 1] - 1) % 100 + 1 for i, year in enumerate(ordered)}
    widest = max(gaps, key=gaps.__getitem__)
    usual = min(years, key=lambda year: full_year(year, _USUAL_FIRST_YEAR))
    starts = [usual, widest] if gaps[widest] > 5 else []
    rivals = sum(3 * gap >= gaps[widest] for gap in gaps.values())
    if len(years) > 3 and rivals > 1:
        sequence = in_file_order()
        for run in (sequence, sequence[::-1]):
            if (offsets := [(year - run[0]) % 100 for year in run]) == sorted(offsets):
                starts.insert(0, run[0])
    start = next((year for year in starts if 3 * gaps[year] >= gaps[widest]), None)
    if start is None:
        return None
    span = 100 - gaps[start]
    return full_year(start + span, _USUAL_FIRST_YEAR) - span
