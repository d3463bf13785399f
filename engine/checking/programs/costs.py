"""The cost that a program works out for itself, and whether it is the one that is descended."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.flow import returned
from descent_lab.engine.checking.programs.probe.syntax import Span, called_name, span
from descent_lab.engine.checking.programs.references import Own, Standard
from descent_lab.engine.checking.programs.rule_fit import penalty_masks
from descent_lab.engine.checking.programs.source import is_stored, last_name
from descent_lab.engine.checking.programs.study import COST_NAME, Study

_NOT_A_COST = re.compile(
    r"(?i)grad|deriv|prime|slope|partial|nabla|jacob|hess|norm|step|diff|change|delta|improv|move"
    r"|^d_?[a-z]\w?$|^d[a-z]_?d|^d_|^f_?[pd]$|prev|old|last|best|dist|gap|drop"
)
_OTHER_MEASURE = re.compile(r"(?i)val(id|_|$)|test|acc|mae|r2|r_sq|score|hold|dev")
_MAXIMISED = re.compile(r"(?i)lik|^ll$|profit|reward|utility|revenue")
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


@dataclass(frozen=True, eq=False)
class Recognised:
    """A cost that is `factor` times a standard one, or the root of that."""

    standard: Standard
    factor: float


class Costs:
    """The candidates in one study."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def all(self) -> list[Cost]:
        """The likeliest first."""
        study, found, seen = self._study, [], set()
        for key, column in study.varying.items():
            is_number = all(trace[key].size == len(trace[key]) for trace in study.measured.traces)
            roots, name = self._described(key)
            if not is_number or not roots or column.slopes is None or not column.slopes.any():
                continue
            is_named = (bool(COST_NAME.search(name)) and len(name) > 1) or name == "J"
            is_derived = any(root in study.differentiated for root in roots)
            if column.is_affine and not (is_named or is_derived):
                continue
            is_nudged = study.nudges and (not key[0] or isinstance(roots[0], ast.Call))
            results = [e for f in study.program.functions.get(name, []) for e in returned(f)]
            is_spent = (
                not study.feeding.isdisjoint([roots[0], *results])
                and not is_nudged
                and not study.is_torch
            )
            is_spent |= any(
                roots[0] in ast.walk(study.program.statement(u.node)) for u in study.updates
            )
            is_claimed = is_derived or not (is_spent or _NOT_A_COST.search(name))
            if is_claimed and not is_named and not is_derived:
                is_call = isinstance(roots[0], ast.Call) and study.flow.is_own(roots[0])
                is_claimed = not study.has_model and (is_call or not self._follows_the_step(key))
            if is_claimed and not is_derived and _OTHER_MEASURE.search(name):
                is_claimed = False
            form = "sum" if is_derived else "last"
            if _MAXIMISED.search(name) or (self._maximises and not is_named and not is_derived):
                found.append(
                    Cost(
                        study.own(key, "negated"),
                        roots,
                        name,
                        is_claimed or bool(_MAXIMISED.search(name)),
                    )
                )
            found.append(Cost(study.own(key, form), roots, name, is_claimed))
        found.sort(
            key=lambda cost: (
                cost.reference.form != "sum",
                not cost.is_claimed,
                not COST_NAME.search(cost.name),
            )
        )
        distinct = []
        for cost in found:
            column = study.varying[cost.key]
            if (values := (column.values[column.ends].tobytes(), cost.reference.form)) not in seen:
                seen.add(values)
                distinct.append(cost)
        return [each for each in distinct if not self._is_part(each, distinct)]

    @cached_property
    def _maximises(self) -> bool:
        return bool(
            re.search(r"(?i)maximi[sz]|maximum\b(?!\()|ascent|highest", self._study.program.text)
        )

    @property
    def claimed(self) -> list[Cost]:
        return [each for each in self.all if each.is_claimed]

    def _described(self, key: Span) -> tuple[tuple[Any, ...], str]:
        """Nothing, for what is only part of a larger expression."""
        study, program = self._study, self._study.program
        if not key[0]:
            name = study.extras[key[1]].partition("(")[0].rpartition(".")[2]
            return tuple(returned(program.functions[name][-1])), name
        if (node := program.nodes.get(key)) is None or isinstance(node, ast.AugAssign):
            return (), ""
        if called_name(node) in ("round", "around"):
            return (), ""
        parent = program.parent(node)
        if is_stored(node):
            is_row = any(
                isinstance(each, ast.For | ast.comprehension)
                for each in (parent, program.parent(parent))
                if getattr(each, "target", None) in (node, parent)
            )
            is_total = (
                isinstance(parent, ast.AugAssign)
                or study.varying[key].sizes[0] == 1
                or last_name(node)
                in {
                    last_name(n)
                    for n in ast.walk(getattr(parent, "value", parent))
                    if n is not node
                }
            )
            return ((node,), last_name(node)) if is_total and not is_row else ((), "")
        if (isinstance(node, ast.Call) and study.flow.is_own(node)) or node in study.differentiated:
            is_once = study.varying[key].sizes[0] == 1 or node in study.feeding
            return (
                ((node,), called_name(node) or last_name(node))
                if is_once or node in study.differentiated
                else ((), "")
            )
        is_shown = isinstance(parent, ast.FormattedValue | ast.Dict | ast.Tuple | ast.keyword)
        if (is_shown or called_name(parent) in _PASSING_ON) and study.varying[key].sizes[0] == 1:
            call = getattr(program.statement(node), "value", node)
            kept = (
                last_name(getattr(call.func, "value", 0)) if called_name(call) == "append" else ""
            )
            return (node,), getattr(parent, "arg", None) or last_name(node) or kept
        return (), ""

    def _follows_the_step(self, key: Span) -> bool:
        """It is the size of the gradient, or of a part of it, and so is no cost."""
        study = self._study
        column = study.varying[key]
        values = np.abs(column.values[column.ends])
        for node in study.used if not study.nudges else ():
            if (other := study.varying.get(span(node))) and len(set(other.sizes)) == 1:
                table = np.abs(other.values.reshape(len(other.sizes), -1))
                sizes = [np.linalg.norm(table, axis=1), table.max(axis=1), table.sum(axis=1)]
                if other is not column and any(_ratio(values, each) for each in sizes):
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


