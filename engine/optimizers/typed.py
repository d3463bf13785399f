"""Reads an update rule that the user typed. It goes through the grammar, and never to Python."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.formulas.code import evaluator, expression
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.functions import ALIASES, ALL_FUNCTIONS, SCALAR
from descent_lab.engine.formulas.tree import Node, call, substitute, variable, variables
from descent_lab.engine.optimizers.rules import RULES, Hyper, Rule

TYPED = "typed"  # the optimizer's name, for a rule that was typed
MAX_LENGTH = 2000
MAX_LINES = 30
_LONGEST_NAME = 24
_UNTITLED = "Your rule"

# Rules to start from, beside the built-in ones.
EXAMPLES = {
    # Zaheer et al., 2018
    "Yogi": """beta1 = 0.9
beta2 = 0.999
eps = 0.001
m = beta1*m + (1 - beta1)*g
v = v + (1 - beta2)*sign(g^2 - v)*g^2
m_hat = m/(1 - beta1^t)
v_hat = v/(1 - beta2^t)
theta = theta - rate*m_hat/(sqrt(v_hat) + eps)""",
    "Projected descent": "low = -1\nhigh = 1\ntheta = clip(theta - rate*g, low, high)",
    "Clipped gradient": "most = 1\ntheta = theta - rate*clip(g, -most, most)",
    "Sign descent": "theta = theta - rate*sign(g)",
}

_GIVEN = {"rate": "the rate", "g": "the gradient", "t": "the number of the step"}
_AS_SHOWN = {"alpha": variable("rate"), "ε": variable("eps")}
_SEARCHING = {rule.search.function.__name__: rule for rule in RULES.values() if rule.search}
_FUNCTIONS = {*ALL_FUNCTIONS, *ALIASES, "clip"}
_ASSIGNMENT = re.compile(r"(.*?)(←|<-|:=|[-−+*/]?=)(.*)")
_BEFORE_A_BRACKET = re.compile(r"([^\W\d]\w*)\s*([(\[{])")


class _Line(NamedTuple):
    """One equation. Semicolons and line breaks both end one."""

    where: str  # for messages
    name: str
    tree: Node
    value_at: slice  # the right-hand side, in the whole text

    def fault(self, message: str) -> InputError:
        return _fault(self.where, message)


def _fault(where: str, message: str) -> InputError:
    return InputError(f"In {where}, {message}.", "rule")


@lru_cache(maxsize=64)
def read_rule(text: str) -> Rule:
    """A line that sets a name to a number makes it a constant, which acts as a hyperparameter."""
    lines = _read(text)
    searches = [line for line in lines if line.tree.op in _SEARCHING]
    constants = _constants(lines)
    steps = [line for line in lines if line.name not in constants]
    _check_names(lines)
    hyper = {name: _constant(name, value) for name, value in constants.items()}
    search = None
    for line in searches:
        if line is not steps[0] or line.name == "theta":
            raise line.fault(f"{line.tree.op}() must come first, as in d = {line.tree.op}()")
        owner = _SEARCHING[line.tree.op]
        assert owner.search
        search = replace(owner.search, name=line.name)
        for other in steps[1:]:
            if other.name in (line.name, *owner.hyper):
                raise other.fault(f"“{other.name}” belongs to the search, and can't be set again")
        for name, own in owner.hyper.items():
            hyper[name] = replace(own, default=constants.get(name, own.default))
            hyper[name].check(name, hyper[name].default)
    equations = tuple((line.name, line.tree) for line in steps if line not in searches)
    rule = Rule(_title(text), equations, hyper, "unknown", search=search)
    return _as_built_in(rule) or rule


def copy_of(rule: Rule, values: Mapping[str, float]) -> str:
    """A built-in rule as it would be typed, with these hyperparameters."""
    lines = [f"# My {rule.title}", *(f"{name} = {exact_text(values[name])}" for name in rule.hyper)]
    if search := rule.search:
        lines.append(f"{search.name} = {search.function.__name__}()")
    return "\n".join([*lines, *map(str, rule.equations)])


def with_constants(text: str, values: Mapping[str, float]) -> str:
    """The same text, with these values written in."""
    left = dict(values)
    for line in reversed(_read(text) if values else []):
        if line.name in left:
            value = exact_text(left.pop(line.name))
            text = f"{text[: line.value_at.start]} {value}{text[line.value_at.stop :]}"
    return "\n".join([text, *(f"{name} = {exact_text(value)}" for name, value in left.items())])


def _title(text: str) -> str:
    """A short comment on the first line names the rule."""
    found = re.match(r"\s*#+(.*)", text)
    title = " ".join(found[1].split()) if found else ""
    return title if 0 < len(title) <= _LONGEST_NAME and title.isprintable() else _UNTITLED


def _read(text: str) -> list[_Line]:
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"The rule has {len(text):,} characters. The limit is {MAX_LENGTH:,}.", "rule"
        )
    if re.search("[\ud800-\udfff]", text):  # it could not be saved
        raise InputError("The rule has a character that is not valid text.", "rule")
    pieces = list(_pieces(text))
    if not pieces:
        raise InputError("The rule is empty. Try theta = theta - rate*g.", "rule")
    if len(pieces) > MAX_LINES:
        raise InputError(f"The rule has {len(pieces)} lines. The limit is {MAX_LINES}.", "rule")
    return [_line(*piece) for piece in pieces]


def _pieces(text: str) -> Iterator[tuple[str, str, int]]:
    """Each equation's description, its text, and where that ends."""
    on_one_line, count = "\n" not in text.strip(), 0
    for found in re.finditer(r"#.*|[^;#\n]+", text):
        if found[0][0] != "#" and (piece := found[0].rstrip()):
            count += 1
            number = count if on_one_line else text.count("\n", 0, found.start()) + 1
            yield f"line {number} of the rule", piece.lstrip(), found.start() + len(piece)


