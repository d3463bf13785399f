"""The cost that a program works out for itself, and whether it is the one that is descended."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.evidence.flow import returned
from descent_lab.engine.checking.programs.evidence.measurements import is_multiple
from descent_lab.engine.checking.programs.evidence.references import Own
from descent_lab.engine.checking.programs.evidence.study import COST_NAME, Study
from descent_lab.engine.checking.programs.probe.syntax import Span, called_name, span
from descent_lab.engine.checking.programs.source import is_stored, last_name

_NOT_A_COST = re.compile(
    r"(?i)grad|deriv|prime|slope|partial|nabla|jacob|hess|norm|step|diff|change|delta|improv|move"
    r"|^d_?[a-z]\w?$|^d[a-z]_?d|^d_|^f_?[pd]$|prev|old|last|best|dist|gap|drop"
)
_OTHER_MEASURE = re.compile(r"(?i)val(id|_|$)|test|acc|mae|r2|r_sq|score|hold|dev")
_MAXIMISED = re.compile(r"(?i)lik|^ll$|profit|reward|utility|revenue")
_MAXIMISING = re.compile(
    r"(?i)maximi[sz]|maximum\b(?!\()|ascent|highest|(?<!negative.)log.?likelihood"
)
_PASSING_ON = ("float", "item", "round", "print", "append", "format", "str", "watch")


@dataclass(frozen=True, eq=False)
class Cost:
    """A single number that depends on the parameters, and that the program keeps or shows."""

    reference: Own
    roots: tuple[Any, ...]  # the expressions that give it
    name: str
    is_claimed: bool  # the program treats it as what is being minimised

    @property
    def key(self) -> Span:
        return self.reference.key


class Costs:
    """The candidates in one study."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def all(self) -> list[Cost]:
        """The likeliest first."""
        found = [cost for key in self._study.varying for cost in self._costs_at(key)]
        found.sort(key=lambda cost: not COST_NAME.search(cost.name))
        found.sort(key=lambda cost: (cost.reference.form != "sum", not cost.is_claimed))
        by_values: dict[object, Cost] = {}
        for cost in found:
            column = self._study.varying[cost.key]
            by_values.setdefault((column.values[column.ends].tobytes(), cost.reference.form), cost)
        distinct = [*by_values.values()]
        return [each for each in distinct if not self._is_part(each, distinct)]

    @property
    def claimed(self) -> list[Cost]:
        return [each for each in self.all if each.is_claimed]

    def _costs_at(self, key: Span) -> Iterator[Cost]:
        study, column = self._study, self._study.varying[key]
        is_number = all(trace[key].size == len(trace[key]) for trace in study.measured.traces)
        if not is_number or column.slopes is None or not column.slopes.any():
            return
        if not (roots := self._roots(key)):
            return
        name = self._name(key)
        if any(root in study.differentiated for root in roots):
            yield Cost(study.own(key, "sum"), roots, name, True)
            return
        is_named = bool(COST_NAME.search(name))
        if column.is_affine and not is_named:
            return
        is_claimed = self._is_claimed(key, roots, name, is_named)
        is_a_gain = bool(_MAXIMISED.search(name))
        if is_a_gain or (_MAXIMISING.search(study.program.text) and not is_named):
            yield Cost(study.own(key, "negated"), roots, name, is_claimed or is_a_gain)
        yield Cost(study.own(key), roots, name, is_claimed)

    def _is_claimed(self, key: Span, roots: tuple[Any, ...], name: str, is_named: bool) -> bool:
        study, root = self._study, roots[0]
        if _NOT_A_COST.search(name) or _OTHER_MEASURE.search(name):
            return False
        if any(root in ast.walk(study.program.statement(each.node)) for each in study.updates):
            return False
        # What feeds the step is a gradient, unless the gradient is found from it.
        results = [each for f in study.program.functions.get(name, []) for each in returned(f)]
        is_call = not key[0] or (isinstance(root, ast.Call) and study.flow.is_own(root))
        is_differentiated = study.is_torch or (study.nudges and is_call)
        if not is_differentiated and not study.feeding.isdisjoint([root, *results]):
            return False
        return is_named or (not study.has_model and (is_call or not self._follows_the_step(key)))

    def _roots(self, key: Span) -> tuple[Any, ...]:
        """None for one row's value, or for what is only part of a larger expression."""
        study, program = self._study, self._study.program
        if not key[0]:
            return tuple(returned(program.functions[self._name(key)][-1]))
        node = program.nodes.get(key)
        if not isinstance(node, ast.expr) or called_name(node) in ("round", "around"):
            return ()
        parent, is_once = program.parent(node), study.varying[key].sizes[0] == 1
        if is_stored(node):
            statement = program.statement(node)
            is_total = isinstance(parent, ast.AugAssign) or last_name(node) in map(
                last_name, ast.walk(getattr(statement, "value", ast.Pass()))
            )
            is_whole = (is_once or is_total) and not isinstance(statement, ast.For)
        elif isinstance(node, ast.Call) and study.flow.is_own(node):
            is_whole = is_once or node in study.feeding
        else:
            is_shown = isinstance(parent, ast.FormattedValue | ast.Dict | ast.Tuple | ast.keyword)
            is_whole = is_once and (is_shown or called_name(parent) in _PASSING_ON)
        return (node,) if is_whole or node in study.differentiated else ()

    def _name(self, key: Span) -> str:
        """Its variable, its function, or the list that it is added to."""
        study, program = self._study, self._study.program
        if not key[0]:
            return study.extras[key[1]].partition("(")[0].rpartition(".")[2]
        node = program.nodes[key]
        if isinstance(node, ast.Call) and (study.flow.is_own(node) or node in study.differentiated):
            return called_name(node)
        call = getattr(program.statement(node), "value", None) or node
        kept = last_name(getattr(call.func, "value", 0)) if called_name(call) == "append" else ""
        return getattr(program.parent(node), "arg", None) or last_name(node) or kept

    def _follows_the_step(self, key: Span) -> bool:
        """It is the size of the gradient, or of a part of it, and so is no cost."""
        study = self._study
        column = study.varying[key]
        values = np.abs(column.values[column.ends])
        for node in study.used if not study.nudges else ():
            if (other := study.varying.get(span(node))) and len(set(other.sizes)) == 1:
                table = np.abs(other.values.reshape(len(other.sizes), -1))
                sizes = [np.linalg.norm(table, axis=1), table.max(axis=1), table.sum(axis=1)]
                if other is not column and any(is_multiple(values, each, 1e-6) for each in sizes):
                    return True
        return False

    def _is_part(self, cost: Cost, among: list[Cost]) -> bool:
        """As the squared error is, of a cost that adds a penalty to it."""
        study = self._study
        for other in among:
            if other is not cost and other.is_claimed and cost.key[0]:
                above = study.flow.upstream(other.roots, study.names)
                if cost.roots[0] in above and not set(other.roots) & study.flow.upstream(
                    cost.roots, study.names
                ):
                    return True
        return False

    def parts(self, cost: Cost) -> list[Any]:
        above = self._study.flow.upstream(cost.roots, self._study.names)
        return sorted((each for each in above if hasattr(each, "lineno")), key=span)
