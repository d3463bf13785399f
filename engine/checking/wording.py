"""A check's findings in sentences."""

import math
from collections import Counter
from collections.abc import Sequence

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.checking.compare import FLOAT32, UNSTABLE, Agreement
from descent_lab.engine.checking.labels import UNLABELLED
from descent_lab.engine.checking.result import Mistake, Row
from descent_lab.engine.checking.trace import Trace, last_place

_MOST_NAMED = 5
_SAMPLED_ROWS = 200

ROUNDING = {
    FLOAT32: "Your program seems to work in float32, so its last digits differ from ours.",
    UNSTABLE: "This run magnifies rounding error, so no two programs agree in every digit. Yours "
    "stays as close as that allows.",
}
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
PROVES_LITTLE = "So few digits could agree by chance."
ONLY_LOSS_PRINTED = "Only the loss was compared. Print the parameters for a surer check."
ONLY_THE_START = "That is only the start, so it says nothing about your updates."
NOT_THE_LOSS = "That explains your parameters but not your loss, so check that too."
NO_RATE = "No rate is set, so one was chosen automatically. Set the rate that you used."


def reading(trace: Trace, read: Agreement) -> str:
    layout, program = read.layout, read.comparer.program
    used = [
        (column, symbol)
        for column, symbol in zip(
            layout.roles.parameters, program.plan.problem.symbols, strict=True
        )
        if column
    ]
    parts = [f"{column.name} is {symbol}" for column, symbol in used]
    parts[_MOST_NAMED:] = ["and so on"] * (len(parts) > _MOST_NAMED)
    if program.prints_scaled and parts:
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
        if 0 < abs(float(text)) < math.inf
    ]
    places, in_places = Counter(-last_place(text) for text in texts or ["0"]).most_common(1)[0]
    digits, in_digits = Counter(map(_significant, texts or ["0"])).most_common(1)[0]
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