def _line(where: str, text: str, end: int) -> _Line:
    if not (found := _ASSIGNMENT.fullmatch(text)):
        raise _fault(where, "there is no “=”. Write each line as in v = 0.9*v + g")
    left, sign, right = found.groups()
    name, value_at = _target(where, left.strip()), slice(end - len(right), end)
    search, updates = re.fullmatch(r"\s*(\w+)\s*\(\s*\)", right), sign[0] in "-−+*/"
    if search and search[1] in _SEARCHING and not updates:
        tree = call(search[1])
    else:
        _refuse_two_readings(where, right)
        tree = _parse(where, text, found.end(2))
    if updates:
        tree = call(sign[0].replace("−", "-"), variable(name), tree)
    return _Line(where, name, tree, value_at)


def _parse(where: str, text: str, first: int = 0) -> Node:
    from descent_lab.engine.formulas.parse import parse_part  # lark is slow to load

    hats = text[:first].count("\u0302") * (len("_hat") - 1)
    tree = parse_part(text.replace("\u0302", "_hat"), first + hats, where, "rule")
    return substitute(tree, _AS_SHOWN)


def _target(where: str, text: str) -> str:
    try:
        tree = _parse(where, text)
    except InputError:
        tree = call("")
    if tree.op == "name" and tree.name in _GIVEN:
        raise _fault(where, f"“{text}” is {_GIVEN[tree.name]}, and can't be set. Use a new name")
    if tree.op == "name" and len(tree.name) <= _LONGEST_NAME and tree.name not in _SEARCHING:
        return tree.name
    if tree.name or text.lower() in _FUNCTIONS:
        kind = "a number" if tree.op == "number" else "too long"
        taken = "a function" if text.lower() in {*_FUNCTIONS, *_SEARCHING} else kind
        raise _fault(where, f"“{text[:40]}” is {taken}. Use another name")
    raise _fault(where, "one name, such as v or theta, must come before the “=”")


def _refuse_two_readings(where: str, text: str) -> None:
    """Side by side multiplies, which v[t-1] and norm(g) are not meant to."""
    for name, bracket in _BEFORE_A_BRACKET.findall(text):
        if name in _SEARCHING:
            raise _fault(where, f"{name}() must be alone on its line, as in d = {name}()")
        if name.lower() in _FUNCTIONS:
            continue
        if bracket != "(":
            raise _fault(
                where,
                f"“{name[:40]}” can't have an index. A rule acts on each parameter in turn, "
                "and a name keeps its value from the last step until it is set",
            )
        close = get_close_matches(name, _FUNCTIONS, 1, 0.6)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise _fault(
            where, f"“{name[:40]}” is not a function. {hint}To multiply, put * before the bracket"
        )


def _constants(lines: list[_Line]) -> dict[str, float]:
    found = {}
    for line in lines:
        if variables(line.tree) or line.name == "theta" or line.tree.op in _SEARCHING:
            continue
        if sum(other.name == line.name for other in lines) > 1:
            raise line.fault(
                f"“{line.name}” is set to a number, but another line sets it too. Every line runs "
                "at every step, and a remembered value starts at 0 by itself"
            )
        try:
            found[line.name] = float(evaluator([line.tree], [], SCALAR)()[0])
        except (ArithmeticError, ValueError):
            raise line.fault("this number has no real value") from None
    return found


def _check_names(lines: list[_Line]) -> None:
    known = {"theta", *_GIVEN, *(line.name for line in lines)}
    for line in lines:
        for name in sorted(variables(line.tree) - known):
            close = get_close_matches(name.lower(), known, 1, 0.7)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise line.fault(
                f"“{name[:40]}” is never set. {hint}A rule is given theta, g, rate and t. "
                f"For a constant, add a line such as {name[:40]} = 0.9"
            )
    if all(line.name != "theta" for line in lines):
        raise InputError(
            "The rule never sets theta. Add a line such as theta = theta - rate*g.", "rule"
        )


def _constant(name: str, value: float) -> Hyper:
    letter = "ε" if name == "eps" else symbol(name)
    return Hyper(value, letter, f"The constant {name} of your rule", any_sign=True)


def _as_built_in(rule: Rule) -> Rule | None:
    """What is known of a built-in rule, such as its stable limit, is true of an exact copy."""
    for known in RULES.values():
        if known.hyper.keys() == rule.hyper.keys() and _written(known) == _written(rule):
            hyper = {
                name: replace(known.hyper[name], default=own.default)
                for name, own in rule.hyper.items()
            }
            if all(each.allows(each.default) for each in hyper.values()):
                return replace(known, title=rule.title, hyper=hyper)
    return None


def _written(rule: Rule) -> list[tuple[str, str]]:
    names = {name: name for name in rule.parsed.names}
    return [(name, expression(tree, names)) for name, tree in rule.parsed.statements]
