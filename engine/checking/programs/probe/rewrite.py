"""Adds hooks to a program's syntax tree. The hooks are built-in names that begin with `_dl_`."""

from __future__ import annotations

import ast
from collections.abc import Collection
from typing import Any

from .syntax import FUNCTIONS, Span, loops, self_calls, span, within

_BLOCKS = ("body", "orelse", "finalbody")
_TRACED = (ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Call, ast.IfExp)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
_YIELDS = (ast.Yield, ast.YieldFrom)


def code_at(place: Any, text: str) -> list[Any]:
    """These statements, reported as being on the line of `place`."""
    statements = ast.parse(text).body
    for statement in statements:
        for node in ast.walk(statement):
            ast.copy_location(node, place)
    return statements


class Loop:
    """A loop as a statement, with the function and the class that it is in."""

    def __init__(self, node: Any, function: Any, class_name: str) -> None:
        self.node, self.function, self.class_name = node, function, class_name


class LoopHooks:
    """Marks where each loop starts and where each of its passes does.

    For the first run, it also counts the passes and marks where each loop ends.
    """

    def __init__(self, tree: ast.Module, tick: int | None = None) -> None:
        """With `tick`, the tree is for a replay, in which a pass of that loop is one step."""
        self.numbers = {id(node): number for number, node in enumerate(loops(tree))}
        self._tick = tick
        self.loops: dict[int, Loop] = {}
        self._visit(tree, None, "", None)

    def _visit(self, node: Any, function: Any, class_name: str, loop: int | None) -> None:
        if isinstance(node, FUNCTIONS):
            function, loop = node, None
            if id(node) in self.numbers:
                self._as_loop(node)
        elif isinstance(node, ast.ClassDef):
            class_name = node.name
        for field in _BLOCKS:
            inner = self.numbers.get(id(node), loop) if field == "body" else loop
            if block := getattr(node, field, None):
                hooked = [self._hooked(each, function, class_name, inner) for each in block]
                setattr(node, field, [statement for group in hooked for statement in group])
        for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self._visit(part, function, class_name, loop)

    def _hooked(self, node: Any, function: Any, class_name: str, loop: int | None) -> list[Any]:
        self._visit(node, function, class_name, loop)
        if isinstance(node, (ast.Break, ast.Return)) and loop is not None and self._tick is None:
            node = self._counting(node, function, class_name)
            return [*code_at(node[-1], f"_dl_left[{loop}] = {node[-1].lineno}"), *node]
        if not isinstance(node, (ast.For, ast.While)):
            return self._counting(node, function, class_name)
        number = self.numbers[id(node)]
        self.loops[number] = Loop(node, function, class_name)
        scope = _scope(node, number, function)
        if self._tick is not None:
            hook = "_dl_tick()" if number == self._tick else "_dl_in_time()"
            if number == self._tick or isinstance(node, ast.While):
                node.body[:0] = code_at(node, hook)
            return [*scope, node, *code_at(node, "_dl_between()" if number == self._tick else "")]
        # A local variable counts faster, but a generator may not finish and hand its count over.
        total, local = f"_dl_passes[{number}]", f"_dl_passes_{number}"
        is_local = function and not any(isinstance(n, _YIELDS) for n in within(function))
        node.body[:0] = code_at(node, f"{local if is_local else total} += 1")
        *enter, guard = code_at(
            node,
            f"if _dl_armed[{number}]: _dl_enter({number})\n"
            + (f"{local} = 0\n" if is_local else "")
            + "try: pass\nfinally:\n"
            + (f" {total} += {local}\n" if is_local else "")
            + f" if _dl_open[{number}]: _dl_leave({number})",
        )
        guard.body = [node]
        return [*scope, *enter, guard]

    def _counting(self, node: Any, function: Any, class_name: str) -> list[Any]:
        """A statement, with hooks in any comprehension of its own that counts as a loop."""
        before: list[Any] = []
        value = getattr(node, "value", None)
        for each in ast.walk(value) if value else ():
            if (
                isinstance(each, ast.ListComp)
                and (number := self.numbers.get(id(each))) is not None
            ):
                source = each.generators[0]
                (loop,) = code_at(each, "for _ in _:\n _dl_tick()\n _")
                loop.target, loop.iter, loop.body[1].value = source.target, source.iter, each.elt
                self.loops[number] = Loop(loop, function, class_name)
                before += _scope(node, number, function)
                source.iter = code_at(each, f"_dl_each({number}, _)")[0].value
                source.iter.args[1] = loop.iter
        return [*before, node]

    def _as_loop(self, function: Any) -> None:
        """Turns each `return f(…)` in f into new values for the arguments and another pass."""
        names = [each.arg for each in function.args.args]
        defaults = dict(zip(reversed(names), reversed(function.args.defaults)))
        again: dict[int, list[Any]] = {}
        for statement in self_calls(function):
            call: Any = statement.value
            given = {**defaults, **dict(zip(names, call.args))}
            given.update({each.arg: each.value for each in call.keywords})
            if set(given) != set(names) or any(isinstance(a, ast.Starred) for a in call.args):
                continue
            again[id(statement)] = code_at(statement, f"[{', '.join(names)}] = []\ncontinue")
            again[id(statement)][0].value.elts = [given[name] for name in names]
        for node in (function, *within(function)):
            for field in _BLOCKS:
                if isinstance(block := getattr(node, field, None), list):
                    setattr(
                        node, field, [new for old in block for new in again.get(id(old), [old])]
                    )
        loop, end = code_at(function, "while True: pass\nreturn")
        loop.body, function.body = [*function.body, end], [loop]
        self.numbers[id(loop)] = self.numbers.pop(id(function))


