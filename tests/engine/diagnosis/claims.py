"""What each sentence of a diagnosis claims, checked against a reference from random_cases.py.

Only the path is taken from the engine. tests/engine/runs checks that against the textbook.
"""

import re
from functools import cached_property
from itertools import pairwise, product

import mpmath
import numpy as np
from pytest import approx

from tests.engine.examples import finished

NUMBER = r"[−-]?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?(?: [mb]illion)?"


def quoted(pattern, text):
    """The numbers that stand for each # in the pattern, or None."""
    if not (found := re.search(pattern.replace("#", f"({NUMBER})"), text)):
        return None
    plain = (n.replace("−", "-").replace(",", "") for n in found.groups())
    return [float(n.replace(" million", "e6").replace(" billion", "e9")) for n in plain]


def nelder_mead(loss, start, size, iterations):
    """The best (loss, point) after each iteration. An undefined loss counts as the highest."""

    def vertex(point):
        return mpmath.inf if mpmath.isnan(value := loss(point)) else value, point

    start = np.array([mpmath.mpf(value) for value in start])
    simplex = [vertex(start), *(vertex(start + size * axis) for axis in np.eye(len(start)))]
    for _ in range(iterations):
        simplex.sort(key=lambda each: each[0])
        yield simplex[0]
        centre = sum(point for _, point in simplex[:-1]) / len(start)
        away = centre - simplex[-1][1]
        if (mirrored := vertex(centre + away))[0] < simplex[0][0]:
            simplex[-1] = min(mirrored, vertex(centre + 2 * away), key=lambda each: each[0])
        elif mirrored[0] < simplex[-2][0]:
            simplex[-1] = mirrored
        else:
            shorter = min((vertex(centre + t * away) for t in (0.5, -0.5)), key=lambda v: v[0])
            if shorter[0] < simplex[-1][0]:
                simplex[-1] = shorter
            else:
                simplex[1:] = [vertex((point + simplex[0][1]) / 2) for _, point in simplex[1:]]


