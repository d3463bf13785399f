"""`descent-lab run` and `descent-lab check`."""

import json
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_count
from descent_lab.engine.cli.console import is_output
from descent_lab.engine.cli.report import as_text, report, strict
from descent_lab.engine.cli.source import open_source
from descent_lab.engine.files.atomic import check_writable, refuse_to_overwrite, same_file
from descent_lab.engine.files.experiment_file import SUFFIX, is_experiment, save_experiment
from descent_lab.engine.files.pictures import PICTURE_KINDS
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Experiment

# Draws the picture and the animation, which is the one part that needs Qt.
Draw = Callable[[Experiment, Run, Namespace], None]

_EXPORTS = ("save", "history", "picture", "animation", "script")


def run_command(arguments: Namespace, draw: Draw) -> str:
    every = _check_exports(arguments)
    experiment = open_source(arguments).experiment
    run = Run(experiment.settings)
    watch = [] if arguments.until is None else [Condition(arguments.until, run.problem)]
    hit: Condition | None
    if watch and watch[0].holds(run.steps(0, 0))[0]:
        step, hit = 0, watch[0]
    else:
        step, hit = run.advance(0, run.settings.steps, watch=watch)
    experiment = replace(experiment, step=step)
    if arguments.save:
        save_experiment(arguments.save, experiment)
    if arguments.history:
        from descent_lab.engine.files.history import write_history

        write_history(arguments.history, run, step, every)
    if arguments.script:
        from descent_lab.engine.files.script import write_script

        write_script(arguments.script, run.plan, step)
    if arguments.picture or arguments.animation:
        draw(experiment, run, arguments)
    facts = report(run, step, hit)
    return json.dumps(strict(facts), indent=2) if arguments.json else as_text(run, facts)


def _check_exports(arguments: Namespace) -> int:
    """Refuse now what would otherwise fail after a long run. Returns --every."""
    paths: list[Path] = [path for name in _EXPORTS if (path := getattr(arguments, name))]
    for path in paths:
        refuse_to_overwrite(path, [arguments.file])
        check_writable(path)
        if is_output(path):
            raise InputError(f"Can't write {path}: the report is being written there too.")
    for one, other in combinations(paths, 2):
        if same_file(one, other):
            raise InputError(f"Two exports have the same file name: {one} and {other}.")
    if arguments.save and not is_experiment(arguments.save):
        raise InputError(f"The name after --save must end in {SUFFIX}.")
    if arguments.picture and arguments.picture.suffix.lower() not in PICTURE_KINDS:
        raise InputError(f"The name after --picture must end in {', '.join(PICTURE_KINDS)}.")
    if arguments.animation and arguments.animation.suffix.lower() != ".gif":
        raise InputError("The name after --animation must end in .gif.")
    if (every := parse_count(arguments.every, "--every")) < 1:
        raise InputError("--every must be at least 1.")
    return min(every, 10**10)


def check_command(arguments: Namespace) -> str:
    from descent_lab.engine.checking import report as check_report
    from descent_lab.engine.checking.check import check
    from descent_lab.engine.checking.trace_file import read_trace

    experiment = open_source(arguments).experiment
    if not arguments.trace and not experiment.trace:
        raise InputError("Give the numbers to check with --trace FILE.")
    text = read_trace(arguments.trace) if arguments.trace else experiment.trace
    checked = check(experiment.settings, text)
    if arguments.json:
        return json.dumps(strict(check_report.as_json(checked)), indent=2)
    return check_report.as_text(checked)
