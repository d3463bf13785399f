"""Choosing how to split lines, by trying each way on the top of the file."""

import re
from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.cells import MEASURE, TEXT
from descent_lab.engine.data.reading.pattern import Pattern, find_pattern
from descent_lab.engine.data.reading.rows import Row
from descent_lab.engine.data.reading.splitting import (
    CHARACTERS,
    Splitter,
    aligned_like,
    split_at_wide_gaps,
    split_phrases,
    split_point,
)

# Unlike commas and spaces, these are seldom in a file for any other reason.
_DELIBERATE = ("tab", "semicolon", "pipe")
_CUT_AT_THOUSANDS = re.compile(r"0\d\d,\d+")  # as 10 000,5 is by its space
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3} \d{3},\d+|,\d{1,3} \d{3}(?![\d.,])")
_POINT = re.compile(r"\s*+[(\[][-\d.]++[,;][-\d.,; ]++[)\]]")


@dataclass(frozen=True, eq=False)
class _Attempt:
    """The top of a file, split in one way."""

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

    def check_spaces_separate(self) -> None:
        """With no header to count the columns, the space in 10 500,5 has two readings."""
        rows = [row for row in self.rows if len(row.value_places) > 1 and not row.is_comment]
        grouped = [(row, found[0]) for row in rows if (found := _GROUPED.search(row.text))]
        cut = [row for row, text in grouped if not any(text in cell for cell in row.cells)]
        pattern = find_pattern(self.rows) if cut and len(cut) == len(rows) else None
        if pattern and not self._has_header(pattern):
            raise InputError(
                f'Line {cut[0].line} is ambiguous: a space in "{cut[0].text.strip()[:60]}" could '
                "group thousands or separate two numbers. Add a line of column names, or say which "
                "with --separator spaces or --separator comma.",
                "separator",
            )

    def _has_header(self, pattern: Pattern) -> bool:
        spaced = self.splitter.separator == "spaces"
        return any(
            len(row.text.split() if spaced else row.cells) == pattern.width
            and pattern.is_data(below)
            for row, below in zip(self.rows, self.rows[1:], strict=False)
            if not row.value_places
        )


def best_split(
    first: int, lines: list[str], separator: str | None, header_given: bool
) -> tuple[Splitter, list[Row]]:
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
            if _GROUPED.search(text):
                attempts.append(attempt(Splitter("spaces", split_at_wide_gaps)))
    if "comma" in plain and any(map(_POINT.match, lines)):
        attempts.append(attempt(Splitter("comma", split_point)))
    best = max(attempts, key=_Attempt.rank)  # a tie goes to the earliest
    if best.splitter.separator == "spaces" and not separator and not header_given:
        best.check_spaces_separate()
    return best.splitter, best.rows


def _longest_run(rows: list[Row]) -> list[Row]:
    """The most rows that follow closely on one another: the table, and not its preamble."""
    runs: list[list[Row]] = []
    for row in rows:
        if not runs or row.line > runs[-1][-1].line + 2:
            runs.append([])
        runs[-1].append(row)
    return max(reversed(runs), key=len)
