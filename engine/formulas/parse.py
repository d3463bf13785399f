"""Turns typed text into a checked tree, or points at what is wrong with it."""

import re
from string import ascii_lowercase

from lark import Token, UnexpectedInput
from lark.exceptions import VisitError

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.formulas.builder import Builder, Fault
from descent_lab.engine.formulas.functions import CONSTANTS
from descent_lab.engine.formulas.grammar import CLOSE_BAR, OPEN_BAR, parser
from descent_lab.engine.formulas.tree import Node, fold

MAX_LENGTH = 1000
MAX_LEVELS = 50

# One character for one, so that positions in messages stay true.
_PLAIN_SYMBOLS = str.maketrans("−–—×·⋅∙÷（）₀₁₂₃₄₅₆₇₈₉", "---****/()0123456789")
_WORD_INDEX = re.compile(r"(?<![A-Za-z])([A-Za-zα-ω]|theta)\[ *([A-Za-z]|-\d+) *\]")
_LEFT_SIDE = re.compile(r"\s*\w+\s*(\([\w\s,]*\))?\s*:?=")


class TwoReadings(Fault):
    """Text that is a product only if a space or a * is put at this position."""


def parse_formula(text: str, field: str = "formula") -> Node:
    """A formula as people write it, with or without a leading `f(x) =`."""
    return _parse(text, field, "sum", whole_words=False)


def parse_condition(text: str) -> Node:
    """Comparisons joined by and, or and not."""
    plain = text.replace("≤", "<=").replace("≥", ">=").replace("≠", "!=").replace("||", " or ")
    return _parse(plain, "condition", "condition", whole_words=True)


def parse_expression(text: str) -> Node:
    """An expression in which names are whole words."""
    return _parse(text, "expression", "sum", whole_words=True)


def parse_part(text: str, first: int, what: str, field: str) -> Node:
    """The expression that starts at `first`. Messages call the whole text `what`."""
    return _parse(text, field, "sum", whole_words=True, first=first, what=what)


def _parse(
    text: str, field: str, start: str, whole_words: bool, first: int = 0, what: str = ""
) -> Node:
    what = what or f"the {field}"
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"{what.capitalize()} has {len(text):,} characters. The limit is {MAX_LENGTH:,}.", field
        )
    if not text.strip():
        raise InputError(f"{what.capitalize()} is empty.", field)
    plain = " " * first + text[first:].translate(_PLAIN_SYMBOLS)
    if not whole_words and (left := _LEFT_SIDE.match(plain)):
        plain = " " * left.end() + plain[left.end() :]
    try:
        plain = _pair_brackets(plain)
        try:
            reader = parser(start, whole_words).parse_interactive(plain)
            tokens = reader.exhaust_lexer()
            tree: Node = Builder().transform(reader.resume_parse())  # type: ignore[no-untyped-call]
            if not whole_words:
                _refuse_two_readings(tokens, plain)
        except UnexpectedInput as error:
            raise _explain(error, plain, field) from None
        except VisitError as error:
            raise error.orig_exc from None
        if fold(tree, _levels) > MAX_LEVELS:
            raise Fault(f"it nests more than {MAX_LEVELS} levels deep", 0)
    except Fault as fault:
        raise InputError(_point_at(text, what, fault), field) from fault
    return tree


def _refuse_two_readings(tokens: list[Token], text: str) -> None:
    """Side by side multiplies, but in e^2x and w[i] people seldom mean it to."""
    letters = {t.start_pos: t for t in tokens if t.type == "NAME" and len(t) == 1}
    if len({*letters.values()} - CONSTANTS.keys()) > 2:
        for word in re.finditer(
            "[A-Za-z]{3,}", "".join(letters.get(i, " ") for i in range(len(text)))
        ):
            if word[0].lower() not in ascii_lowercase:  # xyz is a product
                raise Fault(
                    f"“{word[0][:40]}” is not a function, and a variable is one letter; to "
                    f"multiply, write {'*'.join(word[0][:40])}",
                    word.start(),
                )
    if found := _WORD_INDEX.search(text):
        name, inside = found.groups()
        raise TwoReadings(
            f"an index must be a whole number, as in {name}[0]; to multiply, write {name}*{inside}",
            found.end(1),
        )
    for place, token in enumerate(tokens[1:-2], 1):
        after = tokens[place + 1 + (tokens[place + 1].type in ("MINUS", "PLUS")) :]
        if token.type != "POWER" or len(after) < 2 or after[0].type not in ("NUMBER", "NAME"):
            continue
        base, first, second = tokens[place - 1], after[0], after[1]
        # x^2y, (x + 1)^2y and sin^2x are read alike by everyone.
        usual = first.type == "NUMBER" and base.type != "NUMBER" and base not in CONSTANTS
        if second.type == "NAME" and second.start_pos == first.end_pos and not usual:
            power = text[token.end_pos : first.end_pos].strip()
            lead = base if base.type in ("NUMBER", "NAME") else "(…)"
            raise TwoReadings(
                f"this has two readings; write {lead}^({power}{second}) or {lead}^{power}*{second}",
                second.start_pos,
            )


def _point_at(text: str, what: str, fault: Fault) -> str:
    first = max(0, fault.position - 24)
    excerpt = re.sub(r"\s", " ", text[first : fault.position + 12])
    return (
        f"Can't read {what} at position {fault.position + 1}: {fault.message}.\n"
        f"{excerpt}\n{' ' * (fault.position - first)}^"
    )


def _pair_brackets(text: str) -> str:
    """Check that brackets pair up, and tell the opening bar of |x| from the closing one."""
    closers = {"(": ")", "[": "]", "{": "}", OPEN_BAR: CLOSE_BAR}
    marked, opened, previous = list(text), list[int](), "("
    for position, symbol in enumerate(text):
        if symbol == "|":
            in_bars = bool(opened) and marked[opened[-1]] == OPEN_BAR
            closes = in_bars and previous not in f"+-*/^{OPEN_BAR}"
            symbol = marked[position] = CLOSE_BAR if closes else OPEN_BAR
        if symbol in closers:
            opened.append(position)
            if len(opened) > MAX_LEVELS:
                raise Fault(f"it nests more than {MAX_LEVELS} levels deep", position)
        elif symbol in closers.values() and (not opened or closers[marked[opened.pop()]] != symbol):
            raise Fault(f"this “{text[position]}” closes nothing", position)
        previous = symbol.strip() or previous
    if opened:
        raise Fault(f"this “{text[opened[-1]]}” is never closed", opened[-1])
    return "".join(marked)


def _explain(error: UnexpectedInput, text: str, field: str) -> Fault:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        if field == "condition" and not re.search("[<>=]", text):
            return Fault("it needs a comparison, as in loss < 100", len(text.rstrip()))
        return Fault("it ends too soon", len(text.rstrip() or text))
    position = error.pos_in_stream or 0
    found = str(token or text[position]).replace(OPEN_BAR, "|").replace(CLOSE_BAR, "|")
    if found == "," and text[position + 1 : position + 2].isdigit():
        return Fault("write numbers with a decimal point and no commas, as in 0.5", position)
    if token is not None and token.type == "NUMBER":
        return Fault(f"an operator is missing before {found}", position)
    return Fault(f"“{found}” is not expected here", position)


def _levels(node: Node, below: list[int]) -> int:
    """Sums and products are flat however long they are."""
    return max(below, default=0) + (
        bool(below) and node.op not in ("+", "-", "*", "/", "and", "or")
    )
