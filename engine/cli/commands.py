"""`descent-lab run` and `descent-lab check`."""

import json
from pathlib import Path

from descent_lab.engine.api.options import Options
from descent_lab.engine.api.outcome import Artist, run_to_end
from descent_lab.engine.api.report import as_text, report, strict
from descent_lab.engine.api.source import open_source
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.cli.console import is_output


def run_command(options: Options, as_json: bool, artist: Artist) -> str:
    for path in filter(is_output, options.exports.values()):
        raise InputError(f"Can't write {path}: the report is being written there too.")
    experiment, run, hit = run_to_end(options, artist)
    facts = report(run, experiment.step, hit)
    return json.dumps(strict(facts), indent=2) if as_json else as_text(run, facts)


def check_command(options: Options, as_json: bool, trace: Path | None) -> str:
    from descent_lab.engine.checking import report as check_report
    from descent_lab.engine.checking.check import check
    from descent_lab.engine.checking.trace_file import read_trace

    experiment = open_source(options).experiment
    if not trace and not experiment.trace:
        raise InputError("Give the numbers to check with --trace FILE.")
    checked = check(experiment.settings, read_trace(trace) if trace else experiment.trace)
    if as_json:
        return json.dumps(strict(check_report.as_json(checked)), indent=2)
    return check_report.as_text(checked)
