"""What a check found."""

from dataclasses import dataclass
from typing import Literal

from descent_lab.engine.base.types import Floats, Ints

Verdict = Literal["match", "mistake", "unknown"]


@dataclass(frozen=True)
class Mistake:
    """A known mistake that reproduces the student's numbers."""

    id: str
    title: str
    fix: str


@dataclass(frozen=True, slots=True)
class Row:
    """One printed step. The tuples have one item for each of `Checked.columns`."""

    step: int
    theirs: tuple[str, ...]  # as printed; empty where nothing was
    ours: tuple[float, ...]  # in their units and cost; not finite once the right run has overflowed
    cells_agree: tuple[bool, ...]

    @property
    def agrees(self) -> bool:
        return all(self.cells_agree)


@dataclass(frozen=True, eq=False)
class Checked:
    """The verdict, and the evidence for it."""

    verdict: Verdict
    first_mismatch: int | None  # the start is step 0
    mistake: str | None  # the id of the first of `fits`
    fits: tuple[Mistake, ...]  # the likeliest first
    reading: str  # how the text was read
    headline: str
    detail: str
    # One item per printed step. NaN stands for what was not printed, or was nan or inf.
    steps: Ints
    theta: Floats  # in the data's own units
    loss: Floats  # under the settings' cost
    columns: tuple[str, ...]  # the quantities that were printed, such as θ₀, θ₁, loss
    rows: tuple[Row, ...]
