"""Check my numbers: judges what a student's program printed."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from descent_lab.engine.base.numerals import counted, exact_text, show, show_point
from descent_lab.engine.base.types import Ints, Progress, no_progress
from descent_lab.engine.checking import wording
from descent_lab.engine.checking.agreement import Agreement, follow
from descent_lab.engine.checking.labels import Vocabulary
from descent_lab.engine.checking.layouts import MAX_STEP, any_step, possible_layouts
from descent_lab.engine.checking.mistakes import different_rate
from descent_lab.engine.checking.origins import Origin, fitted_start, unknown_start
from descent_lab.engine.checking.replay import Effort, Replay
from descent_lab.engine.checking.result import Checked, Verdict
from descent_lab.engine.checking.run_warnings import trouble
from descent_lab.engine.checking.search import Programs, Search, best_of, rate_digits
from descent_lab.engine.checking.trace import parse_trace
from descent_lab.engine.checking.update_mistakes import Mistake
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import SCALES, Settings

_READING_SHARE = 0.2


def check(settings: Settings, text: str, progress: Progress = no_progress) -> Checked:
    """The text is only ever read as numbers and labels. It is never run."""
    return check_against(Programs(Plan(settings)), text, progress)


@np.errstate(all="ignore")  # overflow and nan are ordinary here
def check_against(programs: Programs, text: str, progress: Progress = no_progress) -> Checked:
    return _Check(programs, text, progress).result()


class _Check:
    """One trace, read and judged."""

    def __init__(self, programs: Programs, text: str, progress: Progress) -> None:
        self._programs, self._plan = programs, programs.plan
        self._settings = settings = self._plan.settings
        self._start_is_set = isinstance(settings.start, tuple)
        self._end_is_set = settings.steps != Settings.steps or bool(settings.stop)
        vocabulary = Vocabulary(self._plan.problem)
        self._trace = parse_trace(text, vocabulary, lambda done: progress(_READING_SHARE * done))
        self._effort = Effort(lambda done: progress(_READING_SHARE + (1 - _READING_SHARE) * done))
        self._layouts = possible_layouts(self._trace, self._plan, vocabulary, lambda: self._ends)
        self._search = Search(programs, self._layouts, self._effort)

    @cached_property
    def _ends(self) -> Ints:
        """The steps that final values may be from."""
        settings = self._settings
        if not self._end_is_set:
            return any_step(next(self._programs.right()))
        if not settings.stop:
            return np.array([settings.steps])
        last = Run(settings).run_to(
            min(settings.steps, MAX_STEP + 1), lambda _: self._effort.spend(0)
        )
        # A program may run its full count, whether or not it has settled or overflowed.
        return np.array([last, settings.steps] if settings.steps < Settings.steps else [last])

    def result(self) -> Checked:
        if not (found := self._search.explanations()):
            return self._unexplained()
        fits = tuple(filter(None, map(self._fault, found)))
        return self._mistake(found[0], fits) if fits else self._match(found[0])

    def _fault(self, found: Agreement) -> Mistake | None:
        """The program's mistake, and each way in which it departs from what is set."""
        program, rate, plan = found.program, found.origin.replay.rate, self._plan
        faults = [program.mistake] if program.mistake else []
        if rate != plan.first_rate and self._settings.rate:
            faults.append(different_rate(rate, plan.first_rate))
        if self._start_is_set and not found.origin.is_set_start:
            faults.append(self._different_start(found))
        if self._programs.is_scaled_wrongly(program):
            fix = (
                f"Your features are {program.scaling}; here they are {SCALES[plan.scale]}. Scaling "
                "changes every step, so use the same on both sides."
            )
            faults.append(Mistake("scaling", "The features are scaled differently", fix))
        if not faults:
            return None
        others = (f"{each.title}. {each.fix}" for each in faults[1:])
        return replace(faults[0], fix=" ".join([faults[0].fix, *others]))

    def _different_start(self, found: Agreement) -> Mistake:
        program, origin = found.program, found.origin
        ours = show_point(program.printed(program.start).round(12), 5)
        title = f"The start is not {ours}"
        if start := fitted_start(origin.replay, found.layout) if origin.replay.step else origin:
            theirs = start.replay.printed(zero := np.zeros(1, dtype=int))
            doubt = start.uncertainty(lambda each: each.printed(zero), theirs).max()
            if doubt < 0.01 * max(1, abs(theirs).max()):
                places = int(-np.log10(2 * doubt + 1e-12))
                title = f"The start is {show_point(theirs[0].round(places), 5)}, not {ours}"
        return Mistake("different-start", title, "Use the same start on both sides.")

    def _assumed(self, found: Agreement) -> list[str]:
        """What the settings left open, and the trace filled in."""
        program, rate = found.program, found.origin.replay.rate
        is_allowed = program.scaling and not self._programs.is_scaled_wrongly(program)
        notes = {
            f"Your features are {program.scaling}. That is no mistake.": is_allowed,
            f"No rate is set, so yours was worked out as {exact_text(rate)}. If you typed another, "
            "your gradient is off by a constant factor: set your rate and check again.": (
                rate != self._plan.first_rate and not self._settings.rate
            ),
            wording.OWN_START: not (found.origin.is_set_start or self._start_is_set),
        }
        return [note for note, applies in notes.items() if applies]

    def _match(self, right: Agreement) -> Checked:
        layout, steps, notes = right.layout, right.layout.steps, trouble(right)
        if not self._search.is_convincing(right, as_a_match=True):
            headline = "These numbers are too few, or have too few digits, to show anything."
            if steps[-1] == 0:
                headline = "That is only the start, so it says nothing about your updates."
            return self._checked("insufficient", headline, [*notes, wording.PRINT_MORE], right)
        where = f"at all {counted(len(steps), 'printed step')}"
        where = where if len(steps) > 1 else f"at step {steps[0]:,}"
        if (rate := right.origin.replay.rate) != self._plan.first_rate:
            where += f", if your rate is {exact_text(rate)}"
            fit = self._plan.problem.fit
            if fit and rate_digits(each := rate / fit.rows) < rate_digits(rate):
                headline = f"Set your rate: a sum in place of a mean, at {show(each)}, prints this."
                notes = [f"Your numbers are right {where}.", *notes]
                return self._checked("insufficient", headline, notes, right)
        hints = {
            wording.ANY_STEP: not (layout.numbered or self._end_is_set),
            wording.ROW_BY_ROW: right.restarted,
            wording.FLOAT32: not right.cells.exact.all(),
            wording.TOO_FEW_DIGITS: self._search.hides_sequential_update(right),
            wording.ONLY_LOSS_PRINTED: not layout.roles.has_parameters,
        }
        notes += [*self._assumed(right), *(hint for hint, applies in hints.items() if applies)]
        return self._checked("match", f"Your numbers are right {where}.", notes, right)

    def _mistake(self, found: Agreement, fits: tuple[Mistake, ...]) -> Checked:
        notes = [*wording.explanation(fits), *self._assumed(found), *trouble(found)]
        if not found.is_whole:
            notes.append(wording.NOT_THE_LOSS)
        others = f" (or {counted(len(fits) - 1, 'other cause')})" if len(fits) > 1 else ""
        headline = f"{fits[0].title}{others}."
        return self._checked("mistake", headline, notes, found, self._fixed(found), fits)

    def _fixed(self, found: Agreement) -> Agreement:
        """What their program will print once it is put right."""
        layout, rate = found.layout, self._settings.rate or found.origin.replay.rate
        if layout.last_steps is not None:
            layout = replace(layout, last_steps=layout.steps[-1:])
        programs = [*self._programs.right()]
        same = (each for each in programs if each.matrix is found.program.matrix)
        alike = [each for each in same if each.prints_theta == found.program.prints_theta]
        if not alike and found.program.mistake and found.program.scaling:
            alike = [replace(found.program, mistake=None, gradient=None, wrong_losses=None)]
        program = (alike or programs)[0]
        start = Replay(program, rate, 0, program.state_at(program.start), self._effort)
        own = not (found.origin.is_set_start or self._start_is_set) and unknown_start(start, layout)
        return follow(own or Origin(start), layout, len(layout.rows), past_a_difference=True)

    def _unexplained(self) -> Checked:
        search, fit = self._search, self._plan.problem.fit
        closest = self._closest()
        if closest.is_whole:
            return self._match(closest)
        layout = closest.layout
        if (count := closest.rows) and closest.is_lost_to_rounding():
            early = replace(
                layout, rows=layout.rows[:count], steps=layout.steps[:count], last_steps=None
            )
            checked = self._match(follow(closest.origin, early, count))
            later = (
                f"{wording.MAGNIFIES} So the rows from step {layout.steps[count]:,} were left out."
            )
            return replace(checked, detail=f"{checked.detail}\n{later}".strip())
        if layout.last_steps is not None:
            layout = replace(layout, last_steps=layout.steps[-1:])
        right = follow(closest.origin, layout, len(layout.rows), past_a_difference=True)
        headline = "Your numbers differ, and no known mistake reproduces them."
        skipped = fit.data.describe_skipped() if fit and fit.data.rows_skipped else ""
        if skipped and search.from_start.is_nan_at_once:
            fix = (
                f"One missing value makes every sum nan. Here they are left out. {skipped} Drop "
                "those rows too, as with dropna()."
            )
            fits = (Mistake("missing-values", "The data has rows with missing values", fix),)
            return self._checked("mistake", f"{fits[0].title}.", [fix], right, right, fits)
        if right.has_all_parameters:
            notes = [wording.ONLY_THE_LOSS if fit else wording.ONLY_THE_FORMULA]
            return self._checked("unknown", wording.LOSS_DIFFERS, notes, right)
        hints = {
            wording.OWN_NOISE: self._settings.noise,
            wording.OWN_ORDER: self._plan.batches and self._settings.shuffle,
            wording.AT_BEST_FIT: right.is_at_minimum,
            wording.OVERFLOWED: not np.isfinite(layout.values[layout.printed]).all(),
            f"Your program may treat these otherwise. {skipped}": skipped,
            wording.NO_STEP: not (layout.numbered or self._end_is_set),
            wording.NO_RATE: self._settings.rate is None,
            wording.CUT_SHORT: search.was_cut_short,
            wording.PRINT_MORE: len(layout.rows) < 3 or layout.steps[2] - layout.steps[1] > 1,
        }
        notes = [hint for hint, applies in hints.items() if applies]
        if step := self._other_step():
            headline = "Your numbers are right for another number of steps."
            notes = [wording.OTHER_STEP.format(step), *notes[: right.is_at_minimum]]
        elif not self._start_is_set and right.origin.is_set_start and not right.rows:
            start = show_point(self._plan.start_theta, 5)
            notes.insert(0, f"That is from the start {start}. If yours is another, set it.")
            if layout.first_full_row is None:
                headline = f"A run from {start} differs, and your numbers don't show your start."
        return self._checked("unknown", headline, [*wording.each_parameter(right), *notes], right)

    def _closest(self) -> Agreement:
        """The right program that gets furthest. A start that is not set may be any."""
        from_start, anywhere = self._search.from_start, self._search.from_anywhere
        if self._start_is_set or not anywhere:
            return from_start
        if from_start.layout.steps[0] == 0 and not from_start.rows:
            return anywhere  # their first row is their start
        return best_of([from_start, anywhere]) or from_start

    def _other_step(self) -> int | None:
        """Where else the right run has these final values."""
        ends = any_step(next(self._programs.right()))
        finals = [each for each in self._layouts if not each.numbered and self._end_is_set]
        found = self._search.right([replace(each, last_steps=ends) for each in finals], True)
        is_found = found and found.is_whole and self._search.is_convincing(found, as_a_match=True)
        return int(found.layout.steps[0]) if found and is_found else None

    def _checked(
        self,
        verdict: Verdict,
        headline: str,
        notes: list[str],
        read: Agreement,
        right: Agreement | None = None,
        fits: tuple[Mistake, ...] = (),
    ) -> Checked:
        """`read` is the program that explains the trace best, and `right` the right one."""
        columns, rows = wording.side_by_side(right or read)
        if differing := next((row for row in rows if not row.agrees), None):
            notes = [wording.difference(differing, columns), *notes]
            if changes := self._settings.rate_changes:
                notes.append(
                    f"The rate here changes at step {changes[0][0]:,}. If yours does not, Reset."
                )
        layout, program = read.layout, read.program
        theta = layout.values if program.prints_theta else program.theta(layout.values)
        loss = np.full(len(theta), np.nan)
        if read.loss:
            loss = read.loss.to_ours(read.loss.column.values[layout.rows]) * program.loss_unit
        theta, loss = (np.where(np.isfinite(each), each, np.nan) for each in (theta, loss))
        reading, detail = wording.reading(self._trace, read), "\n".join(notes)
        return Checked(
            verdict, fits, reading, headline, detail, layout.steps, theta, loss, columns, rows
        )
