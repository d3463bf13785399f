"""The evidence about one descent: its first steps, and what its expressions come to in them."""

import ast
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME, updates_in
from descent_lab.engine.checking.programs.evidence.designs import standard_references
from descent_lab.engine.checking.programs.evidence.flow import Flow
from descent_lab.engine.checking.programs.evidence.measurements import Column, Measurements
from descent_lab.engine.checking.programs.evidence.references import Own, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Clues
from descent_lab.engine.checking.programs.evidence.uncalled import calls_left_out
from descent_lab.engine.checking.programs.probe.syntax import Span, called_name, span
from descent_lab.engine.checking.programs.running.replayer import (
    Replayer,
    Trace,
    Variable,
    surveyed,
)
from descent_lab.engine.checking.programs.source import is_stored, last_name

STEPS = 8
COST_NAME = re.compile(r"(?i)cost|loss|mse|sse|objective|risk|nll|entropy|^j\d*_|^(?-i:J)\d*$")
_PENALTY = re.compile(r"(?i)lam|lmb|lbd|λ|reg(?!res)|ridge|lasso|penal|decay|shrink|\bl[12]|\bwd\b")
_KINKED = {"sign", "copysign", "abs", "clip", "max", "maximum", "where"}
_MANY_NUMBERS = 100_000  # in one step's expressions, above which two steps must do
_MOST_EXTRAS, _MOST_SCHEDULES = 16, 4


