"""A run's steps as a table, for the History tab and for CSV."""

from pathlib import Path

import numpy as np

from descent_lab.engine.base.types import Floats, Progress, no_progress
from descent_lab.engine.files.atomic import writing
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.steps import Steps

_BLOCK_CELLS = 8192


def history_titles(problem: Problem) -> list[str]:
    slopes = [f"g{name.removeprefix('theta')}" for name in problem.names]
    return ["step", *problem.names, *loss_titles(problem), *slopes, "change"]


def loss_titles(problem: Problem) -> list[str]:
    return ["loss", "validation_loss"] if problem.fit and problem.fit.data.validation else ["loss"]


def history_rows(steps: Steps) -> Floats:
    """The first row has no change, since the step before it is not in `steps`."""
    losses = [steps.loss, steps.validation_loss] if steps.plan.validation_losses else [steps.loss]
    return np.column_stack([steps.numbers, steps.theta, *losses, steps.gradient, steps.change])


def rows_as_text(rows: Floats, separator: str) -> str:
    """At full precision. A value that does not exist is left empty."""
    line = separator.join(["%d", *["%r"] * (rows.shape[1] - 1)]) + "\n"
    cells = np.where(np.isfinite(rows), rows, np.nan).ravel().tolist()
    return (line * len(rows) % tuple(cells)).replace("nan", "")


def write_history(
    path: Path, run: Run, last: int, every: int = 1, progress: Progress = no_progress
) -> None:
    """Steps 0, every, 2·every, … and the last."""
    titles = history_titles(run.problem)
    span = max(1, min(_BLOCK_CELLS // len(titles) * every, 16384))
    with writing(path) as file:
        file.write(",".join(titles) + "\n")
        step = 0
        while True:
            end = min(step + (span - 1) // every * every, last)
            wanted = np.union1d(np.arange(step, end + 1, every), [end])
            steps = run.steps(step - 1, end)
            file.write(rows_as_text(history_rows(steps)[wanted - steps.numbers[0]], ","))
            if end == last:
                return
            step = min(end + every, last)
            progress(step / last)
