"""How far the user has got in each lesson, from one launch to the next."""

import json
from contextlib import suppress
from zlib import crc32

from descent_lab.engine.session.experiment import Lesson
from descent_lab.gui.preferences import Preferences


def _key(lesson: Lesson) -> str:
    """By its titles, so that progress follows a file that is moved or corrected."""
    titles = "\n".join([lesson.title, *(stage.title for stage in lesson.stages)])
    return f"progress/{crc32(titles.encode(errors='replace')):08x}"


def progress_in(lesson: Lesson) -> tuple[int, set[int]]:
    """The stage that the user was last at, and those that they have done."""
    places = range(len(lesson.stages))
    with suppress(ValueError, TypeError):
        stage, *done = json.loads(Preferences().get(_key(lesson), ""))
        return places.index(stage), {place for place in places if place in done}
    return 0, set()


def remember_progress(lesson: Lesson, stage: int, done: set[int]) -> None:
    Preferences().set(_key(lesson), json.dumps([stage, *sorted(done)]))
