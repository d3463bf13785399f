"""A small change to a program's text."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from descent_lab.engine.checking.programs.source import Script

Change = tuple[int, int, str]  # what is between two offsets becomes this text


@dataclass(frozen=True, eq=False)
class Edit:
    """`note` says what is wrong at `node`, if this edit turns out to put it right."""

    node: Any
    changes: tuple[Change, ...]
    note: str
    rank: int  # the commoner the mistake, the lower
    # It takes out or swaps something that an unusual model could well have.
    may_simplify: bool = False

    @property
    def line(self) -> int:
        return int(self.node.lineno)

    def applied(self, text: str) -> str:
        for start, end, new in sorted(self.changes, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def replacing(program: Script, node: Any, text: str, note: str, rank: int, **more: Any) -> Edit:
    """Brackets that are not needed are taken out again by `tidied`."""
    text = text if isinstance(node, ast.stmt) or text.isidentifier() else f"({text})"
    return Edit(node, ((*program.extent(node), text),), note, rank, **more)


def repeated(edits: Iterable[Edit]) -> Iterator[Edit]:
    """A mistake is often made once for each parameter, on neighbouring lines."""
    alike: dict[tuple[str, int], list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.rank <= 4 and len(edit.changes) == 1:
            alike[edit.note, edit.rank].append(edit)
    for group in alike.values():
        group.sort(key=lambda edit: edit.changes)
        for count in (2, 3):
            for first in range(len(group) - count + 1):
                some = group[first : first + count]
                changes = tuple(edit.changes[0] for edit in some)
                is_apart = all(a[1] <= b[0] for a, b in pairwise(changes))
                if is_apart and some[-1].line - some[0].line <= 2 * count:
                    yield replace(some[0], changes=changes, rank=some[0].rank + 2)


def tidied(edit: Edit, text: str) -> str:
    """The edited text, without the brackets that the edit added needlessly."""
    meaning = ast.dump(ast.parse(edit.applied(text)))
    for place in range(len(edit.changes)):
        start, end, new = edit.changes[place]
        for opening in reversed([at for at, letter in enumerate(new) if letter == "("]):
            barer = _without_brackets(new, opening)
            changes = (*edit.changes[:place], (start, end, barer), *edit.changes[place + 1 :])
            was_written = new[opening : _closing(new, opening) + 1] in text[start - 1 : end + 1]
            with suppress(SyntaxError):
                shorter = replace(edit, changes=changes)
                if not was_written and ast.dump(ast.parse(shorter.applied(text))) == meaning:
                    edit, new = shorter, barer
    return edit.applied(text)


def _closing(text: str, opening: int) -> int:
    depth = 0
    for place in range(opening, len(text)):
        depth += (text[place] == "(") - (text[place] == ")")
        if not depth:
            return place
    return len(text)


def _without_brackets(text: str, opening: int) -> str:
    closing = _closing(text, opening)
    return text[:opening] + text[opening + 1 : closing] + text[closing + 1 :]
