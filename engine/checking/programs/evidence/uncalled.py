"""Ways to call, on the parameters, the functions that a step does not run."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME
from descent_lab.engine.checking.programs.evidence.flow import argument_names, returned
from descent_lab.engine.checking.programs.probe.syntax import called_name
from descent_lab.engine.checking.programs.running.replayer import Replayer


def calls_left_out(
    replayer: Replayer, running: Collection[Any], visible: Collection[str]
) -> Iterator[str]:
    """A call that makes no sense only raises, or gives a value that ignores the parameters."""
    program, parameters = replayer.program, [each.name for each in replayer.variables]
    if any(part[0] == "row" for each in replayer.variables for part in each.path[1:]):
        return  # the program has no name for the row
    at_top_level = defaultdict(list)
    for node in program.nodes.values():
        if isinstance(node, ast.Call) and not program.function(node):
            at_top_level[called_name(node)].append(node)
    for name, (*_, function) in program.functions.items():
        trains = any(map(RATE_NAME.search, argument_names(function)))
        is_slow = trains or any(isinstance(each, ast.While) for each in ast.walk(function))
        if function in running or not returned(function) or is_slow or name.startswith("__"):
            continue
        called, wanted = name, argument_names(function)
        if isinstance(program.parent(function), ast.ClassDef):
            called = f"{parameters[0].partition('.')[0]}.{name}"
        if sum(each not in visible for each in wanted) in (0, len(parameters)):
            given = iter(parameters)
            yield f"{called}({', '.join(a if a in visible else next(given) for a in wanted)})"
        if len(wanted) == len(parameters):
            yield f"{called}({', '.join(parameters)})"
        elif len(parameters) == 1 and len(wanted) == replayer.size:
            yield f"{called}(*{parameters[0]})"
        yield from map(ast.unparse, at_top_level[name] if len(wanted) > 1 else ())
