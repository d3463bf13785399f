"""The slips that put a statement in the wrong place, or give it the wrong form."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from descent_lab.engine.checking.programs.fixes.edits import Change, Edit, replacing
from descent_lab.engine.checking.programs.probe.syntax import called_name
from descent_lab.engine.checking.programs.source import Script, last_name, stored_in

_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Break)
_LOOPS = (ast.For, ast.While)
_AUGMENTED: dict[type, str] = {ast.Add: "+=", ast.Sub: "-=", ast.Mult: "*="}
_LONGEST_RUN = 4
_NOT_INDENTED = "this belongs inside the loop, but is not indented"


class StatementEdits:
    """`loops` are those that a step runs in, the innermost first."""

    def __init__(self, program: Script, loops: Sequence[Any], parameters: Collection[str]) -> None:
        self._program, self._parameters = program, parameters
        self._loops = [each for each in loops if isinstance(each, _LOOPS)]

    def of(self, statement: Any) -> Iterator[Edit]:
        if isinstance(statement, _SIMPLE) and self._has_own_lines(statement):
            yield from self._forms(statement)
            yield from self.aliases(statement)
            yield from self.dedents(statement)
            yield from self._other_moves(statement)
            yield from self.reorderings(statement)
            yield from self._together(statement)
            yield from self._renamed(statement)

    def _has_own_lines(self, statement: Any) -> bool:
        return not self._program.lines[statement.lineno - 1][: statement.col_offset].strip()

    def _indent(self, statement: Any) -> str:
        return str(self._program.lines[statement.lineno - 1][: statement.col_offset])

    def _lines(self, run: Sequence[Any], like: Any) -> str:
        """These statements, indented as `like` is."""
        lines = self._program.lines[run[0].lineno - 1 : run[-1].end_lineno]
        old, new = self._indent(run[0]), self._indent(like)
        return "".join(f"{new}{line.removeprefix(old)}\n" for line in lines)

    def _removal(self, run: Sequence[Any]) -> Change:
        program = self._program
        is_all = len(program.block(run[0])) == len(run)
        kept = f"{self._indent(run[0])}pass\n" if is_all else ""
        return program.offset(run[0].lineno), program.offset(run[-1].end_lineno + 1), kept

    def _insertion(self, text: str, beside: Any, after: bool) -> Change:
        at = self._program.offset(beside.end_lineno + 1 if after else beside.lineno)
        return at, at, text

    def _move(self, run: Sequence[Any], beside: Any, after: bool, note: str, rank: int) -> Edit:
        insertion = self._insertion(self._lines(run, beside), beside, after)
        return Edit(run[0], (self._removal(run), insertion), note, rank)

    def _runs(self, statement: Any) -> Iterator[list[Any]]:
        block = self._program.block(statement)
        first = block.index(statement)
        for end in range(first + 1, min(first + _LONGEST_RUN, len(block)) + 1):
            yield block[first:end]

    def dedents(self, statement: Any) -> Iterator[Edit]:
        """It is put after the loop or the test that it is in, with any that follow it."""
        block, owner = self._program.block(statement), self._program.parent(statement)
        for run in self._runs(statement) if isinstance(owner, (*_LOOPS, ast.If)) else ():
            kind = "test" if isinstance(owner, ast.If) else "loop"
            if not isinstance(run[-1], _LOOPS) and (len(run) < len(block) or kind == "test"):
                note = f"this belongs after the {kind}, but is indented inside it"
                edit = self._move(run, owner, True, note, 1 if run[-1] is block[-1] else 5)
                yield replace(edit, rank=4, may_simplify=True) if kind == "test" else edit

    def _other_moves(self, statement: Any) -> Iterator[Edit]:
        block, owner = self._program.block(statement), self._program.parent(statement)
        place = block.index(statement)
        for run in self._runs(statement):
            if isinstance(owner, _LOOPS) and not _read(run) & stored_in([owner]):
                yield self._move(run, owner, False, "this belongs before the loop", 2)
            if place and isinstance(loop := block[place - 1], _LOOPS):
                yield self._move(run, loop.body[-1], True, _NOT_INDENTED, 2)
        yield Edit(statement, (self._removal([statement]),), "this line does harm", 5, True)

    def reorderings(self, statement: Any) -> Iterator[Edit]:
        block = self._program.block(statement)
        place = block.index(statement)
        adjusted = stored_in([statement]) & _read([statement]) - {*self._parameters}
        for later in block[place + 1 : place + 6]:
            if adjusted & _read([later]):
                break  # after its use, it would have no effect
            yield self._move([statement], later, True, "this comes too early", 2)
        for earlier in block[max(place - 5, 0) : place - 1]:
            yield self._move([statement], earlier, False, "this comes too late", 3)

    def aliases(self, statement: Any) -> Iterator[Edit]:
        """Two names for one array, where one was meant to keep the old values."""
        program = self._program
        if not isinstance(statement, ast.Assign | ast.AugAssign):
            return
        target, text = program.written(_targets(statement)[0]), program.written(statement.value)
        if sign := _AUGMENTED.get(type(getattr(statement, "op", None))):
            new, note = (
                f"{target} {sign[0]} ({text})",
                f"{sign} also changes what shares this array",
            )
            yield replacing(program, statement, f"{target} = {new}", note, 4)
        elif isinstance(statement.value, ast.Name | ast.Attribute):
            note = f"{target} and {text} are one and the same"
            yield replacing(program, statement, f"{target} = {text}.copy()", note, 1)

    def into_loop(self, wanted: Collection[Any]) -> Iterator[Edit]:
        """Statements just outside a loop that it needs in every pass. Each is among `wanted`."""
        for loop in self._loops:
            outside = [each for each in self._program.block(loop) if self._has_own_lines(each)]
            for first in [each for each in outside if each in wanted or _clears(each)]:
                for run in self._runs(first):
                    if not all(isinstance(each, _SIMPLE) for each in run):
                        break
                    is_before = first.lineno < loop.lineno
                    if stored_in(run).isdisjoint(self._parameters):
                        note = "this is done once, but must be done in every step"
                        beside = loop.body[0 if is_before else -1]
                        yield self._move(run, beside, not is_before, note, len(run))
                    elif not is_before:
                        yield self._move(run, loop.body[-1], True, _NOT_INDENTED, 1)

    def resets(self, statement: Any) -> Iterator[Edit]:
        """A total that is begun far from the loop, as in `__init__`, and never begun again."""
        if (
            isinstance(statement, ast.AugAssign)
            and last_name(statement.target) not in self._parameters
        ):
            base: Any = statement.target
            while isinstance(base, ast.Subscript):
                base = base.value
            name, owner = self._program.written(base), self._program.parent(statement)
            beside = (
                owner if isinstance(owner, _LOOPS) and owner not in self._loops[:1] else statement
            )
            for new in (f"{name} = 0 * {name}", f"{name} = [0] * len({name})"):
                line = self._insertion(f"{self._indent(beside)}{new}\n", beside, False)
                yield Edit(statement, (line,), f"{name} is never set back to 0", 3)

    def _forms(self, statement: Any) -> Iterator[Edit]:
        program = self._program
        value = getattr(statement, "value", None)
        if value is None or isinstance(statement, ast.Return):
            return
        text = program.written(value)

        def to(new: str, note: str, rank: int) -> Edit:
            return replacing(program, statement, new, note, rank)

        if isinstance(statement, ast.Expr):
            yield from self._discarded(statement)
            return
        target = program.written(_targets(statement)[0])
        sign = _AUGMENTED.get(type(getattr(statement, "op", None)), "=")
        for meant, rank in {"-=": 0, "+=": 2, "=": 3}.items():
            if meant != sign and not isinstance(_targets(statement)[0], ast.Tuple):
                yield to(
                    f"{target} {meant} {text}",
                    f"this {sign} should be {meant}",
                    rank + (sign == "="),
                )
        if isinstance(value, ast.UnaryOp) or text.startswith(("-", "+")):  # as in `w =- step`
            new = f"{target} {text[0]}= {text[1:].strip()}"
            yield to(new, f"={text[0]} should be {text[0]}=", 0)

    def _discarded(self, statement: Any) -> Iterator[Edit]:
        program, value = self._program, statement.value
        text, note = program.written(value), "the result is thrown away"
        if isinstance(value, ast.Compare):
            value = value.comparators[0]
            text, note = program.written(value), "== compares, where = would assign"
        names = [program.written(value.left)] if isinstance(value, ast.BinOp) else []
        if called_name(value) in program.functions:
            given = [program.written(a) for a in value.args if last_name(a) in self._parameters]
            names += [", ".join(given)] if given else []
        for name in names:
            yield replacing(program, statement, f"{name} = {text}", note, 1)
        if called_name(value) == "backward":
            yield from self._torch(statement)
        if isinstance(value, ast.Attribute):
            yield replacing(program, statement, f"{text}()", "this is named but never called", 0)

    def _torch(self, backward: Any) -> Iterator[Edit]:
        program, indent = self._program, self._indent(backward)
        if backward.value.args:
            new = f"{program.written(backward.value.func)}()"
            yield replacing(program, backward, new, "this argument multiplies the gradient", 1)
        optimizers = [
            program.written(node.targets[0])
            for node in ast.walk(program.tree)
            if isinstance(node, ast.Assign) and "optim" in program.written(node.value)
        ]
        clearing = [f"{name}.zero_grad()" for name in optimizers]
        clearing.append(f"\n{indent}".join(f"{name}.grad = None" for name in self._parameters))
        clearing += [f"{name}.grad = None" for name in self._parameters]
        for text in clearing:
            line = self._insertion(f"{indent}{text}\n", backward, False)
            yield Edit(backward, (line,), "backward() adds to gradients that are never cleared", 1)
        for name in optimizers:
            line = self._insertion(f"{indent}{name}.step()\n", backward, True)
            yield Edit(backward, (line,), f"{name}.step() is never called", 1)

    def _renamed(self, statement: Any) -> Iterator[Edit]:
        """A value that is meant for this step alone, but overwrites one that is carried on."""
        program, block = self._program, self._program.block(statement)
        target = next(iter(_targets(statement)), None)
        if (
            not isinstance(target, ast.Name)
            or target.id in self._parameters
            or target.id not in _read([statement])
        ):
            return
        new = f"{target.id}_now"
        later = [n for each in block[block.index(statement) + 1 :] for n in ast.walk(each)]
        changes = [(*program.extent(n), new) for n in later if getattr(n, "id", "") == target.id]
        text = program.written(statement.value)
        if isinstance(statement, ast.AugAssign):
            text = ast.unparse(ast.BinOp(target, statement.op, statement.value))
        changes.append((*program.extent(statement), f"{new} = {text}"))
        yield Edit(
            statement,
            tuple(changes),
            f"this overwrites the {target.id} that the next step needs",
            3,
        )

    def _together(self, statement: Any) -> Iterator[Edit]:
        """Updates in a row, made all at once."""
        program = self._program
        for run in list(self._runs(statement))[1:]:
            if not all(map(self._sets_a_parameter, run)):
                return
            targets = [program.written(_targets(each)[0]) for each in run]
            values = [*map(self._new_value, run)]
            extent = program.extent(run[0])[0], program.extent(run[-1])[1]
            new = f"{', '.join(targets)} = {', '.join(values)}"
            edit = Edit(run[1], ((*extent, new),), f"{targets[0]} has already changed by now", 1)
            yield edit

    def _sets_a_parameter(self, statement: Any) -> bool:
        """Unlike `del w`, `w: float` and `for w in …`."""
        targets = _targets(statement) if getattr(statement, "value", None) else []
        return bool(targets) and last_name(targets[0]) in self._parameters

    def _new_value(self, statement: Any) -> str:
        text = self._program.written(statement.value)
        if not isinstance(statement, ast.AugAssign):
            return text
        sign = _AUGMENTED.get(type(statement.op), "/")[0]
        return f"{self._program.written(statement.target)} {sign} ({text})"


def _targets(statement: Any) -> list[Any]:
    return list(
        getattr(statement, "targets", [statement.target] if hasattr(statement, "target") else [])
    )


def _read(statements: Sequence[Any]) -> set[str]:
    nodes = [node for each in statements for node in ast.walk(each)]
    added_to = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    loaded = [node for node in nodes if isinstance(getattr(node, "ctx", 0), ast.Load)]
    return {*map(last_name, added_to + loaded)}


def _clears(statement: Any) -> bool:
    return called_name(getattr(statement, "value", statement)) in ("zero_grad", "zero_", "step")
