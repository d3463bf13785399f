"""Scores the program debugger on sets of model-written, model-labelled student programs."""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from descent_lab.engine.checking.programs import report
from descent_lab.engine.checking.programs.debugger import Debugger
from descent_lab.engine.checking.programs.source import read_program

RIGHT_CODE = ("correct", "settings")


def debugged(case, python):
    """The JSON report, and the seconds from the program's end to the verdict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in case["files"].items():
            Path(folder, name).write_text(text, encoding="utf-8")
        with Debugger(read_program(next(Path(folder).glob("program.*"))), python) as debugger:
            facts = report.as_json(debugger.run())
            return facts, perf_counter() - debugger.ran_until


def score(path, python):
    tally, times = Counter(), []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        case = json.loads(line)
        facts, seconds = debugged(case, python)
        want, got = case["verdict"], facts["verdict"]
        is_placed = facts["line"] in case["lines"] and facts["cell"] == case["cell"]
        is_right = got == want and (is_placed or not case["lines"])
        times.append(seconds)
        tally.update(
            right=is_right,
            accused=want in RIGHT_CODE and got == "mistake",
            passed=want == "mistake" and got in RIGHT_CODE,
        )
        if not is_right:
            print(f"  {path.stem}:{number} {want}, not {got} at {facts['line']}. {case['why']}")
    print(
        f"{path.stem}: {tally['right']} of {len(times)}; {tally['accused']} right programs called "
        f"mistaken; {tally['passed']} mistaken ones called right; {median(times):.2f} s to a "
        "verdict at the median, "
        f"{sum(each > 1 for each in times)} over 1 s, {max(times):.1f} s at most"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", help="one that has numpy, pandas, matplotlib and torch")
parser.add_argument("sets", nargs="*", type=Path, help="default: all those beside this file")
arguments = parser.parse_args()
for each in arguments.sets or sorted(Path(__file__).parent.glob("*.jsonl")):
    score(each, arguments.python)
