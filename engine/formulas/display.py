"""Writes a tree the way it would be written on a board."""

import re
from collections.abc import Mapping

from descent_lab.engine.base.numerals import SUBSCRIPTS, SUPERSCRIPTS, show
from descent_lab.engine.formulas.functions import GREEK
from descent_lab.engine.formulas.tree import Node, fold

_ATOM, _POWER, _PRODUCT, _SIGN, _SUM = 5, 4, 3, 2, 1
_LONGEST = 2000  # the derivative of a long product is very long
_COEFFICIENT = re.compile(r"−?[\d.]+")


def symbol(name: str) -> str:
    """theta0 as θ₀."""
    stem = name.rstrip("0123456789")
    return GREEK.get(stem, stem) + name[len(stem) :].translate(SUBSCRIPTS)


def display(root: Node, names: Mapping[str, str] | None = None, longest: int = _LONGEST) -> str:
    """`names` gives the text for each name, which may be a number."""

    def write(node: Node, args: list[tuple[str, int]]) -> tuple[str, int]:
        text, strength = _write(node, args, names or {})
        return (text if len(text) <= longest else text[:longest] + "…"), strength

    return fold(root, write)[0]


def _write(node: Node, args: list[tuple[str, int]], names: Mapping[str, str]) -> tuple[str, int]:
    def side(index: int, at_least: int) -> str:
        text, strength = args[index]
        return f"({text})" if strength < at_least or (index and text[0] == "−") else text

    match node.op:
        case "number":
            return _leaf(node.name or show(node.value, 15))
        case "name":
            return _leaf(names.get(node.name) or symbol(node.name))
        case "neg":
            return f"−{side(0, _PRODUCT)}", _SIGN
        case "+":
            return f"{side(0, _SUM)} + {side(1, _SUM)}", _SUM
        case "-":
            return f"{side(0, _SUM)} − {side(1, _PRODUCT)}", _SUM
        case "*":
            left = f"({args[0][0]})" if node.args[0].op == "/" else side(0, _SIGN)
            right = side(1, _POWER if node.args[1].op == "/" else _PRODUCT)
            is_coefficient = _COEFFICIENT.fullmatch(left) and re.match(r"[^\d.e]", right)
            dot = "" if is_coefficient and not names else "·"
            return f"{left}{dot}{right}", _SIGN if left[0] == "−" else _PRODUCT
        case "/":
            left = side(0, _SIGN)
            return f"{left}/{side(1, _POWER)}", _SIGN if left[0] == "−" else _PRODUCT
        case "^" if re.fullmatch(r"−?\d+|t", args[1][0]):
            return side(0, _ATOM) + args[1][0].replace("−", "-").translate(SUPERSCRIPTS), _POWER
        case "^":
            return f"{side(0, _ATOM)}^{side(1, _ATOM)}", _POWER
        case "abs":
            return f"|{args[0][0]}|", _ATOM
    function = "√" if node.op == "sqrt" else node.op
    return f"{function}({', '.join(text for text, _ in args)})", _ATOM


def _leaf(text: str) -> tuple[str, int]:
    return text, _SIGN if text[0] == "−" else _POWER if re.search(r"\de", text) else _ATOM
