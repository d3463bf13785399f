"""Finds the program, right or wrong, that prints what the student's did."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, product

import numpy as np

from descent_lab.engine.checking.agreement import Agreement, follow
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.mistakes import with_each_mistake
from descent_lab.engine.checking.origins import Origin, fitted_rates, unknown_start
from descent_lab.engine.checking.program import Program, right_program
from descent_lab.engine.checking.replay import Effort, OutOfEffort, Replay
from descent_lab.engine.checking.scalings import in_either_units, scaled_otherwise, unscaled
from descent_lab.engine.runs.plan import Plan

DIGITS_TO_BELIEVE = 2.5  # some hundreds of programs and readings are tried
_SEARCH_COST = 3e6  # under half a second
_GAP_COST = 4e4
_END_COST = 1e5  # of looking through a wrong run for final values


class Programs:
    """Those that may have been written for one plan. They are kept from one trace to the next."""

    def __init__(self, plan: Plan) -> None:
        self.plan, settings = plan, plan.settings
        own, self._raw = in_either_units(right_program(plan)), [*unscaled(plan)]
        self._usual = [*self._raw, *own] if settings.scale == "auto" else own
        self._wrong: dict[Program, list[Program]] = {}

    @cached_property
    def _scaled(self) -> list[tuple[Program, bool]]:
        return [*scaled_otherwise(self.plan)]

    def right(self) -> Iterator[Program]:
        yield from self._usual
        if self.plan.settings.scale != "none":
            yield from (program for program, allowed in self._scaled if allowed)

    def scaled_wrongly(self) -> Iterator[Program]:
        yield from (program for program in self._raw if program not in self._usual)
        yield from (program for program, allowed in self._scaled if not allowed)

    def is_scaled_wrongly(self, program: Program) -> bool:
        return bool(program.scaling) and all(program.scaling != one.scaling for one in self.right())

    def wrong(self) -> Iterator[list[Program]]:
        """The known mistakes, for each of the likelier ways of scaling."""
        for right in dict.fromkeys([*[*self.right()][: len(self._usual) + 1], *self._raw]):
            if right not in self._wrong:
                self._wrong[right] = [*with_each_mistake(right, bool(self.plan.settings.rate))]
            yield self._wrong[right]


class Search:
    """Holds programs against every reading of one trace."""

    def __init__(self, programs: Programs, layouts: Sequence[Layout], effort: Effort) -> None:
        self._programs, self._layouts, self._effort = programs, layouts, effort
        self._plan, self.was_cut_short = programs.plan, False
        self._budgets = {False: _SEARCH_COST, True: _SEARCH_COST / 2}  # by whether gaps are guessed
        right = self.right(layouts, from_start=True)
        assert right
        self.from_start = right

    def right(self, layouts: Sequence[Layout], from_start: bool) -> Agreement | None:
        tries = (
            follow(origin, layout, len(layout.rows))
            for program in self._programs.right()
            for origin, layout in self._origins(program, layouts, from_start)
        )
        return best_of(tries)

    @cached_property
    def from_anywhere(self) -> Agreement | None:
        return self.right(self._layouts, from_start=False)

    def explanations(self) -> list[Agreement]:
        """The programs that print the trace, the likeliest first."""
        programs, right = self._programs, self.from_start
        if right.is_exact:
            return [right]
        # A mistake that gives every digit beats a right program that needs an allowance.
        if found := self._mistakes(True, right):
            return found
        if right.is_whole:
            drifting = self._at_another_rate([right.program]) if right.restarted else []
            return [one for one in drifting if one.is_exact] or [right]
        if (
            (other := self.from_anywhere)
            and other.is_whole
            and self.is_convincing(other, as_a_match=True)
        ):
            return ([] if other.is_exact else self._mistakes(False, other)) or [other]
        others = [*programs.scaled_wrongly()]
        if not self._plan.settings.rate:
            # Only now may a mistake have a rate of its own: two faults are too easy to imagine.
            return self._at_another_rate(chain(programs.right(), next(programs.wrong()), others))
        return (
            self._printing(others, True)[:1]
            or self._mistakes(False, other)
            or self._printing(others, False)[:1]
            or self._at_another_rate(chain(programs.right(), others[:1]))
        )

    def is_convincing(
        self, found: Agreement, fitted: float = 0, rows: int | None = None, as_a_match: bool = False
    ) -> bool:
        """Whether it predicts more digits than chance, or than were `fitted` to the trace."""
        program, ends = found.program, found.layout.last_steps
        quadratic = program.plan.problem.quadratic
        # Any descent that converges ends at the minimum, so being there is no sign of a mistake.
        minimum = quadratic.nearest_minimum(program.start) if quadratic else np.nan * program.start
        if ends is not None and not found.layout.numbered:
            fitted += min(np.log10(len(ends)), 3 if program.mistake else 1)
        digits = found.digits(None if as_a_match else minimum, rows)
        return bool(digits >= DIGITS_TO_BELIEVE + fitted)

    def hides_sequential_update(self, right: Agreement) -> bool:
        """Whether too few digits were printed to show the subtlest of the mistakes."""
        program, layout = right.program, right.layout
        if not program.plan.problem.fit or len(program.start) == 1:
            return False
        wrong = self._start(next(with_each_mistake(program, False)), right.origin.replay.rate)
        second, ours = np.array([2]), self._start(program, wrong.rate)
        with self._within_budget():
            origin = Origin(wrong) if right.origin.is_set_start else unknown_start(wrong, layout)
            differs = not np.allclose(wrong.points(second), ours.points(second), 1e-9, 0)
            return bool(origin and differs and follow(origin, layout, len(layout.rows)).is_exact)
        return False

    def _mistakes(self, from_start: bool, right: Agreement | None) -> list[Agreement]:
        for guessed, programs in product((False, True), self._programs.wrong()):
            found = self._printing(programs, from_start, right, guessed)
            if right and right.is_whole:
                found = [one for one in found if one.is_exact]
            elif found and from_start and (other := self.from_anywhere) and other.is_exact:
                # The later rows are right, so only the first can tell this from another start.
                found = [one for one in found if self.is_convincing(one, rows=other.origin.row + 1)]
            if found:
                return found
        return []

    def _printing(
        self,
        programs: Iterable[Program],
        from_start: bool,
        right: Agreement | None = None,
        guessed: bool = False,
    ) -> list[Agreement]:
        """One for each mistake. Those that explain the loss too come first."""
        found: dict[str, Agreement] = {}
        readings = [layout for layout in self._layouts if layout.is_guess == guessed]
        for program in programs if readings else ():
            name = program.mistake.id if program.mistake else program.scaling
            if name in found and found[name].is_whole:
                continue
            layouts = [layout.ending_within(program.steps_within(_END_COST)) for layout in readings]
            if guessed:  # or the widest gap would use up the budget
                layouts = [one for one in layouts if one.steps[1] < program.steps_within(_GAP_COST)]
            tries = []
            with self._within_budget(guessed):
                for origin, layout in self._origins(program, layouts, from_start):
                    # Only a program that gets past the right one's first miss is followed further.
                    moved = int(np.argmax(layout.steps > origin.replay.step))
                    count = max(right.rows if right else 0, origin.row + 1, moved) + 1
                    if (first := follow(origin, layout, count)).may_explain(count):
                        tries.append(first)
            whole = (follow(one.origin, one.layout, len(one.layout.rows)) for one in tries)
            best = best_of(one for one in whole if self._explains(one))
            if best and (best.is_whole or name not in found):
                found[name] = best
        return [one for one in found.values() if one.is_whole] or [*found.values()]

    def _explains(self, found: Agreement, fitted: float = 0) -> bool:
        needs_own_start = found.program.mistake and not found.origin.is_set_start
        if needs_own_start and self.from_anywhere and self.from_anywhere.is_exact:
            return False  # as at a minimum, where a right program stands still too
        rivals = [self.from_start, None if found.is_whole else self.from_anywhere]
        only_the_loss = any(rival and rival.has_all_parameters for rival in rivals)
        enough = found.is_whole or (found.has_all_parameters and not only_the_loss)
        return enough and self.is_convincing(found, fitted)

    def _at_another_rate(self, programs: Iterable[Program]) -> list[Agreement]:
        layouts = [each for each in self._layouts if each.numbered and not each.is_guess]
        layouts = layouts or [each for each in self._layouts if not each.is_open_ended]
        for program in programs:
            with self._within_budget():
                tries = chain(*(self._rates(program, layouts, known) for known in (True, False)))
                if found := best_of(tries):
                    return [found]
        return []

    def _rates(
        self, program: Program, layouts: Sequence[Layout], from_start: bool
    ) -> Iterator[Agreement]:
        for layout in layouts if from_start else _distinct(program, layouts):
            for rate in fitted_rates(self._start(program), layout, from_start):
                start = self._start(program, rate)
                if origin := Origin(start) if from_start else unknown_start(start, layout):
                    found = follow(origin, layout, len(layout.rows))
                    digits = rate_digits(rate) * (1 if layout.numbered > 1 else 2)
                    if rate != self._plan.first_rate and self._explains(found, digits):
                        yield found
                        break

    def _start(self, program: Program, rate: float | None = None) -> Replay:
        state = program.state_at(program.start)
        return Replay(program, rate or self._plan.first_rate, 0, state, self._effort)

    def _origins(
        self, program: Program, layouts: Sequence[Layout], from_start: bool
    ) -> Iterator[tuple[Origin, Layout]]:
        start = self._start(program)
        if from_start:
            near = _near(start, layouts) if program.mistake and layouts else layouts
            yield from ((Origin(start), layout) for layout in near)
            return
        for layout in _distinct(program, layouts):
            # A start fitted to the loss alone would let too many mistakes fit.
            if (layout.first_full_row is not None or not program.mistake) and (
                origin := unknown_start(start, layout)
            ):
                yield origin, layout

    @contextmanager
    def _within_budget(self, guessed: bool = False) -> Iterator[None]:
        effort = self._effort
        effort.limit = effort.spent + self._budgets[guessed]
        try:
            yield
        except OutOfEffort:
            self.was_cut_short = True
        finally:
            effort.limit, self._budgets[guessed] = np.inf, effort.limit - effort.spent


def rate_digits(rate: float) -> int:
    return len(f"{rate:.8e}".partition("e")[0].rstrip("0")) - 1


def best_of(tries: Iterable[Agreement]) -> Agreement | None:
    """The one that agrees furthest, and the first of those that tie."""
    found: list[Agreement] = []
    for one in tries:
        if one.is_exact:
            return one
        found.append(one)
    # A gap between rows is believed only once it has predicted a row.
    believed = [
        one for one in found if not one.layout.is_guess or one.predicted > 2 or one.is_whole
    ]
    return max(believed or found, key=lambda one: one.rank, default=None)


def _near(start: Replay, layouts: Sequence[Layout]) -> Iterator[Layout]:
    """Those whose first step is near the replay's. Most mistakes are ruled out by this alone."""
    rows = [(layout, int(layout.steps[0] == 0 and layout.numbered > 1)) for layout in layouts]
    ours = start.printed(
        np.array([layout.steps[row] * bool(layout.numbered) for layout, row in rows])
    )
    theirs, units = np.stack([(each.values[row], each.units[row]) for each, row in rows], axis=1)
    far = (abs(theirs - ours) > units + 0.01 * abs(ours).max(axis=1, keepdims=True)).any(axis=1)
    return (
        each for each, is_far in zip(layouts, far, strict=True) if not (is_far and each.numbered)
    )


def _distinct(program: Program, layouts: Sequence[Layout]) -> Iterable[Layout]:
    """From an unknown start, only the gaps between rows matter to a program with no memory."""
    if program.memory or not program.is_steady:
        return layouts
    found: dict[object, Layout] = {}
    for layout in layouts:
        found.setdefault((layout.roles, np.diff(layout.steps).tobytes()), layout)
    return found.values()
