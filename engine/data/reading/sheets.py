"""Choosing among the tables of a file that holds several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.names import name_key

_ENOUGH_ROWS = 3  # a sheet with fewer is a summary of the data


@dataclass(frozen=True)
class SheetOutline:
    """What is known of a sheet before all of it is read."""

    name: str
    columns: Sequence[str]
    numeric_columns: int
    rows: int  # counted near the top only, and without totals

    @property
    def rank(self) -> tuple[bool, int]:
        # A cover sheet may hold a date or a number, but not two columns of them.
        return self.numeric_columns > 1, min(self.rows, _ENOUGH_ROWS)

    def lacks(self, wanted: Sequence[str]) -> list[str]:
        keys = set(map(name_key, self.columns))
        return [name for name in wanted if name_key(name) not in keys and not name.isdecimal()]

    def suffices(self, wanted: Sequence[str]) -> bool:
        return self.rank == (True, _ENOUGH_ROWS) and not self.lacks(wanted)


def find_sheet(names: Sequence[str], wanted: str) -> str:
    """The sheet with this name, or else this number."""
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    known = by_number | {name_key(name): name for name in names}
    if name_key(wanted) not in known:
        listed = ", ".join(f'"{name}"' for name in names)
        raise InputError(f'It has no sheet "{wanted}". The sheets are: {listed}.', "sheet")
    return known[name_key(wanted)]


def best_sheet(sheets: Sequence[SheetOutline], wanted: Sequence[str]) -> SheetOutline:
    """The first of those with the most wanted columns that holds enough for a fit."""
    return max(sheets, key=lambda sheet: (-len(sheet.lacks(wanted)), sheet.rank))


def check_not_elsewhere(
    chosen: SheetOutline, others: Iterable[SheetOutline], wanted: Sequence[str]
) -> None:
    """Refuse a column that is on another sheet. `others` is consumed only if one is missing."""
    missing = chosen.lacks(wanted)
    for other in others if missing else ():
        for name in missing:
            if not other.lacks([name]):
                raise InputError(
                    f'Column "{name}" is on sheet "{other.name}", not on sheet "{chosen.name}". '
                    "A fit takes its columns from one sheet, which you can choose with --sheet.",
                    "sheet",
                )
