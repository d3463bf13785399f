"""Breaks a long term into lines, at the loosest joints first."""

import re
from collections.abc import Iterator

from descent_lab.engine.formulas.terms import Term, on_one_line
from descent_lab.gui.maths.box import Box, below, beside
from descent_lab.gui.maths.typeset import Typesetter

_BEFORE_RELATION, _BEFORE_SUM, _BEFORE_FACTOR, _ANYWHERE = range(4)


def wrapped(setter: Typesetter, term: Term, width: float, indent: float = 1.0) -> Box:
    """Lines after the first are indented, in ems. A number is never split."""
    if (whole := setter.box(term)).width <= width:
        return whole
    hang = indent * setter.em
    lines: list[list[Box]] = [[]]
    room = width
    for piece in _pieces(setter, [term], width - hang, _BEFORE_RELATION):
        if piece.width > room and lines[-1]:
            lines.append([])
            room = width - hang
        lines[-1].append(piece)
        room -= piece.width
    indented = ((hang if index else 0.0, beside(line)) for index, line in enumerate(lines))
    return below(indented, 0.3 * setter.em)


def _pieces(setter: Typesetter, terms: list[Term], width: float, level: int) -> Iterator[Box]:
    """Runs of terms that each fit the width, split no more finely than they must be."""
    whole = beside(map(setter.box, terms))
    if whole.width <= width:
        yield whole
    elif level <= _ANYWHERE:
        for run in _runs(terms, level):
            yield from _pieces(setter, run, width, level + 1)
    elif parts := _opened(terms[0]):
        (term,) = terms
        for piece in _pieces(setter.setter_of(term), parts, width, _BEFORE_RELATION):
            yield setter.styled(piece, term)
    else:
        yield whole


def _opened(term: Term) -> list[Term]:
    if term.kind in ("prose", "word"):
        words = re.findall(r"\s*\S+\s*", term.text)
        parts = words if len(words) > 1 else [*term.text] if len(term.text) > 1 else []
        return [Term(term.kind, text) for text in parts]
    return list(on_one_line(term))


def _runs(terms: list[Term], level: int) -> Iterator[list[Term]]:
    run: list[Term] = []
    for term in terms:
        if run and _joint_before(term) <= level:
            yield run
            run = []
        run.append(term)
    yield run


def _joint_before(term: Term) -> int:
    if term.kind == "operator":
        return _BEFORE_SUM if term.mark in "+−" else _BEFORE_RELATION
    return _BEFORE_FACTOR if term.kind == "times" else _ANYWHERE
