"""Whole processes, and the peers that need their own packages."""

import os
import sys
from functools import partial

from descent_lab.engine.files.lessons import load_lesson
from tests.benchmarks.engine_speed import per_step
from tests.benchmarks.measure import (
    MILLION,
    ROOT,
    best_of,
    duration,
    faster,
    made_up,
    process,
    report,
    write_csv,
)
from tests.benchmarks.model_speed import labelled


def run_all(folder, peers_python):
    os.environ["DESCENT_LAB_HOME"] = str(folder)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers were compiled when installed
    command = partial(process, sys.executable, "main.py", "run")
    window = partial(process, sys.executable, "-m", "tests.benchmarks.first_picture")

    def peer(name, *words):
        return process(peers_python, ROOT / f"tests/benchmarks/peers/with_{name}.py", *words)

    def compare(work, ours, theirs, name, times):
        if peers_python:
            faster(work, *best_of(5, ours, theirs), name, times)
        else:
            report(work, duration(*best_of(5, ours)))

    report(
        "`run --lesson parabola`", duration(*best_of(5, lambda: command("--lesson", "parabola")))
    )
    labels = write_csv(folder / "labels.csv", labelled(MILLION))
    compare(
        "`run` on a million rows, to the best logistic fit",
        lambda: command(labels, "--x", "a", "--x", "b", "--y", "y", "--model", "logistic"),
        lambda: peer("logistic", labels),
        "pandas + scikit-learn",
        2,
    )
    clean = write_csv(folder / "clean.csv", made_up(MILLION))
    compare(
        "`run` on a million rows",
        lambda: command(clean),
        lambda: peer("pandas", clean),
        "pandas + scikit-learn",
        4,
    )
    text = clean.read_text()
    middle = text.index("\n", len(text) // 2)
    for kind, messy in {
        "one missing cell": f"{text[:middle]}\n1.5,{text[middle:]}",
        "decimal commas": text.replace(",", ";").replace(".", ","),
    }.items():
        (folder / "messy.csv").write_text(messy)
        plain, other = best_of(3, lambda: command(clean), lambda: command(folder / "messy.csv"))
        report(
            f"The same with {kind}",
            f"{other / plain:.2f}× the time",
            "not many times",
            other < 2 * plain,
        )

    compare("Launch to first window", window, lambda: peer("orange", "7"), "Orange's widget", 4)
    bare = partial(process, sys.executable, "tests/benchmarks/peers/with_qt.py")
    report("Launch of an empty Qt window, with numpy", duration(*best_of(5, bare)))
    time, memory = min(tuple(map(float, window(clean).split())) for _ in range(3))
    report(
        "Memory, from launch to a million rows drawn",
        f"{memory:.0f} MiB",
        "under 400 MiB",
        memory < 400,
    )
    work = "A million rows from Open to first picture"
    if not peers_python:
        report(work, duration(time))
        return
    theirs, their_memory = map(float, peer("orange", str(MILLION)).split()[-2:])
    faster(
        work, time, theirs, f"Orange's widget, already loaded ({their_memory / 1024:.1f} GiB),", 20
    )
    adam = load_lesson("rosenbrock").settings.but(optimizer="adam", stop=())
    faster("An Adam step on Rosenbrock", per_step(adam), float(peer("torch")), "torch.optim", 20)
