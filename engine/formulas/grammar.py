"""The grammar of typed mathematics."""

import re
from functools import cache

from lark import Lark

from descent_lab.engine.formulas.functions import ALIASES, FUNCTIONS, GREEK, PAIR_FUNCTIONS

OPEN_BAR, CLOSE_BAR = "⟦", "⟧"
# As on paper, and in Python, R, Octave and LaTeX: w0, w_0, w[0], w[[0]], w(0) and w_{0}.
INDEX = r"_?([0-9]+|\[\[[0-9]+\]\]|\[ *[0-9]+ *\]|\( *[0-9]+ *\)|\{[0-9]+\})"

# A side-by-side product has no sign or bare number on its right: x -2 subtracts, x 2 is a slip.
# `sin 2x` takes the whole run of simple factors; `sin(x)y` takes only the bracket.
_GRAMMAR = r"""
?condition: both | condition OR both -> either
?both: negation | both AND negation -> both
?negation: comparison | NOT negation -> negation | "(" condition ")"
comparison: sum (COMPARE sum)+

?sum: product | sum PLUS product -> binary | sum MINUS product -> binary
?product: signed
    | product TIMES signed -> binary
    | product OVER signed -> binary
    | product factor -> side_by_side
?signed: numeral | factor | MINUS signed -> negate | PLUS signed -> positive
?numeral: NUMBER -> number | NUMBER exponent -> number_power
?factor: simple | compound
?simple: NAME -> name | NAME exponent -> name_power
?compound: closed | closed exponent -> power
    | FUNCTION run -> apply
    | FUNCTION function_power run -> apply_power
?closed: bracket
    | "⟦" sum "⟧" -> absolute
    | FUNCTION bracket -> apply
    | FUNCTION "⟦" sum "⟧" -> apply_absolute
    | FUNCTION function_power bracket -> apply_power
    | PAIR_FUNCTION "(" sum "," sum ")" -> apply_pair
    | CLIP "(" sum "," sum "," sum ")" -> clip
?bracket: "(" sum ")" | "[" sum "]" | "{" sum "}"
?run: numeral | simple | run simple -> side_by_side
exponent: POWER signed | SUPERSCRIPT
function_power: POWER NUMBER -> counted_power | POWER MINUS NUMBER -> inverse_power
    | SUPERSCRIPT -> exponent

POWER.2: "^" | "**"
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">" | "="
OR.3: /or\b/i
AND.3: /and\b/i | "&&" | "&"
NOT.3: /not\b/i
SUPERSCRIPT: /[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
%ignore /\s+/
%ignore MODULE
MODULE.4: /(np|numpy|math)\./
"""


def _one_of(words: list[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))


@cache
def parser(start: str, whole_words: bool) -> Lark:
    """With `whole_words`, `loss` is one name. Without, `xy` is x times y."""
    if whole_words:
        name, end = r"[A-Za-zα-ω][A-Za-z0-9_₀-₉]*", r"(?![A-Za-z0-9_])"
    else:
        name, end = rf"pi|π|e(?![0-9_[])|({_one_of([*GREEK])}|[A-Za-zα-ω])({INDEX})?", ""
    terminals = (
        f"NAME: /{name}/\n"
        f"FUNCTION.2: /(?ai:{_one_of([*FUNCTIONS, *ALIASES])}){end}/\n"
        f"PAIR_FUNCTION.2: /(?ai:{_one_of([*PAIR_FUNCTIONS])}){end}/\n"
        f"CLIP.2: /(?ai:clip){end}/\n"
    )
    return Lark(_GRAMMAR + terminals, start=start, parser="lalr")
