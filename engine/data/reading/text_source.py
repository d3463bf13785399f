"""Rows from text."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.data.reading.limits import MAX_COLUMNS
from descent_lab.engine.data.reading.rows import COMMENT, SAMPLE_CELLS, SAMPLE_ROWS, Grid, grid_of
from descent_lab.engine.data.reading.separators import best_split
from descent_lab.engine.data.reading.splitting import CHARACTERS

# Characters at a time: a few milliseconds of work, so that the window's thread gets its turn.
_FIRST_CHUNK = 1 << 14
_CHUNK = 1 << 17
_LONGEST_LINE = 1 << 20
_LINE_END = re.compile(r"\r{0,2}\n|\r")
_INVISIBLE = ("\0", "\ufeff", "\u200b", "\u200e", "\u200f", "\x1a")
# Web pages pad with no-break spaces. One that groups thousands is left alone.
_ODD_SPACE = re.compile(r"[\u00a0\u3000](?:(?<!\d\u00a0)|(?!\d{3}(?!\d)))")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")


class TextSource:
    """The rows of delimited text, a chunk at a time."""

    def __init__(
        self, text: str, separator: str | None, header: int | None, progress: Progress
    ) -> None:
        self._text = text
        self._progress = progress
        self._wide_commas = "，" in text[:4096] and not re.search(r"[,;|\t]|\d \d", text[:4096])
        first, lines = self._top_lines(header or 1)
        # Excel's way to name the separator.
        if lines and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE)):
            lines[0] = ""
            separator = separator or {c: name for name, c in CHARACTERS.items()}.get(declared[1])
        self.splitter, self.top = best_split(first, lines, separator, bool(header))

    def grids(self, start: int, width: int, plain: Mapping[int, str]) -> Iterator[Grid]:
        for first, text in self._chunks(start, max(_CHUNK, 1000 * width)):
            if (values := self.splitter.numbers(text, width, plain)) is not None:
                yield Grid(np.arange(first, first + values.shape[1]), list(values))
                continue
            lines = text.split("\n")
            numbers = np.arange(first, first + len(lines))
            if '"' not in text and "" in lines:
                numbers = numbers[np.array(list(map(bool, lines)))]
                lines = list(filter(None, lines))
            if columns := self.splitter.columns(lines, text, width, plain):
                yield Grid(numbers, columns)
            else:
                starts, records = self.splitter.records(lines)
                yield grid_of(numbers[starts], self.splitter.split(records), width)

    def _top_lines(self, start: int) -> tuple[int, list[str]]:
        top: list[str] = []
        rows = size = 0
        for _, text in self._chunks(start, _FIRST_CHUNK):
            top += (lines := text.split("\n"))
            counted = [line for line in lines if line and not COMMENT.match(line)]
            rows += len(counted)
            size += len(text) if counted else 0
            full = rows >= SAMPLE_ROWS or (size > 5 * SAMPLE_CELLS and rows >= 10)
            if full or len(top) > 20 * SAMPLE_ROWS:
                break
        return start, top

    def _chunks(self, start: int, size: int) -> Iterator[tuple[int, str]]:
        """Whole lines from line `start` on: the first one's number, and their text."""
        position, line, wanted = 0, 1, _FIRST_CHUNK
        while position < len(self._text):
            self._progress(position / len(self._text))
            end = self._chunk_end(position, wanted)
            text = _cleaned(self._text[position:end]).removesuffix("\n")
            if self._wide_commas:  # as East Asian keyboards type them
                text = text.replace("，", ",")
            following = line + text.count("\n") + 1
            if line >= start:
                yield line, text
                wanted = size
            elif following > start:
                yield start, text.split("\n", start - line)[-1]
            position, line = end, following

    def _chunk_end(self, position: int, size: int) -> int:
        end = self._line_end(position + size)
        if self._text.find('"', position, end) >= 0 and self._text.count('"', position, end) % 2:
            closing = self._text.find('"', end, end + _FIRST_CHUNK)
            if closing >= 0:  # finish a quoted cell that runs over the end of the line
                return self._line_end(closing)
        return end

    def _line_end(self, position: int) -> int:
        if found := _LINE_END.search(self._text, position, position + _LONGEST_LINE):
            return found.end()
        if len(self._text) - position > _LONGEST_LINE:
            raise InputError(
                f"It has a line of over a million characters. The limit is {MAX_COLUMNS:,} columns."
            )
        return len(self._text)


def _cleaned(text: str) -> str:
    # Twice, since Python's csv module doubles the carriage return if used carelessly on Windows.
    for line_end in ("\r\n", "\r\n", "\r"):
        if "\r" in text:
            text = text.replace(line_end, "\n")
    for character in _INVISIBLE:
        if character in text:  # much faster than replace finding none
            text = text.replace(character, "")
    if "\u00a0" in text or "\u3000" in text:
        text = _ODD_SPACE.sub(" ", text)
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text
