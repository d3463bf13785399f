"""Splits a program's lines into runs of one colour."""

from typing import Any, Literal

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

Kind = Literal["", "keyword", "literal", "comment", "call"]
Line = list[tuple[str, Kind]]

_KINDS: tuple[tuple[Any, Kind], ...] = (
    (Comment, "comment"),
    (String.Doc, "comment"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (String, "literal"),
    (Number, "literal"),
)


def coloured_lines(text: str) -> list[Line]:
    lines: list[Line] = [[]]
    for at, token, piece in PythonLexer().get_tokens_unprocessed(text):
        is_call = is_token_subtype(token, Name) and text.startswith("(", at + len(piece))
        kinds = (kind for family, kind in _KINDS if is_token_subtype(token, family))
        kind: Kind = "call" if is_call else next(kinds, "")
        for place, part in enumerate(piece.split("\n")):
            if place:
                lines.append([])
            if part:
                lines[-1].append((part, kind))
    return lines