class Claims:
    """Each method named after a finding asserts that its message is true."""

    def __init__(self, run, step, reference):
        self.run, self.step, self.reference, self.settings = run, step, reference, run.settings
        self.path = run.steps(0, step).theta
        self.point, self.f = self.path[-1], reference.loss
        self.size = max(1, np.abs(self.point).max())
        self.tolerance = max(1e-3 * min(self.size, 10), 1e-9 * self.size)
        self.gradient = reference.gradient(self.point)
        # Findings may be about any step of the last fifth of the run, and look back from there.
        self.recent = range(max(int(0.8 * step) - 256, int(0.4 * step)), step + 1)

    def check(self, finding):
        getattr(self, finding.id.replace("-", "_"))(finding.message)
        # Far out, or beside a pole, rounding decides the numbers.
        nudged = [self.reference.gradient(self.point * (1 + t)) for t in (1e-13, -1e-13)]
        if self.size < 1e8 and np.allclose(*nudged, rtol=1e-3, atol=1e-7):
            self.quoted_losses(finding)
            for norm in quoted("gradient norm is #", finding.detail) or ():
                assert norm == approx(np.hypot.reduce(abs(self.gradient)), rel=0.01, abs=1e-6)
        self.promised_steps(finding)

    def quoted_losses(self, finding):
        for loss in quoted("(?:is now|The loss is|gone from .* to) #", finding.detail) or ():
            assert loss == approx(float(self.f(self.point)), rel=1e-4, abs=1e-6)

    def promised_steps(self, finding):
        if (needed := quoted("about # more steps", finding.message)) and 50 < needed[0] < 50_000:
            limit = self.step + 2 * int(needed[0])
            longer = finished(self.settings, steps=limit, stop=())
            assert longer.converged(longer.last)
            assert not all(longer.converged(self.step + int(needed[0] * t)) for t in (0.3, 0.4))

    def curvatures(self, point):
        if self.reference.quadratic:
            return self.reference.curvatures
        return np.linalg.eigvalsh(np.nan_to_num(self.reference.hessian(point)))[::-1]

    @cached_property
    def ways(self):
        angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
        cube = np.array([way for way in product([-1, 0, 1], repeat=len(self.point)) if any(way)])
        return circle if len(self.point) == 2 else cube / np.linalg.norm(cube, axis=1)[:, None]

    def rises(self, radius):
        return [self.f(self.point + radius * way) - self.f(self.point) for way in self.ways]

    def can_descend(self):
        """There is a way down that leads well beyond the tolerance."""
        lowest_near = self.f(self.point)
        for size in (self.tolerance / 4, -self.tolerance / 4):
            for loss, point in nelder_mead(self.f, self.point, size, 40 * len(self.point)):
                distance = np.abs(point - self.point).max()
                if distance <= 3 * self.tolerance:
                    lowest_near = min(lowest_near, loss)
                elif distance > 10 * self.tolerance:
                    rise = max(abs(r) for r in self.rises(self.tolerance) if mpmath.isfinite(r))
                    if loss < lowest_near - 1e-6 * rise:
                        return True
                    break
        return False

    def converged(self):
        if self.reference.quadratic:
            gaps = self.reference.terms @ self.point - self.reference.best_predictions
            assert np.sqrt((gaps**2).mean()) <= 1.01e-3 * self.reference.y.std()
        else:
            assert not self.can_descend()

    def not_converged(self):
        if self.reference.quadratic:
            gaps = self.reference.terms @ self.point - self.reference.best_predictions
            assert np.abs(gaps).max() > 1e-13 * self.reference.y.std()
        elif self.size < 1e6:
            # Higher all round, close by and further out, by more than floats can hide.
            least = 1e-13 * abs(self.f(self.point)) + 1e-200
            radii = [1e-4 * min(1, np.abs(self.point).max() or 1) * t for t in (1, 20, 100)]
            hollow = all(rise > least for radius in radii for rise in self.rises(radius))
            sizes = np.abs(self.curvatures(self.point))
            too_thin_to_tell = sizes.max() > 1e8 * sizes.min()
            if len(self.point) > 1 and not np.isfinite(self.gradient).all():
                return  # on a line of cusps, which Nelder and Mead's method can't follow
            assert not hollow or too_thin_to_tell or self.can_descend() or self._falls_for_ever()

    def _stationary(self):
        around = [self.reference.gradient(self.point + 20 * self.tolerance * w) for w in self.ways]
        assert np.abs(self.gradient).max() <= 0.3 * np.nanmax(np.abs(around))
        assert np.abs(self.reference.hessian(self.point)).max() < 1e12 or not self.gradient.any()
        return [rise for t in (0.3, 1, 3, 10) for rise in self.rises(t * self.tolerance)]

    def saddle(self, message):
        rises = self._stationary()
        assert max(rises) > 0
        assert min(rises) < 0 or self.can_descend()

    def maximum(self, message):
        self._stationary()
        rises = self.rises(5 * self.tolerance)
        assert min(rises) < 0
        assert max(rises) <= 0.3 * -min(rises)

    @cached_property
    def rays(self):
        hessian = np.nan_to_num(self.reference.hessian(self.point), posinf=0, neginf=0)
        axes = np.linalg.eigh(hessian)[1].T
        heading = [self.point - self.path[int(self.step * t)] for t in (0.4, 0.5)]
        whole = product([0, 1, -1, 0.3, -0.3, 2, -2, 5, -5], repeat=len(self.point))
        ways = [-self.gradient, *heading, *axes, *-axes, *map(np.array, whole)]
        return [way / np.abs(way).max() for way in ways if 0 < np.abs(way).max() < np.inf]

    def along(self, way, distances):
        return [self.f(self.point + mpmath.mpf(t) * self.size * way) for t in distances]

    def _falls_for_ever(self):
        if self.f(self.point) < -1e30:
            return True
        for way in self.rays:
            near, far, furthest = self.along(way, (1e5, 1e20, 1e40))
            if furthest < -1e30 or far - furthest > near - far > 0.01:
                return True
        # A pole: however closely it is approached, the loss goes on falling.
        for size in self.size * np.array([1e-9, -1e-9, 1e-3, -1e-3]):
            steps = 130 * len(self.point) ** 2
            best = [loss for loss, _ in nelder_mead(self.f, self.point, size, steps)]
            if best[-1] < -1e15 or best[2 * steps // 3] - best[-1] > 0.01:
                return True
        return False

    def unbounded(self, message):
        assert not self.reference.quadratic
        assert self._falls_for_ever() or self._has_a_pole()

    def _has_a_pole(self):
        for point, way in product(
            self.reference.singular_points(self.point), np.eye(len(self.point))
        ):
            for side in (1, -1):
                near, nearer = (self.f(point + side * mpmath.mpf(t) * way) for t in (1e-20, 1e-40))
                if near - nearer > 1:
                    return True
        return False

    def plateau(self, message):
        if "levels off" not in message:
            assert np.abs(self.gradient).max() < 0.02 * max(1, abs(self.f(self.point)))
            return
        for way in self.rays:
            losses = self.along(way, [0, *10.0 ** np.arange(-2, 7)])
            slack = 1e-9 * (abs(losses[0]) + losses[0] - losses[-1])
            falls = all(after <= before + slack for before, after in pairwise(losses))
            if falls and losses[-2] - losses[-1] <= 0.05 * (losses[0] - losses[-1]) + 1e-50:
                return
        raise AssertionError("it levels off in no direction")

    def overshoots(self, steps):
        """Whether a step passes the lowest point on its line."""
        for step in reversed(steps[1:]):
            before, after = self.path[step - 1 : step + 1]
            samples = [self.f(before + t * (after - before)) for t in (0, 1e-6, 0.5, 0.99, 1)]
            if min(samples[:-1]) < samples[-1]:
                return True
        return False

    def stable_product(self):
        beta = self.settings.hyperparameters.get("beta", 0)
        return 2 * (1 + beta) / (1 + 2 * beta * (self.settings.optimizer == "nesterov"))

    def rate_too_large(self, message):
        if said := quoted("rate # is too large: it must be below #", message):
            limit = self.stable_product() / self.curvatures(self.point)[0]
            assert said[1] == approx(limit, rel=1e-3)
            assert said[0] >= limit * (1 - 1e-5)
        elif "With all the rows, it would diverge" in message:
            summed = self.settings.cost == "sse"
            share = 1 / np.ceil(len(self.reference.y) / self.settings.batch) if summed else 1
            product = quoted("rate #", message)[0] * share * self.curvatures(self.point)[0]
            assert product >= self.stable_product() * (1 - 1e-5)
        elif "Newton's method it must be below 2" in message:
            assert quoted("rate #", message)[0] >= 2
        elif "the next step overshoots" in message:
            step = quoted("rate #", message)[0] * self.gradient
            assert not self.f(self.point - step) < self.f(self.point - step / 1e3) or self.step
        elif "soars" in message:
            assert self.f(self.point) > self.f(self.path[0])
            assert self.overshoots(range(self.step + 1))
        elif "a step overshot" in message:
            assert any(self.f(point) < self.f(self.point) for point in self.path)
        else:
            assert self.overshoots(self.recent)

    def rate_too_small(self, message):
        if "schedule" in message:
            began, now = quoted("began at # and is down to #", message)
            assert now < began / 10
        if self.settings.batch or not self.step:
            return
        # Somewhere lately, a step twice as long would have done better.
        for step in np.unique(np.linspace(self.recent[1], self.step, 12).astype(int)):
            before, after = self.path[step - 1 : step + 1]
            if (before == after).all() or self.f(2 * after - before) <= self.f(after):
                return
        raise AssertionError("longer steps do no better")

    def ill_conditioned(self, message):
        if not (said := quoted("curves (?:about )?# times", message)):
            assert "curves over 1e15 times" in message
            sizes = np.abs(self.curvatures(self.point))
            assert sizes.max() > 1e13 * sizes.min()
            return
        # The trend's step is a round number in binary.
        steps = {self.step >> shift << shift for shift in range(20)}
        sizes = [np.abs(self.curvatures(self.path[step])) for step in steps]
        assert any(said[0] == approx(each.max() / each.min(), rel=0.06) for each in sizes)
        assert said[0] >= 30

    def oscillating(self, message):
        if said := quoted("rate # is between #, above", message):
            assert said[1] == approx(1 / self.curvatures(self.point)[0], rel=0.35)
            assert said[1] * 0.999 < said[0] < said[1] * 2.002
        else:
            assert self.overshoots(self.recent)

    def noisy(self, message):
        if self.settings.noise:
            count, slope = quoted("last # steps? the slope was about #", message)
            slopes = [self.reference.gradient(point) for point in self.path[-int(count) - 1 :]]
            assert slope == approx(np.sqrt(np.mean(np.square(slopes))), rel=0.06)
            assert slope <= self.settings.noise
            return
        assert self.settings.batch < len(self.reference.y)
        assert self.overshoots(self.recent)
        assert self.f(self.point) < 1e4 * max(self.f(self.path[0]), self.reference.lowest)

    def cycle(self, message):
        period = int(quoted("same # places", message)[0])
        longer = finished(self.settings, steps=self.step + 20 * period, stop=())
        points = longer.steps(self.step, self.step + 20 * period).theta
        width = np.ptp(points, axis=0).max()
        assert width > 0
        assert np.abs(points[period:] - points[:-period]).max() <= 1e-8 * width

    def uphill(self, message):
        steps = self.recent[:-1]
        if "Newton" in message:
            assert any(self.curvatures(self.path[k])[-1] < 0 for k in steps) or self.size > 1e70
        assert any(self.f(self.path[step + 1]) > self.f(self.path[step]) for step in steps)

    def soaring(self, message):
        assert self.f(self.point) > self.f(self.path[0])

    def rule_undefined(self, message):
        assert "g/sqrt(g)" in self.settings.typed_rule
        assert self.gradient.min() <= 1e-9 or self.run.plan.is_noisy

    def at_an_edge(self, message):
        (edge,) = quoted("at #, the edge", message)
        assert str(edge) in self.settings.typed_rule
        assert edge in self.run.steps(self.step, self.step).points[0]

    def weight_decay(self, message):
        assert self.settings.hyperparameters["weight_decay"] > 0
        if not self.run.problem.scaled:  # somewhere lately, growing would have lowered the loss
            assert any(self.f(1.000001 * self.path[k]) < self.f(self.path[k]) for k in self.recent)

    def left_domain(self, message):
        state = self.run.steps(self.step, self.step).states[0]
        move = self.run.plan.advance(state, self.step, 1)[0][0, : len(self.point)] - self.point
        if np.abs(self.reference.gradient(self.point + move)).max() > 1e12:
            return  # it lands on a pole, to within rounding
        assert not mpmath.isfinite(self.f(self.point + move))
        shares = np.unique(
            [0, *np.geomspace(1e-15 / max(1, *abs(move)), 1, 300), *np.linspace(0, 1, 150)]
        )
        losses = [self.f(self.point + t * move) for t in shares]
        inside = losses[: next(i for i, loss in enumerate(losses) if not mpmath.isfinite(loss))]
        if "falls all the way" in message:
            assert all(after <= before + 1e-12 * abs(before) for before, after in pairwise(inside))
        if "jumps over" in message:
            # The lowest point may be nearer the edge than any sample, so close in on the edge.
            low, high = shares[len(inside) - 1 : len(inside) + 1]
            for _ in range(60):
                if mpmath.isfinite(loss := self.f(self.point + (low + high) / 2 * move)):
                    inside.append(loss)
                    low = (low + high) / 2
                else:
                    high = (low + high) / 2
            assert any(after > before for before, after in pairwise(inside))

    def stopped_early(self, message):
        assert self.settings.stop
        assert self.step == self.run.last

    def unreachable_target(self, message):
        target, lowest = quoted("below # is impossible: the lowest there is #", message)
        assert target <= lowest
        if self.reference.quadratic:
            assert lowest == approx(self.reference.lowest, rel=1e-5)
        else:
            *_, (best, _) = nelder_mead(self.f, self.point, self.size, 300)
            assert lowest == approx(float(best), rel=1e-5)

    def collinear(self, message):
        terms = self.reference.terms
        if "almost" in message:
            assert np.linalg.eigvalsh(np.corrcoef(terms[:, 1:].T))[0] < 1e-6
        else:
            assert self.reference.rank < terms.shape[1]

    def out_of_steps(self, message):
        assert self.step == self.settings.steps
        if self.size < 1e8 and (said := quoted("was # at step # and", message)):
            before = self.f(self.path[int(said[1])])
            assert said[0] == approx(float(before), rel=1e-4, abs=1e-9)
            assert self.f(self.point) < before or "still falling" not in message

    def stuck(self, message):
        assert self.step == self.run.last <= self.settings.steps
