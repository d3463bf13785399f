"""Restates a curve fit as a typed model, so that it can be drawn with its data."""

import re
from contextlib import suppress

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.as_settings import Restated
from descent_lab.engine.checking.programs.evidence.references import Own
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.data.table import table_of
from descent_lab.engine.formulas.display import display
from descent_lab.engine.problems.build import problem_for
from descent_lab.engine.problems.typed_formula import MAX_PARAMETERS, typed_formula
from descent_lab.engine.settings.settings import MAX_STEPS, Settings

_NUMBER = re.compile(r"\((-?\d[\d.]*(?:e[-+]?\d+)?)\)")  # as the probe writes one
_MOST_ROWS = 5000
_COSTS = ("half-mse", "mse", "half-sse", "sse")


def restate_curve(
    study: Study, reference: Own, fitted: Fitted | None, rate: float | None, steps: int
) -> Restated | None:
    """None unless the model, with a squared error, gives the reference's own values."""
    labels = study.replayer.labels
    is_plain = all(re.fullmatch(r"[a-df-wzA-Z]\d?", each) for each in labels)
    names = labels if is_plain else [f"p{place + 1}" for place in range(len(labels))]
    for residual in study.residuals[:3] if len(labels) <= MAX_PARAMETERS else ():
        with suppress(InputError):
            settings = _from_rows(study, _row_texts(study, residual, names))
            if not settings or {*problem_for(settings).names} != {*names}:
                continue
            order = np.array([names.index(name) for name in problem_for(settings).names])
            settings = settings.but(start=tuple(study.points[0][order].tolist()), stop=())
            points, wanted = study.held_points, fitted.rate / rate if fitted and rate else 1.0
            values, found = reference.values(points), []
            for cost in _COSTS:
                ratios = problem_for(settings.but(cost=cost)).losses(points[:, order]) / values
                if np.allclose(ratios, ratios[0], 1e-7, 0):
                    found.append((abs(np.log(ratios[0] / wanted)), cost, float(ratios[0])))
            if found:
                _, cost, scale = min(found)
                settings = settings.but(cost=cost, steps=min(max(steps, 1), MAX_STEPS))
                if fitted and fitted.rate and fitted.optimizer == "gd":
                    settings = settings.but(rate=float(f"{fitted.rate / scale:.5g}"))
                return Restated(settings, order, scale, False)
    return None


def _row_texts(study: Study, residual: Own, names: list[str]) -> list[str]:
    """Each row's error, as a formula in the parameters."""
    if np.size(study.traces[0].get(residual.key, ())) > _MOST_ROWS:
        return []
    replayer = study.replayer
    reply = replayer.ask(1, held=[replayer.split(names)], traced=(residual.key,), symbolic=True)
    texts = reply["traces"][0].get(residual.key) if reply["traces"] else None
    return texts if isinstance(texts, list) else []


def _from_rows(study: Study, texts: list[str]) -> Settings | None:
    """The rows' formulas differ only in their numbers. Those that differ are the data."""
    rows = [_NUMBER.split(text) for text in texts]
    if len(rows) < 2 or len({tuple(each[::2]) for each in rows}) > 1 or len(rows[0]) < 5:
        return None
    between, columns = rows[0][::2], [*np.array([each[1::2] for each in rows], dtype=float).T]
    if between[-1] == ")" and between[-2].endswith("-"):  # model − y
        y, between = columns.pop(), [*between[:-2], f"{between[-2][:-1]})"]
    elif between[0] == "(" and between[1].startswith("-"):  # y − model
        y, between = columns.pop(0), [f"({between[1][1:]}", *between[2:]]
    else:
        return None
    features: list[Floats] = []
    parts = [_as_text(column, features) for column in columns]
    model = "".join(f"{text}{part}" for text, part in zip(between, [*parts, ""], strict=True))
    if not features:
        return None
    named = {
        variable.name: values.ravel()
        for variable, values in study.replayer.at_start().items()
        if variable.size == len(y)
    }
    usual = [*(f"x{place + 1}" for place in range(len(features))), "y"]
    names = [
        next((name for name, own in named.items() if np.array_equal(own, column)), default)
        for column, default in zip([*features, y], usual, strict=True)
    ]
    names = names if len({name.lower() for name in names}) == len(names) else usual
    table = table_of(study.program.path.name, dict(zip(names, [*features, y], strict=True)))
    model = display(typed_formula(model, len(features)).tree)
    return Settings(table=table, x=tuple(names[:-1]), y=names[-1], model=model)


def _as_text(column: Floats, features: list[Floats]) -> str:
    """A constant, a feature that has been met or a power of one, or else a new feature."""
    if not np.ptp(column):
        return f"({column[0].item()!r})"
    for place, feature in enumerate(features):
        for sign, power in ((1, 1), (-1, 1), (1, 2), (1, 3)):
            if np.allclose(column, sign * feature**power, 1e-12, 0):
                return f"({'-' * (sign < 0)}x{place + 1}{f'^{power}' * (power > 1)})"
    features.append(column)
    return f"(x{len(features)})"
