"""`descent-lab debug` against running the same program with `python`."""

import sys
from functools import partial

from tests.benchmarks.measure import best_of, duration, process, report
from tests.engine.checking.programs.students import BOWL, LINE, LISTS, LOGISTIC, changed, write

LARGE = LOGISTIC.replace("(50, 2)", "(100_000, 2)").replace("size=50", "size=100_000")
SHORT = {
    "a right line in numpy": LINE,
    "a line with a wrong gradient": changed(LINE, "np.sum(err * x)", "np.sum(err)")[0],
    "a function with a wrong derivative": changed(BOWL, "4 * (v + 1)", "2 * (v + 1)")[0],
    "a wrong sigmoid": changed(LOGISTIC, "exp(-z)", "exp(z)")[0],
    "a right logistic fit on 100,000 rows": LARGE.replace("range(800)", "range(200)"),
    "a wrong one on 100,000 rows": LARGE.replace("range(800)", "range(200)").replace("(-z)", "(z)"),
}
LONG = {
    "plain Python": LISTS.replace("3000", "500_000"),
    "numpy": LINE.replace("3000", "500_000"),
}


def run_all(folder):
    def timed(text, tries):
        path = write(folder, text)
        ours = partial(
            process, sys.executable, "main.py", "debug", path, "--python", sys.executable
        )
        return best_of(tries, ours, partial(process, sys.executable, path))

    for name, text in SHORT.items():
        ours, own = timed(text, 3)
        measured = f"{duration(ours - own)} beyond its own {duration(own)}"
        report(f"`debug` on {name}", measured, "under 1 s", ours - own < 1)
    for name, text in LONG.items():
        ours, own = timed(text, 2)
        measured = f"{duration(ours)}; `python` {duration(own)}: {ours / own:.2f}× as long"
        report(f"`debug` on 500,000 steps in {name}", measured, "under 2×", ours < 2 * own)
