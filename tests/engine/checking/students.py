"""Homework programs, right and wrong, written as plain loops that share nothing with the engine."""

import numpy as np

from descent_lab.engine.data.table import table_of
from descent_lab.engine.settings.settings import Settings
from tests.engine import examples

X = np.array([6.1, 5.5, 8.5, 7.0, 5.9, 8.4, 7.5, 8.6, 6.5, 5.1, 14.2])
Y = np.array([17.6, 9.1, 13.7, 11.9, 6.8, 11.9, 4.3, 12.0, 6.6, 3.8, 15.5])
TABLE = table_of("towns", {"people": X, "profit": Y})
AREA, PRICE = np.array([examples.AREA, examples.PRICE], dtype=float)
HOUSES = Settings(
    table=table_of("houses", {"area": AREA, "price": PRICE}),
    rate=1e-6,
    start=(1700.0, 60.0),
    steps=500_000,
)


def towns(**changes):
    return Settings(table=TABLE, **{"rate": 0.01} | changes)


def cost(b, w, x=X, y=Y):
    with np.errstate(all="ignore"):
        return np.mean((b + w * x - y) ** 2) / 2


@np.errstate(all="ignore")
def descend(steps, bug="", rate=0.01, start=(0.0, 0.0), x=X, y=Y, kind=np.float64):
    """(b, w) at every step, from the start."""
    x, y, rate = x.astype(kind), y.astype(kind), kind(rate)
    b, w = map(kind, start)
    db = dw = 0.0
    path = [(b, w)]
    for _ in range(steps):
        error = b + w * x - y
        if bug == "broadcasting":
            error = (b + w * x) - y.reshape(-1, 1)
        if bug == "gradient-not-reset":
            db, dw = db + error.mean(), dw + (error * x).mean()
        elif bug == "sums-not-reset":
            db, dw = (db + error.sum()) / len(x), (dw + (error * x).sum()) / len(x)
        elif bug == "sum-not-mean":
            db, dw = error.sum(), (error * x).sum()
        else:
            db, dw = error.mean(), (error * x).mean()
        if bug == "wrong-sign":
            db, dw = -db, -dw
        if bug == "factor-two":
            db, dw = 2 * db, 2 * dw
        if bug == "missing-x":
            dw = db
        if bug == "sequential-update":
            dw = ((b - rate * db + w * x - y) * x).mean()
        if bug == "slope-first":
            db = (b + (w - rate * dw) * x - y).mean()
        if bug == "squared-error":
            db, dw = (error**2).mean() / 100, (error**2 * x).mean() / 100
        b, w = b - rate * db, w - rate * dw
        if bug == "integer-theta":
            b, w = np.trunc(b), np.trunc(w)
        path.append((b, w))
    return path


def as_csv(path, every=1, form=".6f", header="step,theta0,theta1"):
    rows = (
        ",".join([str(step), *(format(value, form) for value in values)])
        for step, values in enumerate(path)
        if step % every == 0
    )
    return "\n".join([header, *rows])


def line_gradient(theta, rows=slice(None)):
    error = theta[0] + theta[1] * X[rows] - Y[rows]
    return np.array([error.mean(), (error * X[rows]).mean()])


def from_iter_0(path):
    return "\n".join(f"iter {i}: w={w:.6f} b={b:.6f}" for i, (b, w) in enumerate(path[1:]))
