"""Finds the update rule that turns a reference's gradients into a program's steps."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, product
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import variables
from descent_lab.engine.optimizers.rules import RULES

_MOST_HYPERPARAMETER_SETS = 48


@dataclass(frozen=True, eq=False)
class Clues:
    """What the program's text allows a rule to be."""

    numbers: Sequence[float]  # that it writes
    rates: Sequence[float] = ()  # in its updates
    schedules: Sequence[Floats] = ()  # factors of the step that change with time alone
    is_adaptive: bool = False  # it takes a root, or uses a library's optimizer
    tolerance: float = 0.0  # it rounds, or differentiates by nudging

    has_penalty: bool = False  # its text speaks of one
    has_kinks: bool = False  # it takes a sign, a maximum or the like, or branches

    def has_multiple(self, value: float, rows: int) -> bool:
        """It is a written number, give or take a factor of 2 or of the number of rows."""
        multiples = np.outer(self.numbers, np.outer([0.5, 1, 2], [1, rows, 1 / rows]))
        return bool(np.isclose(multiples, value, 1e-3, 0).any())

    def has(self, value: float) -> bool:
        return any(
            abs(value - each) < 1e-4 or abs(1 - value - each) < 1e-4
            for each in self.numbers
            if 0 < each < 1
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    """A rule, a rate and a cost that give the program's steps."""

    reference: Reference  # with any penalty that the steps show
    optimizer: str = "gd"  # a name in RULES
    rate: float = 0.0  # per unit of the reference's gradient; 0 for a rule of the program's own
    hyper: Mapping[str, float] = field(default_factory=dict)
    variation: str = ""  # how it differs from that rule at a constant rate, if it does


class _Steps:
    """The moves of a walk, and how sure each is."""

    def __init__(self, points: Floats, reference: Reference, clues: Clues) -> None:
        gradients = reference.gradients(points[:-1])
        self.columns = np.isfinite(gradients[0])
        count = int(np.cumprod(np.isfinite(gradients[:, self.columns]).all(axis=1)).sum())
        self.points, self.moves = points[:count], np.diff(points, axis=0)[:count]
        self.gradients, self.before = gradients[:count], _shifted(self.moves)
        tolerance, sizes = max(reference.tolerance, clues.tolerance), np.abs(self.moves)
        slopes = np.abs(self.gradients[:, self.columns]).max(axis=1, initial=1e-300, keepdims=True)
        rates = sizes[:, self.columns].max(axis=1, initial=0, keepdims=True) / slopes
        rate = np.minimum(rates, 30 * rates[:1])
        self.noise = tolerance * (
            sizes + np.abs(self.before) + 1e-3 * sizes[:1] * (tolerance > 1e-4)
        )
        most = 1e-2 * sizes.max(axis=1, initial=0, keepdims=True)
        self.noise += (
            np.minimum(rate * reference.noise(points[:-1])[:count], np.maximum(most, most[:1]))
            + 1e-300
        )
        self.noise += np.abs(self.points) * (1e-6 if clues.tolerance else 1e-15)
        self.noise += 1e-3 * tolerance * sizes.max(axis=1, initial=0, keepdims=True)

    def factors(
        self, *terms: Floats, moves: Floats | None = None, room: float = 1
    ) -> Floats | None:
        """The multiples of these terms that add up to the moves, if there are any."""
        noise = self.noise[:, self.columns].ravel()
        wanted = (self.moves if moves is None else moves)[:, self.columns].ravel() / noise
        matrix = np.column_stack([each[:, self.columns].ravel() / noise for each in terms])
        scales = np.abs(matrix).max(axis=0, initial=0)
        if not np.isfinite(matrix).all() or not scales.all() or not np.isfinite(wanted).all():
            return None
        if (np.abs(wanted) > 3 * room).sum() <= len(terms):  # too few numbers to prove anything
            return None
        found = np.linalg.lstsq(matrix / scales, wanted)[0] / scales
        fits = np.abs(matrix @ found - wanted).max() <= 3 * room and found[0] > 0
        return found if fits else None


def _shifted(rows: Floats) -> Floats:
    return np.vstack([np.zeros_like(rows[:1]), rows[:-1]])


def fit_rule(points: Floats, reference: Reference, clues: Clues) -> Fitted | None:
    """`points` are consecutive, from the start. The simplest rule that fits is given."""
    if clues.tolerance and (exact := fit_rule(points, reference, replace(clues, tolerance=0.0))):
        return exact
    steps = _Steps(points, reference, clues)
    if not len(steps.points) or not steps.columns.any():
        return None
    move, gradient = steps.moves[0, steps.columns], steps.gradients[0, steps.columns]
    is_along = -move @ gradient > 0.99 * np.linalg.norm(move) * np.linalg.norm(gradient)
    may_differ = clues.is_adaptive or clues.has_kinks or clues.has_penalty or points[0].any()
    if not is_along and move.any() and not may_differ and len(set(clues.rates)) < 2:
        return None
    for fit in (_linear, _penalised, _several_rates, _look_ahead, _adaptive):
        if (found := fit(steps, reference, clues)) and _is_plausible(found, clues):
            return found
    return None


def _is_plausible(fitted: Fitted, clues: Clues) -> bool:
    """Tiny steps fit any cost, so one that is guessed must also explain the rate."""
    reference = fitted.reference
    if not isinstance(reference, Standard) or not reference.is_guessed:
        return True
    return clues.has_multiple(fitted.rate, reference.sizes[0])


def _paces(steps: _Steps, reference: Reference, clues: Clues) -> Iterator[tuple[Floats, str]]:
    """How the rate may vary from step to step, as a multiple of the first."""
    count = len(steps.points)
    yield np.ones((count, 1)), ""
    sizes = np.resize(getattr(reference, "sizes", (1,)), count)[:, None]
    if np.ptp(sizes):
        yield sizes / sizes[0], ""
    for each in clues.schedules:
        if len(each) >= count:
            yield each[:count, None] / each[0], "a rate that changes"


def _linear(
    steps: _Steps, reference: Reference, clues: Clues, penalty: Floats | None = None
) -> Fitted | None:
    """Plain descent, or momentum in any of its forms. A penalty's weight is `hyper["weight"]`."""
    more = [] if penalty is None else [-penalty]
    for pace, variation in _paces(steps, reference, clues):
        downhill = -pace * steps.gradients
        terms = [downhill, *(pace * each for each in more)]
        for optimizer, memory in (
            ("gd", []),
            ("momentum", [steps.before]),
            ("momentum", [steps.before * pace / np.vstack([pace[:1], pace[:-1]])]),
            ("nesterov", [steps.before, -_shifted(downhill)]),
        ):
            if (found := steps.factors(*terms, *memory)) is None:
                continue
            rate, hyper = float(found[0]), {"weight": float(found[1] / found[0])} if more else {}
            if memory:
                beta = hyper["beta"] = round(float(found[len(terms)]), 4)
                if not (0.02 < beta < 1 and clues.has(beta)):
                    continue
                if optimizer == "nesterov":
                    rate /= 1 + beta
                    if abs(found[-1] / rate - beta) > 1e-3:
                        continue
            return Fitted(reference, optimizer, rate, hyper, variation)
    return None


def penalty_masks(reference: Standard) -> list[Floats]:
    """The weights alone, and then all of the parameters."""
    every = np.ones(reference.design.shape[1])
    weights = every - np.isin(range(len(every)), reference.intercepts)
    return [weights, every] if 0 < weights.sum() < len(every) else [every]


def _penalised(steps: _Steps, reference: Reference, clues: Clues) -> Fitted | None:
    if not isinstance(reference, Standard) or reference.design.shape[1] < 2:
        return None
    # A proximal step shrinks the new value, and stops at 0, where it says nothing of the gradient.
    after, proximal = steps.points + steps.moves, copy(steps)
    proximal.noise = np.where(np.abs(after) <= steps.noise, np.inf, steps.noise)
    for mask in penalty_masks(reference):
        for name, slope, each in (
            ("l2", steps.points, steps),
            ("l1", np.sign(steps.points), steps),
            ("l1", np.sign(after), proximal),
        ):
            if found := _linear(each, reference, clues, mask * slope):
                hyper = dict(found.hyper)
                weight, rows = hyper.pop("weight"), reference.sizes[0]
                # Any steady error looks like a penalty, so the program must have the number.
                is_written = clues.has_multiple(weight, rows) or clues.has(found.rate * weight)
                is_written |= clues.has_multiple(found.rate * weight, rows) or clues.has_penalty
                if weight > 0 and is_written and (name == "l2" or clues.has_kinks):
                    penalised = reference.but(**{name: weight * mask})
                    return Fitted(penalised, found.optimizer, found.rate, hyper, found.variation)
    return None


def _several_rates(steps: _Steps, reference: Reference, clues: Clues) -> Fitted | None:
    written = np.unique(clues.rates)
    if len(written) < 2 or not steps.columns.all() or not (written > 0).all():
        return None
    gradients = steps.gradients
    rates = -(steps.moves * gradients).sum(axis=0) / (gradients**2).sum(axis=0)
    nearest = written[np.abs(rates[:, None] / rates.max() * written[-1] - written).argmin(axis=1)]
    if (found := steps.factors(-gradients * nearest)) is None:
        return None
    return Fitted(reference, "gd", float(found[0] * nearest.max()), {}, "a rate for each parameter")


def _look_ahead(steps: _Steps, reference: Reference, clues: Clues) -> Fitted | None:
    """Nesterov's own form, with the gradient taken where the momentum leads."""
    move, gradient = steps.moves[0, steps.columns], steps.gradients[0, steps.columns]
    if not -move @ gradient > 0.9999 * np.linalg.norm(move) * np.linalg.norm(gradient):
        return None
    for beta in [each for each in clues.numbers if 0.3 <= each < 1][-3:]:
        ahead = reference.gradients(steps.points + beta * steps.before)
        if (found := steps.factors(-ahead, moves=steps.moves - beta * steps.before)) is not None:
            return Fitted(reference, "nesterov", float(found[0]), {"beta": beta}, "a look ahead")
    return None


@cache
def _lines(optimizer: str) -> list[tuple[str, list[str], Any]]:
    lines = ((name, sorted(variables(tree)), tree) for name, tree in RULES[optimizer].parsed.lines)
    return [(name, used, evaluator([tree], used, ARRAY)) for name, used, tree in lines]


def moves_under(
    optimizer: str, hyper: Mapping[str, float], points: Floats, gradients: Floats
) -> Floats:
    """The moves that a built-in rule makes from these points, at rate 1."""
    known: dict[str, Any] = {**dict.fromkeys(RULES[optimizer].parsed.state, 0.0), **hyper}
    moves = np.empty_like(points)
    for step, (point, gradient) in enumerate(zip(points, gradients, strict=True)):
        known |= {"theta": point, "g": gradient, "rate": 1.0, "t": step + 1.0}
        for name, used, evaluate in _lines(optimizer):
            known[name] = evaluate(*(known[each] for each in used))[0]
        moves[step] = known["theta"] - point
    return moves


def _adaptive(steps: _Steps, reference: Reference, clues: Clues) -> Fitted | None:
    first = np.abs(steps.moves[0, steps.columns & (np.abs(steps.gradients[0]) > 1e-4)])
    if not clues.is_adaptive or not len(first) or np.ptp(first) > 0.2 * first.max():
        return None  # the first step of each of these is as long for every parameter
    memories = [each for each in clues.numbers if 0.5 <= each < 1][::-1]
    candidates = []
    for name, rule in RULES.items():
        if rule.search or (rule.rate_is == "multiple" and len(rule.parsed.state) < 3):
            continue
        choices = [
            dict.fromkeys([each.default, *(memories if each.below == 1 else ())])
            for each in rule.hyper.values()
        ]
        for values in islice(product(*choices), _MOST_HYPERPARAMETER_SETS):
            hyper = dict(zip(rule.hyper, values, strict=True))
            candidates.append(
                (name, hyper, moves_under(name, hyper, steps.points, steps.gradients))
            )
    # Where ε is put, and its size, make a small difference.
    room = max(1.0, 2e-4 / max(reference.tolerance, clues.tolerance))
    for (pace, variation), (name, hyper, moves) in product(
        _paces(steps, reference, clues), candidates
    ):
        if (found := steps.factors(pace * moves, room=room)) is not None:
            return Fitted(reference, name, float(found[0]), hyper, variation)
    return None
