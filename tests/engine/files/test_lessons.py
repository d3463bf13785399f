"""Every number that a lesson states is checked here. A number with no check fails too."""

import re
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from descent_lab.engine.checking.check import check
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.answers import answer, feedback

NUMBER = re.compile(r"(?<![\w.])−?\d+(?:,\d{3})*(?:\.\d+)?(?:e-\d+)?")
YEAR_CITED = re.compile(r"From \w+, \d{4}\.")


class Lesson:
    def __init__(self, name):
        self.experiment = load_lesson(name)
        self.settings = self.experiment.settings
        self.question = self.experiment.lesson.question
        self.run = self.rerun()
        self.pins = [Run(pin.settings).finish() for pin in self.experiment.pins]
        self.quadratic = self.run.problem.quadratic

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
    assert lesson.run.converged(lesson.run.last)
    return []


def loss(lesson):
    return [lesson.loss(0)]


def parabola(lesson):
    assert 2 - lesson.theta()[0] > 0
    start, slope = lesson.theta(0)[0], lesson.at(0).gradient[0, 0]
    return [
        start,
        slope,
        lesson.settings.rate,
        lesson.theta(1)[0],
        lesson.run.last,
        lesson.theta()[0],
        lesson.quadratic.minimiser[0],
    ]


def bowl(lesson):
    (slope,) = set(lesson.at(0).gradient[0])
    return [slope, lesson.run.last, lesson.settings.rate]


def rates(lesson):
    slow, right, jumpy = (run.steps(0, 5).theta[:, 0] - 2 for run in lesson.pins)
    assert right[1:] == approx(right[:-1] / 2)
    assert (jumpy[1:] / jumpy[:-1] > -1).all() and (jumpy[1:] / jumpy[:-1] < 0).all()
    assert abs(slow[-1]) > 0.9 * abs(slow[0])
    assert (np.diff(lesson.run.steps(0, 5).loss) > 0).all()
    assert lesson.rerun(steps=10**6).ending.status == "diverged"
    pinned, rate = [run.settings.rate for run in lesson.pins], lesson.settings.rate
    return [*pinned, rate, lesson.run.plan.stable_limit, rate]


def houses(lesson):
    steps_to_look_right = 60
    assert lesson.loss(steps_to_look_right) < 1.001 * lesson.quadratic.lowest_loss
    start = lesson.theta(0)
    return [lesson.run.problem.rows, *start, steps_to_look_right, start[1], lesson.question.step]


def scaling(lesson):
    rate, steps = 0.5, 10
    assert lesson.loss(None, lesson.rerun(scale="auto", rate=rate, steps=steps)) < lesson.loss()
    best, target = lesson.quadratic, dict(lesson.settings.stop)["loss"]
    limit = lesson.run.plan.stable_limit
    return [
        best.minimiser[0],
        lesson.theta(0)[0],
        lesson.run.last,
        best.condition,
        limit,
        target,
        best.lowest_loss,
        rate,
        steps,
    ]


def features(lesson):
    data, recipe = lesson.run.problem.data, np.array([60, 2, 10, -1.5])
    terms = np.column_stack([np.ones(len(data.y)), data.x])
    noise = data.y - terms @ recipe
    errors = noise.std() * np.sqrt(np.linalg.inv(terms.T @ terms).diagonal())
    assert (np.abs(lesson.theta() - recipe) < 4 * errors).all()
    assert noise.std() < 0.2 * data.y.std()
    assert np.corrcoef(data.x.T)[0, 1] > 0.7
    return [len(data.y), *np.abs(recipe)]


def minima(lesson):
    assert "saddle" in lesson.findings()
    stated = []
    for x in (-0.1, 0.1):
        run = lesson.rerun(start=(x, lesson.theta(0)[1]))
        assert run.converged(run.last)
        stated += [x, lesson.loss(None, run)]
    return [*stated, lesson.theta(0)[0]]


def batches(lesson):
    def jitter(**changes):
        run = lesson.rerun(**changes)
        return run.steps(100, 150).loss.mean() - lesson.quadratic.lowest_loss

    small, large = 1, 20
    assert jitter(batch=small) > jitter() > jitter(batch=large)
    assert jitter(schedule="inverse") < jitter()
    assert lesson.pins[0].plan.batches is None
    assert lesson.question.step == lesson.run.plan.batches.per_epoch
    sizes = [lesson.settings.batch, lesson.run.problem.rows, small, large]
    return [*sizes, lesson.loss(0), lesson.quadratic.lowest_loss, lesson.question.step]


