import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.linear import scaling
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Breakpoint, Experiment, Lesson
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import textbook

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format-1.descent"
DAYS = np.array([19000, 19001.5, 19004, 19007, 19008])
SIZES, PRICES = np.array([1.5, 2.25, 4, 5.5, 0.1 + 0.2]), np.array([4, 5.5, 9.25, 12, 1.5])


def theta_at(settings, step):
    run = Run(settings)
    run.advance(0, step)
    return run.steps(step, step).theta[0]


def test_format_1_still_holds_what_it_held():
    experiment = load_experiment(FIXTURE)
    table = experiment.settings.table
    assert experiment.breakpoints == (Breakpoint("loss < 0.1"), Breakpoint("flips > 0", False))
    assert experiment.lesson.stages[0].text == "Notes stay <i>text</i>.\nSecond line: θ₀"
    assert (experiment.step, experiment.racing, experiment.view.log_loss) == (25, True, True)
    assert [pin.branch for pin in experiment.pins] == [False, True, False]
    assert experiment.pins[0].settings.table is table
    assert [column.kind for column in table.columns[1:4]] == ["date", "number", "text"]
    assert table.columns[3].texts == {0: "Århus", 1: "<b>Bonn</b>", 3: "=1+1"}
    assert (table.lines.tolist(), table.totals) == ([3, 4, 5, 7, 8, 9, 11], {6})
    assert select(table).x_names == ("day",)
    assert select(table, ["m²"]).x[:, 0].tolist() == SIZES.tolist()


