"""Printed text as tidy lines: without warnings and wrappers, and with one way to write a number."""

import re
import unicodedata
from collections.abc import Iterator

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress

MAX_CHARACTERS = 5_000_000
MAX_LINES = 100_000
MAX_TOKENS = 4 * MAX_LINES  # a whole history may be on one line
TOO_LONG = (
    f"The trace is too long: the limit is {MAX_LINES:,} lines or rows, {MAX_CHARACTERS:,} "
    f"characters, and {MAX_TOKENS:,} numbers and words on one line. Print only every 100th step, "
    "or give the first part."
)

# Every repeat is bounded or possessive, so that no text makes a pattern slow.
UNSIGNED = r"(?:\d++(?:\.\d*+)?+|\.\d++)(?:e[-+]?\d++)?+"
_TO_ONES = str.maketrans("023456789", "111111111")
_SIGNED = rf"(?<![\w.])-?{UNSIGNED}"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


_WARNING = re.compile(
    r"Warning:|^warning:|^Traceback|^ *+File \""
    r"|^(?:Overflow|Value|ZeroDivision|FloatingPoint)Error",
    re.MULTILINE,
)
_SOURCE_CODE = re.compile(r"\s.*?(?:[*@^]|[-+/]=|return |[a-z)\]] ?[-+] ?[a-z(]|np\.(?!float))")
_CHATTER = _pattern(
    r"^(?:>>>|\$ |In \[|PS |[a-z]:\\|Process finished|\[\d++ rows x|Name: )"
    r"|\b(?:expected|sklearn|polyfit|normal equations?|closed.form|we predict)\b"
)
_REWRITES = [
    (_pattern(pattern), replacement)
    for pattern, replacement in (
        (r"^ *+\[,1\] *+$", ":"),  # R's heading for a column of numbers
        (r"^ *+\[\d++,?\] ++(?=[-\d\"]|nan|inf)|\[,\d++\]|^ *+\[1\] (?=\w)", ""),  # R's row labels
        (r"\x1b\[[\d;]{0,20}[a-z]|^Out ?\[\d++\]:", ""),
        (r"\b\d{4}-\d\d-\d\d(?:T|\b)|(?<![\d.])\d\d?:\d\d:\d\d(?:[.,]\d++)?", " "),
        (r"\b(?:grad_fn|dtype|device|requires_grad)[=:] ?[\w<>'.:]++|\bshape=\([\d, ]*+\)", ""),
        (r"\b(?:np\.|numpy\.|tf\.)?(?:float\d*+|int\d++|array|tensor|matrix)(?=\()|\bnumpy=", ""),
        (r"\b(?:by|with|from|using) gradient descent|\bgradient descent", ""),
        (r"\b(theta|θ|beta|β|[wbxp]|params?|weights?|coefs?)_?[\[({](\d\d?)[\])}]", r"\1\2"),
        (r"\b(theta|θ|beta|β) (\d\d?)(?= ?[:=])", r"\1\2"),
        (r"\b(theta|θ|beta|β) ([01])([ \t,;|]++)\1 ([12])(?![.\d])", r"\1\2\3\1\4"),
        (r"\b(\w) value\b", r"\1"),
        (r"\b[fj]['′] ?\([^()\n]{0,60}\)|[∂∇δ]\w*+(?:/∂\w++)?|\bd\w{1,5}/d\w++", " gradient "),
        (r"\b(?:[fjl]|cost|loss) ?\((?:[^\W\d]\w{0,9},? ?){1,3}\)", " loss "),
        (r"\b[fj]\(([-+\d.e, \[\]]{1,200})\) ?=", r" point \1 loss "),
        (r"\b(epoch|iter|iteration|step)([ :\[#]{0,9}\d++) ?(?:/|of) ?\d++", r"\1 \2"),
        (r"^ *+\d++/\d++ (?:\[[=>.]++\]|━++)", ""),  # a progress bar
        (r"^ *+\[? *+(\d++) ?/ ?\d++\]?(?= *+[a-z:|,])", r"step \1"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (r"(?<=[x\d]) ?\+ ?-(?=\d)(?<!e\+-)", " - "),
        (rf"= ?({_SIGNED}) ?[*·]? ?x ?([-+]) ?({UNSIGNED})", r" slope \1 intercept \2\3"),
        (rf"= ?({_SIGNED}) ?([-+]) ?({UNSIGNED}) ?[*·]? ?x\b", r" intercept \1 slope \2\3"),
    )
]
# Commas that separate values: beside a decimal point, in a chain, or in a header.
_NOT_DECIMAL_COMMAS = _pattern(r"\d\.\d|,\d++(?:e[-+]?\d++)?,\d|\d,-|^\w++,[^\W\d][\w,]*+$")
_THOUSANDS = _pattern(
    r"(?<=[ \t=:$])-?[1-9]\d{0,2}(?:,\d{3})++(?=(?:\.\d++)?+(?!,?[-\d]))"
    r"|^[1-9]\d{0,2}(?:,\d{3})++(?=[ \t:]++\S)"
)


def tidy_lines(text: str, progress: Progress) -> list[str]:
    if len(text) > MAX_CHARACTERS or len(lines := text.splitlines()) > MAX_LINES:
        raise InputError(TOO_LONG, "trace")
    shapes = _shapes("\n".join(lines))
    has_chatter = _WARNING.search(shapes) or _CHATTER.search(shapes)
    kept = _without_chatter(lines) if has_chatter else filter(str.strip, lines)
    text = unicodedata.normalize("NFKC", "\n".join(kept))
    if len(text) > MAX_CHARACTERS:  # one character may stand for eighteen
        raise InputError(TOO_LONG, "trace")
    text = text.replace("−", "-").replace("∞", "inf").replace("\ufeff", "")
    if _NOT_DECIMAL_COMMAS.search(text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    else:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    shapes = _shapes(text)
    for index, (pattern, replacement) in enumerate(_REWRITES):
        progress(index / len(_REWRITES))
        shapes, matches = pattern.subn(replacement, shapes)
        text = pattern.sub(replacement, text) if matches else text
    return list(_with_arrays_joined(text.split("\n")))


def _shapes(text: str) -> str:
    """The lines that differ in more than their digits. A long log has few, so they are quick."""
    return "\n".join(dict.fromkeys(text.translate(_TO_ONES).split("\n")))


def _without_chatter(lines: list[str]) -> Iterator[str]:
    after_warning = False
    for line in lines:
        quoted_source = after_warning and _SOURCE_CODE.match(line)
        after_warning = bool(_WARNING.search(line))
        if line.strip() and not (after_warning or quoted_source or _CHATTER.search(line)):
            yield line


def _with_arrays_joined(lines: list[str]) -> Iterator[str]:
    """numpy prints a column or a long array over several lines."""
    held: list[str] = []
    depth = 0
    for line in lines:
        if held and line.lstrip()[:1].isalpha() and line.lstrip()[:3] not in ("nan", "inf"):
            yield from held  # the bracket was never closed
            held, depth = [], 0
        held.append(line)
        depth += line.count("[") - line.count("]")
        if depth <= 0:
            yield " ".join(held)
            held, depth = [], 0
    yield from held
