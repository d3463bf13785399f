"""What a check found."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.update_mistakes import Mistake

Verdict = Literal["match", "mistake", "unknown", "insufficient"]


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
    fits: tuple[Mistake, ...]  # the likeliest first
    reading: str  # how the text was read
    headline: str
    detail: str
    # One item per printed step. NaN stands for what was not printed, or was nan or inf.
    steps: Ints
    theta: Floats  # in the data's own units
    loss: Floats  # under the settings' cost
    columns: tuple[str, ...]  # the quantities that were printed, such as θ₀, θ₁, loss
    rows: tuple[Row, ...]  # those that were compared

    @property
    def first_wrong_row(self) -> Row | None:
        return next((row for row in self.rows if not row.agrees), None)

    @property
    def first_mismatch(self) -> int | None:
        """The start is step 0."""
        return row.step if (row := self.first_wrong_row) else None

    @property
    def mistake(self) -> str | None:
        return self.fits[0].id if self.fits else None

    def as_text(self) -> str:
        return "\n\n".join(filter(None, (self.headline, self.detail, self.reading)))

    def as_json(self) -> dict[str, Any]:
        row = self.first_wrong_row
        cells = row and zip(self.columns, row.theirs, row.ours, row.cells_agree, strict=True)
        return {
            "verdict": self.verdict,
            "first_mismatch": self.first_mismatch,
            "mistake": self.mistake,
            "fits": [{"id": fit.id, "title": fit.title, "fix": fit.fix} for fit in self.fits],
            "headline": self.headline,
            "detail": self.detail,
            "reading": self.reading,
            "rows_compared": len(self.rows),
            "rows_agreeing": sum(each.agrees for each in self.rows),
            "first_difference": cells
            and [
                {"name": name, "printed": text, "expected": value if math.isfinite(value) else None}
                for name, text, value, agrees in cells
                if not agrees
            ],
        }