class Study:
    """Each fact is worked out when first needed."""

    def __init__(self, replayer: Replayer) -> None:
        self.replayer, self.program = replayer, replayer.program
        self.walk = replayer.walk(STEPS)
        self.points = finite_part(self.walk.points)
        self.names = {each.last_name for each in replayer.variables}
        # An entry of a dictionary may be written as p["w"] or as p[name].
        entries = [v for v in replayer.variables if v.path[1:] and v.path[-1][0] == "item"]
        self.names |= {replace(each, path=each.path[:-1]).last_name for each in entries}

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.program)

    @cached_property
    def _first_steps(self) -> dict[str, Any]:
        return self.replayer.ask(2, traced=True, survey=True)

    @cached_property
    def traces(self) -> list[Trace]:
        """Of the first two steps as they really ran."""
        return self.replayer.traces(self._first_steps) or [{}]

    @cached_property
    def visible(self) -> dict[Variable, Floats]:
        return surveyed({k: v for each in self._first_steps["surveys"] for k, v in each.items()})

    @cached_property
    def ran(self) -> list[Any]:
        """The expressions in a step, in the order reached."""
        keys = dict.fromkeys(
            k for each in (*self.traces, self._first_steps["reached"]) for k in each
        )
        return [self.program.nodes[key] for key in keys if key in self.program.nodes]

    @cached_property
    def loops(self) -> list[Any]:
        return [
            self.program.loops[n] for n in dict.fromkeys([self.replayer.tick, self.replayer.outer])
        ]

    @cached_property
    def statements(self) -> list[Any]:
        """Those in a step, in the order reached."""
        own = [n for loop in self.loops for n in ast.walk(loop) if isinstance(n, ast.stmt)]
        return list(dict.fromkeys([*map(self.program.statement, self.ran), *own]))

    @cached_property
    def updates(self) -> list[Any]:
        return updates_in(self.program, self.traces)

    @cached_property
    def differentiated(self) -> list[Any]:
        """What the program asks torch for the gradient of."""
        calls = [n for each in self.statements for n in ast.walk(each) if isinstance(n, ast.Call)]
        found = [
            each.func.value
            for each in calls
            if called_name(each) == "backward" and hasattr(each.func, "value")
        ]
        found += [each.args[0] for each in calls if "autograd.grad" in ast.unparse(each.func)]
        return list(dict.fromkeys(found)) if self.is_torch else []

    @cached_property
    def is_torch(self) -> bool:
        return any(each.kind.startswith("torch") for each in self.replayer.variables)

    @cached_property
    def feeding(self) -> set[Any]:
        """The expressions that the new parameters depend on."""
        roots = [each.node for each in self.updates] + self.differentiated
        return self.flow.feeding(self.names) | self.flow.upstream(roots)

    @cached_property
    def used(self) -> list[Any]:
        """Those of them that are in a step."""
        return [each for each in self.ran if each in self.feeding]

    @cached_property
    def calls(self) -> set[str]:
        acting = [each for each in self.ran if isinstance(self.program.parent(each), ast.Expr)]
        return {called_name(each) for each in self.used + (acting if self.is_torch else [])}

    @cached_property
    def held_points(self) -> Floats:
        """The real path, and points near its start wherever it has stalled or overflowed."""
        start = self.points[0] if len(self.points) else np.zeros(self.replayer.size)
        real = self.points[:STEPS]
        if len(np.unique(real, axis=0)) == STEPS and np.abs(real).max() < 1e9 * (
            1 + np.abs(start).max()
        ):
            return real
        offsets = np.random.default_rng(3).uniform(-0.02, 0.02, (STEPS, len(start)))
        return np.vstack([start, start + offsets[1:] * np.maximum(np.abs(start), 1)])

    @cached_property
    def measured(self) -> Measurements:
        is_large = sum(each.size for each in self.traces[0].values()) > _MANY_NUMBERS
        return Measurements(
            self.replayer, self.held_points[: 2 if is_large else STEPS], extras=self.extras
        )

    @cached_property
    def varying(self) -> dict[Span, Column]:
        return {k: v for k, v in self.measured.columns.items() if v.slopes is not None}

    @cached_property
    def standards(self) -> list[Standard]:
        if not self.measured.count:
            return []
        sizes = {self.replayer.size, *(each.size for each in self.replayer.variables)} - {1}
        return standard_references(self.program, self.measured, {*map(span, self.used)}, sizes)

    @property
    def has_model(self) -> bool:
        """It makes predictions for rows of data, from a model that is linear in its parameters."""
        return any(not each.is_guessed for each in self.standards)

    def own(self, key: Span, form: Any = "last") -> Own:
        reference = Own(self.replayer, key, self.extras, form)
        is_whole = self.measured.count == len(self.held_points)
        return reference.learn(self.held_points, self.measured) if is_whole else reference

    @cached_property
    def residuals(self) -> list[Own]:
        """Least squares on the program's own model, where that is not linear."""
        found = []
        for node in self.operations(ast.Sub):
            column = self.varying.get(span(node))
            sides = [self.measured.columns.get(span(each)) for each in (node.left, node.right)]
            has_data = any(each and each.slopes is None and not each.is_constant for each in sides)
            is_update = last_name(node.left) in self.names
            if column and has_data and not is_update and not (column.is_affine and self.has_model):
                found.append(self.own(span(node), "residual"))
        return found

    def operations(self, kind: type) -> list[ast.BinOp]:
        return [n for n in self.used if isinstance(n, ast.BinOp) and isinstance(n.op, kind)]

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """Calls of the functions that a step does not run, any of which may be the cost."""
        program = self.program
        # A function that a step calls only at nudged points is wanted at the point itself.
        running = set() if self.nudges else {*map(program.function, self.ran)}
        running |= {each for loop in self.loops for each in (loop, *program.above(loop))}
        calls = calls_left_out(self.replayer, running, {each.path[0] for each in self.visible})
        return tuple(
            sorted(
                dict.fromkeys(calls), key=lambda call: not COST_NAME.search(call.partition("(")[0])
            )
        )[:_MOST_EXTRAS]

    @cached_property
    def clues(self) -> Clues:
        schedules: dict[bytes, Floats] = {}
        for node in self.used:
            column = self.measured.columns.get(span(node))
            if column and column.slopes is None and not column.is_constant:
                values = column.values[column.ends]
                is_falling = (np.diff(values) <= 0).all()
                if (values > 0).all() and (is_falling or RATE_NAME.search(last_name(node))):
                    schedules.setdefault((values / values[0]).round(9).tobytes(), values)
        has_root = any(getattr(each.right, "value", 0) == 0.5 for each in self.operations(ast.Pow))
        is_rough = self.nudges or bool(self.calls & {"round", "around"})
        is_single = any(each.kind == "float32" for each in self.replayer.variables)
        parts = (node for each in self.statements for node in ast.walk(each))
        return Clues(
            numbers=self.program.numbers,
            rates=[rate for each in self.updates for rate in each.rates],
            schedules=[*schedules.values()][-_MOST_SCHEDULES:],
            is_adaptive=has_root or bool(self.calls & {"sqrt", "step"}) or self.has_moments,
            tolerance=1e-2 if is_rough else 1e-3 if is_single else 0.0,
            has_penalty=self.has_penalty,
            has_kinks=bool(self.calls & _KINKED) or any(isinstance(n, ast.Compare) for n in parts),
        )

    @cached_property
    def caches(self) -> bool:
        """A step starts from values, such as a gradient, that were worked out before it."""
        stored: set[str] = set()
        first_read = set()
        for node in self.used:
            if is_stored(node):
                stored.add(last_name(node))
            elif span(node) in self.varying and last_name(node) not in stored:
                is_set = self.traces[0].get(span(node), np.zeros(1))[0].any()
                first_read |= {last_name(node)} if is_set else set()
        return bool(first_read & stored - self.names)

    @cached_property
    def has_moments(self) -> bool:
        """It divides by something that is carried from step to step, as Adam does."""
        roots = [
            each.right for each in self.operations(ast.Div) if span(each.right) in self.varying
        ]
        zeros = (each for each, values in self.replayer.at_start().items() if not values.any())
        carried = {each.last_name for each in zeros} - self.names
        stored = {last_name(n) for n in self.used if is_stored(n)}
        return bool({*map(last_name, self.flow.upstream(roots, self.names))} & carried & stored)

    @cached_property
    def has_penalty(self) -> bool:
        """Its text speaks of one."""
        return bool(_PENALTY.search(ast.unparse(self.program.tree)))

    @cached_property
    def nudges(self) -> bool:
        """It finds its gradient as the difference of two values of one function."""
        own = [each for each in self.ran if isinstance(each, ast.Call) and self.flow.is_own(each)]
        for node in [each for each in self.ran if isinstance(each, ast.BinOp)]:
            is_pair = node.left in own and called_name(node.left) == called_name(node.right)
            if is_pair and isinstance(getattr(self.program.parent(node), "op", 0), ast.Div):
                return True
        for node in self.operations(ast.Div):  # the two values may be kept in variables
            above = self.flow.upstream([node.left], self.names)
            names = [called_name(each) for each in own if each in above]
            is_difference = isinstance(getattr(node.left, "op", 0), ast.Sub)
            width = self.traces[0].get(span(node.right), getattr(node.right, "value", 1))
            is_narrow = isinstance(width, np.ndarray | float) and np.all(np.abs(width) < 0.3)
            if is_difference and is_narrow and len(names) > len(set(names)):
                return True
        return False


def finite_part(points: Floats) -> Floats:
    """Up to where the numbers grow too large to square."""
    return points[: int(np.cumprod((np.abs(points) < 1e100).all(axis=1)).sum())]