def _scope(place: Any, number: int, function: Any) -> list[Any]:
    """A closure over all of a function's variables, whose cells let a replay share them."""
    if function is None:
        return []
    names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    names |= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    listed = ", ".join(sorted(name for name in names if not name.startswith("_dl_")))
    return code_at(place, f"_dl_scopes[{number}] = lambda _dl_: [{listed}]")


class Stops(ast.NodeTransformer):
    """Lets a loop run outside its function, and if asked, past its own stop tests."""

    def __init__(self, ignored: bool) -> None:
        self._ignored, self._depth = ignored, 0

    def of(self, loop: Any) -> None:
        self._depth = 0
        self.generic_visit(loop)
        if self._ignored and isinstance(loop, ast.While):
            loop.body.insert(1, ast.copy_location(ast.Expr(loop.test), loop))
            loop.test = ast.copy_location(ast.Constant(True), loop)

    def visit(self, node: Any) -> Any:
        if isinstance(node, FUNCTIONS):
            return node
        if isinstance(node, _YIELDS):
            return node.value or ast.copy_location(ast.Constant(None), node)
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            return ast.copy_location(ast.Pass(), node)
        if isinstance(node, ast.AnnAssign):
            node.simple = 0  # as in `(w): float = …`, which a global or nonlocal name allows
        if self._ignored and isinstance(node, ast.Return):
            value = node.value or ast.copy_location(ast.Constant(None), node)
            return ast.copy_location(ast.Expr(value), node)
        if self._ignored and isinstance(node, ast.Break) and not self._depth:
            return ast.copy_location(ast.Pass(), node)
        is_loop = isinstance(node, (ast.For, ast.While))
        self._depth += is_loop
        self.generic_visit(node)
        self._depth -= is_loop
        return node


def skip_refused(node: Any, caught: str, kinds: tuple[type, ...] = (ast.Expr, ast.With)) -> None:
    """A statement that is there only for its side effect is skipped when that is refused."""
    for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        skip_refused(part, caught, kinds)
    for field in _BLOCKS:
        block: list[Any] = getattr(node, field, [])
        for place, statement in enumerate(block):
            skip_refused(statement, caught, kinds)
            is_call = type(statement) is ast.Assign and isinstance(statement.value, ast.Call)
            if (type(statement) in kinds or is_call) and not _is_hook(statement):
                error = caught if type(statement) in kinds else "PermissionError"
                at = dict(zip(("lineno", "col_offset"), span(statement)))
                handler = ast.ExceptHandler(ast.Name(error, ast.Load(), **at), None, [], **at)
                handler.body = [ast.Pass(**at)]
                block[place] = ast.copy_location(ast.Try([statement], [handler], [], []), statement)


