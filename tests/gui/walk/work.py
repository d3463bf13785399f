"""An experiment as named parts that can be compared by value, even after saving and reopening."""

from dataclasses import fields, is_dataclass, replace
from functools import lru_cache

from descent_lab.engine.data.table import Table
from descent_lab.engine.settings.settings import Settings

SETTINGS = frozenset(each.name for each in fields(Settings) if each.compare)


@lru_cache(64)
def _cells(table):
    return hash(
        tuple(
            (each.name, repr(each.values.tolist()), frozenset(each.texts.items()))
            for each in table.columns
        )
    )


def _by_value(part):
    if isinstance(part, Table):
        return f"{len(part)} rows, #{_cells(part)}"
    if isinstance(part, Settings):
        return settings_parts(part)
    if is_dataclass(part):
        return {name: _by_value(value) for name, value in vars(part).items()}
    return [*map(_by_value, part)] if isinstance(part, tuple) else part


@lru_cache(256)
def settings_parts(settings):
    parts = {name: _by_value(getattr(settings, name)) for name in SETTINGS}
    return parts | {name: sorted(parts[name] or ()) for name in ("hyper", "fixed")}


_lesson = lru_cache(4)(_by_value)


def parts_of(experiment):
    pins = [(pin.name, settings_parts(pin.settings)) for pin in experiment.pins if not pin.branch]
    return settings_parts(experiment.settings) | {
        "lesson": _lesson(experiment.lesson),
        "pins": pins,
        "trace": experiment.trace,
        "breakpoints": experiment.breakpoints,
    }


def parts_in(session):
    return parts_of(replace(session.experiment(), settings=session.settings))


def differences(before, after):
    return {name for name in before if before[name] != after[name]}


def words_in(part):
    """Every text that the author of a lesson wrote."""
    if isinstance(part, dict):
        skipped = ("settings", "view", "rivals", "plot", "plots", "controls", "tab", "hide")
        return words_in([value for name, value in part.items() if name not in skipped])
    if isinstance(part, list):
        return [text for each in part for text in words_in(each)]
    return [part.strip()] if isinstance(part, str) and part.strip() else []
