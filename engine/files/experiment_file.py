"""The .descent file: one JSON document that holds an experiment and its data."""

import json
import json.scanner
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.table import Table
from descent_lab.engine.files.atomic import writing
from descent_lab.engine.files.format_1 import from_format_1
from descent_lab.engine.files.format_3 import from_format_3
from descent_lab.engine.files.format_4 import from_format_4
from descent_lab.engine.files.records import from_json, to_json
from descent_lab.engine.files.stored_stages import complete_stages, shorten_stages
from descent_lab.engine.files.stored_table import StoredTable, restore, store
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.experiment import COLOURS, MAX_BRANCHES, MAX_PINS, Experiment
from descent_lab.engine.settings.settings import MAX_STEPS, Settings

SUFFIX = ".descent"
FORMAT = 5
MAX_BYTES = 2 * 10**9  # the largest table that can be read, written out at full precision
_KEY = "descent_lab_format"
_MIGRATIONS = (1, from_format_1), (3, from_format_3), (4, from_format_4)


class _Decoder(json.JSONDecoder):
    """Works in Python: the C parser would stall the window for a second on a million labels."""

    def __init__(self) -> None:
        super().__init__(object_pairs_hook=lambda pairs: dict(pair for pair in pairs))
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]


def is_experiment(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save_experiment(path: Path, experiment: Experiment, progress: Progress = no_progress) -> None:
    with writing(path) as file:
        write_experiment(file, experiment, progress)


def write_experiment(
    file: IO[str], experiment: Experiment, progress: Progress = no_progress
) -> None:
    tables: dict[Table, int] = {}

    def number_of(table: Table) -> int:
        return tables.setdefault(table, len(tables))

    document = {_KEY: FORMAT, **to_json(_each_run(experiment.begun(), _resolved), number_of)}
    shorten_stages(document)
    if tables:
        document["tables"] = [to_json(store(table, progress), number_of) for table in tables]
    json.dump(document, file, indent=1, ensure_ascii=False, allow_nan=False)
    file.write("\n")
    if file.tell() > MAX_BYTES:
        raise InputError("The experiment would be over 2 GB, and too large to open again.")


def load_experiment(path: Path, progress: Progress = no_progress) -> Experiment:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is too large. The limit for an experiment is 2 GB.")
        return read_experiment(path.read_bytes(), path.name, progress)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None


def read_experiment(text: bytes, name: str, progress: Progress = no_progress) -> Experiment:
    try:
        document = json.loads(text, cls=_Decoder)
        del text
    except json.JSONDecodeError as error:
        raise _damaged(name, f"it stops making sense at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise _damaged(name, "it is not readable text") from None
    if (
        not isinstance(document, dict)
        or type(version := document.pop(_KEY, None)) is not int
        or version < 1
    ):
        raise InputError(f"{name} is not a Descent Lab experiment.")
    if version > FORMAT:
        raise InputError(
            f"{name} was saved by a newer Descent Lab (format {version}; this one reads "
            f"up to format {FORMAT}). Update Descent Lab to open it."
        )
    try:
        experiment = _experiment(document, progress)
        for last_to_need_it, migration in _MIGRATIONS:
            if version <= last_to_need_it:
                experiment = _each_run(experiment, migration)
        return experiment
    except InputError as error:
        raise _damaged(name, str(error).rstrip(".")) from None


def _each_run(experiment: Experiment, change: Callable[[Settings], Settings]) -> Experiment:
    pins = tuple(replace(pin, settings=change(pin.settings)) for pin in experiment.pins)
    stages = tuple(
        replace(
            stage,
            settings=change(stage.settings),
            rivals=tuple(replace(each, settings=change(each.settings)) for each in stage.rivals),
        )
        for stage in experiment.lesson.stages
    )
    lesson = replace(experiment.lesson, stages=stages)
    return replace(experiment, settings=change(experiment.settings), pins=pins, lesson=lesson)


def _resolved(settings: Settings) -> Settings:
    try:
        return Plan(settings).as_resolved()
    except InputError:  # settings that can't run have no numbers to keep
        return settings


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name} is damaged: {cause}.")


def _experiment(document: dict[str, Any], progress: Progress) -> Experiment:
    stored = from_json(tuple[StoredTable, ...], document.pop("tables", []), (), "tables")
    tables = [restore(table, progress) for table in stored]
    complete_stages(document)
    experiment: Experiment = from_json(Experiment, document, tables, "experiment")
    pins = experiment.pins
    if experiment.stage not in (None, *range(len(experiment.lesson.stages))):
        raise InputError("it is at a stage that its lesson does not have")
    branches = sum(pin.branch for pin in pins)
    if branches > MAX_BRANCHES or len(pins) - branches > MAX_PINS:
        raise InputError("it has too many pinned runs")
    steps = [experiment.step, *(pin.step for pin in pins)]
    if not all(0 <= step <= MAX_STEPS for step in steps):
        raise InputError("a step is out of range")
    if not all(0 <= colour < COLOURS for colour in (experiment.colour, *(p.colour for p in pins))):
        raise InputError("a colour is out of range")
    return experiment