def _ratio(values: Floats, to: Floats) -> float:
    """The constant that one is times the other, or 0."""
    ratios = values / to
    return float(ratios[0]) if np.allclose(ratios, ratios[0], 1e-6, 0) else 0.0


def sample_points(study: Study, end: Floats | None) -> Floats:
    """Spread about the way from the start to the end, so as to tell one cost from another."""
    start = study.held_points[0]
    far = end if end is not None and np.abs(end - start).max() < 1e6 else study.held_points[1]
    reach = np.clip(far - start, -2 - 10 * np.abs(start), 2 + 10 * np.abs(start))
    reach = np.where(np.abs(reach) < 1e-6, 1e-2, reach)
    shares = np.random.default_rng(4).uniform(-0.2, 0.8, study.held_points.shape)
    return np.asarray(start + shares * reach)


def recognise(values: Floats, points: Floats, standard: Standard) -> Recognised | None:
    """Whether a cost's values at these points are the standard's, with any penalty."""
    plain = standard.but(l2=0.0, l1=0.0)
    data = plain.values(points)
    known = np.isfinite(values) & np.isfinite(data)
    if standard.cost == "cross-entropy":  # a cost that clips departs from it far from the fit
        known &= np.abs(points @ standard.design.T).max(axis=1) < 11
    if known.sum() < 5 or not np.ptp(values[known]):
        return None
    penalties: list[tuple[str, Floats, Floats | None]] = [("", np.zeros(1), None)]
    for mask in penalty_masks(standard):
        penalties += [("l2", mask, points**2 @ mask / 2), ("l1", mask, np.abs(points) @ mask)]
    for name, mask, penalty in penalties:
        matrix = np.column_stack(
            [data, np.ones_like(data), *([] if penalty is None else [penalty])]
        )
        for power in (1, 2):
            wanted = values[known] ** power
            scales = np.abs(matrix[known]).max(axis=0) + 1e-300
            found = np.linalg.lstsq(matrix[known] / scales, wanted)[0] / scales
            room = (2e-4 if standard.model == "logistic" else 1e-7) * np.ptp(wanted)
            if np.abs(matrix[known] @ found - wanted).max() <= room:
                more = {name: mask * found[2] / found[0]} if name else {}
                return Recognised(plain.but(**more), float(found[0]))
    return None
