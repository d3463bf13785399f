"""A lesson's numbers are computed, or else checked here. A number with no check fails too.

A function named after the lesson returns each phrase that has numbers in it, with their true
values. It also asserts whatever the lesson claims in words.
"""

import re
import runpy
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from descent_lab.engine.checking.check import check
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.lessons import RESOURCES, lesson_files, load_lesson
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.answers import answer
from descent_lab.engine.session.lesson_numbers import StageNumbers, without_numbers
from descent_lab.engine.session.proofreading import proofread

NUMBER = re.compile(r"(?<![\w.])−?\d+(?:,\d{3})*(?:\.\d+)?(?:e-\d+)?")
YEAR_CITED = re.compile(r"From \w+, \d{4}\.")


class Lesson:
    """The lesson's own run or, from `stage`, that of the stage with some title."""

    def __init__(self, name, title=None):
        self.name, self.experiment = name, load_lesson(name)
        self.stages = {stage.title: stage for stage in self.experiment.lesson.stages}
        own = self.experiment if title is None else self.stages[title]
        self.settings, self.question = own.settings, getattr(own, "question", None)
        self.run = self.rerun()
        others = own.pins if title is None else own.rivals
        self.pins = [Run(each.settings).finish() for each in others]
        self.quadratic = self.run.problem.quadratic

    def stage(self, title):
        return Lesson(self.name, title)

    def rerun(self, **changes):
        return Run(self.settings.but(**changes)).finish()

    def at(self, step, run=None):
        run = run or self.run
        return run.steps(run.last if step is None else step, run.last if step is None else step)

    def theta(self, step=None, run=None):
        return self.at(step, run).theta[0]

    def loss(self, step=None, run=None):
        return self.at(step, run).loss[0]

    def findings(self, run=None):
        run = run or self.run
        return {finding.id for finding in diagnose(run, run.last).findings}


def line(lesson):
    assert lesson.quadratic.condition < 4
    assert (np.diff(lesson.run.steps(0, 30).step_size[1:]) < 0).all()
    return {}


def loss(lesson):
    assert not any(Run(stage.settings).problem.scaled for stage in lesson.stages.values())
    first = lesson.stage("A miss is an error")
    data, (b, w) = first.run.problem.data, first.theta(0)
    assert (w, data.x[-1, 0]) == (0, 3) and data.y[0] < b < data.y[-1]
    return {"y = 9": data.y[-1], "− 9 is negative": data.y[-1]}


def parabola(lesson):
    left = 2 - lesson.run.steps(0, 84).theta[:, 0]
    assert left[1:] == approx(0.9 * left[:-1])
    return {}


def bowl(lesson):
    first = lesson.stage("One at a time")
    (x, y), (along_x, along_y) = first.theta(0), first.at(0).gradient[0]
    assert along_x > -along_y > 0 and first.loss(0) == (x - 10) ** 2 + (y - 10) ** 2
    centre = lesson.quadratic.minimiser
    return {
        "(x − 10)² + (y − 10)²": centre,
        "2(x − 10)": [along_x / (x - 10), centre[0]],
        "2(y − 10)": [along_y / (y - 10), centre[1]],
    }


def rates(lesson):
    bold = lesson.stage("A bold rate")
    assert abs(bold.theta()[0] - 2) < 0.01
    assert lesson.rerun(steps=10**6).ending.status == "diverged"
    assert lesson.rerun(rate=2.0).steps(0, 3).theta[:, 0] == approx([0, 4, 0, 4])
    race = lesson.stage("The race")
    assert race.theta(1, race.pins[2]) == approx([2])
    slow, half, one = (run.settings.rate for run in race.pins)
    return {
        "after 5 steps": race.question.step,
        "Rate 0.02": slow,
        "Rate 0.5": half,
        "Rate 1.8": race.settings.rate,
        "Rate 1": one,
    }


def houses(lesson):
    data = lesson.run.problem.data
    assert (1700 + 60 * data.x[:, 0] > data.y).all() and lesson.settings.rate == 1e-6
    assert lesson.loss(60) < 1.001 * lesson.quadratic.lowest_loss
    return {"area of 150": data.x.min(), "price is 6450": data.y[data.x.argmin()]}