def test_format_1_still_gives_the_same_numbers():
    experiment = load_experiment(FIXTURE)
    x = np.column_stack([DAYS, SIZES])
    mean, spread = x.mean(axis=0), x.std(axis=0)
    rows = np.column_stack([np.ones(5), (x - mean) / spread])
    rates = [(0.1 if k < 10 else 0.05) * 0.8 ** (k // 7) for k in range(25)]
    start = [1 + 0.5 * mean[1], 0, 0.5 * spread[1]]
    end = textbook("momentum", lambda p, _: (rows @ p - PRICES) @ rows / 5, start, rates, beta=0.5)[
        -1
    ]
    expected = [end[0] - end[1:] @ (mean / spread), *end[1:] / spread]
    assert theta_at(experiment.settings, 25) == pytest.approx(expected, rel=1e-9)
    noisy, _, bowl = experiment.pins
    assert theta_at(bowl.settings, bowl.step) == pytest.approx([0.8**5, 0.4**5])
    # Recorded when the format was fixed: the random start and the shuffles are part of it.
    assert theta_at(noisy.settings, noisy.step) == pytest.approx([0.9856702, 2.046591004], rel=1e-6)


RUNS = [*map(json.loads, FIXTURE.with_name("format-1-runs.jsonl").read_text("utf-8").splitlines())]


@pytest.mark.parametrize("saved", RUNS, ids=range(len(RUNS)))
def test_format_1_runs_keep_their_automatic_choices(tmp_path, saved):
    """Each line is a format 1 file, with the numbers that the release which saved it gave."""
    (path := tmp_path / "old.descent").write_text(json.dumps(saved["file"]), "utf-8")
    for _ in ("as it was", "saved again"):
        experiment = load_experiment(path)
        run = Run(experiment.settings).finish()
        assert run.plan.first_rate == saved["rate"]
        assert run.last == pytest.approx(experiment.step, abs=2)
        end = run.steps(run.last, run.last)
        assert end.theta[0] == pytest.approx(saved["theta"], rel=1e-5, abs=1e-7)
        assert end.loss[0] == pytest.approx(saved["loss"], rel=1e-5, abs=1e-9)
        save_experiment(path, experiment)


def holds(saved, kept):
    """Every entry that was kept is saved again, beside any that have been added since."""
    if isinstance(kept, dict):
        return all(holds(saved[key], value) for key, value in kept.items())
    if isinstance(kept, list):
        return len(saved) == len(kept) and all(map(holds, saved, kept))
    return saved == kept


@pytest.mark.parametrize(("source", "kept"), [(1, 2), (2, 2), (3, 3), (4, 4), (5, 5)])
def test_a_file_saves_as_it_was_loaded(tmp_path, source, kept):
    loaded = load_experiment(FIXTURE.with_name(f"format-{source}.descent"))
    save_experiment(path := tmp_path / "again.descent", loaded)
    expected = json.loads(FIXTURE.with_name(f"format-{kept}.descent").read_bytes())
    del expected["lesson"]  # which has become a stage
    assert holds(json.loads(path.read_bytes()), expected | {"descent_lab_format": 5})


@pytest.mark.parametrize("degree", [1, 3, 15])
def test_a_reopened_run_shares_its_best_fit_with_one_at_another_rate(tmp_path, degree):
    settings = load_lesson("two-moons").settings.but(degree=degree, l2=1.0)
    save_experiment(path := tmp_path / "run.descent", Experiment(settings))
    run = Run(load_experiment(path).settings)
    assert Run(run.settings.but(rate=0.01)).problem is run.problem


def test_format_3_still_gives_the_same_numbers():
    experiment = load_experiment(FIXTURE.with_name("format-3.descent"))
    noise = 0.25 * np.random.RandomState([7, 0]).standard_normal((30, 2))
    rates = [0.02 * (k + 1) for k in range(5)]
    rates += [0.05 * (1 + np.cos(np.pi * k / 35)) for k in range(25)]
    theta, v = np.array([2.0, 1.0]), 0
    for rate, added in zip(rates, noise, strict=True):
        v = 0.5 * v + [2, 6] * theta + added
        theta = np.clip(theta - rate * v, -0.25, 3)
    assert theta_at(experiment.settings, experiment.step) == pytest.approx(theta, rel=1e-12)
    assert (experiment.settings.rule.title, experiment.view.loss_axis) == ("Boxed in", "epochs")


@pytest.mark.parametrize(("version", "exact", "jitters_on"), [(3, False, True), (4, True, False)])
def test_each_format_keeps_its_own_solver_and_stop(tmp_path, version, exact, jitters_on):
    def saved_again(**settings):
        path = tmp_path / "run.descent"
        path.write_text(json.dumps({"descent_lab_format": version, "settings": settings}))
        save_experiment(path, load_experiment(path))
        return load_experiment(path).settings

    unit = np.sqrt(2.0)
    newton = saved_again(formula="x^2", start=[3], optimizer="newton")
    expected = 0 if exact else 3 - 6 / unit / (2 / unit / unit) / unit
    assert theta_at(newton, 1).tolist() == [expected]
    noisy = Run(saved_again(formula="x^2", noise=0.1))
    assert (noisy.advance(0, 50_000)[0] == 50_000) == jitters_on


@pytest.mark.parametrize("name", ["format-4-repeated-terms", "format-5"])
def test_a_run_that_was_saved_with_repeated_terms_keeps_them_until_it_is_changed(name):
    experiment = load_experiment(FIXTURE.with_name(f"{name}.descent"))
    # As the release that saved it gave them.
    expected = [-7.662866484, 1.831889901, 0.3681733337, 1.628657478, 1.831889901, 0.3681733337]
    assert theta_at(experiment.settings, experiment.step) == pytest.approx(expected, rel=1e-8)
    assert Run(experiment.settings.but(degree=5)).problem.size == 4


def test_format_4_still_gives_the_same_numbers():
    experiment = load_experiment(FIXTURE.with_name("format-4.descent"))
    x = 3.0
    for _ in range(experiment.step):
        x -= 0.5 * ((4 * x**3 - 1) / (12 * x * x))
    assert theta_at(experiment.settings, experiment.step) == pytest.approx([x], rel=1e-14)


def test_better_automatic_choices_leave_a_saved_run_alone(tmp_path, monkeypatch):
    x = np.arange(1.0, 9)
    table = table_of("t", {"x": x, "y": x**2})
    settings = Settings(table=table, degree=3, scale="auto", start="random", steps=40)
    before = theta_at(settings, 40)
    save_experiment(path := tmp_path / "run.descent", Experiment(settings))
    monkeypatch.setattr("descent_lab.engine.runs.auto_rate._SHARE", 0.01)
    monkeypatch.setattr(scaling, "_WORST_CONDITION", 1e30)
    monkeypatch.setattr(Fit, "random_start", lambda self, draws: draws)
    loaded = load_experiment(path).settings
    assert (loaded.rate, loaded.scale, loaded.start) == (None, "auto", "random")
    assert theta_at(loaded, 40).tolist() == before.tolist()
    assert Run(loaded.but(degree=2)).plan.scale == "standard"  # a change chooses afresh


@settings(max_examples=25, deadline=None)
@given(
    st.lists(st.floats(allow_infinity=False), max_size=9),
    st.text(st.characters(exclude_categories=["Cs"])),
)
def test_any_numbers_and_text_come_back_exactly(tmp_path_factory, values, text):
    path = tmp_path_factory.getbasetemp() / "any.descent"
    save_experiment(
        path, Experiment(Settings(table=table_of(text, {text: values * 120})), Lesson(text))
    )
    loaded = load_experiment(path)
    (column,) = loaded.settings.table.columns
    assert (loaded.lesson.title, column.name) == (text, text)
    assert np.array_equal(column.values, values * 120, equal_nan=True)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('format": 1', 'format": 6', "newer Descent Lab"),
        ('format": 1', 'format": 0', "not a Descent Lab experiment"),
        ('"tables"', '"tables" }', "stops making sense at line"),
        ('"rate": 0.1', '"rate": NaN', "“rate” has the wrong kind"),
        ('"rate": 0.1', '"rate": -1', "must be above 0"),
        ('"rate": 0.1', '"pace": 0.1', "unknown entry “pace”"),
        ('"steps": 500', '"steps": true', "“steps” has the wrong kind"),
        ('"step": 25', '"step": -1', "step is out of range"),
        ('"colour": 3', '"colour": 99', "colour is out of range"),
        ('"table": 0', '"table": 1', "“table” has the wrong kind"),
        ('"momentum"', '"os.system"', "No optimizer"),
        ("1.5 2.25", "1.5 two", "not a number"),
        ("1.5 2.25", "1.5 1e999", "out of range"),
        ("1.5 2.25", "1.5", "differ in length"),
        ('"name": "town"', '"name": "DAY"', "same name"),
        ("{", "[" * 100_000, "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, old, new, complaint):
    (path := tmp_path / "bad.descent").write_text(
        FIXTURE.read_text("utf-8").replace(old, new, 1), "utf-8"
    )
    with pytest.raises(InputError, match=complaint):
        load_experiment(path)
