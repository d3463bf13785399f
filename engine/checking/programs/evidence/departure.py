"""How a program's first steps depart from the right ones on one cost."""

from functools import cached_property
from itertools import compress

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.judge import Observed, ParameterStep, compare, known_mistake
from descent_lab.engine.checking.programs.evidence.measurements import is_multiple
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.update_mistakes import Mistake


class Departure:
    """The real steps are `observed`, and the right `gradients` there have shape (count, size)."""

    def __init__(self, study: Study, reference: Reference) -> None:
        self._study, self._reference, points = study, reference, study.points
        gradients = reference.gradients(points[:-1]) if len(points) > 1 else points[:0]
        # The parameters that are not followed pass as right.
        self.followed = followed = np.asarray(np.isfinite(gradients[:1]).all(axis=0))
        count = int(np.cumprod(np.isfinite(gradients[:, followed]).all(axis=1)).sum())
        points, moves = points[:count], np.diff(points, axis=0)[:count]
        share = max(10 * reference.tolerance, study.clues.tolerance)
        largest = np.abs(moves).max(axis=1, initial=0, keepdims=True)
        noise = share * (np.abs(moves) + 1e-2 * largest) + 1e-14 * np.abs(points) + 1e-300
        self.observed, self.gradients = Observed(points, moves, noise), gradients[:count]

    @cached_property
    def by_parameter(self) -> tuple[ParameterStep, ...]:
        """Against plain descent, at the rate that suits the most parameters."""
        moves, noise = self.observed.moves, self.observed.noise
        steps = compress(compare(moves, -self.gradients, noise), self.followed)
        factors = [step.factor for step in steps if abs(step.factor) > 0]
        rates = [each for each in factors if each > 0] or [-each for each in factors] or [1.0]
        rows = len(getattr(self._reference, "y", [0]))
        written = [r * k for r in self._study.clues.rates for k in (1, 2, rows, 2 * rows)]

        def merit(rate: float) -> tuple[int, bool]:
            return sum(np.isclose(rates, rate, 1e-3, 0)), any(np.isclose(written, rate, 1e-3, 0))

        return compare(moves, -max(rates, key=merit) * self.gradients, 3 * noise)

    @property
    def wrong(self) -> tuple[int, ...]:
        return tuple(place for place, step in enumerate(self.by_parameter) if not step.agrees)

    @cached_property
    def named_mistake(self) -> Mistake | None:
        if len(self.gradients) < 2 or not np.isfinite(self.gradients).all():
            return None
        reference, replayer = self._reference, self._study.replayer
        groups = [tuple(places) for places in replayer.places.values()]
        rows = len(reference.y) if isinstance(reference, Standard) else None
        return known_mistake(self.observed, reference.gradients, replayer.labels, rows, groups)

    @cached_property
    def held_multiples(self) -> Floats:
        """Each multiple of the right gradient that the program works out, for every parameter."""
        study = self._study
        gradients = self._reference.gradients(study.held_points)[: study.measured.count]
        columns = filter(None, (study.varying.get(span(node)) for node in study.used))
        series = [each for column in columns for each in column.by_step()]
        found = [
            [abs(each @ right / (right @ right)) for each in series if is_multiple(each, right)]
            for right in gradients.T
        ]
        return np.array(
            [f for f in found[0] if all(np.isclose(o, f, 1e-3, 0).any() for o in found)]
        )

    @property
    def has_gradient(self) -> bool:
        """The program works out the right gradient, whatever it then does with it."""
        return self._study.is_torch or bool(len(self.held_multiples))
