"""Why a program's run fails even though its arithmetic is right."""

from functools import lru_cache

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.agreement import Agreement
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings

_FAILURES = ("rate-too-large", "left-domain", "unbounded", "saddle", "maximum", "rate-too-small")
_SLOW_IN_THE_END = ("ill-conditioned", "plateau")  # not held against a few first steps
_FEW_STEPS = 100
_MOST_COST = 1e6


def trouble(found: Agreement) -> list[str]:
    """The first finding about the program's own run, as far as it was printed."""
    replay, program = found.origin.replay, found.program
    last = int(min(found.layout.steps[-1] - replay.step, _MOST_COST / program.step_cost))
    if program.mistake or last <= 0:
        return []
    start = program.plan.problem.to_theta(replay.state[: len(program.start)])
    rate = {} if replay.rate == program.plan.first_rate else {"rate": replay.rate}
    try:
        settings = program.plan.settings.but(start=tuple(start.tolist()), stop=(), **rate)
        return _findings(settings.but(steps=max(last, Settings.steps)), last)[:1]
    except InputError:  # the loss has overflowed at their first row
        return []


@lru_cache(maxsize=1)
def _findings(settings: Settings, last: int) -> list[str]:
    run = Run(settings)
    last = run.advance(0, last)[0]
    named = _FAILURES + (_SLOW_IN_THE_END if last > _FEW_STEPS else ())
    findings = (each for each in diagnose(run, last).findings if each.id in named)
    return [f"The run itself is in trouble. {finding.message}" for finding in findings]
