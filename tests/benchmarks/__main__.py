"""Prints the tables of docs/performance.md. It needs a display, and Linux for peak memory."""

import argparse
import os
import tempfile
from pathlib import Path

PARTS = ("engine", "models", "maps", "programs", "processes", "window")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PARTS)
parser.add_argument("--peers", metavar="PYTHON", help="one that has the peers installed")
arguments = parser.parse_args()

# numpy reads this once, as it loads. The peers then start with their own defaults.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from tests.benchmarks import (  # noqa: E402
    debug_speed,
    engine_speed,
    map_speed,
    model_speed,
    process_speed,
    window_speed,
)

del os.environ["OPENBLAS_NUM_THREADS"]

with tempfile.TemporaryDirectory() as folder:
    parts = {
        "engine": engine_speed.run_all,
        "models": model_speed.run_all,
        "maps": lambda: map_speed.run_all(Path(folder)),
        "programs": lambda: debug_speed.run_all(Path(folder)),
        "processes": lambda: process_speed.run_all(Path(folder), arguments.peers),
        "window": lambda: window_speed.run_all(Path(folder)),
    }
    for name in [arguments.only] if arguments.only else PARTS:
        print(f"\n### {name.capitalize()}\n\n| Work | Measured | Target |\n|---|---|---|")
        parts[name]()
