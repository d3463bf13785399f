"""Finds a program's learning rate, so that its loop can be replayed at another."""

import ast
from dataclasses import dataclass
from typing import Self

import numpy as np

from descent_lab.engine.checking.programs.edits import Change, Edit
from descent_lab.engine.checking.programs.probe.variables import Path
from descent_lab.engine.checking.programs.replayer import Replayer
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.source import last_name
from descent_lab.engine.checking.programs.study import Study
from descent_lab.engine.checking.programs.updates import RATE_NAME


@dataclass(frozen=True)
class Rate:
    """The rate, and every place that has it when the loop begins."""

    value: float
    line: int | None
    paths: tuple[Path, ...]
    extents: tuple[tuple[int, int], ...]  # of the number in the text
    can_change: bool = False

    @classmethod
    def of(cls, study: Study, result: Debugged) -> Self | None:
        program, replayer = study.program, study.replayer
        above = study.flow.upstream([each.rate for each in study.updates])
        names = {*map(last_name, above)}
        held = {
            variable: float(values.item())
            for variable, values in replayer.at_start().items()
            if variable.size == 1 and variable not in replayer.variables
            if variable.last_name in names or (not names and RATE_NAME.search(variable.last_name))
        }
        value = result.rate or (next(iter(held.values())) if len({*held.values()}) == 1 else None)
        if not value or not 0 < value < np.inf:
            return None
        written = [
            node
            for node in (above if names else program.nodes.values())
            if isinstance(node, ast.Constant) and node.value == value
        ]
        written = written if names or len(written) == 1 else []
        line = result.rate_line or max((node.lineno for node in written), default=None)
        paths = tuple(variable.path for variable, own in held.items() if own == value)
        extents = tuple(map(program.extent, written))
        tried = cls(value, line, paths, extents)
        return cls(value, line, paths, extents, tried._scales_the_step(replayer))

    def _scales_the_step(self, replayer: Replayer) -> bool:
        """Whatever the rule, half of the rate must make half of the first step."""
        whole, half = (
            np.diff(each.walk(1).points, axis=0)
            for each in (replayer, self.replayer_at(replayer, self.value / 2))
        )
        if whole.shape != half.shape:
            return False
        # A parameter that is updated after another may see its new value, and so need not scale.
        return bool(((whole != 0) & np.isclose(2 * half, whole, 1e-4, 0)).any())

    def replayer_at(self, replayer: Replayer, rate: float, edit: Edit | None = None) -> Replayer:
        changes: list[Change] = [*edit.changes] if edit else []
        changes += [
            (start, end, repr(rate))
            for start, end in self.extents
            if not any(start < last and first < end for first, last, _ in changes)
        ]
        text = Edit(None, tuple(changes), "", 0).applied(replayer.program.text)
        return replayer.with_text(text).but(given=tuple((path, [rate]) for path in self.paths))
