"""From arguments to an experiment."""

from argparse import Namespace
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import choose_columns
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.files.experiment_file import is_experiment, load_experiment
from descent_lab.engine.files.lessons import FIRST_LESSON, load_lesson
from descent_lab.engine.problems.build import fitting_start
from descent_lab.engine.session.experiment import Breakpoint, Experiment, settings_for_data
from descent_lab.engine.settings.parsing import parse_pair, parse_setting
from descent_lab.engine.settings.settings import Settings

if TYPE_CHECKING:
    from descent_lab.engine.data.reading.reader import Reading

_PLAIN_SETTINGS = (
    "model cost l2 scale degree rate start steps optimizer schedule decay decay_every batch seed"
)


@dataclass(frozen=True)
class Source:
    experiment: Experiment
    path: Path | None = None
    reading: "Reading | None" = None


def open_source(arguments: Namespace) -> Source:
    source = _as_given(arguments)
    experiment = source.experiment
    changes = _changes(arguments, experiment.settings)
    if source.reading and changes.get("rate") is not None:
        changes.setdefault("scale", "none")  # a rate of one's own is meant for the raw features
    if changes:
        settings = experiment.settings.but(**changes)
        if "start" not in changes and changes.keys() & {"x", "y", "degree", "intercept"}:
            settings = fitting_start(settings)
        experiment = replace(experiment, settings=settings, step=0)
    if arguments.until is not None:
        breakpoints = (*experiment.breakpoints, Breakpoint(arguments.until))
        experiment = replace(experiment, breakpoints=breakpoints)
    return replace(source, experiment=experiment)


def _as_given(arguments: Namespace) -> Source:
    given = sum(
        value is not None for value in (arguments.file, arguments.lesson, arguments.formula)
    )
    if given > 1 or (not given and arguments.command):
        raise InputError("Give one source: a file, --lesson NAME or --formula TEXT.")
    options = ReadOptions(**{f.name: getattr(arguments, f.name) for f in fields(ReadOptions)})
    if arguments.file and not is_experiment(arguments.file):
        from descent_lab.engine.data.reading.reader import read_file

        wanted = [name for name in (*(arguments.x or ()), arguments.y) if name]
        reading = read_file(arguments.file, options, wanted=wanted)
        return Source(Experiment(settings_for_data(reading.table)), arguments.file, reading)
    if options != ReadOptions():
        raise InputError("--sheet, --separator and the other reading options need a data file.")
    if arguments.file:
        return Source(load_experiment(arguments.file), arguments.file)
    if arguments.formula is not None:
        return Source(Experiment(Settings(formula=arguments.formula)))
    return Source(load_lesson(FIRST_LESSON if arguments.lesson is None else arguments.lesson))


def _changes(arguments: Namespace, base: Settings) -> dict[str, Any]:
    typed = vars(arguments)
    changes = {
        name: parse_setting(name, typed[name])
        for name in _PLAIN_SETTINGS.split()
        if typed[name] is not None
    }
    if arguments.x or arguments.y is not None:
        changes |= {"x": tuple(arguments.x or base.x), "y": arguments.y or base.y}
        if base.table:
            x, y = choose_columns(base.table, changes["x"], changes["y"])
            changes |= {"x": tuple(column.name for column in x), "y": y.name}
    if arguments.no_intercept:
        changes["intercept"] = False
    if arguments.no_shuffle:
        changes["shuffle"] = False
    if arguments.stop:
        changes["stop"] = _stop_rules(arguments.stop)
    if hyper := dict(parse_pair(text, "hyper", "beta=0.9") for text in arguments.hyper or ()):
        kept = base.hyper if changes.get("optimizer", base.optimizer) == base.optimizer else ()
        changes["hyper"] = tuple((dict(kept) | hyper).items())
    return changes


def _stop_rules(typed: list[str]) -> tuple[tuple[str, float], ...] | None:
    match [text.strip().lower() for text in typed]:
        case ["none"]:
            return ()
        case ["auto"]:
            return None
    return tuple(dict(parse_pair(text, "stop", "loss-change=1e-8") for text in typed).items())
