"""Runs to the end with no window, and writes the exports that were asked for."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from descent_lab.engine.api.options import Options
from descent_lab.engine.api.source import open_source
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted, parse_count
from descent_lab.engine.base.types import Announce, Progress, unannounced
from descent_lab.engine.files.atomic import check_writable, refuse_to_overwrite, same_file
from descent_lab.engine.files.experiment_file import SUFFIX, save_experiment
from descent_lab.engine.files.pictures import PICTURE_KINDS
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Experiment


class Outcome(NamedTuple):
    """A run, with the experiment's step where it stopped."""

    experiment: Experiment
    run: Run
    hit: Condition | None  # the breakpoint that stopped it


# Pictures need Qt. This is asked before the run, so that it can refuse early, and draws after it.
Artist = Callable[[Options, Problem], Callable[[Outcome], None]]


def run_to_end(options: Options, artist: Artist, announce: Announce = unannounced) -> Outcome:
    every, exports = _check_exports(options), options.exports
    experiment = open_source(options, progress=announce("Reading")).experiment
    announce("Preparing")
    run = Run(experiment.settings)
    draw = artist(options, run.problem) if exports.keys() & {"picture", "animation"} else None
    watch = [] if options.until is None else [Condition(options.until, run.problem)]
    step, hit = _run(run, watch, announce(f"Taking up to {counted(run.settings.steps, 'step')}"))
    outcome = Outcome(replace(experiment, step=step), run, hit)
    if path := exports.get("save"):
        save_experiment(path, outcome.experiment, announce("Saving"))
    if path := exports.get("history"):
        from descent_lab.engine.files.history import write_history

        write_history(path, run, step, every, announce("Writing the history"))
    if path := exports.get("script"):
        from descent_lab.engine.files.script import write_script

        write_script(path, run.plan, step, announce("Writing the script"))
    if draw:
        announce("Drawing")
        draw(outcome)
    return outcome


def _run(run: Run, watch: list[Condition], progress: Progress) -> tuple[int, Condition | None]:
    """The step where it stops, and the breakpoint that stopped it."""
    step, hit = 0, next((each for each in watch if each.holds(run.steps(0, 0))[0]), None)
    while not hit and not run.ending_at(step):
        step, hit = run.advance(step, run.settings.steps, 0.05, watch)
        progress(step / run.settings.steps)
    return step, hit


def _check_exports(options: Options) -> int:
    """Refuse now what would otherwise fail after a long run. Returns --every."""
    for path in options.exports.values():
        refuse_to_overwrite(path, [options.file, options.second_file])
        check_writable(path)
    for one, other in combinations(options.exports.values(), 2):
        if same_file(one, other):
            raise InputError(f"Two exports have the same file name: {one} and {other}.")
    for name, suffixes in (("save", [SUFFIX]), ("picture", PICTURE_KINDS), ("animation", [".gif"])):
        if name in options.exports and options.exports[name].suffix.lower() not in suffixes:
            raise InputError(f"The name after --{name} must end in {', '.join(suffixes)}.")
    if (every := parse_count(options.every, "--every")) < 1:
        raise InputError("--every must be at least 1.")
    return min(every, 10**10)
