"""One version of the program, compiled so that a loop can be run on its own."""

from __future__ import annotations

import ast
import gc
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from .first_run import FirstRun
from .rewrite import Loop, LoopHooks, Stops, Tracing, code_at, skip_refused
from .syntax import FUNCTIONS, Span, within

_Key = tuple[str, int]  # a function's name, and how many of that name come before it
_Code = tuple[dict[_Key, CodeType], CodeType]  # of the functions, and of the loop


def _codes(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType) and each.co_varnames[:1] != ("_dl_",):
            yield each
            yield from _codes(each)


def _by_key(code: CodeType) -> dict[_Key, CodeType]:
    counts: Counter[str] = Counter()
    found = {}
    for each in _codes(code):
        found[each.co_name, counts[each.co_name]] = each
        counts[each.co_name] += 1
    return found


class Form(NamedTuple):
    """How a program is made ready for a replay. The request's entries have the same names."""

    local_names: tuple[str, ...]
    outer: int
    tick: int
    ignore_stops: bool
    traced: bool | tuple[Span, ...]
    is_held: bool
    symbolic: bool
    extras: tuple[str, ...]


class _Version:
    """One text with its hooks, as the code of its functions and of the loop alone."""

    def __init__(self, source: str, path: str, form: Form) -> None:
        self._path, self._lines, tree = path, source.split("\n"), ast.parse(source)
        loops = LoopHooks(tree, form.tick).loops
        outer, tick = loops[form.outer], loops[form.tick]
        for each in {outer, tick} if tick.function is outer.function else {outer}:
            Stops(form.ignore_stops).of(each.node)
        defining = [s for s in tree.body if any(isinstance(n, FUNCTIONS) for n in ast.walk(s))]
        self._functions = ast.Module(defining, [])
        # The loop may be compiled twice, where it stood and alone, but must be changed just once.
        is_apart = not any(node is outer.node for node in ast.walk(self._functions))
        self._whole = ast.Module(defining + ([outer.node] if is_apart else []), [])
        if form.traced:
            chosen = None if form.traced is True else set(form.traced)
            Tracing(chosen, form.is_held).visit(self._whole)
        for place, text in enumerate(
            form.extras
        ):  # at the start too, as the end may not be reached
            hook = code_at(outer.node, f"_dl_extra({place}, lambda _dl_: {text})")
            tick.node.body[1:] = [*hook, *tick.node.body[1:], *hook]
        if form.symbolic:
            skip_refused(self._whole, "Exception", (ast.Expr, ast.Assign, ast.AugAssign, ast.If))
        else:
            skip_refused(self._whole, "_dl_refused")
        self._loop, self._wrapper = outer.node, _wrapped(outer, form.local_names)
        self.code = self._function_codes(), self._loop_code()

    def _function_codes(self) -> dict[_Key, CodeType]:
        return _by_key(compile(self._functions, self._path, "exec"))

    def _loop_code(self) -> CodeType:
        codes = _codes(compile(self._wrapper, self._path, "exec"))
        return next(each for each in codes if each.co_name == "_dl_loop")

    @cached_property
    def _one_liners(self) -> dict[int, tuple[ast.stmt, bool]]:
        """The simple statements that fill a line, and whether each is in the loop's own code."""
        own = set(within(self._loop))
        return {
            node.lineno: (node, node in own)
            for node in ast.walk(self._whole)
            if isinstance(node, (ast.Assign, ast.AugAssign, ast.Return))
            and node.lineno == node.end_lineno
            and not self._lines[node.lineno - 1].encode()[: node.col_offset].strip()
            and not any(isinstance(each, ast.Lambda) for each in ast.walk(node))
            and "_dl_" not in ast.dump(node)
        }

    def edited(self, source: str) -> _Code | None:
        """The code of a text that differs in one such statement, at a fraction of the cost."""
        lines = source.split("\n")
        changed = [n for n, (old, new) in enumerate(zip(self._lines, lines), 1) if old != new]
        if len(lines) != len(self._lines) or len(changed) != 1:
            return None
        (node, is_own), line = self._one_liners.get(changed[0], (None, False)), changed[0]
        if node is None or "yield" in lines[line - 1] or ";" in lines[line - 1]:
            return None
        if len(lines[line - 1]) - len(lines[line - 1].lstrip()) != node.col_offset:
            return None  # it has moved into a loop, or out of one
        (new,) = ast.parse("\n" * (line - 1) + lines[line - 1].strip()).body
        old = node.__class__, node.__dict__
        node.__class__, node.__dict__ = new.__class__, new.__dict__
        try:
            if is_own:
                return self.code[0], self._loop_code()
            return self._function_codes(), self.code[1]
        finally:
            node.__class__, node.__dict__ = old


def _wrapped(loop: Loop, local_names: tuple[str, ...]) -> ast.Module:
    """A function that holds just the loop, with its old function's variables as free ones."""
    names = (node for node in within(loop.node) if isinstance(node, ast.Name))
    stored = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    local = ", ".join(["_dl_local", *(name for name in local_names if name != "__class__")])
    shared = ", ".join(["_dl_shared", *sorted(stored - set(local_names))])
    # The class gives private names the same meaning as they had.
    (wrapper,) = code_at(
        loop.node,
        f"class {loop.class_name or '_'}:\n def outer({local}):\n  def _dl_loop():\n"
        f"   nonlocal {local}\n   global {shared}",
    )
    wrapper.body[0].body[0].body.append(loop.node)
    return ast.Module([wrapper], [])


class Compiler:
    """Gives the program's live functions the code of any version of it."""

    def __init__(self, run: FirstRun) -> None:
        self._run = run
        keys = {id(code): key for key, code in _by_key(run.code).items()}
        self._functions = [
            (each, keys[id(each.__code__)])
            for each in gc.get_referrers(run.names)
            if isinstance(each, FunctionType) and id(each.__code__) in keys
        ]
        self._version = lru_cache(32)(_Version)
        self._code = lru_cache(4)(self._compile)

    def _compile(self, source: str, form: Form) -> _Code:
        run = self._run
        code = None if form.traced else self._version(run.source, run.path, form).edited(source)
        return code or self._version(source, run.path, form).code

    def load(self, source: str, form: Form, cells: dict[str, Any]) -> FunctionType:
        """The loop as a function that shares these cells."""
        codes, loop = self._code(source, form)
        for function, key in self._functions:
            if codes[key].co_freevars != function.__code__.co_freevars:
                raise ValueError("the edit changes what a closure holds")
            function.__code__ = codes[key]
        closure = tuple(cells.get(name, CellType()) for name in loop.co_freevars)
        return FunctionType(loop, self._run.names, closure=closure)