def momentum(lesson):
    (plain,), too_much = lesson.pins, 0.95
    assert lesson.rerun(hyper=(("beta", too_much),)).steps(0, 100).theta[:, 0].max() > 1
    assert lesson.run.last < plain.last / 2
    (rate,) = {plain.settings.rate, lesson.settings.rate}
    target, beta = dict(plain.settings.stop)["loss"], lesson.settings.hyperparameters["beta"]
    return [lesson.quadratic.condition, plain.last, target, rate, beta, too_much]


def find_the_bug(lesson):
    checked = check(lesson.settings, lesson.experiment.trace)
    assert checked.mistake == "sequential-update"
    assert (np.diff(lesson.run.problem.losses(checked.theta)) < 0).all()
    (start,) = set(lesson.theta(0))
    return [
        lesson.run.problem.rows,
        start,
        lesson.settings.rate,
        lesson.theta(1)[0],
        checked.theta[0, 1],
    ]


def two_moons(lesson):
    def accuracy(run):
        return run.problem.fit.classifier.accuracy(lesson.at(None, run).points[0])

    straight = 1
    assert lesson.loss(0) == approx(np.log(2))
    assert accuracy(lesson.run) > 0.97
    unpenalised = lesson.rerun(l2=0.0)
    assert "separable" in lesson.findings(unpenalised) and accuracy(unpenalised) == 1
    percent = 100 * accuracy(lesson.rerun(degree=straight))
    return [lesson.run.problem.rows, lesson.settings.degree, straight, percent]


def overfitting(lesson):
    data, simpler = lesson.run.problem.fit.data, 4
    assert "overfitting" in lesson.findings()
    curve = np.polynomial.Polynomial.fit(data.x[:, 0], data.y, simpler)
    losses = [((curve(d.x[:, 0]) - d.y) ** 2).mean() / 2 for d in (data, data.validation)]
    assert lesson.at(None, lesson.rerun(degree=simpler)).validation_loss[0] == approx(losses[1])
    best = lesson.run.steps(0, lesson.run.last).validation_loss.argmin()
    counts = [len(data.y), len(data.validation.y)]
    return [*counts, lesson.settings.degree, lesson.loss(), best, simpler, *losses]


def double_well(lesson):
    other = lesson.rerun(optimizer="momentum")
    assert lesson.loss(None, other) < lesson.loss() - 0.5
    return []


def narrow_valley(lesson):
    assert lesson.quadratic.condition > 20
    return []


def saddle(lesson):
    assert "saddle" in lesson.findings()
    assert "unbounded" in lesson.findings(lesson.rerun(start=(1.8, 0.01)))
    return []


def plateau(lesson):
    assert lesson.loss(50, lesson.rerun(optimizer="adam")) < 0.1 < 0.99 < lesson.loss(50)
    return []


def himmelblau(lesson):
    corners = [(x, y) for x in (-3.0, 3.0) for y in (-3.0, 3.0)]
    ends = [lesson.rerun(start=corner) for corner in corners]
    assert len({tuple(lesson.theta(None, run).round(3)) for run in ends}) == 4
    return [max(lesson.loss(None, run) for run in ends), *lesson.theta()]


def rastrigin(lesson):
    assert lesson.theta().round() == approx(lesson.theta(0).round())
    lowest = lesson.rerun(start=(0.2, -0.2))
    assert lesson.loss(None, lowest) == approx(0, abs=1e-9)
    return [*lesson.theta(None, lowest)]


def rosenbrock(lesson):
    return [*lesson.theta()]


beale = rosenbrock


@pytest.mark.parametrize("name", lesson_files())
def test_every_number_that_a_lesson_states(name):
    lesson = Lesson(name)
    words = lesson.experiment.lesson.notes + (
        f" {lesson.question.prompt}" if lesson.question else ""
    )
    stated = [
        Decimal(text.replace("−", "-").replace(",", ""))
        for text in NUMBER.findall(YEAR_CITED.sub("", words))
    ]
    computed = globals()[name.replace("-", "_")](lesson)
    assert len(stated) == len(computed)
    for text, value in zip(stated, computed, strict=True):
        assert value == approx(float(text), abs=0.5 * 10.0 ** text.as_tuple().exponent)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("parabola", 2 - 2 * 0.9**2),
        ("bowl", 10 + 90 * 0.8**2),
        ("rates", 4.2),
        ("find-the-bug", 0.1 * 57 / 4),
        ("minima", 0),
    ],
)
def test_answers_come_from_the_engine(name, expected):
    lesson = Lesson(name)
    value = answer(lesson.question, lesson.run)
    assert value == approx(expected)
    assert "right" in feedback(expected, value)
    assert "right" not in feedback(expected + 1, value)


def test_every_lesson_of_the_course_has_notes_and_a_question():
    course = [load_lesson(name).lesson for name in lesson_files("lessons")]
    assert len(course) == 14
    assert all(lesson.question and lesson.notes.count("\n\n") >= 2 for lesson in course)
