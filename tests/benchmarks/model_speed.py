"""Steps of the fits that pass over their rows, against loops as a textbook writes them."""

import numpy as np

from descent_lab.engine.data.table import table_of
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.benchmarks.measure import best_of, faster

RATE = 1e-4


def labelled(rows, classes=2):
    random = np.random.RandomState(rows)
    x = random.randn(rows, 2)
    scores = x @ random.randn(2, classes) + random.gumbel(size=(rows, classes))
    return table_of("labelled", {"a": x[:, 0], "b": x[:, 1], "y": scores.argmax(axis=1)})


def growing(rows):
    x = np.linspace(0, 2, rows)
    return table_of("growing", {"a": x, "y": 2 * np.exp(0.5 * x) + np.sin(1000 * x) / 9})


def logistic(x, y, steps):
    theta, losses = np.zeros(x.shape[1]), []
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(x @ theta)))
        losses.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        theta = theta - RATE * (x.T @ (p - y)) / len(y)


def softmax(x, y, steps):
    own = np.eye(3)[y.astype(int)]
    theta, losses = np.zeros((x.shape[1], 3)), []
    for _ in range(steps):
        z = x @ theta
        p = np.exp(z - z.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        losses.append(-np.sum(own * np.log(p)) / len(y))
        theta = theta - RATE * (x.T @ (p - own)) / len(y)


def curve(x, y, steps):
    x, a, b, losses = x[:, 1].copy(), 1.0, 1.0, []
    for _ in range(steps):
        growth = np.exp(b * x)
        errors = a * growth - y
        losses.append(np.mean(errors**2) / 2)
        a, b = a - RATE * np.mean(errors * growth), b - RATE * np.mean(errors * a * x * growth)


def run_all():
    for rows, steps in ((100, 20_000), (10_000, 1000), (10**6, 60)):
        for name, table, model, loop in (
            ("logistic", labelled(rows), "logistic", logistic),
            ("softmax", labelled(rows, 3), "logistic", softmax),
            ("typed-model", growing(rows), "a*exp(b*x)", curve),
        ):
            *features, y = (column.values for column in table.columns)
            x = np.column_stack([np.ones(rows), *features])
            settings = Settings(
                table=table, x=table.names[:-1], y="y", model=model, rate=RATE, steps=steps
            )
            held = Run(settings)  # the fit's own set-up is timed as part of `run`
            ours, theirs = best_of(
                3, lambda s=held.settings: Run(s).finish(), lambda f=loop, a=(x, y, steps): f(*a)
            )
            work = f"A {name} step with its loss, on {rows:,} rows"
            faster(work, ours / steps, theirs / steps, "a numpy loop", 2)
