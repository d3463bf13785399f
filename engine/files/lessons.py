"""The built-in lessons and landscapes: experiment files named NUMBER-NAME.descent."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.experiment_file import SUFFIX, load_experiment
from descent_lab.engine.session.experiment import Experiment

RESOURCES = Path(__file__).parents[2] / "resources"
FIRST_LESSON = "line"
# The parts of the course, by the lesson that each begins with.
_PARTS = {
    FIRST_LESSON: "How descent works",
    "minima": "Descent in practice",
    "outliers": "Choosing a model",
}


@cache
def lesson_files(*folders: str) -> dict[str, Path]:
    """By name, in teaching order."""
    return {
        path.stem.split("-", 1)[1]: path
        for folder in folders or ("lessons", "landscapes")
        for path in sorted((RESOURCES / folder).glob(f"*{SUFFIX}"))
    }


def course() -> dict[str, list[str]]:
    """The names under each part's title, and then the landscapes."""
    parts: dict[str, list[str]] = {}
    title = ""
    for name in lesson_files("lessons"):
        parts.setdefault(title := _PARTS.get(name, title), []).append(name)
    return parts | {"Landscapes": [*lesson_files("landscapes")]}


def lesson_number(name: str) -> int | None:
    """Its place in the course, from 0. A landscape has none."""
    path = lesson_files("lessons").get(name)
    return int(path.stem.partition("-")[0]) if path else None


def load_lesson(name: str) -> Experiment:
    files = lesson_files()
    if (key := name.strip().lower().replace(" ", "-")) not in files:
        raise InputError(f"No lesson “{name[:40]}”. The lessons are {', '.join(files)}.", "lesson")
    return replace(load_experiment(files[key]), stage=None)
