"""The slips that can be made within one expression, each as the edit that would undo it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME
from descent_lab.engine.checking.programs.evidence.flow import argument_names, returned
from descent_lab.engine.checking.programs.fixes.edits import Edit, replacing
from descent_lab.engine.checking.programs.probe.syntax import called_name, span
from descent_lab.engine.checking.programs.running.replayer import Trace
from descent_lab.engine.checking.programs.source import Script, is_stored, last_name

_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_SIGNS |= {ast.FloorDiv: "//", ast.MatMult: "@", ast.BitXor: "^"}
# What an operator may have been meant to be, and how likely that is.
_MEANT = {
    "+": {"-": 0, "*": 5},
    "-": {"+": 2, "*": 7},
    "*": {"/": 3, "**": 3, "+": 5, "@": 4, "-": 6},
    "/": {"*": 4},
    "//": {"/": 0},
    "^": {"**": 0},
    "**": {"*": 4},
    "@": {"*": 5},
}
_SIMILAR = [("sum", "mean"), ("sin", "cos"), ("log10", "log"), ("log2", "log"), ("exp", "log")]
_SIMILAR += [("multiply", "dot"), ("min", "max"), ("int", "float"), ("cumsum", "sum")]
_READS = (ast.Name, ast.Attribute, ast.Subscript)
_FLIPPED: dict[type, str] = {ast.Lt: ">", ast.LtE: ">", ast.Gt: "<", ast.GtE: "<"}
_MOST_NAMES = 14
_MOST_ROWS_TO_RESHAPE = 2000  # a wrong shape makes a table of rows × rows


class ExpressionEdits:
    """`trace` has the values in one step, and `visible` the shapes of the program's variables."""

    def __init__(
        self,
        program: Script,
        trace: Trace,
        visible: dict[str, tuple[int, ...]],
        varying: Collection[Any],
    ) -> None:
        """`varying` are the spans of the expressions that depend on the parameters."""
        self._program, self._trace, self._varying = program, trace, varying
        self._visible = {name: shape for name, shape in visible.items() if name.isidentifier()}
        self._atoms: dict[Any, dict[str, tuple[int, ...]]] = defaultdict(dict)
        for key, values in trace.items():
            node = program.nodes.get(key)
            is_count = called_name(node or ast.Pass()) == "len"
            if isinstance(node, _READS) or is_count:
                self._atoms[program.function(node)][program.written(node)] = values.shape[1:]
        self._numpy = next(
            (
                f"{each.asname or each.name}."
                for node in ast.walk(program.tree)
                if isinstance(node, ast.Import)
                for each in node.names
                if each.name == "numpy"
            ),
            "",
        )

    def of(self, node: Any) -> Iterator[Edit]:
        if is_stored(node):
            yield from self._other_names(node)
            yield from self._orders(node)
            return
        parent = self._program.parent(node)
        if node is getattr(parent, "func", None) or not isinstance(node, ast.expr):
            return
        for kind in (
            self._operators,
            self._groupings,
            self._calls,
            self._constants,
            self._other_names,
            self._orders,
            self._missing_parts,
        ):
            yield from kind(node)
        if max(self._shape(node) or [0]) <= _MOST_ROWS_TO_RESHAPE:
            yield from self.shapes(node)

    def _text(self, node: Any) -> str:
        text = self._program.written(node)
        return text if isinstance(node, (*_READS, ast.Call, ast.Constant)) else f"({text})"

    def _to(self, node: Any, text: str, note: str, rank: int, simplifies: bool = False) -> Edit:
        return replacing(self._program, node, text, note, rank, may_simplify=simplifies)

    def _shape(self, node: Any) -> tuple[int, ...] | None:
        values = self._trace.get(span(node))
        return None if values is None else values.shape[1:]

    def _names(self, node: Any) -> dict[str, tuple[int, ...] | None]:
        """What could be written here, the nearest first."""
        function = self._program.function(node)
        unread = dict.fromkeys(argument_names(function) if function else ())
        own = self._atoms[function]
        return {**own, **{k: v for k, v in (unread | self._visible).items() if k not in own}}

    def _operators(self, node: Any) -> Iterator[Edit]:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            yield self._to(node, self._text(node.operand), "this minus sign is one too many", 1)
        if not isinstance(node, ast.BinOp) or not (sign := _SIGNS.get(type(node.op))):
            return
        left, right = self._text(node.left), self._text(node.right)
        for meant, rank in _MEANT[sign].items():
            note = f"this {sign} should be {meant}"
            yield self._to(node, f"{left} {meant} {right}", note, rank)
        if sign == "*" and isinstance(node.right, ast.Constant):  # as typed, ** binds more tightly
            between = self._program.extent(node.left)[1], self._program.extent(node.right)[0]
            doubled = self._program.text[slice(*between)].replace("*", "**")
            yield Edit(node, ((*between, doubled),), "this * should be **", 2)
        if sign in ("-", "/", "@"):
            yield self._to(node, f"{right} {sign} {left}", "these are the wrong way round", 1)
        for kept, extra in ((node.left, node.right), (node.right, node.left))[: 1 + (sign in "+*")]:
            note = f"{self._program.written(extra)} does not belong here"
            yield self._to(node, self._text(kept), note, 4, True)
        if sign == "^":
            yield from self._carets(node)

    def _carets(self, node: Any) -> Iterator[Edit]:
        """Unlike **, ^ binds more loosely than the arithmetic around it."""
        statement = self._program.statement(node)
        text = self._program.written(statement).replace("^", "**")
        yield replace(self._to(statement, text, "a power is written **, not ^", 0), node=node)

    def _groupings(self, node: Any) -> Iterator[Edit]:
        if not isinstance(node, ast.BinOp) or not (sign := _SIGNS.get(type(node.op))):
            return
        note, text = "the brackets are in the wrong place", self._text
        left, right = node.left, node.right
        if inner := isinstance(left, ast.BinOp) and _SIGNS.get(type(left.op)):
            new = f"{text(left.left)} {inner} ({text(left.right)} {sign} {text(right)})"
            yield self._to(node, new, note, 3)
        if inner := isinstance(right, ast.BinOp) and _SIGNS.get(type(right.op)):
            new = f"({text(left)} {sign} {text(right.left)}) {inner} {text(right.right)}"
            yield self._to(node, new, note, 3)
        if isinstance(left, ast.UnaryOp):
            yield self._to(node, f"-({text(left.operand)} {sign} {text(right)})", note, 3)
        # The other side belongs inside a call, as in sum(e) * x for sum(e * x).
        for call, other in ((left, right), (right, left)):
            if inside := _argument(call):
                pair = (text(inside), text(other))[:: 1 if call is left else -1]
                new = self._with(call, inside, f"({pair[0]} {sign} {pair[1]})")
                yield self._to(node, new, note, 3)
                if (total := _argument(other)) and called_name(other) == called_name(call):
                    new = self._with(call, inside, f"({text(inside)} {sign} {text(total)})")
                    yield self._to(node, new, "these must be multiplied row by row", 4)

    def _with(self, outer: Any, inner: Any, text: str) -> str:
        (start, end), (first, last) = map(self._program.extent, (outer, inner))
        return self._program.text[start:first] + text + self._program.text[last:end]

    def _calls(self, node: Any) -> Iterator[Edit]:
        if not (name := called_name(node)):
            return
        program, inside = self._program, _argument(node)
        if inside and name not in ("round", "around", "print", "range", "len"):
            yield self._to(node, self._text(inside), f"{name} does not belong here", 4, True)
            if sign := isinstance(inside, ast.BinOp) and _SIGNS.get(type(inside.op)):
                within = self._with(node, inside, self._text(inside.left))
                new = f"{within} {sign} {self._text(inside.right)}"
                yield self._to(node, new, "the brackets are in the wrong place", 3)
        if name == "range" and node.args:
            first, *_, last = map(self._text, [node.args[0], *node.args])
            starts = [last] if len(node.args) == 2 else []
            ends = [f"{first + ', ' if starts else ''}{last} + 1"]
            for new in (*starts, *ends, *([f"1, {last} + 1"] if not starts else [])):
                yield self._to(node, f"range({new})", "this range is off by one", 2)
        others = [b for pair in _SIMILAR for a, b in (pair, pair[::-1]) if a == name]
        if own := program.functions.get(name):
            count = len(argument_names(own[0]))
            others += [
                k for k, v in program.functions.items() if len(argument_names(v[0])) == count
            ]
        called = program.written(node.func)
        for other in others:
            if other != name:
                new = self._with(node, node.func, called.removesuffix(name) + other)
                yield self._to(node, new, f"{name} should be {other}", 3, not own)
        if name in ("sum", "mean") and inside and not node.keywords and len(node.args) < 2:
            for axis in (0, 1):
                new = program.written(node)[:-1] + f"{', ' if node.args else ''}axis={axis})"
                yield self._to(node, new, f"this {name} mixes the parameters' parts", 2)
        if (
            name in ("sum", "mean")
            and isinstance(inside, ast.BinOp)
            and len(self._shape(inside) or ())
        ):
            left, right = self._text(inside.left), self._text(inside.right)
            for new in (f"{left}.T @ {right}", f"{right}.T @ {left}"):
                yield self._to(node, new, f"this {name} mixes the parameters' parts", 4)

    def _constants(self, node: Any) -> Iterator[Edit]:
        value = getattr(node, "value", None)
        if not isinstance(node, ast.Constant) or type(value) not in (int, float):
            return
        assert isinstance(value, int | float)
        is_whole = value == int(value)
        meant = [value + 1, value - 1] if is_whole else []
        if not isinstance(self._program.parent(node), ast.Subscript | ast.keyword | ast.Slice):
            meant += [2 * value, value / 2, 3 * value, 4 * value, value**2, 1 - value]
        for new in dict.fromkeys(meant):
            if new != value and abs(new) < 1e6:
                text = str(int(new)) if new == int(new) else f"{new:.12g}"
                yield self._to(node, text, f"{self._text(node)} should be {text}", 3, True)

    def _other_names(self, node: Any) -> Iterator[Edit]:
        is_fixed_call = isinstance(node, ast.Call) and span(node) not in self._varying
        if not isinstance(node, _READS) and not is_fixed_call:
            return
        own, shape = self._text(node), self._shape(node)
        if shape is None:
            return
        alike = [k for k, v in self._names(node).items() if v in (shape, None) and k != own]
        is_item = isinstance(node, ast.Subscript)
        plain = [
            name
            for name in alike
            if is_item == ("[" in name)
            or not (is_item or is_stored(node) or shape or isinstance(node, ast.Name))
        ]
        for name in plain[:_MOST_NAMES]:
            note = f"{own} should be {name}"
            edit = Edit(node, ((*self._program.extent(node), name),), note, 3, True)
            yield replace(edit, rank=5) if is_stored(node) or is_item else edit

    def _orders(self, node: Any) -> Iterator[Edit]:
        items = getattr(node, "elts", None) or getattr(node, "args", None)
        if not isinstance(items, list) or len(items) > 7 or called_name(node) == "print":
            return
        for place, first in enumerate(items):
            for second in items[place + 1 :]:
                if self._shape(first) == self._shape(second):
                    a, b = self._program.written(first), self._program.written(second)
                    changes = (
                        (*self._program.extent(first), b),
                        (*self._program.extent(second), a),
                    )
                    yield Edit(node, changes, f"{a} and {b} are the wrong way round", 2)

    def _missing_parts(self, node: Any) -> Iterator[Edit]:
        program, shape = self._program, self._shape(node)
        parent, text = program.parent(node), self._text(node)
        if shape is None or (
            isinstance(parent, ast.Subscript | ast.Attribute)
            and not called_name(program.parent(parent))
        ):
            return
        if called_name(parent) in ("range", "len", "zip", "enumerate"):
            return
        if span(node) not in self._varying:
            if isinstance(node, _READS) and isinstance(parent, ast.BinOp):
                yield self._to(node, f"{text} ** 2", f"{text} should be squared", 4)
                if not shape and self._trace[span(node)].flat[0] % 1 == 0:
                    for sign in "+-":
                        yield self._to(node, f"{text} {sign} 1", f"{text} is off by one", 6)
            if not _is_whole(parent):
                return
        is_whole = _is_whole(parent) or not isinstance(parent, ast.BinOp)
        is_term = is_whole or isinstance(parent.op, ast.Add | ast.Sub)
        is_rate_times = not is_term and isinstance(parent.op, ast.Mult) and node is parent.right
        if is_whole or called_name(parent) in ("exp",):
            yield self._to(node, f"-{text}", "a minus sign is missing", 2)
        if isinstance(node, _READS) and span(node) in self._varying and self._divides(node):
            yield self._to(node, f"{text} ** 0.5", "a square root is missing", 2)
        if not is_term and not is_rate_times:
            return
        late = 0 if is_term else 3
        names = list(self._names(node).items())[:_MOST_NAMES]
        for name, other in names:
            if RATE_NAME.search(name) and any(
                map(RATE_NAME.search, self._program.written(self._program.statement(node)).split())
            ):
                continue
            if other in (shape, (), None) or not shape:
                yield self._to(node, f"{text} * {name}", f"a factor of {name} is missing", 3 + late)
            if other == () and is_term:
                yield self._to(node, f"{text} / {name}", f"this should be divided by {name}", 4)
            if other in (shape, ()) and is_term and isinstance(node, ast.BinOp | ast.Call):
                for sign in "+-":
                    yield self._to(
                        node, f"{text} {sign} {name}", f"{name} is missing here", 4 + (sign == "-")
                    )
        if not is_term:
            return
        whole = [each for each in program.numbers if 2 < each < 13 and each % 1 == 0]
        for factor in (2, *map(int, whole[:4])):
            yield self._to(node, f"{factor} * {text}", f"a factor of {factor} is missing", 3)
        for sign in "+-":
            yield self._to(node, f"{text} {sign} 1", f"a term {sign} 1 is missing", 3)
        yield self._to(node, f"{text} / 2", "this is twice what it should be", 4)
        yield self._to(node, f"{text} ** 2", "this should be squared", 4)
        yield self._to(node, f"1 - {text}", "this should be taken from 1", 5)
        for name in self._squashers(program.function(node)):
            yield self._to(node, f"{name}({text})", f"{name} is not applied to this", 2)
        if shape and (self._numpy or isinstance(node, ast.BinOp)):
            for name in ("mean", "sum"):
                yield self._to(node, f"{text}.{name}()", "these are not added up over the rows", 4)

    def _divides(self, node: Any) -> bool:
        chain = [node, *self._program.above(node)]
        return any(
            isinstance(getattr(above, "op", 0), ast.Div) and part is getattr(above, "right", 0)
            for part, above in pairwise(chain)
        )

    def _squashers(self, caller: Any) -> Iterator[str]:
        """The program's own sigmoid, however it is spelled, for a function other than itself."""
        for name, (function, *_) in self._program.functions.items():
            parts = [part for value in returned(function) for part in ast.walk(value)]
            is_unary = len(argument_names(function)) == 1
            if is_unary and function is not caller and any(map(_is_exponential, parts)):
                is_method = isinstance(self._program.parent(function), ast.ClassDef)
                yield f"self.{name}" if is_method else name

    def shapes(self, node: Any) -> Iterator[Edit]:
        shape, text = self._shape(node), self._text(node)
        parent = self._program.parent(node)
        if not shape or not isinstance(parent, ast.BinOp | ast.Call):
            return
        if (len(shape) == 2 and shape[0] == shape[1]) or (len(shape) == 2 and 1 in shape):
            yield self._to(node, f"{text}.T", f"{text} is not transposed", 4 + 2 * (1 in shape))
        if len(shape) == 2 and 1 in shape:
            yield self._to(node, f"{text}.flatten()", f"{text} is a column, not a flat array", 5)
        if len(shape) == 1:
            yield self._to(node, f"{text}.reshape(-1, 1)", f"{text} is flat, not a column", 5)


