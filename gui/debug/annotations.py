"""What is written beside and between a program's lines."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from descent_lab.engine.base.numerals import show, with_powers
from descent_lab.engine.checking.programs.evidence.study import COST_NAME
from descent_lab.engine.checking.programs.showing.line_values import Value, Visit
from descent_lab.gui.debug.colouring import Line, coloured_lines
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.trial import Help, Listing, Trial

Kind = Literal["code", "cell", "note", "added"]
_DIGITS = 3


@dataclass(frozen=True)
class Row:
    """A row of the listing. `line` is in the whole text, and `number` within a cell."""

    kind: Kind
    line: int
    pieces: Line
    number: int = 0
    is_wrong: bool = False
    marked: tuple[int, int] | None = None  # the characters that are meant


@dataclass(frozen=True)
class Beside:
    """A line's values. `ink` names one of the theme's colours."""

    wordings: tuple[str, ...]  # longest first
    in_full: str
    ink: str
    is_strong: bool = False


def rows_of(listing: Listing, trial: Trial) -> list[Row]:
    """The program, with as much of the mistake as has been asked for."""
    program, result, rows = listing.program, trial.result, []
    wrong = result.line if result and trial.help >= Help.LINE else None
    fix = result.fix if result and trial.help >= Help.FIX else None
    removed = {line for line, _ in fix.removed} if fix else set()
    added = dict(fix.added) if fix else {}
    kept = 0  # lines of the edited program so far

    def add_new_lines(line: int) -> None:
        nonlocal kept
        while kept + 1 in added:
            kept += 1
            rows.append(Row("added", line, coloured_lines(added[kept])[0]))

    for line, pieces in enumerate(listing.lines[: len(program.lines) - 1], 1):
        cell, number = program.place(line)
        if line not in removed:
            add_new_lines(line)
            kept += 1
        if cell and number == 1:
            rows.append(Row("cell", line, [(f"Cell {cell}", "")]))
        marked = None
        if result and result.mark and line == wrong == result.mark[0]:
            first, start, last, end = result.mark
            stop = program.offset(last, end) if last == first else program.offset(line + 1) - 1
            marked = program.offset(line, start) - program.offset(line), stop - program.offset(line)
        is_wrong = line == wrong or line in removed
        rows.append(Row("code", line, pieces, number, is_wrong, marked))
        if result and line == wrong and result.note:
            rows.append(Row("note", line, [(result.note, "")], is_wrong=True))
    add_new_lines(len(program.lines) - 1)
    return rows


def _move(before: Value, after: Value) -> str:
    """With enough digits to see the change."""
    if before.size > 2:
        return (
            f"[{show(float(after.numbers[0]), _DIGITS)}, …]"
            if before.size > 3
            else after.brief(_DIGITS)
        )
    for digits in range(_DIGITS, 7):
        if before.brief(digits) != after.brief(digits):
            return f"{before.brief(digits)} → {after.brief(digits)}"
    change = Value("", after.shape, after.numbers - before.numbers)
    return f"moves {change.brief(2)}"


def _beside(visit: Visit, ink: str = "", is_counter: bool = False) -> Beside | None:
    values = [after for _, after in visit.moved] or visit.values
    if not values:
        return None
    whole = [value.brief(12) for value in values if value.size == 1]
    briefs = [value.brief(_DIGITS + bool(is_counter) * 9) for value in values]
    if len(whole) == len(values) and all(v.numbers[0].is_integer() for v in values):
        briefs = [w if len(w) < 9 else b for w, b in zip(whole, briefs, strict=True)]
    named = ", ".join(
        f"{v.name} = {b}" if v.name else b for v, b in zip(values, briefs, strict=True)
    )
    wordings = [named] if (len(values) > 1 or is_counter) and whole else []
    wordings.append(", ".join(briefs if whole else dict.fromkeys(briefs)))
    if len(values) > 1:
        wordings.append(f"{briefs[0]}, …")
    elif values[0].size > 1:
        first = f"[{show(float(values[0].numbers[0]), _DIGITS)}, …]"
        wordings.append(first)
    in_full = "\n".join(value.in_full for value in values)
    if visit.moved:
        wordings.insert(0, ", ".join(_move(*pair) for pair in visit.moved))
        in_full = "\n".join(f"before: {a.in_full}\nafter: {b.in_full}" for a, b in visit.moved)
    is_cost = len(values) == 1 == values[0].size and COST_NAME.search(values[0].name)
    is_strong = not ink and not is_counter and bool(visit.moved or whole)
    usual = "accent" if visit.moved else "loss" if is_cost else "text" if is_strong else "secondary"
    return Beside(tuple(map(with_powers, wordings)), in_full, ink or usual, is_strong)


def values_of(control: ProgramControl) -> dict[tuple[Kind, int], Beside]:
    """For each line, what it last gave. While going line by line, what is to come is faint."""
    trial, step = control.trial, control.step
    found: dict[tuple[Kind, int], Beside] = {}
    if not (control.listing and trial.inspection and trial.result):
        return {}
    program, rate = control.listing.program, trial.inspection.rate
    counters = {loop.lineno for loop in program.loops}
    lines = {visit.line: _beside(visit, "secondary") for visit in trial.inspection.before}
    if rate and rate.line and trial.view and (tried := trial.view.record.rate):
        text = with_powers(f"trying {show(tried)}")
        lines[rate.line] = Beside((text,), "Your file is not changed.", "accent", True)
    visits = step.visits if step else ()
    at = trial.visit if step and step.number == trial.cursor else None
    ran = visits if at is None else visits[: at + 1]
    latest = {visit.line: (visit, "faint") for visit in reversed(visits[len(ran) :])}
    latest |= {visit.line: (visit, "") for visit in ran}
    for line, (visit, ink) in latest.items():
        lines[line] = _beside(visit, ink, line in counters)
    if step and step.should_be and trial.help >= Help.LINE and trial.result.line:
        line = step.should_be[0].line
        own, count = lines.get(line), sum(each.line == line for each in ran)
        is_paired = len(step.should_be) == sum(each.line == line for each in visits)
        note = count and is_paired and _should_be(latest[line][0], step.should_be[count - 1])
        if own and note:
            lines[line] = Beside(own.wordings, own.in_full, "wrong", True)
            found["note", trial.result.line] = note
    for line, each in lines.items():
        if each:
            found["code", line] = each
    return found


def _should_be(own: Visit, right: Visit) -> Beside | None:
    """Nothing, unless the values differ."""
    pairs = zip(own.values, right.values, strict=False)
    if all(_are_alike(*pair) for pair in pairs) or not (should := _beside(right)):
        return None
    ends = [each for each in should.wordings if "→" not in each and "moves" not in each]
    if not (yours := _beside(own)) or ends[0] in yours.wordings:
        return Beside(("should differ",), should.in_full, "text", True)
    numbers = [each for each in ends if "values" not in each] or ends
    wordings = [f"{words} {each}" for words in ("should be", "right:") for each in numbers]
    return Beside(tuple(wordings), should.in_full, "text", True)


def _are_alike(one: Value, other: Value) -> bool:
    return one.shape == other.shape and np.allclose(one.numbers, other.numbers, 1e-6, 0, True)
