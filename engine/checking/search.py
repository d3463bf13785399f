"""Replays the known mistakes and keeps those that reproduce the trace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking import mistakes
from descent_lab.engine.checking.compare import (
    FLOAT32,
    FLOAT64,
    UNSTABLE,
    Agreement,
    Arithmetic,
    Comparer,
    wanted_steps,
)
from descent_lab.engine.checking.evidence import is_beyond_chance, is_convincing
from descent_lab.engine.checking.fitting import Unknowns, fitted_programs
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.mistakes import Suspect
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort, OutOfEffort
from descent_lab.engine.checking.result import Mistake

# Each part of the search may do this much work, which is several seconds' worth.
_EFFORT = 20e6
# A fitted value is itself only known to the printed digits.
_FITTED_LEEWAY = 1.0


class Finding(NamedTuple):
    """A mistake, and how well it reproduces the trace."""

    fit: Mistake
    agreement: Agreement


class Search:
    """Tries each suspect against the trace."""

    def __init__(self, right: Agreement, layouts: Sequence[Layout], effort: Effort) -> None:
        self._right, self._layouts, self._effort = right, layouts, effort
        self._program = replace(right.comparer.program, prints_scaled=False)
        self._wanted = wanted_steps(layouts)
        self._loosest = FLOAT32 if _may_be_float32(right.layout) else UNSTABLE
        self._near_misses: list[Suspect] = []
        self.was_cut_short = False

    def right_but_for_rounding(self) -> Agreement | None:
        for arithmetic in dict.fromkeys([UNSTABLE, self._loosest]):
            for program in mistakes.in_either_units(self._program):
                found = self._compare(program, arithmetic)
                if found.is_whole and is_beyond_chance(found, program, minimum_counts=True):
                    return found
        return None

    def known_mistakes(self) -> list[Finding]:
        return self._collect(lambda: self._reproducing(self._suspects(), FLOAT64))

    def known_mistakes_but_for_rounding(self) -> list[Finding]:
        """Gives a second chance to those that `known_mistakes` found to be close."""
        return self._collect(lambda: self._reproducing(self._near_misses, self._loosest))

    def hides_sequential_update(self) -> bool:
        """Whether too few digits were printed to show the subtlest of the mistakes."""
        right = self._right
        program, layouts = right.comparer.program, [right.layout]
        if not program.plan.problem.fit or right.layout.steps[-1] > 10**4:
            return False

        def two_steps(each: Program) -> Floats:
            return each.advance(each.first_state, 0, 2)[:, : len(each.start)]

        ours = two_steps(program)
        return any(
            not np.allclose(two_steps(wrong), ours, rtol=1e-9, atol=0)
            and Comparer(wrong, self._wanted, self._effort).best(layouts).is_whole
            for _, wrong in mistakes.sequential_update(program)
        )

    def other_rate_or_start(self) -> list[Finding]:
        layout = self._right.layout
        if layout.steps[0] == 0 and layout.printed[0].all() and self._right.parameter_rows:
            # They printed our start. One step before it would fit too, but is not what they typed.
            return self._collect(self._other_rate) or self._collect(self._mistakes_at_their_rate)
        return (
            self._collect(lambda: chain(self._other_rate(), self._other_start()))
            or self._collect(self._other_rate_and_start)
            or self._collect(self._mistakes_at_their_rate)
        )

    def _collect(self, search: Callable[[], Iterator[Finding]]) -> list[Finding]:
        """One finding for each mistake. Those that explain the loss too come first."""
        findings: list[Finding] = []
        self._effort.limit = self._effort.spent + _EFFORT
        try:
            for finding in search():
                findings.append(finding)
        except OutOfEffort:
            self.was_cut_short = True
        self._effort.limit = np.inf
        whole = [finding for finding in findings if finding.agreement.is_whole]
        by_id: dict[str, Finding] = {}
        for finding in whole or findings:
            by_id.setdefault(finding.fit.id, finding)
        return list(by_id.values())

    def _compare(self, program: Program, arithmetic: Arithmetic) -> Agreement:
        return Comparer(program, self._wanted, self._effort, arithmetic).best(self._layouts)

    def _reproducing(
        self, suspects: Iterable[Suspect], arithmetic: Arithmetic
    ) -> Iterator[Finding]:
        for fit, program in suspects:
            if self._explains(found := self._compare(program, arithmetic)):
                yield Finding(fit, found)
            elif arithmetic is FLOAT64 and found.comparer.came_close:
                self._near_misses.append(Suspect(fit, program))

    def _explains(self, found: Agreement, fitted: int = 0, digits: int = 0) -> bool:
        enough = found.is_whole or (found.has_all_parameters and not self._right.has_all_parameters)
        return enough and is_convincing(found, self._right, fitted, digits)

    def _suspects(self) -> Iterator[Suspect]:
        for program, remark in self._bases():
            for suspect in chain(
                mistakes.in_the_update(program), mistakes.in_the_step_length(program)
            ):
                yield Suspect(_also(suspect.fit, remark), suspect.program)
        yield from mistakes.other_scalings(self._program)
        yield from mistakes.in_the_data(self._program)

    def _bases(self) -> Iterator[tuple[Program, str]]:
        """Right programs to put a mistake into. Most homework does not scale, whatever is set."""
        right = self._program
        yield from ((program, "") for program in mistakes.in_either_units(right))
        if right.plan.problem.scaled:
            for program in mistakes.changed(right, scale="none"):
                yield program, "Your features are not scaled, so turn scaling off here too."

    def _other_rate(self) -> Iterator[Finding]:
        bases = list(self._bases())
        if self._program.plan.settings.rate is None:
            others = mistakes.other_scalings(self._program)
            bases += [(program, fit.fix) for fit, program in others if program.plan.problem.scaled]
        for base, remark in bases:
            if found := self._fit(Unknowns(base, rate=True, start=False)):
                fit = mistakes.different_rate(found.comparer.program, self._program)
                yield Finding(_also(fit, remark), found)
                return

    def _other_start(self) -> Iterator[Finding]:
        for base in mistakes.in_either_units(self._program):
            usual = [replace(base, start=np.full(len(base.start), value)) for value in (0.0, 1.0)]
            suspects = (Suspect(mistakes.different_start(one, base), one) for one in usual)
            if finding := next(self._reproducing(suspects, FLOAT64), None):
                yield finding
            elif found := self._fit(Unknowns(base, rate=False, start=True)):
                yield Finding(mistakes.different_start(found.comparer.program, base), found)

    def _other_rate_and_start(self) -> Iterator[Finding]:
        for base, remark in self._bases():
            if found := self._fit(Unknowns(base, rate=True, start=True)):
                program = found.comparer.program
                rate = mistakes.different_rate(program, self._program)
                start = mistakes.different_start(program, base)
                title = f"{rate.title}, and t{start.title[1:]}"
                yield Finding(_also(replace(rate, title=title), f"{start.fix} {remark}"), found)
                return

    def _mistakes_at_their_rate(self) -> Iterator[Finding]:
        """Only when no rate is set: otherwise two faults at once would be too easy to imagine."""
        if self._program.plan.settings.rate is not None:
            return
        for base, remark in reversed(list(self._bases())):
            for fit, wrong in mistakes.in_the_update(base):
                if found := self._fit(Unknowns(wrong, rate=True, start=False)):
                    rate = mistakes.different_rate(found.comparer.program, self._program)
                    yield Finding(_also(fit, f"{rate.fix} {remark}"), found)

    def _fit(self, unknowns: Unknowns) -> Agreement | None:
        """Of the readings of the trace that can be fitted, the one with the roundest values."""
        fits: list[tuple[int, Agreement]] = []
        for layout in self._layouts:
            if layout.is_guess or (layout.is_final_only and layout.is_open_ended):
                continue
            wanted = wanted_steps([layout])
            for digits, program in fitted_programs(unknowns, layout, self._effort):
                leeway = _FITTED_LEEWAY if digits > 3 else 0.5
                tries = (
                    Comparer(program, wanted, self._effort, arithmetic, leeway).follow(layout)
                    for arithmetic in (FLOAT64, self._loosest)
                )
                explaining = (one for one in tries if self._explains(one, unknowns.count, digits))
                if found := next(explaining, None):
                    if digits <= 2 and found.is_whole:
                        return found
                    fits.append((digits, found))
                    break
        best = min(fits, key=lambda fit: (not fit[1].is_whole, fit[0]), default=None)
        return best[1] if best else None


def _also(fit: Mistake, remark: str) -> Mistake:
    return replace(fit, fix=f"{fit.fix} {remark}".strip())


def _may_be_float32(layout: Layout) -> bool:
    """With more than seven digits printed, it shows whether the numbers were float32."""
    columns = [column for column in layout.roles.parameters if column] or layout.roles.losses
    return not any(
        (np.abs(column.values.astype(np.float32) - column.values) > 0.51 * column.units).any()
        for column in columns
    )
