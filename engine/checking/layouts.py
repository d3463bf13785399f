"""The ways in which a trace may be read: what each column is, and which step each row is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.checking.labels import ROW_INDEX, UNLABELLED, Vocabulary
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.roles import Roles, possible_roles
from descent_lab.engine.checking.trace import Column, Trace
from descent_lab.engine.runs.plan import Plan

MAX_STEP = 2_000_000
_USUAL_STRIDES = (1, 10, 100, 1000, 5, 20, 50)
_WIDEST_GAP = 100_000  # the most steps after a log's last row in which its final values are sought
_SEARCHED_COST = 1e6  # of looking through the right run for them
_COUNTING = {
    0: "",
    1: "your {0} is step {1} here, since the start is step 0",
    -1: "your {0} is step {1} here, since it was printed before the update",
}


@dataclass(frozen=True, eq=False)
class Layout:
    """One way to read a trace."""

    roles: Roles
    rows: Ints  # of the trace
    steps: Ints  # one for each of `rows`; the start is step 0
    counting: str  # how the steps were found, as a clause
    # For a last row that has no step number: where it may be, the likeliest first.
    last_steps: Ints | None = None
    is_guess: bool = False  # whether the gap between rows is one of several that are tried
    counter: Column | None = None

    @property
    def numbered(self) -> int:
        """How many rows have a known step."""
        return len(self.rows) - (self.last_steps is not None)

    @property
    def is_open_ended(self) -> bool:
        return self.last_steps is not None and len(self.last_steps) > 2

    @cached_property
    def rests_on_loss(self) -> bool:
        """Whether most rows have only a loss."""
        return 2 * int(self.printed.any(axis=1).sum()) < len(self.rows)

    @cached_property
    def first_full_row(self) -> int | None:
        """The first with every parameter, if it is the start or another can be judged from it."""
        full = np.flatnonzero(np.isfinite(self.values).all(axis=1))
        if len(full) > 2 and (self.units[full[0]] > 1000 * self.units[full[1]]).any():
            full = full[1:]  # a start printed as 0 or 1.5 does not show its precision
        is_usable = full.size and (full[0] < len(self.rows) - 1 or not self.steps[-1])
        return int(full[0]) if is_usable else None

    @cached_property
    def peaks(self) -> Floats:
        """The largest that each parameter has been, which is what rounding error scales with."""
        return np.fmax.accumulate(np.where(np.isfinite(self.values), abs(self.values), 0))

    @cached_property
    def may_be_float32(self) -> bool:
        """With more than seven digits printed, it shows whether they were."""
        return not any(
            (abs(column.values.astype(np.float32) - column.values) > 0.51 * column.units).any()
            for column in [*filter(None, self.roles.parameters)] or self.roles.losses
        )

    def ending_at(self, step: int) -> "Layout":
        return replace(self, steps=np.append(self.steps[:-1], step))

    def ending_within(self, reach: float) -> "Layout":
        """With only the likely steps for the last row, and none more than `reach` further on."""
        if not self.is_open_ended:
            return self
        ends, further = self._likely_ends
        return replace(self, last_steps=ends[further <= reach])

    @cached_property
    def _likely_ends(self) -> tuple[Ints, Ints]:
        """Those that are near, or have two significant digits at most; and how far on each is."""
        ends = self.last_steps
        assert ends is not None
        further = ends - (self.steps[-2] if self.numbered else 1)
        is_round = ends % 10 ** np.maximum(np.log10(ends + 0.5).astype(int) - 1, 0) == 0
        likely = is_round | (further <= 2000)
        return ends[likely], further[likely]

    @cached_property
    def values(self) -> Floats:
        """The parameters as printed, row by row."""
        return self._gather("values")

    @cached_property
    def units(self) -> Floats:
        return self._gather("units")

    @cached_property
    def printed(self) -> Bools:
        return ~np.isnan(self.units)

    def _gather(self, what: str) -> Floats:
        gathered = np.full((len(self.rows), len(self.roles.parameters)), np.nan)
        for place, column in enumerate(self.roles.parameters):
            if column:
                gathered[:, place] = getattr(column, what)[self.rows]
        return gathered


def possible_layouts(
    trace: Trace, plan: Plan, vocabulary: Vocabulary, ends: Callable[[], Ints]
) -> list[Layout]:
    """The likeliest first. `ends` gives the steps that final values alone may be from."""
    layouts: list[Layout] = []
    for counter in _counters(trace, vocabulary):
        others = [column for column in trace.columns if column is not counter]
        for roles in possible_roles(others, vocabulary):
            used = [column for column in (*roles.parameters, *roles.losses[:1]) if column]
            rows = np.flatnonzero(np.any([column.printed for column in used], axis=0))
            if counter and counter.printed[rows].any():
                layouts += _numbered(trace, roles, rows, counter, plan, ends)
            else:
                layouts += _unnumbered(roles, rows, plan, ends)
    if not layouts:
        found = ", ".join(column.name for column in trace.columns[:6])
        raise InputError(
            f"The trace has neither a loss nor {counted(vocabulary.size, 'parameter')} "
            f"({', '.join(plan.problem.symbols[:6])}) in each step; it has {found}. If a parameter "
            "has become a whole array, look for an (m,) array combined with an (m, 1) one.",
            "trace",
        )
    if not (near := [layout for layout in layouts if layout.steps.max() <= MAX_STEP]):
        raise InputError(
            f"The trace goes past step {MAX_STEP:,}, which is the furthest that is checked. "
            "Give its first part: a mistake shows there too.",
            "trace",
        )
    return sorted(near, key=lambda layout: layout.is_guess)


def _counters(trace: Trace, vocabulary: Vocabulary) -> list[Column | None]:
    """The columns that may count the steps. None stands for counting the rows."""
    fullest = max(len(column.cells) for column in trace.columns)
    whole = [
        column
        for column in trace.columns
        if (column.label.role == "step" or column.label == UNLABELLED)
        and 2 * len(column.cells) + (fullest < 4) >= fullest
        and _is_count(column.values[column.printed])
    ]
    if labelled := [column for column in whole if column.label.role == "step"]:
        best = min(labelled, key=lambda column: (_setbacks(column), column.label == ROW_INDEX))
        only_rows = best.label == ROW_INDEX and np.array_equal(best.values, range(trace.length))
        repeats = (np.diff(best.values[best.printed]) == 0).any()
        return [best, None] if only_rows or repeats else [best]
    first = next((column for column in trace.columns if column.label == UNLABELLED), None)
    if first not in whole or first is None or _setbacks(first) or len(trace.columns) == 1:
        return [None]
    if trace.length == 1 and len(trace.columns) == vocabulary.size:
        return [None]
    return [first, None] if len(trace.columns) <= vocabulary.size else [first]


def _is_count(values: Floats) -> bool:
    return bool((np.isfinite(values) & (values >= 0) & (values == np.floor(values))).all())


def _setbacks(column: Column) -> int:
    return int((np.diff(column.values[column.printed]) <= 0).sum())


def _numbered(
    trace: Trace, roles: Roles, rows: Ints, counter: Column, plan: Plan, ends: Callable[[], Ints]
) -> Iterator[Layout]:
    numbered = rows[counter.printed[rows]]
    counts = np.minimum(counter.values[numbered], 10 * MAX_STEP).astype(np.int64)
    opening = [row for row in rows[rows < numbered[0]] if row in trace.starts][-1:]
    closing = rows[rows > numbered[-1]][:1]
    note = ""
    if (restarts := np.flatnonzero(np.diff(counts) < 0)).size:
        numbered, counts = numbered[: restarts[0] + 1], counts[: restarts[0] + 1]
        closing, note = closing[:0], "only the first run is used, since the count starts again"
    rows = np.concatenate([opening, numbered, closing]).astype(np.int64)
    strides = [1]
    if plan.batches and counter.label.word.startswith("epoch"):
        strides.insert(0, plan.batches.per_epoch)
    elif plan.batches and plan.batches.per_epoch <= max(_USUAL_STRIDES):
        strides.append(plan.batches.per_epoch)
    for stride in strides:
        # With batches, an epoch's line may also be printed just after its first batch.
        for shift, extra in [(0, 0), (1, 0), (-1, 0), *([(0, 1)] if stride > 1 else [])]:
            steps = (counts + shift) * stride + extra
            if steps[0] < 0:
                continue
            clauses = [
                f"{counter.name} counts "
                + (f"epochs of {stride} steps" if stride > 1 else "steps"),
                _COUNTING[shift or extra].format(counts[0], steps[0]),
                note,
                "the values at the end have no step number" if closing.size else "",
            ]
            after = _after(steps, ends()) if closing.size else None
            every = np.concatenate(
                [0 * rows[: len(opening)], steps, [] if after is None else after[:1]]
            )
            counting = "; ".join(filter(None, clauses))
            yield Layout(roles, rows, every.astype(np.int64), counting, after, counter=counter)


def _after(steps: Ints, ends: Ints) -> Ints:
    """A program ends before it would have printed its next row, unless it prints only a few."""
    last = int(steps[-1])
    gap = int(np.diff(steps).max(initial=1))
    # A loop that prints after its updates 1, 101, 201 is likely to end at 300.
    likely = [last + gap - 1 if last % gap == 1 else last + gap]
    near, ends = np.arange(last, last + min(gap, _WIDEST_GAP) + 2), ends[ends >= last]
    return np.concatenate([ends, likely, near] if len(ends) <= 2 else [likely, near, ends])


def _unnumbered(roles: Roles, rows: Ints, plan: Plan, ends: Callable[[], Ints]) -> Iterator[Layout]:
    if len(rows) == 1:
        yield Layout(roles, rows, ends()[:1], "there is no step number", ends())
        return
    spread = [plan.settings.steps // count for count in (len(rows), len(rows) - 1)]
    epoch = [plan.batches.per_epoch] if plan.batches else []
    exact = [gap for gap in spread if gap and plan.settings.steps % gap == 0 and gap <= 10_000]
    for stride in dict.fromkeys([1, *epoch, *_USUAL_STRIDES, *exact]):
        for first in dict.fromkeys([1, 0, stride]):
            every = "one step" if stride == 1 else f"{stride:,} steps"
            counting = f"there are no step numbers, so rows are {every} apart, from step {first:,}"
            steps = first + stride * np.arange(len(rows))
            if stride == 1 or len(rows) <= 2000:
                yield Layout(roles, rows, steps, counting, is_guess=stride > 1)


def any_step(program: Program) -> Ints:
    """Where final values are sought when nothing says how long the loop is."""
    most = min(program.steps_within(_SEARCHED_COST), MAX_STEP)
    every = np.arange(1, min(most, _WIDEST_GAP) + 2, dtype=np.int64)
    rounds = np.outer(10 ** np.arange(1, 6), np.arange(10, 100)).ravel()
    return np.concatenate([every[999:1000], rounds[rounds <= most], every])
