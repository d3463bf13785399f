"""Converts lines that hold only short decimals, such as -12.5, without making a string of each.

A whole number of up to 15 digits and a power of ten are both exact as floats, so their quotient is
the nearest float, as `float` gives it.
"""

from functools import cache

import numpy as np

from descent_lab.engine.base.types import Floats, Ints

_MOST_DIGITS = 15
_POWERS = np.array([float(10**n) for n in range(_MOST_DIGITS + 1)])


def plain_numbers(text: str, delimiter: str, mark: str, width: int) -> Floats | None:
    """(width, lines), with NaN for an empty cell. None if the text holds anything else."""
    if text.find("\n") > width * (_MOST_DIGITS + len("-.,")):
        return None
    data = f"{text}\n".encode(errors="replace")
    digits = data.translate(_digits_and_spaces(delimiter), f"-{mark}".encode())
    if b"?" in digits:
        return None
    codes = np.frombuffer(data, np.uint8)
    is_line_end = codes == ord("\n")
    ends = np.flatnonzero(is_line_end | (codes == ord(delimiter)))
    last_cells = ends[width - 1 :: width]
    if len(ends) != width * np.count_nonzero(is_line_end) or not is_line_end[last_cells].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    negative = codes[starts] == ord("-")
    marks = np.flatnonzero(codes == ord(mark))
    if len(data) - len(digits) != len(marks) + np.count_nonzero(negative):
        return None  # a minus within a cell
    marked: slice | Ints = slice(None)  # the cells that hold a mark, which most often is all
    if len(marks) != len(ends) or ((marks < starts) | (marks > ends)).any():
        marked = np.searchsorted(ends, marks)
        if not np.diff(marked).all():
            return None  # two marks in a cell
    decimals, counts = np.zeros(len(ends), np.int64), ends - starts - negative
    decimals[marked] = ends[marked] - marks - 1
    counts[marked] -= 1
    filled = ends > starts
    if counts.max() > _MOST_DIGITS or (filled != (counts > 0)).any() or not filled.any():
        return None
    values = np.full(len(ends), np.nan)
    values[filled] = np.fromstring(digits, np.int64, sep=" ")
    values /= _POWERS[decimals]
    values *= 1.0 - 2 * negative
    return values.reshape(-1, width).T.copy()


@cache
def _digits_and_spaces(delimiter: str) -> bytes:
    """A table that keeps digits, ends each cell with a space, and gives "?" for the rest."""
    kept = {digit: digit for digit in "0123456789"} | {delimiter: " ", "\n": " "}
    return "".join(kept.get(chr(code), "?") for code in range(256)).encode()
