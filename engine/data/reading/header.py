"""Recognising the row that names the columns, and lining its cells up with them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.cells import EMPTY, GAPS, NUMBER, TEXT
from descent_lab.engine.data.reading.pattern import Pattern
from descent_lab.engine.data.reading.rows import Row
from descent_lab.engine.data.reading.splitting import Splitter, aligned_like, split_at_wide_gaps

_MARKER = re.compile(r"\s*+(?:#++(?! of )|%++(?=\s|\w++\s)|//++|!++)\s*+(?:\w++:\s++)?")
_YEAR = re.compile(r"(?:18|19|20)\d\d")
_SPLIT_NUMBER = re.compile(r",[-$]?\d+,(?:\d\d?|\d{3}(?:\.\d+)?)$")
_UNIT = re.compile(
    r"[(\[<].*[)\]>]|in .+|-|[%‰$€£¥℃]|°.?|deg(?:rees?)? ?[cf]?|units?|text|date|count|"
    r"int(?:eger)?|float|real|double|numeric|string|continuous|discrete|class|meta|"
    r"(?:'?000s?|1,?000s?|thousands?|millions?|billions?)(?: .+)?|"
    r"(?:[kmcµμnd]?(?:m|g|s|l|v|a|w|j|n|pa|hz|wh|mol)|sq\.? ?(?:ft|m)|ft|in|mi|lbs?|oz|k|c|f|h|"
    r"hrs?|min|sec|yrs?|mph|mpg|rpm|ppm|psi|bar|ohms?|usd|eur|gbp|chf|kcal|hp|db|rad|"
    r"(?:year|month|week|day|hour|minute|second|met(?:er|re)|dollar|euro|pound|gram|volt|mile)s?|"
    r"inches|feet|percent)(?:\^?[23²³])?(?:/\w{1,5}(?:\^?[23])?)?",
    re.IGNORECASE,
)


def is_units(row: Row) -> bool:
    """Whether most of its cells are units of measure."""
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled if len(cell) < 40)
    return not row.is_comment and 2 * units > len(row.filled) and NUMBER not in row.kinds


def is_numbered_header(row: Row, below: Sequence[Row], pattern: Pattern) -> bool:
    """Whether a row of numbers is a header: years, or the 0, 1, 2 that pandas writes."""
    if not below:
        return False
    if _are_years(row, pattern):
        return 2 * sum(_are_years(other, pattern) for other in below[:6]) <= len(below[:6])
    if len(row.value_places) > 1 and holds_only_years(row) and len(below) > 1:
        # 1990, 2020 over 12.5, 31.0: years at any interval, over numbers of another size.
        cells = [c for other in below[:50] for c in other.cells]
        return not any(re.match(r"\W*\d[ .,]?\d{3}(?!\d)", cell) for cell in cells)
    cells = [cell.strip() for cell in row.cells]
    counted = [str(number) for number in range(len(cells))]
    if cells == ["", *counted[:-1]]:
        return len(cells) > 2 and below[0].cells[0].strip() == "0"
    fractions = all("." in cell for other in below[:5] for cell in other.cells)
    return len(cells) > 2 and cells == counted and fractions


def holds_only_years(row: Row) -> bool:
    return all(_YEAR.fullmatch(row.cells[place].strip()) for place in row.value_places)


def _are_years(row: Row, pattern: Pattern) -> bool:
    cells = [row.cells[place].strip() for place in row.value_places]
    if len(cells) < max(2, len(pattern.places) - 1):
        return False
    if not holds_only_years(row):
        return False
    steps = [int(later) - int(earlier) for earlier, later in pairwise(cells)]
    return all(0 < step <= 10 for step in steps) or all(-10 <= step < 0 for step in steps)


def names_in(
    row: Row, body: Sequence[Row], pattern: Pattern, separator: str | None
) -> list[str] | None:
    """The row's cells, one to a column, if it could be the header of these rows."""
    if not row.kinds.strip(GAPS) or (pattern.is_data(row) and not pattern.count_labels(row)):
        return None
    for cells in _splittings(row, body, pattern, separator):
        exact = separator == "spaces" or (row.is_comment and cells is not row.cells)
        if exact and len(cells) != pattern.width:
            continue
        lined_up = Row(row.line, cells)
        labels, places = pattern.count_labels(lined_up), pattern.places
        corner_is_empty = lined_up.kinds_at(places[:1]) == EMPTY
        enough = 2 * labels + corner_is_empty > len(places) and labels > 0
        # "country, 2019, 2020, change" names its columns too.
        if enough or (labels and _are_years(lined_up, Pattern(lined_up))):
            return list(cells)
    too_short = pattern.is_heading(row) and len(row.cells) < pattern.width
    if (
        too_short
        and body
        and row.line + 1 == body[0].line
        and _may_be_split_numbers(body, separator)
    ):
        return list(row.cells)  # for check_not_oversplit to refuse
    return None


