"""What a cell holds, judged by its shape: its text with every digit written as 9.

A million cells have only a few shapes, so each rule runs a few times and not a million.
"""

import datetime
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property, lru_cache

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.reading.date_forms import date_form
from descent_lab.engine.data.reading.number_forms import SURE_POINT, number_form

# One letter each, so that the kinds of a row's cells make a string.
NUMBER, MEASURE, DATE, TEXT, MISSING, EMPTY = "nudtme"
VALUES = NUMBER + MEASURE + DATE
GAPS = MISSING + EMPTY

DELIMITER = "\0"  # removed from all text that is read, so no cell holds it
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
# East Asian keyboards type wide letters and digits.
_USUAL_FORMS = str.maketrans(
    {chr(ord(c) + 0xFEE0): c for c in string.ascii_letters + string.digits} | {SURE_POINT: "."}
)
_MISSING = re.compile(
    r"'?[-–—?*._/]+|<?n[./]?[ad]\.?>?|'?[-+]?(?:nan|inf|infinity|∞)|nat|null|none|nil|missing|"
    r"unknown|\\n|#+|#(?:n/a|nv|div/9!|value!|ref!|name\?|num!|null!)|err:999|[$€£] *-|…|"
    r":(?: [a-z]{1,3})?",
    re.IGNORECASE,
)

# A spreadsheet would run text that begins like this, so it is saved behind an apostrophe.
FORMULA_START = re.compile(r"'*+\s*+[-=+@]\s*+\S")


def shape_of(text: str) -> str:
    # Translating bytes is many times faster than translating text that is not ASCII.
    return text.encode(errors="replace").translate(_NINES).decode()


@lru_cache(maxsize=8192)
def kind_of_shape(shape: str) -> str:
    if not shape.strip():
        return EMPTY
    if _MISSING.fullmatch(shape.strip()):
        return MISSING
    if date_form(shape):
        return DATE
    if form := number_form(shape):
        return MEASURE if form.has_word else NUMBER
    return TEXT


def kinds_of(cells: Sequence[str]) -> str:
    shapes = shape_of(DELIMITER.join(cells)).split(DELIMITER) if cells else []
    return "".join(map(kind_of_shape, shapes))


def as_written(cell: str) -> str:
    text = cell.strip()
    if not text.isascii():  # spellings that mean the same must not make two labels
        text = unicodedata.normalize("NFC", text).translate(_USUAL_FORMS)
    return text[1:] if text[:1] == "'" and FORMULA_START.match(text) else text


def spell(cell: object) -> str:
    """A typed cell, from a workbook or another structured file, as text with only one reading."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0").replace(".", SURE_POINT)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    return "" if cell is None else str(cell).replace(DELIMITER, "")


class Cells:
    """A piece of one column, packed into a single string to save memory."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.packed = DELIMITER.join(cells)
        self._count = len(cells)

    def __len__(self) -> int:
        return self._count

    def unpack(self) -> list[str]:
        return self.packed.split(DELIMITER)

    def shapes(self) -> list[str]:
        return shape_of(self.packed).split(DELIMITER)

    def rows_shaped(self, wanted: Set[str]) -> set[int]:
        return {row for row, shape in enumerate(self.shapes() if wanted else ()) if shape in wanted}

    @cached_property
    def shape_counts(self) -> Counter[str]:
        return Counter(self.shapes())


class Labels(Cells):
    """Cells that are known to be text, whatever they look like."""


# A piece of a column. Plain numbers are converted as they are read; the rest wait as text
# until the whole column has been seen.
Piece = Cells | Floats
PIECE_ROWS = 16_384  # few enough that the window's thread gets its turn


def in_pieces(cells: Sequence[object], kind: type[Cells] = Cells) -> list[Piece]:
    starts = range(0, len(cells), PIECE_ROWS)
    return [kind([spell(cell) for cell in cells[at : at + PIECE_ROWS]]) for at in starts]
