"""Breaks a long term into lines, at the loosest joints first."""

import re
from collections.abc import Iterator, Sequence

from descent_lab.engine.formulas.terms import Term, on_one_line
from descent_lab.gui.maths.box import Box, below, beside
from descent_lab.gui.maths.typeset import Typesetter

ROW_GAP = 0.22  # in ems
_AT_SPACE, _BEFORE_RELATION, _BEFORE_SUM, _BEFORE_FACTOR, _ANYWHERE, _NOWHERE = range(6)
_TIMES = Term("times", "·", mark="×")


def wrapped(setter: Typesetter, term: Term, width: float, indent: float = 1.0) -> Box:
    """Rows after the first are indented, in ems. A number is never split."""
    return below([(0.0, row) for row in broken(setter, term, width, indent)], ROW_GAP * setter.em)


def broken(setter: Typesetter, term: Term, width: float, indent: float = 1.0) -> list[Box]:
    if (whole := setter.box(term)).width <= width:
        return [whole]
    hang = Box(indent * setter.em)
    rows: list[list[Box]] = [[]]
    room = width
    for piece, is_factor in _pieces(setter, [term], width - hang.width, _AT_SPACE):
        if piece.width > room and rows[-1]:
            # A product that was only implied has to be said.
            rows.append([hang, setter.box(_TIMES)] if is_factor else [hang])
            room = width - sum(box.width for box in rows[-1])
        rows[-1].append(piece)
        room -= piece.width
    return [beside(row) for row in rows]


def _pieces(
    setter: Typesetter, terms: Sequence[Term], width: float, level: int
) -> Iterator[tuple[Box, bool]]:
    """Runs that each fit the width, split no more finely than they must be.

    Each comes with whether it starts with an implied product.
    """
    whole, is_factor = (
        beside(map(setter.box, terms)),
        terms[0].kind == "times" and not terms[0].mark,
    )
    if whole.width + is_factor * setter.em <= width:
        yield whole, is_factor
    elif level <= _ANYWHERE:
        for run in _runs(terms, level):
            yield from _pieces(setter, run, width, level + 1)
    elif parts := _opened(last := terms[-1]):
        inner, signs = setter.setter_of(last), terms[:-1]
        for piece, starts in _pieces(inner, [*signs, *parts], width, _AT_SPACE):
            yield setter.styled(piece, last), starts
    else:
        yield whole, is_factor


def _opened(term: Term) -> Sequence[Term]:
    """A long name is split between any two letters."""
    if term.kind == "power" and not term.text:  # an exponent that has already left its base
        return []
    if term.kind not in ("prose", "word"):
        return on_one_line(term)
    is_long = len(term.text) > 12 and not re.fullmatch(r"[\W\d]*", term.text)
    return [Term("word", sign) for sign in term.text] if is_long else []


def _words(terms: Sequence[Term]) -> Iterator[Term]:
    for term in terms:
        if term.kind in ("prose", "word") and " " in term.text:
            yield from (term._replace(text=text) for text in re.findall(r"\S*\s+|\S+", term.text))
        else:
            yield term


def _runs(terms: Sequence[Term], level: int) -> Iterator[list[Term]]:
    run: list[Term] = []
    for term in _words(terms):
        if run and _joint(run[-1], term) <= level:
            yield run
            run = []
        run.append(term)
    yield run


def _joint(before: Term, after: Term) -> int:
    if before.kind != "operator" and before.text.endswith(" "):
        return _AT_SPACE
    if "prose" in (before.kind, after.kind) or after.kind == "comma":
        return _NOWHERE
    if after.kind == "operator":
        return _BEFORE_SUM if after.mark in "+−" else _BEFORE_RELATION
    if after.kind == "times":
        return _BEFORE_FACTOR
    is_opening = before.kind == "word" and (before.mark or before.text in ("(", "√(", "−"))
    return (
        _NOWHERE if is_opening or before.kind in ("operator", "times", "summation") else _ANYWHERE
    )
