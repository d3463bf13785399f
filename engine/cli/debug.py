"""`descent-lab debug`."""

import json
from pathlib import Path

from descent_lab.engine.checking.programs import report
from descent_lab.engine.checking.programs.choice import LoopChoice, checked_line
from descent_lab.engine.checking.programs.debugger import TIME_LIMIT, Debugger, parse_time_limit
from descent_lab.engine.checking.programs.source import read_program


def debug_command(
    as_json: bool,
    program: Path,
    python: str | None,
    loop: int | None,
    watch: list[str] | None,
    time_limit: str | None,
) -> str:
    limit = TIME_LIMIT if time_limit is None else parse_time_limit(time_limit)
    script, choice = read_program(program), None
    if loop is not None or watch:
        choice = LoopChoice(0 if loop is None else checked_line(script, loop), tuple(watch or ()))
    with Debugger(script, python, choice, limit) as debugger:
        result = debugger.run()
    if as_json:
        from descent_lab.engine.api.report import strict  # it loads the engine, so it comes last

        return json.dumps(strict(report.as_json(result)), indent=2)
    return report.as_text(result)