def _splittings(
    row: Row, body: Sequence[Row], pattern: Pattern, separator: str | None
) -> Iterator[Sequence[str]]:
    """The ways to read the row as names, likeliest first."""
    text, cells = row.text, row.cells
    marker = _MARKER.match(text or "".join(cells[:1]))
    # In "#,area,price" and "% sold,price" the sign is part of a name.
    is_name = row.filled[0] == "#" or (row.filled[0][0] == "%" and separator != "spaces")
    if marker and not (is_name and len(cells) == pattern.width):
        text = text[marker.end() :]
        if separator:
            cells = Splitter(separator).split([text])[0]
        else:
            cells = [cells[0][marker.end() :], *cells[1:]]
    if separator == "spaces":  # the rows may have been split in a way that joins words
        yield Splitter("spaces").split([text])[0]
    if separator == "spaces" and (label := re.match(r"\s*+\w++:\s", text)):
        yield text[label.end() :].split()  # NIST's "Data: y x"
    if not marker and len(cells) == pattern.width - 1 and _has_row_names(row, body, separator):
        if separator == "spaces" and len(wide := split_at_wide_gaps(text)) == pattern.width:
            yield wide
        yield ["", *cells]
    yield cells
    if separator == "tab" and len(row.filled) == pattern.width:
        yield row.filled
    if separator == "spaces" or (separator and marker):
        words = Splitter("spaces").split([text])[0]
        yield [cell for cell in re.split("[,;]", text) if cell.strip()]
        yield split_at_wide_gaps(text)
        yield re.findall(r"\S++(?:\s++[(\[][^()\[\]]*+[)\]])?", text)  # area (m2) price ($)
        if "  " in text.strip():
            yield aligned_like([other.text for other in body])(text)
        if len(words) == pattern.width - 1 and not marker and _has_row_names(row, body, separator):
            yield ["", *words]


def _may_be_split_numbers(body: Sequence[Row], separator: str | None) -> bool:
    return separator == "comma" and all(_SPLIT_NUMBER.search(row.text[-30:]) for row in body)


def _has_row_names(header: Row, body: Sequence[Row], separator: str | None) -> bool:
    """Whether the first column could be row names, which R and pandas leave out of the header."""
    firsts = [row.cells[0].strip() for row in body]
    if not (body and all(firsts)) or len(set(firsts)) < len(firsts):
        return False
    if all(row.kinds.endswith(EMPTY) for row in body):
        return False  # the extra cell is a separator at the end of each line
    if header.text.startswith('"') and all(row.text.startswith('"') for row in body):
        return True
    indented = header.text.startswith(" ")
    if len(body[0].cells) == 2 and not indented:
        return False  # one word above two columns is a title
    if _may_be_split_numbers(body, separator):
        return False
    if all(row.kinds[0] != NUMBER for row in body):
        return True
    if separator in ("spaces", "tab") and (indented or TEXT not in body[0].kinds):
        return all(first.isdecimal() for first in firsts)
    return any(firsts == [str(n) for n in range(at, at + len(firsts))] for at in (0, 1))


def check_not_oversplit(header: Row, names: Sequence[str], pattern: Pattern) -> None:
    """Refuse 150,6,450 under two names: a comma inside a number has split it."""
    beyond = pattern.example.kinds[len(names) :]
    if beyond.startswith(NUMBER) or (
        beyond.startswith(TEXT) and pattern.places[-1] >= len(names) - 1
    ):
        raise InputError(
            f"Line {header.line} names {len(names)} columns, but line {pattern.example.line} has "
            f"{pattern.example.reach} values. If the numbers hold commas, put them in quotes or "
            "separate them with semicolons. If that line is not the header, use --header 0.",
            "header",
        )
