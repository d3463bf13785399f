"""Mathematics as it is written. The window's typesetting, plain text and LaTeX all read this."""

import re
from typing import NamedTuple

from descent_lab.engine.base.numerals import SUPERSCRIPTS

SUM, SIGN, PRODUCT, POWER, ATOM = range(1, 6)  # how tightly a term holds together
_DEEPEST = 6  # outside this many fractions, powers and brackets, a term is written on one line
_FROM_SCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789" * 2)
_SYMBOL = re.compile(r"(.+?)(\u0302?)(?:([₀-₉]+)|\[(.+)\])?([⁰¹²³⁴-⁹]*)(′*)", re.DOTALL)


class Term(NamedTuple):
    """`kind` is the name of the function below that made it, or "times"."""

    kind: str
    text: str  # all of it, on one line
    parts: tuple["Term", ...] = ()
    mark: str = ""  # what is typeset for a sign, or round the part in brackets
    strength: int = ATOM
    depth: int = 0
    quantity: str = ""  # "model", "loss", "gradient" or "next", if it stands for one
    bold: bool = False

    def __str__(self) -> str:
        return self.text

    def of(self, quantity: str, bold: bool = False) -> "Term":
        return Term(*self[:6], quantity, bold)


class SymbolParts(NamedTuple):
    """m̂₁′ taken apart."""

    stem: str
    hat: bool
    below: str
    above: str
    primes: str


def numeral(text: str) -> Term:
    """A number as `show` writes it. 2e-6 is typeset as 2×10⁻⁶."""
    strength = SIGN if text[0] == "−" else POWER if re.search(r"\de", text) else ATOM
    return Term("numeral", text, strength=strength)


def is_scientific(term: Term) -> bool:
    """Typeset, 2×10⁻⁶ is a product, and may need brackets that 2e-6 does not."""
    return term.kind == "numeral" and term.strength == POWER


def letter(text: str) -> Term:
    """A symbol such as x, θ₀′, ŷ, x² or ∇J. In v[x], the x is a subscript."""
    return Term("letter", text)


def word(text: str) -> Term:
    """Upright and just as it is, like a function's name or a column's."""
    return Term("word", text)


def prose(text: str) -> Term:
    """Words beside the maths, in the window's own font."""
    return Term("prose", text)


def operator(sign: str) -> Term:
    """A sign with space on each side: +, −, =, ←, <. A line may break before it."""
    return Term("operator", f" {sign} ", mark=sign)


def row(*terms: Term, strength: int = SUM) -> Term:
    parts: list[Term] = []
    for term in terms:
        plain = term.kind == "row" and not term.quantity and not term.bold
        parts += term.parts if plain else (term,)
    text, depth = "".join([t.text for t in terms]), max([t.depth for t in terms], default=0)
    return Term("row", text, tuple(parts), "", strength, depth)


def joined(sign: str, *terms: Term) -> Term:
    """As in joined("=", left, right). With ",", a list."""
    between = Term("comma", ", ") if sign == "," else operator(sign)
    return row(*[part for term in terms for part in (between, term)][1:])


def brackets(inner: Term, pair: str = "()") -> Term:
    return _nested("brackets", f"{pair[0]}{inner.text}{pair[1]}", (inner,), ATOM, pair)


def group(inner: Term) -> Term:
    """Brackets that are needed only on one line, as round a numerator."""
    return Term("group", f"({inner.text})", (inner,), depth=inner.depth)


def fraction(top: Term, bottom: Term) -> Term:
    strength = SIGN if top.text[0] == "−" else PRODUCT
    return _nested("fraction", f"{top.text}/{bottom.text}", (top, bottom), strength)


def power(base: Term, exponent: Term) -> Term:
    raised = exponent.parts[0].text if exponent.kind == "group" else exponent.text
    if re.fullmatch(r"−?\d+|t", raised):
        text = base.text + raised.replace("−", "-").translate(SUPERSCRIPTS)
    else:
        text = f"{base.text}^{exponent.text}"
    return _nested("power", text, (base, exponent), POWER)


def root(inner: Term) -> Term:
    return _nested("root", f"√({inner.text})", (inner,), ATOM)


def summation(inner: Term) -> Term:
    return row(Term("summation", "Σ"), inner, strength=PRODUCT)


def _nested(kind: str, text: str, parts: tuple[Term, ...], strength: int, mark: str = "") -> Term:
    term = Term(kind, text, parts, mark, strength, 1 + max([part.depth for part in parts]))
    if term.depth <= _DEEPEST:
        return term
    return row(*on_one_line(term), strength=strength)._replace(text=text)


def on_one_line(term: Term) -> tuple[Term, ...]:
    """Its parts side by side, for when it is too wide or too deep to be stacked."""

    def enclosed(part: Term) -> tuple[Term, ...]:
        if part.kind == "group":
            return word("("), *part.parts, word(")")
        if part.kind == "fraction" or is_scientific(part):
            return word("("), part, word(")")
        return (part,)

    match term.kind, term.parts:
        case "brackets", (inner,):
            return word(term.mark[0]), inner, word(term.mark[1])
        case "root", (inner,):
            return word("√("), inner, word(")")
        case "group", _:
            return enclosed(term)
        case "fraction", (top, bottom):
            return *enclosed(top), Term("times", "/", mark="/"), *enclosed(bottom)
        case "power", (base, exponent) if exponent.kind in ("numeral", "letter"):
            return base, Term("power", "", (word(""), exponent))
        case "power", (base, exponent):
            return base, word("^"), *enclosed(exponent)
    return term.parts


def flattened(term: Term) -> Term:
    """With no fraction stacked."""
    if term.kind == "group" and term.parts[0].kind == "fraction":
        return brackets(flattened(term.parts[0]))
    if term.kind == "fraction":
        top, bottom = (brackets(p.parts[0]) if p.kind == "group" else p for p in term.parts)
        if is_scientific(bottom):
            bottom = brackets(bottom)
        parts = top, Term("times", "/", mark="/"), bottom
        return term._replace(kind="row", parts=tuple(map(flattened, parts)))
    return term._replace(parts=tuple(map(flattened, term.parts)))


def split_letter(text: str) -> SymbolParts:
    found = _SYMBOL.fullmatch(text.replace("ŷ", "y\u0302"))
    stem, hat, digits, name, above, primes = found.groups("") if found else [""] * 6
    below = name or digits.translate(_FROM_SCRIPTS)
    return SymbolParts(stem, bool(hat), below, above.translate(_FROM_SCRIPTS), primes)


def split_numeral(text: str) -> tuple[str, str]:
    """What is on the line, and the power of ten: 2×10 and −6. 1e-6 is just 10⁻⁶."""
    if not (found := re.fullmatch(r"(−?)([\d.]+)e(-?\d+)", text)):
        return text, ""
    sign, digits, exponent = found.groups()
    return f"{sign}{'' if digits == '1' else digits + '×'}10", exponent.replace("-", "−")
