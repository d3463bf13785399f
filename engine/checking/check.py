"""Check my numbers: compares what a student's program printed with the right run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.checking import finals, wording
from descent_lab.engine.checking.compare import Agreement, Comparer, wanted_steps
from descent_lab.engine.checking.evidence import is_at_best_fit, is_beyond_chance
from descent_lab.engine.checking.labels import Vocabulary
from descent_lab.engine.checking.layouts import Layout, possible_layouts
from descent_lab.engine.checking.mistakes import in_either_units
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort
from descent_lab.engine.checking.result import Checked, Mistake, Row, Verdict
from descent_lab.engine.checking.run_warnings import trouble
from descent_lab.engine.checking.search import Finding, Search
from descent_lab.engine.checking.tabulate import side_by_side, their_path
from descent_lab.engine.checking.trace import parse_trace
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings

__all__ = ["Checked", "Mistake", "Row", "check"]

_READING_SHARE = 0.2
_OF_THE_SETTINGS = ("scaling", "different-rate", "different-start")


def check(settings: Settings, text: str, progress: Progress = no_progress) -> Checked:
    """The text is only ever read as numbers and labels. It is never run."""
    with np.errstate(all="ignore"):  # overflow and nan are ordinary here
        return _Check(Plan(settings), text, progress).result()


class _Check:
    """One trace, read and compared with the run that its settings give."""

    def __init__(self, plan: Plan, text: str, progress: Progress) -> None:
        vocabulary = Vocabulary(plan.problem)
        self._settings, self._program = plan.settings, Program(plan, plan.start)
        self._trace = parse_trace(text, vocabulary, lambda done: progress(_READING_SHARE * done))
        self._effort = Effort(lambda done: progress(_READING_SHARE + (1 - _READING_SHARE) * done))
        self._layouts = possible_layouts(self._trace, plan, vocabulary)
        if any(layout.is_final_only for layout in self._layouts):
            self._layouts = finals.at_the_end(self._layouts, self._program, self._effort)

    def result(self) -> Checked:
        right = self._right_run(self._layouts)
        search = Search(right, self._layouts, self._effort)
        if right.is_whole:
            return self._match(right, [wording.TOO_FEW_DIGITS] * search.hides_sequential_update())
        early = None
        if right.layout.is_final_only:
            early = finals.elsewhere(self._layouts, self._program, self._effort)
            if early and not finals.says_when_to_end(self._settings):
                return self._match(early, [])
        # Allowing for rounding error comes second, so that it never hides a known mistake.
        findings = search.known_mistakes()
        if not findings and (close := search.right_but_for_rounding()):
            return self._match(close, [wording.ROUNDING[close.comparer.arithmetic]])
        findings = findings or search.known_mistakes_but_for_rounding()
        if not (findings or early):
            findings = search.other_rate_or_start()
        notes = [_at_another_step(early)] if early else []
        if findings:
            return self._mistake(findings, right, notes)
        return self._unknown(right, notes, search.was_cut_short)

    def _right_run(self, layouts: Sequence[Layout]) -> Agreement:
        wanted = wanted_steps(layouts)
        tries = (
            Comparer(program, wanted, self._effort).best(layouts)
            for program in in_either_units(self._program)
        )
        return max(tries, key=lambda found: (found.is_whole, found.rows, found.parameter_rows))

    def _match(self, right: Agreement, notes: list[str]) -> Checked:
        steps = right.layout.steps
        where = f"at all {counted(len(steps), 'printed step')}"
        where = where if len(steps) > 1 else f"at step {steps[0]:,}"
        if right.layout.is_final_only and not finals.says_when_to_end(self._settings):
            notes = [wording.ANY_STEP, *notes]
        if not is_beyond_chance(right, right.comparer.program, minimum_counts=True):
            notes = [*notes, wording.PROVES_LITTLE]
        if not right.layout.roles.has_parameters:
            notes = [*notes, wording.ONLY_LOSS_PRINTED]
        if steps[-1] == 0:
            notes = [wording.ONLY_THE_START]
        notes = [*self._trouble(right), *notes]
        return self._checked("match", f"Your numbers are right {where}.", notes, right, right)

    def _trouble(self, found: Agreement) -> list[str]:
        return trouble(found.comparer.program, int(found.layout.steps[-1]), self._effort)

    def _mistake(self, findings: list[Finding], right: Agreement, notes: list[str]) -> Checked:
        fits, read = tuple(finding.fit for finding in findings), findings[0].agreement
        layout = read.layout
        if layout.last_steps is not None:
            layout = layout.ending_at(layout.steps[-1:])
        theirs = read.comparer.program.plan.settings
        if theirs.scale != self._settings.scale and fits[0].id not in _OF_THE_SETTINGS:
            # What they should have printed is what their own program will print once it is fixed.
            self._program = Program(plan := Plan(self._settings.but(scale="none")), plan.start)
        beside = self._right_run([layout])
        beside = replace(beside, loss=read.loss)
        if all(row.agrees for row in side_by_side(beside).rows):
            beside = right  # the mistake only shows in how the rows must be read
        notes = [*wording.explanation(fits), *notes]
        if not read.is_whole:
            notes.append(wording.NOT_THE_LOSS)
        if fits[0].id in _OF_THE_SETTINGS:
            notes += self._trouble(read)
        others = f" (or {counted(len(fits) - 1, 'other cause')})" if len(fits) > 1 else ""
        return self._checked("mistake", f"{fits[0].title}{others}.", notes, read, beside, fits)

    def _unknown(self, right: Agreement, notes: list[str], was_cut_short: bool) -> Checked:
        layout, cells = right.layout, right.parameter_cells()
        headline = "Your numbers differ, and no known mistake reproduces them."
        if notes:
            headline = "Your numbers are right for another number of steps."
            notes = [*notes, *[wording.AT_BEST_FIT] * is_at_best_fit(right)]
        elif layout.roles.has_parameters and cells.agree.all():
            headline = "Your parameters are right, but your loss differs."
            notes = [wording.ONLY_THE_LOSS if self._settings.table else wording.ONLY_THE_FORMULA]
        else:
            hints = {
                wording.AT_BEST_FIT: is_at_best_fit(right),
                wording.OVERFLOWED: not np.isfinite(layout.values[layout.printed]).all(),
                wording.NO_RATE: self._settings.rate is None,
                wording.CUT_SHORT: was_cut_short,
                wording.PRINT_MORE: len(layout.rows) < 3 or layout.steps[1] > 2,
            }
            notes = [hint for hint, applies in hints.items() if applies]
        return self._checked("unknown", headline, notes, right, right)

    def _checked(
        self,
        verdict: Verdict,
        headline: str,
        notes: list[str],
        read: Agreement,
        right: Agreement,
        fits: tuple[Mistake, ...] = (),
    ) -> Checked:
        """`read` is the program that explains the trace best, and `right` the right one."""
        if read.layout.steps.tolist() != right.layout.steps.tolist():
            read = right
        columns, rows = side_by_side(right)
        differing = next((row for row in rows if not row.agrees), None)
        if differing:
            notes = [wording.difference(differing, columns), *notes]
        if verdict != "match" and (changes := self._settings.rate_changes):
            notes = [
                *notes,
                f"The rate here changes at step {changes[0][0]:,}. If yours does not, Reset.",
            ]
        theta, loss = their_path(read)
        return Checked(
            verdict=verdict,
            first_mismatch=differing.step if differing else None,
            mistake=fits[0].id if fits else None,
            fits=fits,
            reading=wording.reading(self._trace, read),
            headline=headline,
            detail="\n".join(notes),
            steps=right.layout.steps,
            theta=theta,
            loss=loss,
            columns=columns,
            rows=rows,
        )


def _at_another_step(found: Agreement) -> str:
    return (
        f"The right run has your values at step {found.layout.steps[0]:,}. Check how many steps "
        "your loop takes, and when it stops."
    )
