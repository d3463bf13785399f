"""A check's result, for the terminal and for other programs."""

import math
from dataclasses import asdict
from typing import Any

from descent_lab.engine.checking.result import Checked


def as_json(checked: Checked) -> dict[str, Any]:
    differing = next((row for row in checked.rows if not row.agrees), None)
    return {
        "verdict": checked.verdict,
        "first_mismatch": checked.first_mismatch,
        "mistake": checked.mistake,
        "fits": [asdict(fit) for fit in checked.fits],
        "headline": checked.headline,
        "detail": checked.detail,
        "reading": checked.reading,
        "rows_compared": len(checked.rows),
        "rows_agreeing": sum(row.agrees for row in checked.rows),
        "first_difference": differing
        and [
            {"name": name, "printed": text, "expected": value if math.isfinite(value) else None}
            for name, text, value, agrees in zip(
                checked.columns,
                differing.theirs,
                differing.ours,
                differing.cells_agree,
                strict=True,
            )
            if not agrees
        ],
    }


def as_text(checked: Checked) -> str:
    return "\n\n".join(filter(None, (checked.headline, checked.detail, checked.reading)))