def _is_hook(statement: Any) -> bool:
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Lambda):
        return [each.arg for each in value.args.args] == ["_dl_"]
    return getattr(getattr(value, "func", None), "id", "").startswith("_dl_")


class Tracing(ast.NodeTransformer):
    """Reports each expression's value, or the chosen ones', and the end of each statement."""

    def __init__(self, chosen: Collection[Span] | None, every_pass: bool) -> None:
        """With `every_pass`, what the program does only now and then, it does each time."""
        self._chosen, self._every_pass = chosen, every_pass

    def _seen(self, node: Any, key: Span) -> Any:
        if self._chosen is not None and key not in self._chosen:
            return node
        hook, label = ast.Name("_dl_see", ast.Load()), ast.Constant(key)  # type: ignore[arg-type]
        hook, label = ast.copy_location(hook, node), ast.copy_location(label, node)
        return ast.copy_location(ast.Call(hook, [label, node], []), node)

    def _reread(self, target: Any, key: Span) -> list[Any]:
        if isinstance(target, (ast.Tuple, ast.List)):
            return [line for each in target.elts for line in self._reread(each, span(each))]
        if any(isinstance(each, (ast.Call, ast.Starred)) for each in ast.walk(target)):
            return []
        (line,) = code_at(target, ast.unparse(target))
        line.value = self._seen(line.value, key)
        return [line]

    def visit(self, node: Any) -> Any:
        if _is_hook(node) or isinstance(node, ast.arguments) or "Match" in type(node).__name__:
            return node
        if isinstance(node, _SIMPLE) and node.value:
            targets = getattr(node, "targets", [node.target] if hasattr(node, "target") else [])
            # The value that `w -= …` starts from is reported as the statement's own.
            before = self._reread(node.target, span(node)) if type(node) is ast.AugAssign else []
            after = [line for target in targets for line in self._reread(target, span(target))]
            node.value = self.visit(node.value)
            return [*before, node, *after, *code_at(node, f"_dl_after({node.lineno})")]
        if isinstance(node, ast.If) and self._every_pass and _is_now_and_then(node):
            node.test = ast.copy_location(ast.Constant(True), node)
        if isinstance(node, ast.For):
            marks = [*self._reread(node.target, span(node.target))]
            marks += code_at(node, f"_dl_after({node.lineno})")
            self.generic_visit(node)
            first = int(_is_hook(node.body[0]) and "_dl_tick" in ast.dump(node.body[0]))
            node.body[first:first] = marks
            return node
        if isinstance(node, ast.Call):
            function, node.func = node.func, ast.Constant(None)
            self.generic_visit(node)
            self.generic_visit(function)
            node.func = function
        else:
            self.generic_visit(node)
        if isinstance(node, ast.Return) and node.value:
            call = code_at(node, f"_dl_after({node.lineno}, _)")[0].value
            call.args[1], node.value = node.value, call
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_traced = isinstance(node, (*_TRACED, ast.ListComp, ast.List))
        return self._seen(node, span(node)) if is_traced and is_read else node


def _is_now_and_then(node: ast.If) -> bool:
    """As `if i % 100 == 0: print(cost)`, which reports and changes nothing that lasts."""
    picks_steps = any(isinstance(each, (ast.Mod, ast.In)) for each in ast.walk(node.test))
    assigned = {
        each.id
        for each in within(node)
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    }
    changes = any(
        isinstance(each, (ast.AugAssign, ast.Break, ast.Continue, ast.Return))
        or (
            isinstance(each, ast.Assign)
            and getattr(each.targets[0], "id", "") in assigned
            and getattr(each.targets[0], "id", "")
            in {getattr(name, "id", None) for name in ast.walk(each.value)}
        )
        for each in within(node)
    )
    return picks_steps and not changes and not node.orelse
