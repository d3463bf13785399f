"""Every kind of fit, with its loss written out here from the definitions in docs/models.md."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logsumexp

from descent_lab.engine.data.table import Column, Table
from descent_lab.engine.settings.settings import Settings

RANDOM = np.random.RandomState(11)
ROWS = 40
A, B = RANDOM.uniform(0.2, 2, ROWS), RANDOM.uniform(-1, 1, ROWS)
TOWN = RANDOM.choice(["Oslo", "Bern", "Lima"], ROWS)
AMOUNT = 1.5 * np.exp(0.6 * A) + 0.5 * B + 0.3 * RANDOM.randn(ROWS)
PASSED = (RANDOM.rand(ROWS) < expit(1.5 * (A - 1) - B)).astype(float)
KIND = (np.column_stack([A - 1, B, 0 * A]) + RANDOM.gumbel(size=(ROWS, 3))).argmax(axis=1)


def text_column(name, cells):
    return Column(name, np.full(len(cells), np.nan), "text", dict(enumerate(map(str, cells))))


TABLE = Table(
    "people",
    (
        Column("a", A),
        Column("b", B),
        text_column("town", TOWN),
        Column("amount", AMOUNT),
        text_column("passed", np.where(PASSED, "yes", "no")),
        text_column("kind", np.array(["ash", "elm", "oak"])[KIND]),
    ),
    np.arange(1, ROWS + 1),
)
ONE = np.ones(ROWS)
PLAIN = np.column_stack([ONE, A, B])


def squared(z, y):
    return (z - y) ** 2 / 2


def huber(z, y):
    size = np.abs(z - y)
    return np.where(size <= 0.2, size**2 / 2, 0.2 * (size - 0.1))


def log_loss(z, y):
    return np.logaddexp(0, z) - y * z


def softmax_loss(z, y):
    return logsumexp(z, axis=1) - z[range(len(z)), y]


@dataclass
class Case:
    changes: dict
    row_loss: object = squared
    y: np.ndarray = field(default_factory=lambda: AMOUNT)
    terms: np.ndarray = field(default_factory=lambda: PLAIN)
    scores: object = None
    free: slice = field(default_factory=lambda: slice(None))

    def settings(self, **more):
        """As the command line makes them."""
        return Settings(table=TABLE, x=("a", "b"), y="amount").but(**self.changes, **more)

    @property
    def training(self):
        return slice(round(ROWS * (1 - self.changes.get("validation", 0))))

    def smooth_loss(self, theta, rows=None):
        rows = self.training if rows is None else rows
        if self.scores:
            z, weights = self.scores(theta)[rows], theta
        else:
            matrix = theta.reshape(-1, self.terms.shape[1])
            z, weights = np.squeeze(self.terms @ matrix.T)[rows], matrix[:, 1:]
        ridge = self.changes.get("l2", 0) / 2 / self.training.stop * (weights**2).sum()
        return self.row_loss(z, self.y[rows]).mean() + ridge

    def lasso(self, size):
        """The strength for each parameter."""
        return self.changes.get("l1", 0) / ROWS * (np.arange(size) % self.terms.shape[1] > 0)

    def loss(self, theta):
        return self.smooth_loss(theta) + self.lasso(len(theta)) @ np.abs(theta)

    def gradient(self, theta, rows=None):
        """By central differences."""
        slopes = np.zeros(len(theta))
        for place in range(len(theta))[self.free]:
            nudge = 1e-6 * np.eye(len(theta))[place]
            ahead, behind = (self.smooth_loss(theta + s * nudge, rows) for s in (1, -1))
            slopes[place] = (ahead - behind) / 2e-6
        return slopes


def growth(theta):
    return theta[0] * np.exp(theta[1] * A)


CASES = {
    "mae": Case({"cost": "mae"}, lambda z, y: np.abs(z - y)),
    "huber": Case({"cost": "huber", "delta": 0.2}, huber),
    "ridge": Case({"l2": 4.0}),
    "lasso": Case({"l1": 9.0}),
    "elastic net": Case({"l1": 2.0, "l2": 2.0}),
    "held still": Case({"fixed": (("theta0", 1.0),)}, free=slice(1, None)),
    "validated": Case({"validation": 0.25, "shuffle": False}),
    "text column": Case(
        {"x": ("town", "a")}, terms=np.column_stack([ONE, TOWN == "Lima", TOWN == "Oslo", A])
    ),
    "formulas of columns": Case(
        {"x": ("log(a)", "a*B")}, terms=np.column_stack([ONE, np.log(A), A * B])
    ),
    "products": Case(
        {"degree": 2, "interactions": True},
        terms=np.column_stack([ONE, A, B, A * A, A * B, B * B]),
    ),
    "logistic": Case({"y": "passed"}, log_loss, PASSED),
    "logistic, ridge, validated": Case(
        {"y": "passed", "l2": 1.0, "validation": 0.2, "shuffle": False}, log_loss, PASSED
    ),
    "logistic, lasso": Case({"y": "passed", "l1": 2.0}, log_loss, PASSED),
    "logistic, squared": Case(
        {"y": "passed", "cost": "half-mse"}, lambda z, y: squared(expit(z), y), PASSED
    ),
    "softmax": Case({"y": "kind"}, softmax_loss, KIND),
    "softmax, ridge": Case({"y": "kind", "l2": 1.0}, softmax_loss, KIND),
    "typed": Case({"x": ("a",), "model": "c*exp(k*x)"}, scores=growth),
    "typed, huber": Case(
        {"x": ("a",), "model": "c*exp(k*x)", "cost": "huber", "delta": 0.2}, huber, scores=growth
    ),
    "typed, two features": Case(
        {"model": "c*exp(k*x1) + m*x2"}, scores=lambda theta: growth(theta) + theta[2] * B
    ),
}
