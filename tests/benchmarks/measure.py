"""Timing, reporting and the inputs that the benchmarks share."""

import subprocess
from pathlib import Path
from time import perf_counter

import numpy as np

from descent_lab.engine.data.table import table_of

ROOT = Path(__file__).parents[2]
MILLION = 1_000_000


def seconds(work):
    began = perf_counter()
    work()
    return perf_counter() - began


def best_of(times, *works):
    """The best time of each. They take turns, so that a busy moment hits them alike."""
    rounds = [[seconds(work) for work in works] for _ in range(times)]
    return [min(column) for column in zip(*rounds, strict=True)]


def process(*words):
    """Runs a program to its end and returns what it printed."""
    return subprocess.run(words, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def duration(time):
    return (
        f"{time:.2f} s"
        if time >= 1
        else f"{time * 1e3:.3g} ms"
        if time >= 1e-4
        else f"{time * 1e6:.3g} µs"
    )


def report(work, measured, target="", met=True):
    print(f"| {work} | {measured} | {target}{'' if met else ' **missed**'} |", flush=True)


def faster(work, ours, theirs, peer, times):
    measured = f"{duration(ours)}; {peer} {duration(theirs)}: {theirs / ours:.1f}×"
    report(work, measured, f"{times}×", theirs / ours >= times)


def within(work, time, limit):
    report(work, duration(time), f"under {duration(limit)}", time < limit)


def made_up(rows, features=1, seed=0):
    """Correlated features on different scales."""
    random = np.random.default_rng(seed)
    x = (random.normal(5, 1, (rows, features)) + random.normal(0, 1, (rows, 1))) * random.uniform(
        1, 50, features
    )
    y = x @ random.normal(size=features) + random.normal(0, 20, rows)
    return table_of("Made up", {**{f"x{n}": x[:, n] for n in range(features)}, "y": y})


def write_csv(path, table):
    rows = np.column_stack([column.values for column in table.columns])
    np.savetxt(path, rows, "%.4f", ",", header=",".join(table.names), comments="")
    return path
