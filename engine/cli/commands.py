"""`descent-lab run` and `descent-lab check`."""

import json
from pathlib import Path

from descent_lab.engine.api.options import Options
from descent_lab.engine.api.outcome import Artist, run_to_end
from descent_lab.engine.api.report import as_text, report, strict
from descent_lab.engine.api.source import open_source
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Announce, Progress
from descent_lab.engine.cli.console import is_output
from descent_lab.engine.settings.settings import Settings


def run_command(options: Options, as_json: bool, artist: Artist, announce: Announce) -> str:
    for path in filter(is_output, options.exports.values()):
        raise InputError(f"Can't write {path}: the report is being written there too.")
    experiment, run, hit = run_to_end(options, artist, announce)
    announce("Diagnosing")
    facts = report(run, experiment.step, hit)
    return json.dumps(strict(facts), indent=2) if as_json else as_text(run, facts)


def check_command(
    options: Options, as_json: bool, trace: Path | None, gradebook: Path | None, announce: Announce
) -> str:
    from descent_lab.engine.checking.check import check
    from descent_lab.engine.checking.trace_file import read_trace

    experiment = open_source(options, progress=announce("Reading")).experiment
    if not trace and not experiment.trace:
        raise InputError("Give the numbers to check with --trace FILE.")
    if trace and (gradebook or trace.is_dir()):
        return _mark(experiment.settings, options, as_json, trace, gradebook, announce("Marking"))
    if gradebook:
        raise InputError("Give the folder to mark with --trace FOLDER.")
    text = read_trace(trace) if trace else experiment.trace
    checked = check(experiment.settings, text, announce("Checking"))
    if as_json:
        return json.dumps(strict(checked.as_json()), indent=2)
    return checked.as_text()


def _mark(
    settings: Settings,
    options: Options,
    as_json: bool,
    folder: Path,
    gradebook: Path | None,
    progress: Progress,
) -> str:
    from descent_lab.engine.checking.marking import mark
    from descent_lab.engine.files.gradebook import check_gradebook, write_gradebook

    sources = [path for path in (options.file, options.second_file) if path]
    if gradebook and is_output(gradebook):
        raise InputError(f"Can't write {gradebook}: the report is being written there too.")
    if gradebook:
        check_gradebook(gradebook, folder, sources)
    marks = mark(
        settings, folder, lambda path: is_output(path) or any(map(path.samefile, sources)), progress
    )
    if gradebook:
        write_gradebook(gradebook, marks)
    return json.dumps(strict(marks.as_json()), indent=2) if as_json else marks.as_text()
