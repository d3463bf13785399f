"""Problems that the engine's tests share, and answers worked out without the engine."""

import math
import runpy
from fractions import Fraction

import numpy as np

from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.script import write_script
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings

AREA = [150, 200, 250, 300, 350, 400, 600]
PRICE = [6450, 7450, 8450, 9450, 11450, 15450, 18450]


def formula(text, *start, **settings):
    return Settings(formula=text, start=tuple(map(float, start)) or None, **settings)


def data(x, y, **settings):
    columns = {f"x{i + 1}": c for i, c in enumerate(np.reshape(x, (len(y), -1)).T)}
    table = table_of("data", {**columns, "y": y})
    return Settings(table=table, x=tuple(columns), y="y", **settings)


def scatter(rows, features, seed=0):
    random = np.random.RandomState(seed)
    x = random.randn(rows, features) * random.uniform(0.5, 2, features) + random.randn(features)
    return x, 3 + x @ random.uniform(-2, 2, features) + random.randn(rows)


HOUSES = data(AREA, PRICE)
PARABOLA = formula("0.5x^2 - 2x + 3", 0)
ROSENBROCK = formula("(1-x)^2 + 100(y-x^2)^2", -1.2, 1)
HIMMELBLAU = formula("(x^2+y-11)^2 + (x+y^2-7)^2", 0, 0)
NARROW = data(*scatter(23, 2))
WIDE = data(*scatter(40, 11))


def suits(optimizer, settings):
    return optimizer != "gauss-newton" or settings.table is not None


# AdamW's weight decay keeps it off the minimum, and Adadelta's first steps are tiny.
ARRIVING = [name for name in RULES if name not in ("adamw", "adadelta")]


def finished(settings, **changes):
    return Run(settings.but(**changes)).finish()


def thetas(run):
    return run.steps(0, run.last).theta


def last_theta(run):
    return run.steps(run.last, run.last).theta[0]


def last_point(run):
    return run.steps(run.last, run.last).points[0]


def script_theta(run, folder, steps=None):
    """Where the exported script ends."""
    write_script(path := folder / "run.py", run.plan, run.last if steps is None else steps)
    return runpy.run_path(str(path))["theta"]


def design(x, degree=1, intercept=True):
    """Exact rows of 1, x, x², …"""
    return [
        [Fraction(1)] * intercept + [Fraction(v) ** p for v in row for p in range(1, degree + 1)]
        for row in np.reshape(x, (len(x), -1)).tolist()
    ]


def exact_fit(rows, y, as_floats=True):
    """The normal equations, solved in fractions."""
    both = [
        [*row, Fraction(value)] for row, value in zip(rows, np.asarray(y).tolist(), strict=True)
    ]
    size = len(rows[0])
    system = [[sum(r[i] * r[j] for r in both) for j in range(size + 1)] for i in range(size)]
    for i in range(size):
        system[i] = [value / system[i][i] for value in system[i]]
        for j in set(range(size)) - {i}:
            system[j] = [a - system[j][i] * b for a, b in zip(system[j], system[i], strict=True)]
    return [float(row[-1]) if as_floats else row[-1] for row in system]


def textbook(optimizer, gradient, start, rates, **hyper):
    """The algorithms as torch.optim's manual states them. `gradient` is given θ and the step."""
    theta = [float(value) for value in start]
    first, second, path = [0.0] * len(theta), [0.0] * len(theta), [list(theta)]
    for t, rate in enumerate(rates, 1):
        for i, g in enumerate(gradient(np.array(theta), t - 1)):
            if optimizer in ("momentum", "nesterov"):
                beta = hyper.get("beta", 0.9)
                first[i] = g if t == 1 else beta * first[i] + g
                g = g + beta * first[i] if optimizer == "nesterov" else first[i]
            elif optimizer == "adagrad":
                second[i] += g * g
                g /= math.sqrt(second[i]) + hyper.get("eps", 1e-10)
            elif optimizer == "rmsprop":
                alpha = hyper.get("rho", 0.99)
                second[i] = alpha * second[i] + (1 - alpha) * g * g
                g /= math.sqrt(second[i]) + hyper.get("eps", 1e-8)
            elif optimizer == "adadelta":
                rho, eps = hyper.get("rho", 0.9), hyper.get("eps", 1e-6)
                second[i] = rho * second[i] + (1 - rho) * g * g
                g *= math.sqrt((first[i] + eps) / (second[i] + eps))
                first[i] = rho * first[i] + (1 - rho) * g * g
            elif optimizer in ("adam", "adamw"):
                if optimizer == "adamw":
                    theta[i] -= rate * hyper.get("weight_decay", 0.01) * theta[i]
                b1, b2 = hyper.get("beta1", 0.9), hyper.get("beta2", 0.999)
                first[i] += (1 - b1) * (g - first[i])
                second[i] = b2 * second[i] + (1 - b2) * g * g
                below = math.sqrt(second[i]) / math.sqrt(1 - b2**t) + hyper.get("eps", 1e-8)
                g = first[i] / (1 - b1**t) / below
            theta[i] -= rate * g
        path.append(list(theta))
    return np.array(path)
