"""From options to an experiment."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from descent_lab.engine.api.options import Options
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.dataset import choose_columns
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.files.experiment_file import is_experiment, load_experiment, read_experiment
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.optimizers.typed import TYPED
from descent_lab.engine.problems.build import fitting_start
from descent_lab.engine.session.experiment import Breakpoint, Experiment, settings_for_data
from descent_lab.engine.settings.parsing import parse_pair, parse_setting
from descent_lab.engine.settings.settings import Settings

STANDARD_INPUT = Path("-")
_CHANGE_THE_PARAMETERS = {"x", "y", "model", "degree", "interactions", "intercept"}


@dataclass(frozen=True)
class Source:
    """An experiment, and the file that it came from if there is one."""

    experiment: Experiment
    path: Path | None = None
    is_data: bool = False  # it is new, made from data alone
    second_path: Path | None = None


def open_source(
    options: Options, default_lesson: str | None = None, progress: Progress = no_progress
) -> Source:
    source = _as_given(options, default_lesson, progress)
    experiment = source.experiment
    changes = _changes(options, experiment.settings)
    if source.is_data and changes.get("rate") is not None:
        changes.setdefault("scale", "none")  # a rate of one's own is meant for the raw features
    if changes:
        settings = experiment.settings.but(**changes)
        if "start" not in changes and changes.keys() & _CHANGE_THE_PARAMETERS:
            settings = fitting_start(settings)
        experiment = replace(experiment, settings=settings, step=0).begun()
    if options.until is not None:
        breakpoints = (*experiment.breakpoints, Breakpoint(options.until))
        experiment = replace(experiment, breakpoints=breakpoints)
    return replace(source, experiment=experiment)


def _as_given(options: Options, default_lesson: str | None, progress: Progress) -> Source:
    file, sources = options.file, (options.file, options.columns, options.lesson, options.formula)
    given = sum(source is not None for source in sources)
    if given > 1 or not (given or default_lesson):
        raise InputError("Give one source: a file, --lesson NAME or --formula TEXT.")
    files = [path for path in (file, options.second_file) if path]
    if len(files) > 1:
        check_are_data(files)
    if options.columns is not None or (file and file != STANDARD_INPUT and not is_experiment(file)):
        from descent_lab.engine.data.reading.paired import read_files
        from descent_lab.engine.data.reading.reader import read_columns

        if file:
            wanted = [name for name in (*options.x, options.y) if name]
            reading = read_files(files, options.reading, progress, wanted)
        else:
            assert options.columns is not None
            reading = read_columns(options.columns, options.reading)
        y = reading.target
        if y and options.x:
            x_columns, y_column = choose_columns(reading.table, options.x, y)
            y = None if y_column in x_columns else y
        settings = settings_for_data(reading.table, y=y)
        return Source(Experiment(settings), file, True, options.second_file)
    if options.reading != ReadOptions():
        raise InputError("--sheet, --separator and the other reading options need a data file.")
    if file == STANDARD_INPUT:
        return Source(read_experiment(sys.stdin.buffer.read(), "The input"))
    if file:
        return Source(load_experiment(file, progress), file)
    if options.formula is not None:
        return Source(Experiment(Settings(formula=options.formula)))
    return Source(load_lesson(default_lesson or "" if options.lesson is None else options.lesson))


def check_are_data(files: Sequence[Path]) -> None:
    for file in files:
        if file == STANDARD_INPUT or is_experiment(file):
            raise InputError(f"Only data files can be read side by side, and {file.name} is not.")


def _changes(options: Options, base: Settings) -> dict[str, Any]:
    changes = {name: parse_setting(name, text) for name, text in options.settings.items()}
    if options.x or options.y is not None:
        changes |= {"x": tuple(options.x or base.x), "y": options.y or base.y}
        if base.table:
            x, y = choose_columns(base.table, changes["x"], changes["y"])
            changes |= {"x": tuple(column.name for column in x), "y": y.name}
    if options.fix:
        changes["fixed"] = parse_setting("fixed", ";".join(options.fix))
    if options.interactions:
        changes["interactions"] = True
    if options.no_intercept:
        changes["intercept"] = False
    if options.no_shuffle:
        changes["shuffle"] = False
    if options.stop:
        changes["stop"] = _stop_rules(options.stop)
    if "steps" in changes and base.decay_steps is None:  # a cosine falls over the steps asked for
        changes.setdefault("decay_steps", None)
    if options.rule is not None:
        if changes.setdefault("optimizer", TYPED) != TYPED:
            raise InputError("Give either an optimizer or a rule, not both.", "rule")
        changes["typed_rule"] = options.rule
    if options.hyper:
        changes["hyper"] = _hyperparameters(options.hyper, base, changes)
    return changes


def _hyperparameters(
    typed: Sequence[str], base: Settings, changes: dict[str, Any]
) -> tuple[tuple[str, float], ...]:
    optimizer = changes.get("optimizer", base.optimizer)
    kept = base.hyper if optimizer == base.optimizer and "typed_rule" not in changes else ()
    given = (parse_pair(text, "hyper", "beta=0.9", cased=optimizer == TYPED) for text in typed)
    return tuple((dict(kept) | dict(given)).items())


def _stop_rules(typed: Sequence[str]) -> tuple[tuple[str, float], ...] | None:
    match [text.strip().lower() for text in typed]:
        case ["none"]:
            return ()
        case ["auto"]:
            return None
    return tuple(dict(parse_pair(text, "stop", "loss-change=1e-8") for text in typed).items())
