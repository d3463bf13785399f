"""Which expressions feed which, read from the text alone and without regard to order."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from descent_lab.engine.checking.programs.probe.syntax import FUNCTIONS, called_name, within
from descent_lab.engine.checking.programs.source import Script, last_name

_Name = tuple[Any, str]  # the function that it belongs to, or None, and the name
_Source = tuple[Any, int | None]  # an expression, and which of its items if it is unpacked
_ADDING = ("append", "extend", "insert")


class Flow:
    """For each variable, the expressions that it may get its value from."""

    def __init__(self, program: Script) -> None:
        self._program = program
        self._locals = cache(_local_names)
        self._sources: dict[_Name, list[_Source]] = defaultdict(list)
        self._targets: dict[_Name, list[Any]] = defaultdict(list)
        self._aliases: dict[str, list[Any]] = defaultdict(list)
        calls = [node for node in ast.walk(program.tree) if isinstance(node, ast.Call)]
        for call in calls:  # a function that is passed to another goes by the argument's name
            for function in self._callees(call):
                for name, value in _arguments(function, call):
                    for passed in program.functions.get(last_name(value), []):
                        self._aliases[name].append(passed)
        for node in ast.walk(program.tree):
            self._note(node)

    def _callees(self, call: ast.Call) -> list[Any]:
        name, functions = called_name(call), self._program.functions
        found = functions.get(name, []) + self._aliases.get(name, [])
        if not found and isinstance(call.func, ast.Name) and name in self._objects():
            return functions.get("__call__", []) + functions.get("forward", [])
        return found

    def is_own(self, call: ast.Call) -> bool:
        """It calls a function that the program defines."""
        return bool(self._callees(call))

    def _objects(self) -> set[str]:
        return {"self", *self._locals(self._program.tree)}

    def _name(self, node: Any) -> _Name:
        name, base = last_name(node), node
        while isinstance(base, ast.Subscript | ast.Attribute | ast.Starred):
            base = base.value
        if getattr(base, "id", None) == name:
            for each in self._program.above(node):
                if isinstance(each, FUNCTIONS) and name in self._locals(each):
                    return each, name
        return None, name

    def _assign(self, target: Any, value: Any, item: int | None = None) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            parts = getattr(value, "elts", ())
            for place, each in enumerate(target.elts):
                if len(parts) == len(target.elts):
                    self._assign(each, parts[place])
                else:
                    self._assign(each, value, place)
        else:
            self._sources[self._name(target)].append((value, item))
            self._targets[self._name(target)].append(target)

    def _note(self, node: Any) -> None:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                self._assign(target, node.value)
        elif isinstance(node, ast.AugAssign | ast.AnnAssign | ast.NamedExpr) and node.value:
            self._assign(node.target, node.value)
        elif isinstance(node, ast.For | ast.comprehension):
            self._assign(node.target, node.iter)
        elif isinstance(node, ast.Call):
            if called_name(node) in _ADDING and node.args and isinstance(node.func, ast.Attribute):
                self._assign(node.func.value, node.args[-1])
            for function in self._callees(node):
                for name, value in _arguments(function, node):
                    self._sources[function, name].append((value, None))

    def upstream(self, roots: Iterable[Any], stop: Iterable[str] = ()) -> set[Any]:
        """These expressions, their parts and all that feeds them, but for the variables `stop`."""
        found: set[Any] = set()
        followed: set[_Source] = set()
        waiting: list[_Source] = [(root, None) for root in roots]
        ends = set(stop)
        while waiting:
            if (source := waiting.pop()) in followed:
                continue
            followed.add(source)
            node, item = source
            found.add(node)
            if isinstance(node, ast.Tuple) and item is not None and item < len(node.elts):
                waiting.append((node.elts[item], None))
            elif isinstance(node, ast.Call) and (callees := self._callees(node)):
                waiting += [(value, item) for each in callees for value in returned(each)]
                found |= {part for each in node.args for part in ast.walk(each) if part._fields}
                if called_name(node) not in (*self._program.functions, *self._aliases):
                    # An object is called, which may as well be one of a library's.
                    waiting += [(part, None) for part in (node.func, *node.args)]
            else:
                waiting += [(part, None) for part in ast.iter_child_nodes(node) if part._fields]
                is_variable = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
                if is_variable and (name := self._name(node))[1] not in ends:
                    waiting += self._sources.get(name, [])
                    found.update(self._targets.get(name, []))
        return found

    def feeding(self, names: Iterable[str], stop: Iterable[str] = ()) -> set[Any]:
        """All that feeds the variables of these names, in any function."""
        wanted = [name for name in self._sources if name[1] in set(names)]
        found = {target for name in wanted for target in self._targets.get(name, [])}
        roots = []
        for value, item in (source for name in wanted for source in self._sources[name]):
            if item is not None and isinstance(value, ast.Call) and self._callees(value):
                for each in (e for f in self._callees(value) for e in returned(f)):
                    parts = getattr(each, "elts", ())
                    roots.append(parts[item] if item < len(parts) else each)
                found.add(value)
            else:
                roots.append(value)
        return found | self.upstream(roots, stop)


def returned(function: Any) -> list[Any]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    kinds = (ast.Return, ast.Yield)
    return [each.value for each in within(function) if isinstance(each, kinds) and each.value]


def argument_names(function: Any) -> list[str]:
    names = [each.arg for each in function.args.posonlyargs + function.args.args]
    return names[names[:1] in (["self"], ["cls"]) :]


def _arguments(function: Any, call: ast.Call) -> Iterator[tuple[str, Any]]:
    yield from zip(argument_names(function), call.args, strict=False)
    yield from ((each.arg, each.value) for each in call.keywords if each.arg)


def _local_names(function: Any) -> set[str]:
    nodes = list(within(function))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    shared = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    return (names | {n.arg for n in nodes if isinstance(n, ast.arg)}) - shared
