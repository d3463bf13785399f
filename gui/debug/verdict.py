"""A headline, a sentence, the evidence, and what can be done next."""

from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QProgressBar

from descent_lab.engine.base.numerals import counted, show, with_powers
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.evidence import Evidence, working_of
from descent_lab.gui.debug.trial import Help
from descent_lab.gui.panels.status import Badge
from descent_lab.gui.theme import PADDING
from descent_lab.gui.widgets.basic import Card, Label, button, column, explain, holding, note, row

_TONES = {"correct": "good", "mistake": "warning", "error": "warning", "settings": "warning"}
_LONGEST = 600  # characters, since an error's message may be of any length


class Said(NamedTuple):
    """`offers` names the buttons."""

    tone: str
    headline: str
    detail: str
    offers: tuple[str, ...]
    remark: str = ""


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _cure_rate(control: ProgramControl, cure: Cure | None) -> float | None:
    """The rate of a cure that is nothing else, if our rate means what the program's does."""
    inspection = control.trial.inspection
    if not (cure and inspection and inspection.restated and (found := inspection.rate)):
        return None
    is_same = abs((inspection.restated.settings.rate or 0) / found.value - 1) < 1e-3
    is_rate = "rate" in cure.changes and {*cure.changes} <= {"rate", "rate_changes"}
    return cure.changes["rate"] if is_rate and is_same and found.can_change else None


def _may_be_its_python(result: Debugged) -> bool:
    """It failed in an import or on no line at all, or it ran out of time."""
    if result.verdict != "error":
        return result.verdict == "unknown" and not result.parameters
    return not result.line or "import " in result.program.lines[result.line - 1]


def _judged(control: ProgramControl, result: Debugged) -> Said:
    trial, program = control.trial, result.program
    headline, detail, remark, offers = result.headline, _brief(result.detail), "", []
    if result.line and trial.help < Help.LINE:
        offers.append("line")
    elif result.line:
        where = program.where(result.line).capitalize()
        line = f"{where}: {_brief(result.note)}." if result.note else f"Look at {where.lower()}."
        ended = detail if detail.endswith((".", "?", "!", "…")) or not detail else f"{detail}."
        detail = line if result.verdict == "mistake" and result.note else f"{ended} {line}"
        remark = "Change it in your editor and save, and it runs again."
    if result.fix and not offers:
        offers.append("fix" if trial.help < Help.FIX else "copy")
        if trial.help == Help.FIX:
            remark = "This change was tried, and works. Make it in your editor, and save."
    if result.verdict == "settings":
        first, stop, rest = headline.partition(". ")
        if stop:
            headline, detail = f"{first}, but the run goes wrong", f"{rest}. {detail}"
        if trial.cures and (cure := trial.cures[0]):
            remark = f"Tried, and it converges: {cure.label[0].lower()}{cure.label[1:]}."
            offers += ["cure"] if _cure_rate(control, cure) not in (None, trial.rate) else []
    if result.verdict in ("no-descent", "unknown") and program.loops:
        offers.append("loop")
    if _may_be_its_python(result):
        offers.append("python")
        remark = ""
    if view := trial.view:
        record = view.record
        if record.rate:
            remark = f"Replaying at rate {show(record.rate)}. The verdict is for your file's own."
        elif record.strays:
            remark = "Each replay differs from the real run, as with unseeded random numbers."
        elif not record.is_whole and trial.help < Help.FIX:
            taken = counted(result.steps, "step")
            remark = f"There was time to replay the first {record.last:,} of its {taken}. {remark}"
    tone = _TONES.get(result.verdict, "plain")
    return Said(tone, headline, detail.strip(), tuple(offers), trial.trouble or remark)


def said(control: ProgramControl) -> Said:
    assert control.listing
    trial, name = control.trial, control.listing.program.path.name
    if trial.result:
        return _judged(control, trial.result)
    if trial.phase == "running":
        limit = f"A loop is stopped after {show(control.limit)} s."
        return Said("plain", f"Running {name}…", limit, ("cancel",))
    if trial.phase == "cancelled":
        return Said("plain", "Cancelled", "The program was ended.", ("again", "python"))
    if trial.phase == "failed":
        return Said("warning", "It could not be run", trial.trouble, ("again", "python"))
    return Said(
        "plain",
        f"Run {name}?",
        "To check it, Descent Lab must run it. It runs with your rights, as python would, so it "
        "can read, change or delete your files. Run only a program that you trust.",
        ("run", "python"),
        "It runs again each time that you save it. Descent Lab never writes to it.",
    )


class VerdictCard(Card):
    """Help comes in stages, and each is asked for."""

    python_asked = Signal()
    loop_asked = Signal()

    def __init__(self, control: ProgramControl) -> None:
        super().__init__()
        self._control = control
        self.badge, self.headline = Badge(), Label(kind="headline")
        self.detail, self.remark, self.evidence = Label(), note(), Evidence()
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(minimum=0, maximum=0, textVisible=False)
        explain(self.progress, "Running")
        beside = {
            "line": button("Show the line", "Where the mistake is", control.more_help),
            "fix": button("Show the fix", "A change that was tried", control.more_help),
            "copy": button("Copy the fix", "To paste in your editor", self._copy),
            "cure": button("Replay with it", "Your file stays as it is", self._cure, look="tinted"),
            "cancel": button("Cancel", "End the program", control.cancel),
        }
        below = {
            "run": button("Run it", "In its own folder", control.run, look="tinted"),
            "again": button("Run it again", "In its own folder", control.reread, look="tinted"),
            "loop": button("Pick the loop and variables…", "", self.loop_asked.emit, look="tinted"),
            "python": button("Choose Python…", "And the time limit", self.python_asked.emit),
        }
        self.buttons, self._below = beside | below, holding(row(*below.values(), None, gap=8))
        self._names_below = set(below)
        top = row(self.badge, self.headline, *beside.values(), grow=self.headline, gap=10)
        parts = top, self.detail, self.progress, self.evidence, self.remark, self._below
        self.setLayout(column(*parts, gap=8))
        self.setContentsMargins(PADDING + 2, PADDING - 2, PADDING + 2, PADDING - 4)

    def _copy(self) -> None:
        if (result := self._control.trial.result) and result.fix:
            QApplication.clipboard().setText("\n".join(text for _, text in result.fix.added))

    def _cure(self) -> None:
        control = self._control
        control.try_rate(_cure_rate(control, next(iter(control.trial.cures or ()), None)))

    def refresh(self) -> None:
        control, now = self._control, said(self._control)
        self.badge.tone = now.tone
        self.badge.update()
        self.headline.say(now.headline)
        is_ours = not (control.trial.result and control.trial.result.verdict == "settings")
        self.detail.say(now.detail if is_ours else with_powers(now.detail))
        self.remark.say(with_powers(now.remark.strip()))
        result = control.trial.result
        offers = {*now.offers} - (set() if result and result.fix and result.fix.added else {"copy"})
        for name, each in self.buttons.items():
            if each.hasFocus() and name not in offers:
                self.setFocus()  # or a second press of Space would land on the next button
            each.setVisible(name in offers)
        self._below.setVisible(bool(self._names_below & offers))
        self.progress.setVisible(control.trial.phase == "running" or control.trial.is_replaying)
        working = working_of(control)
        # Numbers that agree are evidence only for a verdict that they do.
        if working and result and (working.is_wrong or result.verdict == "correct"):
            control.trial.done.add("compared")
        self.evidence.setVisible("compared" in control.trial.done)
        self.evidence.show_working(working)
