"""A check's findings in sentences."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.checking.agreement import Agreement
from descent_lab.engine.checking.judge import compare
from descent_lab.engine.checking.labels import UNLABELLED
from descent_lab.engine.checking.result import Row
from descent_lab.engine.checking.trace import Trace, last_place
from descent_lab.engine.checking.update_mistakes import Mistake

_MOST_NAMED = 5
_SAMPLED_ROWS = 200

FLOAT32 = "Your program seems to work in float32, so its last digits differ from ours."
ROW_BY_ROW = (
    "Each row follows from your row before it. Over many rows the last digits drift from ours, as "
    "rounding can make them."
)
TOO_FEW_DIGITS = (
    "Updating the parameters one after another would print the same here. To rule that out, "
    "print the first few steps with six digits."
)
ONLY_THE_LOSS = (
    "Your parameters are right, so look at how the loss is worked out: it is not the MSE, the "
    "SSE, half of either or the RMSE, before or after the update."
)
ONLY_THE_FORMULA = "Your steps are right, so look at how the function's value is worked out."
AT_BEST_FIT = (
    "Your values are the minimum itself, where any descent that converges ends, so they do not "
    "show how you got there. Scaled features or more steps would explain it."
)
OVERFLOWED = "Numbers that turn to nan or inf usually mean that the steps are too long."
CUT_SHORT = "Not every mistake was tried, because these steps take too long to replay."
PRINT_MORE = "Printing the first few steps, with six digits, gives the most to go on."
ANY_STEP = (
    "No number of steps is set, so every step was tried. Check that your loop took this many."
)
OWN_START = "Your start was taken from your own numbers."
OTHER_STEP = (
    "The right run has your values at step {:,}. Check how many steps your loop takes, and when it "
    "stops."
)
MAGNIFIES = "This run magnifies rounding error, until no two programs agree."
LOSS_DIFFERS = "Your parameters are right, but your loss differs."
ONLY_LOSS_PRINTED = "Only the loss was compared. Print the parameters for a surer check."
NOT_THE_LOSS = "That explains your parameters but not your loss, so check that too."
NO_STEP = "No number of steps is set, and none of the steps that were tried has your values."
OWN_NOISE = (
    "There is random noise on the gradient here, and your program's will not be the same. Turn "
    "the noise off on both sides."
)
OWN_ORDER = (
    "The rows are shuffled here, and your program's order will not be the same. Turn shuffling "
    "off on both sides."
)
NO_RATE = "No rate is set, so one was chosen automatically. Set the rate that you used."


def reading(trace: Trace, read: Agreement) -> str:
    layout, program = read.layout, read.program
    used = [
        (column, symbol)
        for column, symbol in zip(
            layout.roles.parameters, program.plan.problem.symbols, strict=True
        )
        if column
    ]
    parts = [f"{column.name} is {symbol}" for column, symbol in used]
    parts[_MOST_NAMED:] = ["and so on"] * (len(parts) > _MOST_NAMED)
    if parts and not program.prints_theta and program.is_scaled:
        parts[-1] += " (for the scaled features)"
    if read.loss:
        parts.append(read.loss.describe())
    taken = [*layout.roles.parameters, layout.counter, read.loss and read.loss.column]
    spare = [
        column.name
        for column in trace.columns
        if column not in taken and (column.label.role != "unknown" or column.label == UNLABELLED)
    ]
    if spare:
        parts.append(f"not used: {', '.join(spare[:_MOST_NAMED])}")
    first, last = int(layout.steps[0]), int(layout.steps[-1])
    span = f"step {last:,}" if first == last else f"steps {first:,} to {last:,}"
    counting = layout.counting[0].upper() + layout.counting[1:]
    return (
        f"Read {counted(len(layout.rows), 'row')}, as {span}, to {_precision(read)}: "
        f"{'; '.join(parts)}. {counting}."
    )


def _precision(read: Agreement) -> str:
    columns = [column for column in read.layout.roles.parameters if column]
    texts = [
        text
        for column in columns or read.layout.roles.losses
        for text in list(column.cells.values())[:_SAMPLED_ROWS]
        if math.isfinite(float(text))
    ]
    texts = [text for text in texts if float(text)] or texts or ["0"]
    places, in_places = Counter(-last_place(text) for text in texts).most_common(1)[0]
    digits, in_digits = Counter(map(_significant, texts)).most_common(1)[0]
    scientific = all("e" in text.lower() for text in texts)
    if scientific or in_digits > in_places or places < 0:
        return counted(digits, "significant digit")
    return counted(places, "decimal") if places else "whole numbers"


def _significant(text: str) -> int:
    return max(1, len(text.lower().partition("e")[0].replace(".", "").lstrip("+-0")))


def difference(row: Row, columns: Sequence[str]) -> str:
    cells = zip(columns, row.theirs, row.ours, row.cells_agree, strict=True)
    parts = [
        f"{name} is {_theirs(text)} and should be {_like(value, text)}"
        for name, text, value, agrees in cells
        if not agrees
    ]
    return f"At step {row.step:,}, your {'; your '.join(parts[:_MOST_NAMED])}."


def _theirs(text: str) -> str:
    return show(float(text), 12) if len(text) > 24 else text.replace("-", "−", text[0] == "-")


def _like(value: float, text: str) -> str:
    """Our value, with enough digits to see how it differs from theirs."""
    if not math.isfinite(value):
        return "nan or inf, since the right run has broken down by then"
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    digits = magnitude - last_place(text) + 1 if float(text) else 0
    return show(value, min(max(digits, 4), 17))


def explanation(fits: Sequence[Mistake]) -> list[str]:
    if len(fits) == 1:
        return [fits[0].fix]
    return [
        f"{len(fits)} mistakes would each print exactly this. The likeliest comes first.",
        *(f"{fit.title}. {fit.fix}" for fit in fits),
    ]


def side_by_side(right: Agreement) -> tuple[tuple[str, ...], tuple[Row, ...]]:
    """The titles of what was printed, and each row beside the right one."""
    layout, program, cells = right.layout, right.program, right.cells
    mark = "′" if program.is_scaled and not program.prints_theta else ""
    titles = [*(symbol + mark for symbol in program.plan.problem.symbols), "loss"]
    columns = [*layout.roles.parameters, right.loss and right.loss.column]
    shown = [place for place, column in enumerate(columns) if column]
    texts = [column.cells for column in columns if column]
    rows = map(
        Row,
        layout.steps.tolist(),
        (tuple(each.get(row, "") for each in texts) for row in layout.rows.tolist()),
        map(tuple, cells.ours[:, shown].tolist()),
        map(tuple, cells.agree[:, shown].tolist()),
    )
    return tuple(titles[place] for place in shown), tuple(rows)


def each_parameter(right: Agreement) -> list[str]:
    """How each parameter's single steps compare with the right ones from the same points."""
    layout, cells, problem = right.layout, right.cells, right.program.plan.problem
    count = len(cells.ours)
    values, units = layout.values[:count], layout.units[:count]
    full = np.isfinite(values.sum(axis=1))
    single = np.flatnonzero(full[1:] & full[:-1] & (np.diff(layout.steps[:count]) == 1))
    if not single.size or cells.agree[single + 1, :-1].all():
        return []
    before, noise = values[single], cells.tolerance[single + 1, :-1] + units[single] / 2
    steps = compare(values[single + 1] - before, cells.ours[single + 1, :-1] - before, noise)
    named = sorted(zip(problem.symbols, steps, strict=True), key=lambda pair: pair[1].agrees)
    parts = "; ".join(f"{name}: {step.words}" for name, step in named[:_MOST_NAMED])
    if named[0][1].agrees:
        return []
    return [f"Your steps, against the right ones from the same points: {parts}."]
