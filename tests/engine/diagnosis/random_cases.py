"""Seeded random runs, each with a reference for its loss that shares nothing with the engine."""

import random
from itertools import product

import mpmath
import numpy as np
import sympy

from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from tests.engine.examples import data, formula

SHAPES = [
    *["({u})^2"] * 5,
    *("({u})^4", "({u})^3", "({u})", "({u})^6", "(({u})^2 - 1)^2", "cosh({u})", "exp({u})"),
    *("sin({u})", "cos({u})", "tanh({u})", "atan({u})", "(-exp(-({u})^2))", "sqrt(1 + ({u})^2)"),
    *("ln(1 + ({u})^2)", "ln(1 + exp({u}))", "1/(1 + ({u})^2)", "({u})*sin({u})"),
    *("abs({u})", "max(0, {u})", "max(0, {u})^2", "min(1, ({u})^2)", "sqrt(abs({u}))"),
    *(
        "ln({u})",
        "(-ln({u}))",
        "sqrt({u})",
        "1/({u})",
        "1/({u})^2",
        "({u})*ln({u})",
        "ln(abs({u}))",
    ),
]
ARGUMENTS = {
    1: ["x", "x", "x - {a}", "{b}*x + {a}", "x^2 - {a}"],
    2: ["x", "y", "x - {a}", "y + {a}", "x + {b}*y", "x - y - {a}", "x*y - {a}", "y - x^2"],
    3: ["x", "y + {a}", "z", "z - {a}", "x + {b}*y", "x - y - z", "y*z - {a}", "z - x^2"],
}


class FormulaReference:
    """sympy's derivatives, evaluated to 60 digits with no overflow. Undefined is NaN."""

    quadratic = False

    def __init__(self, text, size):
        names = sympy.symbols("x y z", real=True)[:size]
        scope = {"max": sympy.Max, "min": sympy.Min, **{str(name): name for name in names}}
        loss = sympy.sympify(text, locals=scope, rational=True)
        self.cancels = loss.free_symbols != set(names)
        self._names, self._expression = names, loss
        gradient = [loss.diff(name) for name in names]
        hessian = [part.diff(name) for part in gradient for name in names]
        steps = {"DiracDelta": lambda *_: 0, "Heaviside": lambda u, *_: (mpmath.sign(u) + 1) / 2}
        self._loss, self._gradient, self._hessian = (
            sympy.lambdify(names, [_real(part) for part in parts], [steps, "mpmath"])
            for parts in ([loss], gradient, hessian)
        )

    @staticmethod
    def _at(function, point, count):
        try:
            values = [mpmath.mpmathify(v) for v in function(*map(mpmath.mpf, point))]
        except (ZeroDivisionError, TypeError, ValueError, OverflowError):
            return [mpmath.nan] * count
        return [value if isinstance(value, mpmath.mpf) else mpmath.nan for value in values]

    def singular_points(self, point):
        """Where a logarithm's argument or a divisor is zero, moving one variable from `point`."""
        zeros = [log.args[0] for log in self._expression.atoms(sympy.log)]
        zeros += [power.base for power in self._expression.atoms(sympy.Pow) if power.exp < 0]
        here = dict(zip(self._names, map(sympy.Rational, point), strict=True))
        for zero, name in product(zeros, self._names):
            others = {other: value for other, value in here.items() if other != name}
            line = zero.replace(sympy.Abs, lambda u: u).subs(others)
            if line.has(name) and line.is_polynomial(name):
                for root in sympy.real_roots(line):
                    at = {**here, name: root}.values()
                    yield np.array([mpmath.mpf(value.evalf(60)) for value in at])

    def loss(self, point):
        return self._at(self._loss, point, 1)[0]

    def gradient(self, point):
        return np.array(self._at(self._gradient, point, len(point)), dtype=float)

    def hessian(self, point):
        entries = self._at(self._hessian, point, len(point) ** 2)
        return np.array(entries, dtype=float).reshape(len(point), -1)


def _real(expression):
    return expression.replace(sympy.Derivative, lambda *_: 0)


class DataReference:
    """Least squares in plain numpy. Derivatives are by the coefficients that run."""

    quadratic, cancels = True, False

    def __init__(self, x, y, settings):
        powers = range(1, settings.degree + 1)
        self.terms = np.column_stack([np.ones(len(y)), *(c**p for c in x.T for p in powers)])
        self.y, self.features = y, self.terms.copy()
        if settings.scale == "standard":
            rest = self.terms[:, 1:]
            self.features[:, 1:] = (rest - rest.mean(axis=0)) / rest.std(axis=0)
        self.weight = {"half-mse": 1 / len(y), "mse": 2 / len(y), "sse": 2}[settings.cost]
        self.unit_terms = self.terms / np.linalg.norm(self.terms, axis=0)
        self.best_predictions = self.unit_terms @ np.linalg.lstsq(self.unit_terms, y, 1e-12)[0]
        self.lowest = self.weight * ((self.best_predictions - y) ** 2).sum() / 2
        singular = np.linalg.svd(self.features, compute_uv=False)
        self.rank = np.linalg.matrix_rank(self.unit_terms, 1e-11)
        self.curvatures = self.weight * singular[: self.rank] ** 2

    def loss(self, theta):
        return self.weight * ((self.terms @ np.array(theta, float) - self.y) ** 2).sum() / 2

    def gradient(self, theta):
        return self.weight * (self.terms @ theta - self.y) @ self.features

    def hessian(self, theta):
        return self.weight * self.features.T @ self.features


