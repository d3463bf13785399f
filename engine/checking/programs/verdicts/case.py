"""One descent, with the costs that it may follow and the one that it does."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.discovery.descents import Descent
from descent_lab.engine.checking.programs.evidence import blame
from descent_lab.engine.checking.programs.evidence.arrival import Arrival, Field, arrival
from descent_lab.engine.checking.programs.evidence.as_settings import Restated, restate
from descent_lab.engine.checking.programs.evidence.costs import Costs
from descent_lab.engine.checking.programs.evidence.departure import Departure
from descent_lab.engine.checking.programs.evidence.recognition import (
    Recognised,
    recognise,
    sample_points,
)
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.rows import Rows, find_rows
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted, fit_rule
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.fixes.search import EditSearch, Found, ranked, step_edits
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.optimizers.rules import RULES

MOST_STANDARDS = 80


@dataclass(frozen=True, eq=False)
class LoopEnd:
    """How the real run of a descent ended."""

    point: Floats | None
    steps: int
    left_at: int  # the line of the break or return that ended it
    timed_out: bool


class Case:
    """What the checks share. Each fact is worked out when first needed."""

    def __init__(self, descent: Descent, ending: LoopEnd) -> None:
        self.study, self.ending = Study(descent.replayer), ending
        self.costs, self.certain = Costs(self.study), descent.certain
        self.departure = cache(partial(Departure, self.study))
        self._rows = cache(partial(find_rows, self.study))

    def rows(self, reference: Reference | None) -> Rows | None:
        return self._rows(reference) if isinstance(reference, Standard) else None

    def restated(self, reference: Reference, fitted: Fitted | None) -> Restated | None:
        return restate(self.study, reference, fitted, self.rows(reference), self.ending.steps)

    @cached_property
    def fitted(self) -> Fitted | None:
        study = self.study
        if len(study.points) < 2:
            return None
        own = [each.reference for each in self.costs.all]
        for reference in (*study.standards[:MOST_STANDARDS], *own, *study.residuals):
            is_open = reference not in own or self._is_objective(reference)
            if is_open and (fitted := fit_rule(study.points, reference, study.clues)):
                return fitted
        if self._is_bare() and self.certain and blame.is_conservative(study):
            return fit_rule(study.points, Field(study.replayer), study.clues)
        return None

    def _is_objective(self, reference: Reference) -> bool:
        cost = next(each for each in self.costs.all if each.reference is reference)
        return cost.is_claimed or not self.costs.claimed or self.study.nudges

    def _is_bare(self) -> bool:
        """It has a derivative, but neither a cost nor data."""
        sizes = {each.size for each in self.study.replayer.variables}
        return not self.costs.claimed and all(
            s.sizes[0] in sizes - {1} for s in self.study.standards
        )

    @cached_property
    def branches(self) -> bool:
        """What a step does depends on a test of the parameters."""
        study = self.study
        return any(
            isinstance(each, ast.If | ast.While)
            and each not in study.loops
            and span(each.test.left if isinstance(each.test, ast.Compare) else each.test)
            in study.varying
            and any(node in study.feeding for node in ast.walk(each))
            for each in study.statements
        )

    @cached_property
    def samples(self) -> Floats:
        return sample_points(self.study, self.ending.point)

    def recognised(self, values: Floats, standard: Standard) -> Recognised | None:
        rows = self.rows(standard) if standard.is_batched else None
        options = (standard, *([rows.whole] if rows else []))
        return next(filter(None, (recognise(values, self.samples, each) for each in options)), None)

    def _whole(self, fitted: Fitted) -> Reference | None:
        """The cost on all the rows."""
        reference = fitted.reference
        if isinstance(reference, Standard) and reference.is_batched:
            rows = self.rows(reference)
            return rows.whole if rows else None
        return reference

    def arrival(self, fitted: Fitted, end: Floats | None = None) -> Arrival:
        end = self.ending.point if end is None else end
        whole, replayer = self._whole(fitted), self.study.replayer
        if end is None or not np.isfinite(end).all():
            return Arrival(np.nan, np.nan, end is not None, end is None)
        is_batched = replayer.outer != replayer.tick or fitted.reference.is_batched
        if not whole or (is_batched and not isinstance(whole, Standard)):
            has_diverged = np.abs(end).max() > 1e8 * (1 + np.abs(self.study.points[:2]).max())
            return Arrival(np.nan, np.nan, has_diverged, not has_diverged)
        is_noisy = (
            is_batched
            or "sign" in self.study.calls
            or (not fitted.rate and "norm" in self.study.calls)
            or RULES[fitted.optimizer].rate_is == "distance"
        )
        return arrival(whole, self.study.points[0], end, is_noisy)

    @cached_property
    def targets(self) -> list[Sequence[Reference]]:
        study = self.study
        own = [each.reference for each in self.costs.claimed if self._reads_all(each.reference)][:3]
        residuals = [each for each in study.residuals if self._reads_all(each)]
        seen = [each for each in study.standards if not each.is_guessed][:12]
        guessed = [each for each in study.standards if each.is_guessed][:MOST_STANDARDS]
        if "exp" in study.calls and any(each.model != "linear" for each in seen[:1]):
            seen = [each for each in seen if each.model != "linear"]
        if not study.is_torch:
            for cost in self.costs.claimed[:1]:  # a penalty in the cost must be in the steps too
                values = cost.reference.values(self.samples)
                for known in filter(None, (self.recognised(values, each) for each in seen[:4])):
                    if np.any(known.standard.l2 + known.standard.l1):
                        return [own]
        if seen:
            return [seen, own, guessed, residuals]
        return [[*own, *residuals], guessed] if residuals else [guessed, own]

    def _reads_all(self, reference: Reference) -> bool:
        """A cost that leaves a parameter out shares the mistake, and can't show it."""
        gradients = reference.gradients(self.study.held_points)
        places = self.study.replayer.places.values()
        return self.study.is_torch or all(gradients[:, at].any() for at in places)

    def search(
        self,
        targets: Sequence[Sequence[Reference]],
        shifts: Mapping[int, float] | None = None,
        accepts: Callable[[Fitted], Any] = lambda _: True,
    ) -> Found | None:
        edits = ranked(step_edits(self.study), self.study.program.text, shifts)
        return EditSearch(self.study, targets, accepts).among(edits)

    def nearest(self, targets: Sequence[Sequence[Reference]]) -> Reference | None:
        """The cost that the most parameters' steps are right for."""
        some = next((each for each in targets if each), [])[:12]
        if len(self.study.points) < 2:
            return some[0] if some else None
        return max(
            some,
            key=lambda r: sum(s.kind != "unrelated" for s in self.departure(r).by_parameter),
            default=None,
        )
