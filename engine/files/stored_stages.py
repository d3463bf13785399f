"""A lesson's stages as a file has them: each gives only what differs from the file's own run."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from descent_lab.engine.files.records import to_json
from descent_lab.engine.session.experiment import Choice, Question, Rival, Stage
from descent_lab.engine.session.lesson_numbers import literal
from descent_lab.engine.settings.settings import Settings

Json = dict[str, Any]
_PROBLEM = ("formula", "table")


def _defaults(kind: Any) -> Json:
    return {field.name: to_json(field.default, lambda _: 0) for field in fields(kind)}


def _differing(entries: Json, base: Json) -> Json:
    return {name: value for name, value in entries.items() if value != base.get(name, ...)}


def _inherited(own: Json, base: Json) -> Json:
    """Another problem inherits nothing, and other settings resolve afresh."""
    if any(own.get(name) is not None for name in _PROBLEM):
        return own
    return {name: value for name, value in base.items() if name != "resolved" or not own} | own


def _changes(settings: Json, base: Json) -> Json:
    is_another = any(settings[name] != base[name] for name in _PROBLEM)
    changes = _differing(settings, _defaults(Settings) if is_another else base)
    return changes and changes | {"resolved": settings["resolved"]}


def shorten_stages(document: Json) -> None:
    def brief(entries: Json, kind: Any) -> Json:
        return _differing(entries, _defaults(kind))

    lesson = document["lesson"]
    for stage in lesson["stages"]:
        stage["rivals"] = [
            brief(rival | {"settings": _changes(rival["settings"], stage["settings"])}, Rival)
            for rival in stage["rivals"]
        ]
        stage["settings"] = _changes(stage["settings"], document["settings"])
        stage["view"] = _differing(stage["view"], document["view"])
        if question := stage["question"]:
            question["choices"] = [brief(choice, Choice) for choice in question["choices"]]
            stage["question"] = brief(question, Question)
    lesson["stages"] = [
        {name: value for name, value in brief(stage, Stage).items() if value != {}}
        for stage in lesson["stages"]
    ]


def complete_stages(document: Json) -> None:
    """Whatever is of the wrong kind is left as it is, to be refused by name."""

    def merge(record: Any, name: str, base: Any, how: Callable[[Json, Json], Json]) -> None:
        own = record.get(name, {}) if isinstance(record, dict) else None
        if isinstance(own, dict) and isinstance(base, dict):
            record[name] = how(own, base)

    def listed(record: Any, name: str) -> list[Any]:
        found = record.get(name) if isinstance(record, dict) else None
        return found if isinstance(found, list) else []

    _notes_as_a_stage(document)
    for stage in listed(document.get("lesson"), "stages"):
        merge(stage, "settings", document.get("settings"), _inherited)
        merge(stage, "view", document.get("view", {}), lambda own, base: base | own)
        for rival in listed(stage, "rivals"):
            merge(rival, "settings", stage.get("settings"), _inherited)


def _notes_as_a_stage(document: Json) -> None:
    """Before format 3, a lesson is notes and a question: one stage, which is already set up."""
    if not isinstance(lesson := document.get("lesson"), dict) or "stages" in lesson:
        return
    notes, question = lesson.pop("notes", ""), lesson.pop("question", None)
    if isinstance(notes, str):
        lesson.setdefault("summary", notes.partition("\n")[0])
        notes = literal(notes)
    if isinstance(question, dict):
        if isinstance(prompt := question.get("prompt"), str):
            question["prompt"] = literal(prompt)
        if isinstance(typed := question.get("quantity"), str):
            question["quantity"] = typed.replace("loss-change", "change").replace(
                "step-size", "step_size"
            )
    if notes or question:
        pins = document.get("pins")
        rivals = [
            {name: pin[name] for name in ("name", "settings") if name in pin}
            for pin in (pins if isinstance(pins, list) else ())
            if isinstance(pin, dict) and pin.get("visible", True) and not pin.get("branch")
        ]
        racing = document.get("racing", False)
        stage = {"text": notes, "question": question, "rivals": rivals, "racing": racing}
        lesson["stages"], document["stage"] = [stage], 0