def scaling(lesson):
    faster = lesson.stage("A thin valley").settings.rate
    return {"20 times as large": faster / lesson.settings.rate}


def features(lesson):
    data, recipe = lesson.run.problem.data, np.array([60, 2, 10, -1.5])
    terms = np.column_stack([np.ones(len(data.y)), data.x])
    noise = data.y - terms @ recipe
    errors = noise.std() * np.sqrt(np.linalg.inv(terms.T @ terms).diagonal())
    assert (np.abs(lesson.theta() - recipe) < 4 * errors).all()
    assert noise.std() < 0.2 * data.y.std()
    assert np.corrcoef(data.x.T)[0, 1] > 0.7
    early = lesson.stage("Find the recipe").question.step
    assert lesson.loss(early) < lesson.loss(0) / 100
    return {"60 + 2 × area + 10 × rooms − 1.5 × age": np.abs(recipe), "By step 5": early}


def minima(lesson):
    assert "saddle" in lesson.findings()
    left = lesson.stage("Start elsewhere")
    (right,) = left.pins
    assert left.run.converged(left.run.last) and right.converged(right.last)
    assert left.theta()[0] < 0 < left.theta(None, right)[0] and left.loss(None, right) < left.loss()
    for start, settles in (((-0.3, 1.4), True), ((0.3, 1.4), False)):
        bold = left.rerun(start=start, rate=0.211, steps=5000)
        assert bold.converged(bold.last) == settles
    nudged, stalled = lesson.stage("A tiny nudge"), 25
    assert abs(nudged.loss(stalled)) < 1e-3 and nudged.loss() == approx(left.loss(None, right))
    return {"At step 25": stalled}


def batches(lesson):
    def jitter(**changes):
        run = lesson.rerun(**changes)
        return run.steps(100, 150).loss.mean() - lesson.quadratic.lowest_loss

    large = 10
    assert jitter(batch=1) > 5 * jitter(batch=large)
    assert jitter(batch=1, schedule="inverse") < jitter(batch=1) / 2
    assert lesson.stage("The same work").question.step == lesson.run.plan.batches.per_epoch
    return {}


def momentum(lesson):
    (plain,), (heavy,) = lesson.pins, lesson.stage("More of it").pins
    assert heavy.steps(0, 100).theta[:, 0].max() > 1
    assert heavy.last > plain.last > 2 * lesson.run.last
    beta = lesson.settings.hyperparameters["beta"]
    return {"1 ÷ (1 − β)": [(1 - beta) * sum(beta**k for k in range(99)), 1]}


def find_the_bug(lesson):
    checked = check(lesson.settings, lesson.experiment.trace)
    assert checked.mistake == "sequential-update"
    assert (np.diff(lesson.run.problem.losses(checked.theta)) < 0).all()
    (moved,), (b, w) = lesson.stage("Name the suspect").pins, checked.theta[0]
    assert lesson.theta(0, moved) == approx([b, 0]) and b == lesson.theta(1)[0]
    assert -0.1 * lesson.at(0, moved).gradient[0, 1] == approx(w)
    return {"printed b = 0.5": b, "printed w = 1.3": w}


def debugging(lesson):
    assert (np.diff(lesson.stage("Print the loss").run.steps(0, 30).loss) > 0).all()
    assert (np.diff(lesson.rerun(rate=0.01).steps(0, 30).loss) < 0).all()
    data, (b, w) = lesson.run.problem.data, lesson.theta(0)
    errors = b + w * data.x[:, 0] - data.y
    assert lesson.at(0).gradient[0] == approx([errors.mean(), (errors * data.x[:, 0]).mean()])
    assert (lesson.at(0).gradient < 0).all()
    program = runpy.run_path(str(RESOURCES / "samples" / "fit.py"))
    assert (program["xs"], program["ys"]) == (data.x[:, 0].tolist(), data.y.tolist())
    assert program["w"] - w == approx(program["b"] - b)
    assert 2 * lesson.quadratic.lowest_loss < program["loss"] < lesson.loss(0)
    return {}


