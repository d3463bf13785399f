"""One version of the program, compiled so that a loop can be run on its own."""

from __future__ import annotations

import ast
import gc
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from .first_run import FirstRun
from .rewrite import LoopHooks, Stops, Tracing, code_at, skip_refused
from .syntax import FUNCTIONS, Span, within

_Key = tuple[str, int]  # a function's name, and how many of that name come before it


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
        self._compile = lru_cache(32)(self._version)

    def load(self, cells: dict[str, Any], *version: Any) -> FunctionType:
        """The loop as a function that shares these cells. `version` is as for `_version`."""
        codes, loop = self._compile(tuple(cells), *version)
        for function, key in self._functions:
            if codes[key].co_freevars != function.__code__.co_freevars:
                raise ValueError("the edit changes what a closure holds")
            function.__code__ = codes[key]
        closure = tuple(cells[name] for name in loop.co_freevars)
        return FunctionType(loop, self._run.names, closure=closure)

    def _version(
        self,
        local_names: tuple[str, ...],
        source: str,
        outer: int,
        tick: int,
        ignore_stops: bool,
        traced: bool | tuple[Span, ...],
        held: bool,
        symbolic: bool,
        extras: tuple[str, ...],
    ) -> tuple[dict[_Key, CodeType], CodeType]:
        tree = ast.parse(source)
        loops = LoopHooks(tree, tick).loops
        loop = loops[outer]
        for number in {outer, tick} if loops[tick].function is loop.function else {outer}:
            Stops(ignore_stops).of(loops[number].node)
        kept = [each for each in tree.body if any(isinstance(n, FUNCTIONS) for n in ast.walk(each))]
        # The loop is compiled twice, where it stood and alone, so it is changed just once.
        body = ast.Module([loop.node], [])
        together = ast.Module([each for each in kept if each is not loop.node], [])
        alone = not any(node is loop.node for node in ast.walk(together))
        whole = ast.Module(together.body + (body.body if alone else []), [])
        if traced:
            Tracing(None if traced is True else set(traced), held).visit(whole)
        steps = loops[tick].node.body
        for place, text in enumerate(extras):  # at the start too, as the end may not be reached
            steps[1:1] = hook = code_at(loop.node, f"_dl_extra({place}, lambda _dl_: {text})")
            steps += hook
        if symbolic:
            skip_refused(whole, "Exception", (ast.Expr, ast.Assign, ast.AugAssign, ast.If))
        else:
            skip_refused(whole, "_dl_refused")
        module = compile(ast.Module(kept, []), self._run.path, "exec")
        return _by_key(module), self._alone(loop, local_names)

    def _alone(self, loop: Any, local_names: tuple[str, ...]) -> CodeType:
        names = [node for node in within(loop.node) if isinstance(node, ast.Name)]
        stored = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        local = ", ".join(["_dl_local", *(name for name in local_names if name != "__class__")])
        shared = ", ".join(["_dl_shared", *sorted(stored - set(local_names))])
        (wrapper,) = code_at(
            loop.node,
            f"class {loop.class_name or '_'}:\n def outer({local}):\n  def _dl_loop():\n"
            f"   nonlocal {local.replace('_dl_local, ', '') if local_names else '_dl_none'}\n"
            f"   global {shared}\n   pass".replace("nonlocal _dl_none", "pass"),
        )
        wrapper.body[0].body[0].body[-1] = loop.node
        code = compile(ast.Module([wrapper], []), self._run.path, "exec")
        return next(each for each in _codes(code) if each.co_name == "_dl_loop")
