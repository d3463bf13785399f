import json
from dataclasses import replace
from pathlib import Path

import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.experiment_file import (
    load_experiment,
    read_experiment,
    save_experiment,
)
from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.answers import answer
from descent_lab.engine.session.lesson_numbers import StageNumbers

FIXTURES = Path(__file__).parents[2] / "fixtures"
TABLE = {"name": "t", "columns": [{"name": n, "values": ["1 2 4"]} for n in "xy"]}


def read(lesson, **entries):
    settings = {"formula": "x^2", "start": [8], "rate": 0.25, "resolved": {"stop": ["settled"]}}
    document = {"descent_lab_format": 3, "settings": settings, "lesson": lesson, "tables": [TABLE]}
    return read_experiment(json.dumps(document | entries).encode(), "mine")


def test_a_stage_gives_only_what_differs(tmp_path):
    rivals = [{"name": "b", "settings": {"start": [1]}}]
    stages = [
        {},
        {"settings": {"rate": 0.5}, "view": {"squares": True}, "rivals": rivals},
        {"settings": {"table": 0}},
    ]
    experiment = read({"stages": stages}, view={"log_loss": True})
    for _ in ("as written", "saved again"):
        same, faster, fit = experiment.lesson.stages
        assert (same.settings, same.settings.resolved.stop) == (experiment.settings, ("settled",))
        assert (faster.settings.start, faster.view.log_loss, faster.view.squares) == ((8,), 1, 1)
        assert (faster.rivals[0].settings.start, faster.rivals[0].settings.rate) == ((1,), 0.5)
        assert (fit.settings.formula, fit.settings.rate, len(fit.settings.table)) == (None, None, 3)
        save_experiment(path := tmp_path / "again.descent", experiment)
        experiment = load_experiment(path)
    assert json.loads(path.read_bytes())["lesson"]["stages"][0] == {}
    assert fit.settings.resolved.rate == Run(fit.settings).plan.first_rate


@pytest.mark.parametrize("name", lesson_files("lessons"))
def test_stages_survive_being_saved_from_any_other_run(tmp_path, name):
    def plain(stage):
        runs = [Run(each.settings).finish(0.002) for each in (stage, *stage.rivals)]
        ends = [run.steps(0, 0).loss[0] + run.after(0)[0].loss[-1] for run in runs]
        return replace(stage, settings=None, rivals=()), [r.name for r in stage.rivals], ends

    own, other = load_lesson(name), load_lesson("momentum")
    save_experiment(path := tmp_path / "a.descent", replace(other, lesson=own.lesson))
    assert [*map(plain, load_experiment(path).lesson.stages)] == [*map(plain, own.lesson.stages)]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_lesson_opens_as_one_stage(version):
    experiment = load_experiment(FIXTURES / f"format-{version}.descent")
    (stage,) = experiment.lesson.stages
    assert (experiment.stage, experiment.step, stage.is_focused) == (0, 25, False)
    assert stage.settings == experiment.settings
    run = Run(experiment.settings)
    run.advance(0, 3)
    assert answer(stage.question, StageNumbers(stage)) == (run.steps(3, 3).loss[0],)


def test_older_notes_keep_their_braces():
    question = {"prompt": "{x}?", "quantity": "step-size", "step": 1}
    (stage,) = read({"notes": "The set {x}", "question": question}).lesson.stages
    numbers = StageNumbers(stage)
    assert "".join(piece.text for piece in numbers.fill(stage.text, 0)) == "The set {x}"
    assert answer(stage.question, numbers) == (4,)


@pytest.mark.parametrize(
    ("lesson", "entries", "cause"),
    [
        ({"stages": [{"txet": ""}]}, {}, "txet"),
        ({"stages": [{"settings": {"rate": -1}}]}, {}, "rate"),
        ({"stages": [{"settings": 3, "rivals": [4]}]}, {}, "settings"),
        ({"stages": [{"hide": ["all"]}]}, {}, "hide"),
        ({"stages": [{"step": -1}]}, {}, "step"),
        ({"stages": [{}] * 41}, {}, "40 stages"),
        ({"stages": [{}]}, {"stage": 1}, "stage"),
        ({"stages": 7}, {}, "stages"),
        ({"notes": 7}, {}, "wrong kind"),
    ],
)
def test_a_damaged_lesson_is_refused(lesson, entries, cause):
    with pytest.raises(InputError, match=cause):
        read(lesson, **entries)
