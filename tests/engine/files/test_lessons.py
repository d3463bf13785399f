"""A lesson's numbers are computed, or else checked here. A number with no check fails too.

A function named after the lesson returns each phrase that has numbers in it, with their true
values. It also asserts whatever the lesson claims in words.
"""

import re
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from descent_lab.engine.checking.check import check
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.lessons import lesson_files, load_lesson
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
        "border is 2 divided": lesson.run.plan.stable_limit * lesson.quadratic.curvatures[0],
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
    return {"area of 150": data.x.min(), "really cost 6450": data.y[data.x.argmin()]}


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
    nudged, stalled = lesson.stage("A tiny nudge"), 25
    assert abs(nudged.loss(stalled)) < 1e-3 and nudged.loss() == approx(left.loss(None, right))
    return {"At step 25": stalled}


def batches(lesson):
    def jitter(**changes):
        run = lesson.rerun(**changes)
        return run.steps(100, 150).loss.mean() - lesson.quadratic.lowest_loss

    large = 20
    assert jitter(batch=1) > 5 * jitter(batch=large)
    assert jitter(batch=1, schedule="inverse") < jitter(batch=1) / 2
    assert lesson.stage("The same work").question.step == lesson.run.plan.batches.per_epoch
    return {"a batch of 20": large}


def momentum(lesson):
    (plain,), (heavy,) = lesson.pins, lesson.stage("Too much of it").pins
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


def two_moons(lesson):
    def accuracy(run):
        return run.problem.fit.classifier.accuracy(lesson.at(None, run).points[0])

    straight = 1
    assert lesson.loss(0) == approx(np.log(2))
    assert accuracy(lesson.run) > 0.97
    unpenalised = lesson.rerun(l2=0.0)
    assert "separable" in lesson.findings(unpenalised) and accuracy(unpenalised) == 1
    percent = 100 * accuracy(lesson.rerun(degree=straight))
    return {
        "These 150": lesson.run.problem.rows,
        "up to degree 3": lesson.settings.degree,
        "degree to 1": straight,
        "only 85%": percent,
    }


def overfitting(lesson):
    data, simpler = lesson.run.problem.fit.data, 4
    assert "overfitting" in lesson.findings()
    curve = np.polynomial.Polynomial.fit(data.x[:, 0], data.y, simpler)
    losses = [((curve(d.x[:, 0]) - d.y) ** 2).mean() / 2 for d in (data, data.validation)]
    assert lesson.at(None, lesson.rerun(degree=simpler)).validation_loss[0] == approx(losses[1])
    best = lesson.run.steps(0, lesson.run.last).validation_loss.argmin()
    return {
        "to 16 of them. The other 8": [len(data.y), len(data.validation.y)],
        "At degree 12": lesson.settings.degree,
        "falls to 0.005": lesson.loss(),
        "lowest at step 14": best,
        "degree to 4": simpler,
        "at 0.35, yet the validation loss is only 1.39": losses,
    }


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
        ("minima", "On the ridge", [2]),
        ("batches", "An epoch", [15]),
        ("find-the-bug", "Now the slope", [0.1 * 57 / 4]),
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