def _formula(draw):
    size, terms = draw.choice([1, 1, 2, 2, 3]), {}
    for _ in range(draw.choice([1, 2, 2, 3]) + size - 1):
        a, b = draw.choice([0.5, 1, 2, 3]), draw.choice([0.3, 2, 5])
        shape = draw.choice(SHAPES).format(u=draw.choice(ARGUMENTS[size]).format(a=a, b=b))
        terms[shape] = f"{draw.choice([1, 1, 1, 1, 2, 0.1, 0.5, 10, 100, -1])}*{shape}"
    text, spread = " + ".join(terms.values()), draw.choice([1, 3, 3, 3, 20])
    start = [round(draw.uniform(-spread, spread), draw.choice([0, 2, 2, 2])) for _ in range(size)]
    reference = FormulaReference(text, size)
    usable = not reference.cancels and abs(reference.loss(start)) < 1e100
    return (formula(text, *start), reference) if usable else _formula(draw)


def _data(draw):
    numbers = np.random.RandomState(draw.getrandbits(32))
    rows, features = draw.choice([3, 8, 30, 100]), draw.choice([1, 1, 2, 4])
    x = numbers.randn(rows, features) + draw.choice([0, 0, 2, 20])
    if features > 1 and draw.random() < 0.3:
        x[:, -1] = 2 * x[:, 0] + draw.choice([0, 1e-4, 0.05]) * numbers.randn(rows)
    y = 3 + x @ numbers.randn(features) + draw.choice([0, 0.1, 2]) * numbers.randn(rows)
    x *= 10.0 ** numbers.choice([0, 0, 0, -2, 1, 3], features)
    y *= draw.choice([1, 1, 1000, 0.01])
    settings = data(
        x,
        y,
        scale=draw.choice(["none", "standard"]),
        cost=draw.choice(["half-mse", "half-mse", "mse", "sse"]),
        degree=draw.choice([1, 1, 2, 3]) if features == 1 else 1,
    )
    return settings, DataReference(x, y, settings)


TYPED_RULES = [
    "theta = theta + rate*g",
    "theta = theta - rate*sign(g)",
    "theta = clip(theta - rate*g, -0.5, 0.7)",
    "low = 0.3; v = 0.9*v + g; theta = max(low, theta - rate*v)",
    "theta = theta - rate*g/sqrt(g)",
    "theta = theta - 0.1*g",
    "theta = 0.9*theta - rate*g",
    "theta = theta - rate*(2*g - old); old = g",
    "theta = theta - rate*g*clip(t - 40, 0, 1)",
    "theta = theta - g/rate",
    "theta = theta - rate*clip(g, -1, 1)/sqrt(t)",
    "d = newton_direction(); theta = theta + rate*d",
    "m = 0.9*m + 0.1*g; v = v - 0.001*sign(v - g^2)*g^2; theta = theta - rate*m/(sqrt(v) + 1e-3)",
]


def unusual_case(seed):
    """With a typed rule, noise, a warm-up or a cosine."""
    draw, (settings, reference) = random.Random(-seed), random_case(seed)
    if draw.random() < 0.5:
        rules = [text for text in TYPED_RULES if not settings.batch or "()" not in text]
        settings = settings.but(typed_rule=draw.choice(rules), steps=min(settings.steps, 2000))
    if draw.random() < 0.3 and settings.formula and not settings.rule.search:
        settings = settings.but(noise=draw.choice([0.01, 1.0]))
    if draw.random() < 0.3:
        settings = settings.but(warmup=draw.choice([5, 50, 500]))
    return settings.but(schedule="cosine") if draw.random() < 0.3 else settings, reference


def random_case(seed):
    draw = random.Random(seed)
    settings, reference = _data(draw) if draw.random() < 0.3 else _formula(draw)
    rules = [name for name in RULES if name != "gauss-newton"]
    return with_random_steps(draw, settings, rules), reference


def with_random_steps(draw, settings, rules, most_steps=20_000):
    optimizer = draw.choice(["gd", "gd", *rules])
    rule = RULES[optimizer]
    limits = [10, 100, 1000] if rule.search else [10, 100, 1000, 1000, 5000, 20_000]
    settings = settings.but(optimizer=optimizer, steps=min(draw.choice(limits), most_steps))
    if settings.table is not None and not rule.search and draw.random() < 0.3:
        settings = settings.but(batch=draw.choice([1, 2]), shuffle=draw.random() < 0.8)
        settings = settings.but(steps=min(settings.steps, 2000))
    if "beta" in rule.hyper and draw.random() < 0.3:
        settings = settings.but(hyper=(("beta", draw.choice([0.5, 0.99])),))
    if draw.random() < 0.15:
        settings = settings.but(schedule=draw.choice(["step", "exponential", "inverse"]))
    if draw.random() < 0.2:
        stop = draw.choice([("loss-change", 1e-6), ("gradient", 1e-3), ("loss", 0.01), None])
        settings = settings.but(stop=(stop,) if stop else ())
    if (choice := draw.random()) < 0.3:
        settings = settings.but(rate=draw.choice([0.001, 0.01, 0.1, 0.5, 1.0, 2.0]))
    elif choice < 0.65:
        rate = Plan(settings).suited_rate * 10 ** draw.uniform(-3, 2)
        settings = settings.but(rate=float(f"{rate:.2g}"))
    return settings