def adaptive(lesson):
    plain, tired = lesson.stage("One rate for two"), lesson.stage("A long memory")
    assert plain.rerun(rate=1.0, steps=10**4).ending.status == "diverged"
    assert tired.theta(1)[0] - tired.theta(0)[0] == approx(tired.settings.rate)
    assert lesson.stage("RMSProp forgets").run.steps(0, 100).loss.min() < 1e-5
    adam, steeper = lesson.stage("Adam"), lesson.stage("A steeper valley")
    assert adam.run.steps(0, 120).theta[:, 0].max() > 0.1 > 100 * adam.loss(120)
    assert steeper.loss(0) == approx(1000 * adam.loss(0))
    assert steeper.run.steps(0, 200).theta == approx(adam.run.steps(0, 200).theta, abs=1e-6)
    assert steeper.loss(1, steeper.rerun(optimizer="gd")) > steeper.loss(0)
    return {}


def schedules(lesson):
    def usual(**changes):
        """So that no claim rests on the lesson's own seed."""
        return np.median([lesson.loss(None, lesson.rerun(seed=n, **changes)) for n in range(15)])

    large, small = (usual(schedule="constant", rate=rate) for rate in (0.4, 0.02))
    assert max(small, usual()) < large / 10
    stalls, settles, jitters = (usual(schedule="exponential", decay=d) for d in (0.5, 0.98, 0.999))
    assert stalls > 0.03 > settles and jitters > 0.03
    halved, cold = lesson.stage("Halve it"), lesson.stage("Warm up")
    assert halved.run.plan.rate(halved.question.step) == halved.settings.rate / 2**4
    assert cold.run.ending.status == "diverged"
    assert cold.loss(None, cold.rerun(start=(1.0,))) < 1e-6
    return {"at step 175": halved.question.step}


def outliers(lesson):
    data, worse = lesson.run.problem.data, lesson.stage("A worse typo").run.problem.data
    (b, w), x = lesson.theta(0), data.x[:, 0]
    errors = np.abs(b + w * x - data.y)
    assert (x[errors.argmax()], data.y.max()) == (8, 39.3) and np.sort(errors)[-2] < 1
    assert worse.y[7] - b - 8 * w == approx(3 * errors.max(), rel=0.01)
    assert lesson.theta() == approx(np.polyfit(x, data.y, 1)[::-1])
    huber = lesson.stage("Huber's blend")
    assert huber.theta() == approx(lesson.theta())
    assert huber.run.plan.settings.delta > errors.max()
    assert Run(lesson.stage("Don't square").settings.but(cost="mae")).plan.settings.rate_varies
    return {}


