"""What `import descent_lab` offers."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from descent_lab.engine.api import other_process
from descent_lab.engine.api.options import Options
from descent_lab.engine.api.outcome import Outcome, run_to_end
from descent_lab.engine.api.report import as_text, report
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.problems.problem import Problem

_MOST_CELLS = 10**8


class HistoryArrays(NamedTuple):
    """One row per step, from the start."""

    step: Ints  # (steps + 1,)
    theta: Floats  # (steps + 1, parameters), in the data's units
    loss: Floats  # (steps + 1,)
    gradient: Floats  # (steps + 1, parameters), in the units that the descent ran in
    rate: Floats  # (steps + 1,)


class Result:
    """A finished run. Its attributes are the keys of `descent-lab run --json`, and `history`."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._facts = report(outcome.run, outcome.experiment.step, outcome.hit)
        vars(self).update({key: _attribute(key, value) for key, value in self._facts.items()})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"This result has no {name}.")

    @cached_property
    def history(self) -> HistoryArrays:
        run, last = self._outcome.run, self._outcome.experiment.step
        if last * len(run.plan.first_state) > _MOST_CELLS:
            raise InputError(f"{last:,} steps are too many to hold. Use history=FILE and every=N.")
        steps = run.steps(0, last)
        return HistoryArrays(steps.numbers, steps.theta, steps.loss, steps.gradient, steps.rate)

    def __repr__(self) -> str:
        return as_text(self._outcome.run, self._facts)

    @cached_property
    def _picture(self) -> str:
        with TemporaryDirectory() as folder:
            path = Path(folder, "run.png")
            try:
                other_process.draw(self._outcome, "all", {"picture": path})
            except InputError as error:
                return f"<pre>There is no picture. {escape(str(error))}</pre>"
            source = f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}"
        return f'<img src="{source}" alt="The plots of the run" width="800">'

    def _repr_html_(self) -> str:
        verdict, text = escape(self.verdict), escape(repr(self))
        details = f"<details><summary>Details</summary><pre>{text}</pre></details>"
        return f"<p><b>{verdict}</b></p>{self._picture}{details}"


def _attribute(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return _Record(**{name: _attribute(name, item) for name, item in value.items()})
    if key in ("theta", "start"):
        return np.array(value)
    return [_attribute("", item) for item in value] if isinstance(value, list) else value


class _Record(SimpleNamespace):
    """An object of the JSON, whose entries are attributes too."""

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


def _artist(options: Options, problem: Problem) -> Callable[[Outcome], None]:
    files = {
        name: path for name, path in options.exports.items() if name in ("picture", "animation")
    }
    return lambda outcome: other_process.draw(outcome, options.plot, files)


def run(source: str | PathLike[str] | Mapping[Any, Any] | Any = None, **settings: Any) -> Result:
    """Run gradient descent to the end.

    `source` is a path, a pair of paths, a mapping of names to columns, or a DataFrame. In its
    place, give `formula=` or `lesson=`. The other keywords are the command line's options.
    """
    if isinstance(source, str | PathLike):
        settings["file"] = Path(source)
    elif isinstance(source, list | tuple) and [
        isinstance(each, str | PathLike) for each in source
    ] == [True, True]:
        settings["file"], settings["second_file"] = map(Path, source)
    elif hasattr(source, "items"):
        settings["columns"] = source
    elif source is not None:
        raise InputError(
            'Give a path or two, a DataFrame, or columns by name as in {"x": x, "y": y}.'
        )
    return Result(run_to_end(Options.of(settings), _artist))


def show(result: Result) -> "Popen[bytes]":
    """Open the window on a result, and return at once with the window's process."""
    return other_process.open_window(result._outcome.experiment)
