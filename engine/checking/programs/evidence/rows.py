"""Finds the whole table that a step's rows come from."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.references import Standard
from descent_lab.engine.checking.programs.evidence.study import Study

_WIDEST = 200


@dataclass(frozen=True, eq=False)
class Rows:
    """The data as it stood when the loop began."""

    whole: Standard  # on every row
    x_names: tuple[str, ...]  # one for each parameter
    y_name: str
    is_paired: bool  # each row that a step read has its own y


def _tables(study: Study) -> dict[int, list[tuple[str, Floats]]]:
    found: dict[int, list[tuple[str, Floats]]] = defaultdict(list)
    for variable, values in study.replayer.at_start().items():
        values = values.squeeze()
        if values.ndim == 1:
            found[len(values)].append((variable.name, values))
        for table, form in (
            ((values, "{}[:, {}]"), (values.T, "{}[{}]")) if values.ndim == 2 else ()
        ):
            if table.shape[1] <= _WIDEST:
                found[len(table)] += [
                    (form.format(variable.name, j), c) for j, c in enumerate(table.T)
                ]
    return found


def _keys(columns: list[Floats]) -> Floats:
    """One number for each row, which other rows are most unlikely to share."""
    weights = np.random.default_rng(5).uniform(1, 2, len(columns))
    return np.asarray(sum(weight * each for weight, each in zip(weights, columns, strict=True)))


def _found_in(column: Floats, values: Floats) -> Floats | None:
    """The column's own numbers for these, which nudging may have left slightly off."""
    room = 1e-6 * np.abs(values).max()
    if not all((np.abs(column - each) <= room).any() for each in values[[0, -1]]):
        return None  # as for most columns, which then need no sorting
    ordered = np.sort(column)
    near = ordered[np.minimum(np.searchsorted(ordered, values - room), len(ordered) - 1)]
    exact = ordered[np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)]
    near = np.where(exact == values, values, near)
    return near if (np.abs(near - values) <= room).all() else None


def find_rows(study: Study, reference: Standard) -> Rows | None:
    """None if the features are made on the way, so that no table holds them."""
    if reference.classes:
        return None
    seen = [each[:2000] for each in (*reference.design.T, reference.y)]
    unpaired = None
    for length, columns in sorted(_tables(study).items()):
        if length < max(reference.sizes) or length < 2:
            continue
        pool = [("1", np.ones(length)), *sorted(columns, key=lambda each: "[" in each[0])]
        pool += [
            (f"{name}^{k}", c**k) for name, c in columns[:8] for k in range(2, len(seen) - 1)[:8]
        ]
        names: list[str] = []
        chosen: list[Floats] = []
        read: list[Floats] = []
        for place, part in enumerate(seen):
            if place == len(seen) - 1:
                pool += [
                    (name, (c + 1) / 2) for name, c in columns if reference.model == "logistic"
                ]
            holding = [(n, c, own) for n, c in pool if (own := _found_in(c, part)) is not None]
            fitting = (
                (name, column, own)
                for name, column, own in holding
                if np.isin(_keys([*read, own]), _keys([*chosen, column])).all()
            )
            if not (match := next(fitting, None)):
                if holding and place == len(seen) - 1:
                    whole = reference.but(
                        design=np.column_stack(chosen), y=holding[0][1], sizes=(length,)
                    )
                    unpaired = unpaired or Rows(whole, tuple(names), holding[0][0], False)
                break
            names.append(match[0])
            chosen.append(match[1])
            read.append(match[2])
        else:
            whole = reference.but(
                design=np.column_stack(chosen[:-1]), y=chosen[-1], sizes=(length,)
            )
            return Rows(whole, tuple(names[:-1]), names[-1], True)
    return unpaired
