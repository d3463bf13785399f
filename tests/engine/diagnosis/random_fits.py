"""Seeded random fits that are not least squares, with their claims checked in plain numpy."""

import random
from itertools import product

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.special import expit, log_softmax

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from tests.engine.diagnosis.claims import Claims
from tests.engine.diagnosis.random_cases import with_random_steps
from tests.engine.examples import data

CURVES = {
    "a*exp(b*x)": lambda x, a, b: a * np.exp(b * x),
    "a*x/(b + x)": lambda x, a, b: a * x / (b + x),
    "a*sin(b*x)": lambda x, a, b: a * np.sin(b * x),
    "a + b*x^c": lambda x, a, b, c: a + b * x**c,
}


class FitReference:
    """The loss on unscaled features, with its derivatives by differences."""

    quadratic = False

    def __init__(self, x, y, settings):
        self.x, self.y, self.settings = x, y, settings
        self.terms = np.column_stack([np.ones(len(y)), x])
        self.rank = np.linalg.matrix_rank(self.terms)

    def loss(self, theta):
        settings, y, theta = self.settings, self.y, np.array(theta, dtype=float)
        if settings.model in CURVES:
            weights, z = theta, CURVES[settings.model](self.x[:, 0], *theta)
        else:
            table = theta.reshape(-1, self.terms.shape[1])
            weights, z = table[:, 1:], (self.terms @ table.T).squeeze()
        if z.ndim == 2:
            rows = -log_softmax(z, axis=1)[range(len(y)), y.astype(int)]
        elif settings.model == "logistic" and settings.cost == "auto":
            rows = np.logaddexp(0, (1 - 2 * y) * z)
        else:
            e = abs((expit(z) if settings.model == "logistic" else z) - y)
            rows = {"mae": e, "huber": np.where(e < 1, e * e / 2, e - 0.5), "mse": e * e}
            rows = rows.get(settings.cost, e * e / 2)
        penalty = (settings.l2 / 2 * weights * weights).sum() + settings.l1 * abs(weights).sum()
        return (rows.sum() + penalty) / len(y)

    @staticmethod
    def _slopes(function, theta, share):
        nudges = np.diag(share * np.maximum(abs(theta), 0.1))
        return np.array([(function(theta + h) - function(theta - h)) / 2 / h.sum() for h in nudges])

    def gradient(self, theta):
        return self._slopes(self.loss, theta, 1e-6)

    def hessian(self, theta):
        return self._slopes(self.gradient, theta, 1e-4)


class FitClaims(Claims):
    """Differences can't confirm a quoted gradient or curvature, so those are left out."""

    def check(self, finding):
        getattr(self, finding.id.replace("-", "_"))(finding.message)
        self.quoted_losses(finding)
        self.promised_steps(finding)

    def _nearest_minimum(self):
        options = {"xatol": 1e-9, "fatol": 1e-14, "maxfev": 3000}
        simplex = self.point + np.eye(len(self.point) + 1, len(self.point)) * self.tolerance
        options["initial_simplex"] = simplex
        return minimize(self.f, self.point, method="Nelder-Mead", options=options)

    def converged(self):
        lowest = self._nearest_minimum().fun
        assert self.f(self.point) - lowest <= 0.01 * (lowest + self.reference.y.std())

    def not_converged(self):
        smooth = not self.settings.l1 and self.settings.cost != "mae"
        if smooth and self.size < 1e3 and self.curvatures(self.point)[-1] > 1e-3:
            assert abs(self._nearest_minimum().x - self.point).max() > 1e-7

    def separable(self, message):
        """Some direction lowers no row's margin over any other class, and raises one."""
        terms, y = self.reference.terms, self.reference.y.astype(int)
        one_hot = np.eye(y.max() + 1)
        pairs = product(zip(terms, one_hot[y], strict=True), one_hot)
        gains = np.array([np.kron(own - other, row) for (row, own), other in pairs])
        assert linprog(-gains.sum(axis=0), -gains, np.zeros(len(gains)), bounds=(-1, 1)).fun < -1e-9

    def plateau(self, message):
        if "levels off" in message:
            assert self.size > 1e3 or abs(self._nearest_minimum().x - self.point).max() > 1
        else:
            super().plateau(message)

    def ill_conditioned(self, message):
        steps = self.recent[:: len(self.recent) // 9 + 1]
        sizes = [abs(self.curvatures(self.path[step])) for step in steps]
        assert any(each.max() > 20 * each.min() for each in sizes)

    def noisy(self, message):
        assert self.settings.batch < len(self.reference.y)
        assert self.overshoots(self.recent)

    def labels_as_numbers(self, message):
        assert len(set(self.reference.y)) == 2


def fit_case(seed):
    draw, numbers = random.Random(seed), np.random.RandomState(seed)
    kind, rows = draw.choice(["linear", "logistic", "softmax", "typed"]), draw.choice([12, 40, 150])
    x = numbers.randn(rows, draw.choice([1, 2])) * draw.choice([1, 1, 10]) + draw.choice([0, 0, 5])
    z = (x - x.mean(axis=0)) @ numbers.randn(x.shape[1])
    noise = numbers.randn(rows) * draw.choice([0.01, 0.3, 1])
    if kind == "linear":
        y, chosen = 3 + z + noise, {"cost": draw.choice(["mae", "huber"])}
    elif kind == "typed":
        x, model = numbers.uniform(0.2, 3, (rows, 1)), draw.choice([*CURVES])
        truth = numbers.uniform(0.3, 2, 2 + ("c" in model))
        y, chosen = CURVES[model](x[:, 0], *truth) + noise / 3, {"model": model}
        chosen["cost"] = draw.choice(["auto", "auto", "huber", "mae"])
    else:
        z, count = z / z.std() + noise, 2 if kind == "logistic" else 3
        y, chosen = np.floor(z.argsort().argsort() * count / rows), {"model": "logistic"}
        chosen["cost"] = "mse" if count == 2 and draw.random() < 0.2 else "auto"
    if kind != "typed" and draw.random() < 0.35:
        chosen[draw.choice(["l1", "l2", "l2"])] = draw.choice([0.1, 3.0])
    try:
        settings = data(x, y, scale="none", **chosen)
        reference = FitReference(x, y, settings)
        settings = with_random_steps(draw, settings, [*RULES], most_steps=3000)
        Plan(settings)
    except InputError:  # the rule does not suit the loss
        return fit_case(seed + 10**6)
    return settings, reference
