"""Terms and lines as LaTeX, which needs only amsmath."""

import re
import unicodedata
from collections.abc import Iterable

from descent_lab.engine.explain.lines import Line
from descent_lab.engine.formulas.terms import Term, split_letter, split_numeral

_SIGNS = {
    "−": "-",
    "←": r"\leftarrow ",
    "×": r"\times ",
    "·": r"\cdot ",
    "∂": r"\partial ",
    "∇": r"\nabla ",
    "…": r"\dots ",
    "²": "^2",
    "|": "|",
    "<": "<",
    ">": ">",
    "ε": r"\varepsilon ",
    "λ": r"\lambda ",  # Unicode spells it lamda
    "√": r"\surd ",
    "^": r"\wedge ",
    "_": r"\_",
    "%": r"\%",
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


def latex(term: Term) -> str:
    parts = [latex(part) for part in term.parts]
    match term.kind:
        case "numeral":
            digits, exponent = split_numeral(term.text)
            return _spelled(digits + (exponent and f"^{{{exponent}}}"), keep="^")
        case "letter":
            return _letter(term.text)
        case "operator":
            return f" {_spelled(term.mark).strip()} "
        case "times":
            return f" {_spelled(term.mark).strip()} " if term.mark else r"\,"
        case "summation":
            return r"\sum "
        case "fraction":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "power":
            is_raised = term.parts[0].kind == "letter" and re.search("['^]", parts[0])
            return f"{{{parts[0]}}}^{{{parts[1]}}}" if is_raised else f"{parts[0]}^{{{parts[1]}}}"
        case "root":
            return rf"\sqrt{{{parts[0]}}}"
        case "brackets":
            left, right = (r"\left", r"\right") if term.depth > 1 else ("", "")
            return f"{left}{term.mark[0]}{parts[0]}{right}{term.mark[1]}"
        case "word" if term.mark:
            return rf"\operatorname{{{_spelled(term.text)}}}"
        case "word" if not re.search(r"\w", term.text):
            return _spelled(term.text)
        case "word" | "prose":
            text = "".join(c if _spelled(c) == c != "|" else f"${_spelled(c)}$" for c in term.text)
            return rf"\text{{{text.replace('$$', '')}}}"
        case "comma":
            return ", "
    return "".join(parts)


def aligned(lines: Iterable[Line]) -> str:
    """An align* environment, lined up at each line's first sign."""
    rows = [
        f"&{latex(line.subject)}"
        if line.is_remark
        else f"{latex(line.subject)} &{''.join(map(latex, filter(None, line.sides))).lstrip()}"
        for line in lines
    ]
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def _letter(text: str) -> str:
    stem, hat, below, above, primes = split_letter(text)
    is_name = len(stem) > 1 and stem.isascii()
    written = rf"\mathrm{{{_spelled(stem)}}}" if is_name else _spelled(stem)
    if hat:
        written = rf"\hat{{{written.strip()}}}"
    if below:
        written = f"{written.strip()}_{{{_letter(below).strip() if below[0] > '9' else below}}}"
    if above:
        return written + "^{" + above + r"\prime" * len(primes) + "}"
    return written.strip() + "'" * len(primes) if primes else written


def _spelled(text: str, keep: str = "") -> str:
    def spell(sign: str) -> str:
        if sign in _SIGNS and sign not in keep:
            return _SIGNS[sign]
        if greek := _GREEK.fullmatch(unicodedata.name(sign, "")):
            return f"\\{greek[2].lower() if greek[1] == 'SMALL' else greek[2].title()} "
        return sign

    return "".join(map(spell, text))
