"""Restates a program's descent as our own settings, for the plots and the diagnosis."""

import re
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.programs.evidence.references import Own, Reference, Standard
from descent_lab.engine.checking.programs.evidence.rows import Rows
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.data.table import table_of
from descent_lab.engine.formulas.display import display
from descent_lab.engine.problems.build import problem_for
from descent_lab.engine.settings.settings import MAX_STEPS, Settings

_SCALES = {"half-mse": (1, 0), "mse": (2, 0), "half-sse": (1, 1), "sse": (2, 1)}


@dataclass(frozen=True, eq=False)
class Restated:
    """Our theta is the program's point indexed by `order`."""

    settings: Settings
    order: Ints
    scale: float  # our cost over the reference's
    is_same_run: bool  # running the settings repeats the program's own steps


def restate(
    study: Study, reference: Reference, fitted: Fitted | None, rows: Rows | None, steps: int
) -> Restated | None:
    """None if the engine has no such problem."""
    try:
        if isinstance(reference, Standard):
            found = _fit(study, reference, fitted, rows)
        else:
            found = _formula(study, reference) if isinstance(reference, Own) else None
        if not found:
            return None
        settings, order, scale = found
        settings = settings.but(start=tuple(study.points[0][order].tolist()), stop=())
        settings = settings.but(steps=min(steps, MAX_STEPS))
        if fitted and fitted.rate:
            rate = fitted.rate / (
                scale if fitted.optimizer in ("gd", "momentum", "nesterov") else 1
            )
            rule = {"optimizer": fitted.optimizer, "hyper": tuple(fitted.hyper.items())}
            settings = settings.but(rate=float(f"{rate:.5g}"), **rule)
        if problem_for(settings).size != len(order):
            return None
    except InputError:
        return None
    is_our_rule = bool(fitted and fitted.rate and not fitted.variation)
    return Restated(settings, order, scale, is_our_rule and not reference.is_batched)


def _fit(
    study: Study, reference: Standard, fitted: Fitted | None, rows: Rows | None
) -> tuple[Settings, Ints, float] | None:
    if reference.classes:
        return None
    if rows and (reference.is_batched or len(rows.whole.y) == len(reference.y)):
        reference, names, y_name = rows.whole, list(rows.x_names), rows.y_name
    elif reference.is_batched:
        return None
    else:
        names, y_name = [f"x{place + 1}" for place in range(reference.design.shape[1])], "y"
    count, ones = len(reference.y), reference.intercepts[:1].tolist()
    places = [place for place in range(len(names)) if place not in ones]
    if not places or (reference.model == "logistic" and not np.isin(reference.y, (0, 1)).all()):
        return None
    powers = _as_powers(reference.design, places)
    places = powers or places
    if len({name.lower() for name in (*names, y_name)}) <= len(names):
        names, y_name = [f"x{place + 1}" for place in range(len(names))], "y"
    columns = {
        names[place]: reference.design[:, place] for place in places[: 1 if powers else None]
    }
    cost, scale = reference.cost, 1.0
    if cost == "half-mse" and fitted and fitted.rate:
        for name, (factor, summed) in _SCALES.items():
            if np.isclose(
                study.clues.rates or study.clues.numbers,
                fitted.rate / factor / count**summed,
                1e-4,
                0,
            ).any():
                cost, scale = name, factor * count**summed
                break
    penalties = {
        name: np.broadcast_to(getattr(reference, name), len(names)) for name in ("l2", "l1")
    }
    if any(each[ones].any() for each in penalties.values()):
        return None  # the engine never penalises an intercept
    settings = Settings(
        table=table_of(study.program.path.name, {**columns, y_name: reference.y}),
        x=tuple(columns),
        y=y_name,
        model=reference.model,
        cost=cost,
        delta=reference.delta,
        degree=len(powers) or 1,
        intercept=bool(ones),
        l2=float(f"{penalties['l2'].max() * count * scale:.5g}"),
        l1=float(f"{penalties['l1'].max() * count * scale:.5g}"),
    )
    return settings, np.array([*ones, *places]), scale


def _as_powers(design: Floats, places: list[int]) -> list[int]:
    """The columns x, x², … in that order, if that is what they are."""
    for base in places if 1 < len(places) <= 15 else ():
        found = [
            next((p for p in places if np.allclose(design[:, p], design[:, base] ** k, 1e-9)), None)
            for k in range(1, len(places) + 1)
        ]
        if set(found) == set(places):
            return [each for each in found if each is not None]
    return []


def _formula(study: Study, reference: Own) -> tuple[Settings, Ints, float] | None:
    replayer = study.replayer
    names = [each if re.fullmatch(r"[a-df-z]", each) else "" for each in replayer.labels]
    if not all(names):
        names = list("xy"[: len(names)]) if len(names) < 3 else [f"x{n}" for n in range(len(names))]
    held = [replayer.split(names)]
    reply = replayer.ask(
        1, held=held, traced=(reference.key,), extras=reference.extras, symbolic=True
    )
    texts = reply["traces"][0].get(reference.key) if reply["traces"] else None
    if not isinstance(texts, list) or not texts or reference.form != "last":
        return None
    tree = problem_for(Settings(formula=re.sub(r"\(([\d.]+?)(?:\.0)?\)", _bare, texts[-1]))).tree
    assert tree
    problem = problem_for(settings := Settings(formula=display(tree)))
    if set(problem.names) != set(names):
        return None
    order, points = np.array([names.index(name) for name in problem.names]), study.held_points
    is_same = np.allclose(problem.losses(points[:, order]), reference.values(points), 1e-9, 1e-12)
    return (settings, order, 1.0) if is_same else None


def _bare(number: re.Match[str]) -> str:
    """Shorter, since a formula's length is limited. A function keeps its brackets."""
    before = number.string[number.start() - 1 : number.start()]
    return number[0] if before.isalnum() else number[1]
