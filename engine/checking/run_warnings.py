"""Why a program's run fails even though its arithmetic is right."""

from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.runs.run import Run

# Slowness is left out, since how long the student means to run for is not known.
_FAILURES = ("rate-too-large", "left-domain", "unbounded", "saddle", "maximum")


def trouble(program: Program, last: int, effort: Effort) -> list[str]:
    """The first finding about the program's own run, as far as it was printed."""
    if not program.is_right or not last or not 0 < program.rate < float("inf"):
        return []
    settings = program.plan.settings
    start = tuple(program.plan.problem.to_theta(program.start).tolist())
    rate = {} if program.rate_factor == 1 else {"rate": program.rate}
    run = Run(settings.but(start=start, steps=last, stop=(), **rate))
    effort.spend(run.run_to(last, lambda _: effort.spend(0)))
    findings = [each for each in diagnose(run, run.last).findings if each.id in _FAILURES]
    return [f"The run itself is in trouble. {finding.message}" for finding in findings[:1]]
