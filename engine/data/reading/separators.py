"""Choosing how to split lines, by trying each way on the top of the file."""

import re
from dataclasses import dataclass

from descent_lab.engine.data.reading.cells import MEASURE, TEXT
from descent_lab.engine.data.reading.pattern import Pattern, find_pattern
from descent_lab.engine.data.reading.rows import Row
from descent_lab.engine.data.reading.splitting import (
    CHARACTERS,
    Splitter,
    aligned_like,
    split_phrases,
    split_point,
)

# Unlike commas and spaces, these are seldom in a file for any other reason.
_DELIBERATE = ("tab", "semicolon", "pipe")
_CUT_AT_THOUSANDS = re.compile(r"0\d\d,\d+")  # as 10 000,5 is by its space
_POINT = re.compile(r"\s*+[(\[][-\d.]++[,;][-\d.,; ]++[)\]]")


@dataclass(frozen=True, eq=False)
class _Attempt:
    splitter: Splitter
    rows: list[Row]

    def rank(self) -> tuple[float, bool, bool, bool, int]:
        pattern = find_pattern(self.rows)
        if pattern is None:
            return 0, False, False, False, 0
        words = sum(map(pattern.example.kinds.count, TEXT + MEASURE))
        deliberate = self.splitter.separator in _DELIBERATE
        whole = not any(_CUT_AT_THOUSANDS.fullmatch(c) for row in self.rows[:50] for c in row.cells)
        return pattern.score(self.rows), deliberate, self._has_header(pattern), whole, -words

    def _has_header(self, pattern: Pattern) -> bool:
        spaced = self.splitter.separator == "spaces"
        return any(
            len(row.text.split() if spaced else row.cells) == pattern.width
            and pattern.is_data(below)
            for row, below in zip(self.rows, self.rows[1:], strict=False)
            if not row.value_places
        )


def best_split(first: int, lines: list[str], separator: str | None) -> tuple[Splitter, list[Row]]:
    """The splitter that makes the best table of lines that start at line `first`, and its rows."""

    def attempt(splitter: Splitter) -> _Attempt:
        starts, records = splitter.records(lines)
        split = zip(starts, splitter.split(records), records, strict=True)
        return _Attempt(splitter, [Row(first + start, cells, text) for start, cells, text in split])

    text = "\n".join(lines)
    present = [n for n, c in CHARACTERS.items() if c in text or (n == "spaces" and "\t" in text)]
    plain = {n: attempt(Splitter(n)) for n in ([separator] if separator else present or ["comma"])}
    attempts = list(plain.values())
    if "spaces" in plain:
        rows = [r for r in plain["spaces"].rows if len(r.value_places) > 1 and not r.is_comment]
        if len({row.kinds for row in rows}) > 1 or any(len(row.cells) > 2 for row in rows):
            aligned = aligned_like([row.text for row in _longest_run(rows)])
            attempts += [attempt(Splitter("spaces", way)) for way in (split_phrases, aligned)]
    if "comma" in plain and any(map(_POINT.match, lines)):
        attempts.append(attempt(Splitter("comma", split_point)))
    best = max(attempts, key=_Attempt.rank)  # a tie goes to the earliest
    return best.splitter, best.rows


def _longest_run(rows: list[Row]) -> list[Row]:
    """The most rows that follow closely on one another: the table, and not its preamble."""
    runs: list[list[Row]] = []
    for row in rows:
        if not runs or row.line > runs[-1][-1].line + 2:
            runs.append([])
        runs[-1].append(row)
    return max(reversed(runs), key=len)
