"""The engine alone."""

import random

import numpy as np
import psutil

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.sweep import sweep
from descent_lab.engine.settings.settings import Settings
from tests.benchmarks.measure import (
    MILLION,
    best_of,
    duration,
    faster,
    made_up,
    report,
    seconds,
    within,
)

HOUSES = load_lesson("houses").settings
FRAME = 0.016


def textbook_loop():
    """Three passes over the rows per step, and nothing recorded."""
    xs, ys = (column.values.tolist() for column in HOUSES.table.columns)
    (a, b), rate, m = HOUSES.start, HOUSES.rate, len(xs)
    rows = list(zip(xs, ys, strict=True))
    for _ in range(HOUSES.steps):
        slope_a = sum([a + b * x - y for x, y in rows]) / m
        slope_b = sum([(a + b * x - y) * x for x, y in rows]) / m
        a, b = a - rate * slope_a, b - rate * slope_b
        if sum([(a + b * x - y) ** 2 for x, y in rows]) / (2 * m) < 100:
            break


def numpy_batches(table, size, steps):
    """The usual mini-batch loop, with nothing recorded and no full loss."""
    *columns, y = (column.values for column in table.columns)
    x = np.column_stack([np.ones(len(y)), *columns])
    theta, order = np.zeros(x.shape[1]), np.random.default_rng(0).permutation(len(y))
    for step in range(steps):
        rows = order[step * size % len(y) :][:size]
        batch = x[rows]
        theta = theta - 1e-9 * batch.T @ (batch @ theta - y[rows]) / size


def settings_for(table, **more):
    return Settings(table=table, x=table.names[:-1], y="y", stop=(), **more)


def per_step(settings):
    Run(settings.but(steps=1))  # reducing the data is timed elsewhere
    run = Run(settings)
    return seconds(lambda: run.finish(0.3)) / max(run.last, 1)


def watched():
    run = Run(HOUSES)
    run.advance(0, HOUSES.steps, watch=[Condition("theta0 > 1800 and loss < 1e6", run.problem)])


def run_all():
    # First, while the process has no freed memory to use again.
    before, run = psutil.Process().memory_info().rss, Run(HOUSES.but(steps=30 * MILLION))
    run.advance(0, 10 * MILLION)
    jumps = [seconds(lambda: run.path(random.randrange(run.last))) for _ in range(200)]
    within("The slowest of 200 jumps in 10 million steps", max(jumps), 2 * FRAME)
    run.finish()
    grown = psutil.Process().memory_info().rss - before
    report(
        "Memory at 30 million steps",
        f"{grown / 2**20:+.0f} MiB",
        "under +100 MiB",
        grown < 100 * 2**20,
    )

    ours, armed, theirs = best_of(7, lambda: Run(HOUSES).finish(), watched, textbook_loop)
    faster("500,000 houses steps", ours, theirs, "a plain-Python loop", 20)
    report(
        "The same with a breakpoint armed",
        f"{armed / ours - 1:+.0%}",
        "under +30%",
        armed < 1.3 * ours,
    )

    # While these live, so do their reductions, which are timed as part of opening a file.
    small, large = (Run(settings_for(made_up(rows), rate=1e-9)) for rows in (7, MILLION))
    few, many = best_of(
        5, lambda: Run(small.settings).finish(), lambda: Run(large.settings).finish()
    )
    report(
        "A step on a million rows, against one on 7",
        f"{many / few:.2f}× the time",
        "the same",
        many < 1.1 * few,
    )

    for name in ("houses", "rosenbrock"):
        plan = Run(load_lesson(name).settings).plan
        within(f"A sweep of 50 rates on {name}", *best_of(3, lambda plan=plan: sweep(plan)), 0.1)

    for features, size in ((1, 1), (1, 32), (10, 32)):
        table, steps = made_up(MILLION, features), 30_000
        settings = settings_for(table, rate=1e-9, batch=size, steps=steps)
        ours, theirs = best_of(
            3,
            lambda s=settings: Run(s).finish(),
            lambda t=table, n=size: numpy_batches(t, n, 30_000),
        )
        work = f"A batch of {size} from a million rows × {features}"
        faster(work, ours / steps, theirs / steps, "a numpy loop", 2)

    for lesson in ("rosenbrock", "himmelblau", "beale"):
        settings = load_lesson(lesson).settings.but(stop=())
        plain = per_step(settings.but(rate=None))
        for name, rate in (("newton", 1e-5), ("line-search", None)):
            ratio = (time := per_step(settings.but(optimizer=name, rate=rate))) / plain
            work = f"{RULES[name].title}: a step on {lesson}"
            report(work, f"{duration(time)}: {ratio:.1f}× a plain one", "under 5×", ratio < 5)

    problems = [
        load_lesson("beale").settings.but(stop=()),
        *(settings_for(made_up(1000, n)) for n in (1, 10, 50)),
    ]
    for name, rule in RULES.items():
        if name == "gauss-newton":  # it takes no formula
            continue
        slow = {"rate": 1e-4} if name == "newton" else {"rate": None}  # or it ends at once
        times = (per_step(each.but(optimizer=name, **slow)) for each in problems)
        report(
            f"{rule.title}: a step on a formula, and on 1, 10, 50 features",
            ", ".join(map(duration, times)),
        )