def comparison_edits(program: Script, test: Any) -> Iterator[Edit]:
    for node in ast.walk(test):
        if isinstance(node, ast.Compare) and (sign := _FLIPPED.get(type(node.ops[0]))):
            left, right = map(program.written, (node.left, node.comparators[0]))
            for side, text in ((node.left, left), (node.comparators[0], right)):
                if not isinstance(side, ast.Constant) and "abs" not in text:
                    note = "this can be negative, so it needs abs()"
                    yield replacing(program, side, f"abs({text})", note, 0)
            note = "this comparison is the wrong way round"
            yield replacing(program, node, f"{left} {sign} {right}", note, 3)


def _is_exponential(node: Any) -> bool:
    return (
        called_name(node) in ("exp", "expit", "tanh") or last_name(getattr(node, "left", 0)) == "e"
    )


def _is_whole(parent: Any) -> bool:
    """Its child is all of what is assigned or returned."""
    return isinstance(parent, ast.Assign | ast.AugAssign | ast.Return | ast.Lambda | ast.Tuple)


def _argument(call: Any) -> Any:
    """What a call such as `np.sum(e)` or `e.sum()` acts on."""
    if not isinstance(call, ast.Call):
        return None
    if call.args:
        return None if isinstance(call.args[0], ast.Starred) else call.args[0]
    return getattr(call.func, "value", None)
