"""What each expression in a step comes to, and how that changes with the parameters."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.programs.probe.syntax import Span
from descent_lab.engine.checking.programs.running.replayer import Replayer, Trace

MOST_NUDGED = 24  # with more parameters, a spread of them is followed
_LARGE = 10_000  # numbers
_WIDEST = 60  # columns of a table


@dataclass(frozen=True, eq=False)
class Column:
    """An expression's numbers in each step, one step after another."""

    key: Span
    sizes: tuple[int, ...]  # how many in each step
    values: Floats  # (rows,)
    slopes: Floats | None = None  # (rows, followed), if it depends on the parameters
    is_affine: bool = False
    table: tuple[int, int] | None = None  # for part of a table: the axis, and which part

    @cached_property
    def ends(self) -> Ints:
        """The last row of each step."""
        return np.asarray(np.cumsum(self.sizes) - 1)

    @property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[0]).all())

    def by_step(self) -> list[Floats]:
        """The ways that a few of its numbers can be followed from step to step."""
        return [self.values[self.ends - back] for back in range(min(*self.sizes, _WIDEST))]


def is_multiple(values: Floats, of: Floats, tolerance: float = 1e-3) -> bool:
    if values.shape != of.shape or not np.isfinite(of).all() or not of.any():
        return False
    factor = values @ of / (of @ of)
    return bool(factor and np.abs(values - factor * of).max() <= tolerance * np.abs(values).max())


def widths(replayer: Replayer, points: Floats) -> Floats:
    """Nudges that balance rounding against curvature."""
    is_single = any(each.kind == "float32" for each in replayer.variables)
    return np.asarray((4e-3 if is_single else 4e-6) * np.maximum(np.abs(points), 1))


def _flat(traces: list[Trace], key: Span) -> Floats | None:
    if not all(key in trace for trace in traces):
        return None
    return np.concatenate([trace[key].ravel() for trace in traces])


def _large_and_equal(here: list[Trace], there: list[Trace]) -> set[Span]:
    pairs = list(zip(here, there, strict=True)) if len(here) == len(there) else []
    return {
        key
        for key, values in (here[0] if pairs else {}).items()
        if values.size > _LARGE
        if all(key in a and key in b and np.array_equal(a[key], b[key]) for a, b in pairs)
    }


class Measurements:
    """The program's values with its parameters held at `points`, which has a row for each step."""

    def __init__(
        self,
        replayer: Replayer,
        points: Floats,
        keys: Collection[Span] | None = None,
        extras: tuple[str, ...] = (),
    ) -> None:
        spread = np.linspace(0, replayer.size - 1, min(replayer.size, MOST_NUDGED))
        self.followed = np.unique(spread.round().astype(np.int64))
        width = widths(replayer, points)
        self._aside = 2500 * width * np.random.default_rng(2).uniform(0.5, 1, points.shape)
        runs = [replayer.at(points, keys, extras)]
        self._elsewhere = [] if keys else replayer.at(points + self._aside, keys, extras)
        # Large data is the bulk of a reply, so it is not asked for again with every nudge.
        self._large_data = _large_and_equal(runs[0], self._elsewhere)
        if self._large_data:
            keys = runs[0][0].keys() - self._large_data
        for place in self.followed:
            nudge = width * (np.arange(replayer.size) == place)
            runs += [replayer.at(points + sign * nudge, keys, extras) for sign in (1, -1)]
        self.count = min(map(len, runs))
        self.points, self.widths = points[: self.count], width[: self.count, self.followed]
        self.traces, *self._nudged = (run[: self.count] for run in runs)

    @cached_property
    def columns(self) -> dict[Span, Column]:
        """In the order first reached, of the expressions that every step reaches."""
        steps = [step for run in (self.traces, *self._nudged, self._elsewhere) for step in run]
        found: dict[Span, Column] = {}
        by_memory: dict[object, Column | None] = {}  # `z = X @ w` and each read of z are one block
        for key in self.traces[0] if self.count else ():
            memory = tuple(step[key].ctypes.data if key in step else 0 for step in steps)
            if memory not in by_memory:
                by_memory[memory] = self._column(key)
            if (column := by_memory[memory]) and len(column.values):
                found[key] = replace(column, key=key)
        return found

    def _column(self, key: Span) -> Column | None:
        if (values := _flat(self.traces, key)) is None:
            return None
        sizes = tuple(trace[key].size for trace in self.traces)
        if key in self._large_data:
            return Column(key, sizes, values)
        nudged = [_flat(run, key) for run in self._nudged]
        aside = _flat(self._elsewhere[: self.count], key) if self._elsewhere else None
        if aside is None or aside.shape != values.shape:
            aside = None
        alike = [each for each in nudged if each is not None and each.shape == values.shape]
        if len(alike) < len(nudged):
            return None
        bits = values.view(np.int64)  # so that NaN equals itself
        if all(each is None or (each.view(np.int64) == bits).all() for each in (aside, *alike)):
            return Column(key, sizes, values)
        slopes = np.array([*map(np.subtract, alike[::2], alike[1::2])]).T
        slopes /= 2 * np.repeat(self.widths, sizes, axis=0)
        is_affine = False
        if aside is not None and slopes.shape[1] == self.points.shape[1]:
            foretold = (slopes * np.repeat(self._aside[: self.count], sizes, axis=0)).sum(axis=1)
            room = 1e-5 * np.abs(foretold).max() + 1e-11 * np.abs(values)
            is_affine = bool((np.abs(aside - values - foretold) <= room).all() and slopes.any())
        return Column(key, sizes, values, slopes, is_affine)

    def data(self) -> Iterator[Column]:
        """What ignores the parameters. A table is given by column, and by row."""
        for key, column in self.columns.items():
            if column.slopes is not None:
                continue
            yield column
            tables = [trace[key] for trace in self.traces]
            shape = [length for length in tables[0].shape if length > 1]
            if len(shape) == 1 and shape[0] <= _WIDEST:  # one row of a table
                shape = [1, *shape]
            for axis in (1, 0)[: 4 - len(shape)] if len(shape) > 1 else ():
                width = shape[-axis]
                if width <= _WIDEST and all(each.size % width == 0 for each in tables):
                    parts = [
                        t.reshape(-1, width) if axis else t.reshape(width, -1).T for t in tables
                    ]
                    sizes, rows = tuple(map(len, parts)), np.concatenate(parts)
                    for place in range(width if width > 1 else 0):
                        yield Column(key, sizes, rows[:, place], table=(axis, place))
