"""Column names from the cells of a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from descent_lab.engine.data.reading.cells import as_written


class Name(NamedTuple):
    """A column's name, and what the other rows of a header call it."""

    text: str = ""
    aliases: tuple[str, ...] = ()


def tidy(cell: str) -> str:
    text = " ".join(as_written(cell).split())
    return re.sub(r"""^('|"|\*\*|`)(.*)\1$""", r"\2", text).strip()


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(name).casefold()


def names_from(cells: Sequence[str], above: Sequence[str], units: Sequence[str]) -> list[Name]:
    """Names from a header row, the row above it and the row of units below it."""
    if all(re.fullmatch(r"\s*'.*'\s*", cell) for cell in cells):  # quotes, not a guard on '-x
        cells = [cell.strip()[1:-1] for cell in cells]
    repeats = Counter(map(name_key, cells))
    names = []
    group = ""
    for cell, upper, unit in zip(cells, above, units, strict=True):
        text, upper, unit = tidy(cell), tidy(upper), tidy(unit)
        group = upper or group  # a merged cell is written over its first column only
        if text and group and repeats[name_key(text)] > 1:
            text = f"{group} {text}"
        others = (upper, upper and f"{upper} {text}", unit, unit and f"{text} {unit}")
        names.append(Name(text or upper, tuple(filter(None, others))))
    return names


def unique_names(wanted: Sequence[str]) -> list[str]:
    """The names, with one made up for each column that has none or repeats another's."""
    if len(wanted) == 2 and not any(wanted):
        return ["x", "y"]
    reserved = set(map(name_key, wanted))
    seen: Counter[str] = Counter()
    names = []
    for number, text in enumerate(wanted, 1):
        name = base = text or f"column {number}"
        seen[name_key(base)] += 1
        if not text or seen[name_key(base)] > 1:
            copy = max(2, seen[name_key(base)])
            while name_key(name) in reserved:
                name, copy = f"{base} ({copy})", copy + 1
            reserved.add(name_key(name))
        names.append(name)
    return names