def curve(lesson):
    x, y = lesson.run.problem.data.x[:, 0], lesson.run.problem.data.y
    errors = np.polyval(np.polyfit(x, y, 1), x) - y
    assert errors[0] < 0 < errors[len(x) // 2] and errors[-1] < 0
    assert lesson.stage("An hour later").theta() == approx(np.polyfit(x, y, 2)[::-1])
    a, k = lesson.theta()
    (room,) = {*(lesson.run.problem.predict(x[:, None], lesson.at(None).points[0])
                 - a * np.exp(-k * x)).round(9)}  # fmt: skip
    wave = lesson.stage("A wave")
    assert wave.run.converged(wave.run.last)
    assert wave.theta(None, wave.rerun(start=(1.0, 2.3))) == approx([3, 2], abs=0.05)
    asked = lesson.stages["An hour later"].question.choices
    assert all("theta0 + 60*theta1 + 3600*theta2" in choice.right_if for choice in asked)
    return {"at 20 degrees": room, "model 20": room, "at 60 minutes": 60}


def overfitting(lesson):
    assert "overfitting" in lesson.findings()
    held = lesson.stage("Validation")
    data, seen = held.run.problem.fit.data, lesson.stage("A perfect fit").run.problem.data
    assert (data.y == seen.y).all()
    curves = (np.polynomial.Polynomial.fit(data.x[:, 0], data.y, n) for n in range(1, 12))
    losses = [((f(data.validation.x[:, 0]) - data.validation.y) ** 2).mean() / 2 for f in curves]
    assert held.at(None).validation_loss[0] == approx(losses[-1])
    assert [n for n, loss in enumerate(losses, 1) if loss < 0.2] == [5]
    slow = lesson.stage("Watch it happen")
    assert slow.loss() < slow.loss(0) / 50
    more = lesson.stage("More data").run.problem.fit.data
    assert (more.validation.y == data.validation.y).all()
    return {}


def penalties(lesson):
    assert np.abs(lesson.stage("A price on weights").at(None).points).max() > 100
    flat = lesson.stage("A higher price")
    data, point = flat.run.problem.data, flat.at(None).points[0]
    assert flat.run.problem.predict(data.x, point) == approx(data.y.mean(), abs=0.1)
    exact = lesson.stage("In each step")
    (b, w), data = exact.theta(0), exact.run.problem.data
    assert b + w * data.x[:, 0] == approx(data.y)
    data, plain = lesson.run.problem.data, lesson.rerun(l1=0.0)
    assert lesson.stage("Useless features").theta(0) == approx(lesson.theta(None, plain), abs=0.01)
    assert (data.y - data.x[:, :2] @ [3, 1.5]).std() < 3
    kept = [lesson.theta(None, lesson.rerun(l1=l1))[1:] != 0 for l1 in np.arange(5.0, 200, 5)]
    assert {tuple(np.compress(k, data.x_names)) for k in kept if sum(k) == 2} == {("sun", "water")}
    return {}


def sigmoid(lesson):
    data, keen = lesson.run.problem.data, lesson.stage("Keen students")
    hours, extra = data.x[:, 0], keen.run.problem.data.x[len(data.y) :, 0]
    assert keen.theta(0) == approx(np.polyfit(hours, data.y, 1)[::-1], abs=1e-3)
    assert lesson.stage("Keen again").theta(0) == approx(lesson.theta(), abs=1e-3)
    assert len(extra) == 3 and lesson.stage("Squash it").theta(0)[1] == 1
    assert hours[data.y == 0].max() == 5 and ((hours > 4) & (hours < 5) & (data.y == 1)).any()
    assert lesson.stages["Yes or no"].question.quantity == "b + 12*w"
    return {
        "a pass is 1 and a fail is 0": [data.y.max(), data.y.min()],
        "about 20 hours": extra.mean(),
        "1 ÷ (1 + exp(−z))": [1, 1],
        "at 6 hours": 6,
        "12 hours": 12,
    }


def log_loss(lesson):
    data, sure = lesson.run.problem.data, lesson.stage("Sure, and wrong")
    assert sure.theta(0, sure.pins[0]) == approx(2 * sure.theta(0))
    assert ((data.x[:, 0] < 0) == data.y).sum() == 1
    stuck, freed = (lesson.stages[t].settings for t in ("Can it recover?", "A second chance"))
    assert stuck.but(cost="auto") == freed
    return {
        "ln 2": np.exp(lesson.stage("Log loss").loss(0)),
        "6 have y = 1 and the rest y = 0": [data.y.sum(), data.y.max(), data.y.min()],
    }


def two_moons(lesson):
    def accuracy(stage, step=None):
        return stage.run.problem.fit.classifier.accuracy(stage.at(step).points[0])

    unpenalised, noisy = lesson.stage("All correct"), lesson.stage("Noisy moons")
    assert accuracy(unpenalised, lesson.stages["All correct"].step) == 1 == accuracy(noisy)
    assert "separable" in unpenalised.findings() and not unpenalised.settings.l2
    return {}


def double_well(lesson):
    other = lesson.rerun(optimizer="momentum")
    assert lesson.loss(None, other) < lesson.loss() - 0.5
    return {}


def narrow_valley(lesson):
    assert lesson.quadratic.condition > 20
    return {}


def saddle(lesson):
    assert "saddle" in lesson.findings()
    assert "unbounded" in lesson.findings(lesson.rerun(start=(1.8, 0.01)))
    return {}


def plateau(lesson):
    assert lesson.loss(50, lesson.rerun(optimizer="adam")) < 0.1 < 0.99 < lesson.loss(50)
    return {}


def himmelblau(lesson):
    corners = [(x, y) for x in (-3.0, 3.0) for y in (-3.0, 3.0)]
    ends = [lesson.rerun(start=corner) for corner in corners]
    assert len({tuple(lesson.theta(None, run).round(3)) for run in ends}) == 4
    return {"loss of 0": max(lesson.loss(None, run) for run in ends), "(3, 2)": lesson.theta()}


def rastrigin(lesson):
    assert lesson.theta().round() == approx(lesson.theta(0).round())
    lowest = lesson.rerun(start=(0.2, -0.2))
    assert lesson.loss(None, lowest) == approx(0, abs=1e-9)
    return {"(0, 0)": lesson.theta(None, lowest)}


def rosenbrock(lesson):
    return {"(1, 1)": lesson.theta()}


def beale(lesson):
    return {"(3, 0.5)": lesson.theta()}


def numbers_in(text):
    return [Decimal(each.replace("−", "-").replace(",", "")) for each in NUMBER.findall(text)]


def words_of(stage):
    """Less the numbers that are computed, and those of a task that its condition has too."""
    watched = numbers_in(stage.until)
    task = NUMBER.sub(lambda n: "" if numbers_in(n[0])[0] in watched else n[0], stage.task)
    texts = [stage.title, stage.text, task, stage.explanation]
    if question := stage.question:
        texts += [question.prompt, *(f"{each.text}\n{each.reply}" for each in question.choices)]
    return without_numbers("\n".join(texts))


@pytest.mark.parametrize("name", lesson_files())
def test_every_number_that_a_lesson_states(name):
    lesson = Lesson(name)
    words = YEAR_CITED.sub("", "\n".join(map(words_of, lesson.experiment.lesson.stages)))
    for phrase, true in globals()[name.replace("-", "_")](lesson).items():
        assert phrase in words
        for stated, value in zip(numbers_in(phrase), np.atleast_1d(true), strict=True):
            assert value == approx(float(stated), abs=0.5 * 10.0 ** stated.as_tuple().exponent)
        words = words.replace(phrase, "")
    assert not [line for line in words.splitlines() if NUMBER.search(line)]


@pytest.mark.parametrize(
    ("name", "title", "expected"),
    [
        ("loss", "A miss is an error", [-5]),
        ("loss", "A map of all lines", np.polyfit(range(-2, 4), [1, 4, 3, 6, 6, 9], 1)[::-1]),
        ("parabola", "And again", [2 - 2 * 0.9**2]),
        ("rates", "A timid rate", [2 - 2 * 0.98**25]),
        ("rates", "A little bolder", [2]),
        ("houses", "A first guess", [10_700]),
        ("minima", "On the crest", [2]),
        ("batches", "An epoch", [15]),
        ("adaptive", "One rate for two", [20 / 0.8]),
        ("adaptive", "AdaGrad", [1.5]),
        ("schedules", "Halve it", [0.4 / 16]),
        ("find-the-bug", "Now the slope", [0.1 * 57 / 4]),
        ("penalties", "In each step", [2 * (1 - 0.1 * 5 / 5)]),
        ("penalties", "Useless features", [0]),
        ("sigmoid", "Squash it", [1 / (1 + np.exp(-2))]),
        ("log-loss", "Log loss", [np.log(2)]),
        ("log-loss", "The same gradient", [0.5 - 0.6]),
    ],
)
def test_answers_come_from_the_engine(name, title, expected):
    (stage,) = (each for each in load_lesson(name).lesson.stages if each.title == title)
    assert answer(stage.question, StageNumbers(stage)) == approx(expected)


@pytest.mark.parametrize("name", lesson_files("lessons"))
def test_a_stage_has_two_sentences_and_one_action(name):
    for stage in load_lesson(name).lesson.stages:
        assert not proofread(stage)
        if stage.is_focused:
            assert len(re.findall(r"[.?!](?:\s|$)", without_numbers(stage.text))) <= 2
            assert not (stage.until and stage.question)
            assert bool(stage.task) == bool(stage.until)
