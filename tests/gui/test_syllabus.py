"""Each demonstration in docs/syllabus.md, through real widgets, from the stage that it names."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from pytest import approx
from scipy.special import expit as sigmoid

from descent_lab.engine.files.lessons import lesson_files
from descent_lab.gui.plots.basins.sweep import RateAndBetaPlot
from descent_lab.gui.plots.landscapes.contours import UnscaledPlot
from descent_lab.gui.widgets.lazy_table import LazyTable
from tests.engine.examples import textbook
from tests.gui.driver import drawn, pick, text_of
from tests.gui.student import Student

PAGE = Path(__file__).parents[2] / "docs" / "syllabus.md"
UNITS = re.findall(r"^\| (.+?) \| ([\d, ]+) \| (\d+)\.(\d+) \|", PAGE.read_text("utf-8"), re.M)
COURSE = [*lesson_files("lessons")]


class Teacher(Student):
    """In the full window."""

    def __init__(self, app, folder):
        super().__init__(app)
        self.options, self.folder = app.window.area.options, folder

    def start_from(self, lesson, stage):
        self.begin(COURSE[lesson])
        self.go_to(stage - 1)
        self.app.press("lesson")
        self.app.settle()

    @property
    def now(self):
        return self.app.controller.snapshot

    @property
    def data(self):
        return self.now.fit.data

    @property
    def working(self):
        return self.app.tab(self.app.tabs.this_step).step_view.toPlainText()

    def control(self, name):
        return self.app.field(name)

    def set(self, **texts):
        for name, text in texts.items():
            self.app.type(name, str(text))
            self.app.settle()

    def mark(self, plot, name):
        return drawn(self.plot(plot), name)

    def predict(self, text):
        tab = self.app.tab(self.app.tabs.values)
        self.app.type(tab.where, text)
        return tab.prediction.text()

    def least_squares(self):
        terms = np.column_stack([np.ones(len(self.data.y)), self.data.x])
        return np.linalg.lstsq(terms, self.data.y)[0]

    def validation_loss(self):
        return self.now.path.validation_loss[-1]

    def axis_of_the_loss(self):
        """Its name, and how far along it the run is."""
        name, log, _ = self.plot("loss").axes[0].name.partition(" (log")
        place = self.mark("loss", "point")[0, 0]
        return name, 10**place if log else place

    def own_rule(self, title):
        self.app.choose("optimizer", "typed")
        dialog = self.app.dialog()
        pick(dialog.copies, title)
        self.app.close_dialog(dialog)


def valley(optimizer, rate, steps, **hyper):
    return textbook(optimizer, lambda at, _: at * [0.1, 10], (-8, 2), [rate] * steps, **hyper)


def a_line_as_a_model(t):
    t.app.menu("weight names")
    assert "∂w" in t.working
    assert "19,700" in t.predict("300")


def the_cost_function(t):
    t.app.click(t.options.solid)
    assert all(map(t.plot, ("data", "landscape", "surface")))
    t.set(fixed="b=4")
    w, loss = t.mark("curve", "curve").T
    assert loss == approx(((4 + np.outer(w, t.data.x) - t.data.y) ** 2).mean(axis=1) / 2)


def gradient_descent(t):
    t.options.saved["gradient_field"].trigger()
    before = t.now.loss
    t.app.press("step")
    assert t.now.view.gradient_field and t.now.loss < before


def several_features(t):
    t.app.finish()
    assert t.plot("coefficients") and t.plot("data").title == "Predictions"
    assert t.app.theta == approx(t.least_squares())


def the_rate_and_scaling(t):
    t.options.saved["before_scaling"].trigger()
    t.app.press("step", 3)
    assert t.app.mark(UnscaledPlot, "path")[-1] == approx(t.app.theta)


def engineered_features(t):
    t.app.menu("columns")
    dialog = t.app.dialog()
    dialog.x_picker.item(0).setCheckState(Qt.CheckState.Unchecked)
    t.app.type(dialog.formulas, "exp(-minutes/12)", enter=False)
    t.app.close_dialog(dialog)
    t.app.finish()
    assert t.data.x[:, 0] == approx(np.exp(-np.arange(0, 33, 3) / 12))
    assert t.app.theta == approx(t.least_squares()) and t.now.loss < 1
    t.app.menu("undo")
    t.set(degree=13)
    t.app.finish()
    assert t.now.loss < 1e-6


def a_stochastic_fit(t):
    t.set(batch=1, steps=2000)
    t.app.finish()
    t.app.tab(t.app.tabs.values)
    assert t.now.lowest_loss < t.now.loss < 1.5 * t.now.lowest_loss


def the_closed_form(t):
    t.app.finish()
    rows = t.app.tab(t.app.tabs.values).table.texts()[:4]
    for column in (1, 2):
        shown = [float(row[column].replace("−", "-")) for row in rows]
        assert shown == approx(t.least_squares(), rel=1e-5)


def programming_linear_regression(t):
    t.app.click_named(t.app.tab(t.app.tabs.check), "Check")
    t.app.settle()
    assert t.now.student.points[0] == approx([0.5, 1.3])


def a_line_on_yes_or_no_labels(t):
    t.app.finish()
    t.app.mouse_on(t.plot("data"), (15, 0.5), (15, 0.4), (15, 0.45))
    b, w = t.least_squares()
    right = ((b + w * t.data.x[:, 0] >= 0.45) == t.data.y).sum()
    assert text_of(t.plot("data").marks["tally"].box) == f"{right} of 17 right"


def the_sigmoid(t):
    for b, w in ((-4, 1), (-12, 3)):
        t.set(start0=b, start1=w)
        x, p = t.mark("data", "line").T
        assert p == approx(sigmoid(w * (x - 4)))


def the_decision_boundary(t):
    def bend():
        line = t.mark("data", "boundary")
        line = line[np.isfinite(line).all(axis=1)]
        return np.linalg.svd(line - line.mean(axis=0), compute_uv=False)[1]

    assert bend() < 1e-3
    t.drag_slider("degree", 3)
    assert bend() > 1


def why_not_squared_error(t):
    pick(t.options.plots_menu, "Loss map")
    assert t.plot("landscape")
    t.options.saved["other_loss"].trigger()
    assert [t.plot(name).title for name in ("landscape", "other-loss")] == [
        "Squared error",
        "Log loss",
    ]


def the_logistic_cost(t):
    t.app.click_named(t.app.tab(t.app.tabs.this_step), "Rows")
    table = t.app.tabs.this_step.findChild(LazyTable)
    assert table.isVisible() and float(table.texts()[0][-1]) == approx(np.log(2), abs=1e-6)


def descent_for_a_classifier(t):
    while t.now.step == 0:
        t.app.press("into")
    errors = 0.5 - t.data.y
    assert t.app.theta == approx([-0.3 * errors.mean(), -0.3 * (errors * t.data.x[:, 0]).mean()])


def accuracy(t):
    t.app.tab(t.app.tabs.mistakes)
    assert len(t.mark("data", "mistakes")) == 150 - 128


def overfitting_in_fits_and_classes(t):
    overfitted = t.validation_loss()
    t.drag_slider("degree", 3)
    t.drag_slider("l2", 0.2)
    assert t.validation_loss() < overfitted / 4


def the_regularised_gradient(t):
    assert re.search(r"^∂J/∂w = .*λ.* = 2$", t.working, re.M)


def programming_a_regularised_classifier(t):
    t.set(degree=6, l2=1)
    t.app.finish()
    t.app.through_file_dialog("script", script := t.folder / "answer.py")
    printed = subprocess.run([sys.executable, script], capture_output=True, check=True, text=True)
    numbers = re.findall(r"\d+\.\d+", printed.stdout)
    assert any(float(number) == approx(t.now.loss, rel=1e-4) for number in numbers)


def linear_regression(t):
    t.fit_by_hand()
    assert t.app.theta == approx([4.1, 1.4], abs=0.05)


def kinds_of_loss(t):
    t.app.finish()
    t.app.press("pin")
    t.app.choose("cost", "mae")
    t.app.finish()
    slopes = [np.polyfit(*t.mark("data", name).T, 1)[0] for name in ("pin 0", "line")]
    assert slopes == approx([t.least_squares()[1], 2], abs=0.01)


def descending_to_convergence(t):
    t.app.finish()
    assert t.app.tab(t.app.tabs.history).table.current == t.now.step
    assert t.app.verdict.startswith("Converged")


def rate_batch_size_and_epochs(t):
    t.set(batch=10)
    t.options.against["epochs"].trigger()
    t.app.finish()
    assert t.axis_of_the_loss() == ("epochs", approx(150 * 10 / 60))


def from_a_score_to_a_probability(t):
    assert f"{sigmoid(6 - 4):.3f}"[:4] in t.predict("6")


def log_loss_and_why_to_regularise_it(t):
    t.app.finish()
    assert "separa" in t.app.verdict.lower()
    t.app.click(t.app.window.status.cure)
    t.app.settle()
    assert t.now.settings.l2 > 0


def dividing_a_data_set(t):
    t.set(validation="25%")
    assert (len(t.mark("data", "data")), len(t.mark("data", "held out"))) == (45, 15)


def generalisation(t):
    t.app.finish()
    assert t.validation_loss() > 3 * t.now.path.validation_loss.min() > 3 * t.now.loss


def model_complexity(t):
    assert t.app.window.panel.form.fields["degree"].isVisible()
    losses = []
    for degree in (1, 5, 11):
        t.drag_slider("degree", degree)
        losses.append(t.validation_loss())
    assert losses[0] > 10 * losses[1] < losses[2]


def l2_and_stopping_early(t):
    t.app.choose("stop", "patience")
    t.app.finish()
    assert t.now.step == t.now.validation.best_step + 20
    assert t.validation_loss() < 0.5


def reading_loss_curves(t):
    t.set(rate=0.8)
    t.app.race("rates")
    t.app.finish()
    slow, exploding = sorted(pin.loss[-1] for pin in t.now.pins)
    assert t.now.loss < slow < 3 < exploding


def local_minima_saddles_and_flat_ground(t):
    t.app.finish()
    assert "saddle" in t.app.verdict


def convexity_and_constraints(t):
    def verdict():
        return text_of(t.plot("landscape").marks["chord verdict"].box)

    t.app.click(t.options.chord)
    assert "nowhere above" in verdict()
    t.own_rule("Projected descent")
    t.app.finish()
    assert t.app.theta == approx([1])
    t.app.window.document.may_discard = lambda closing=False: True
    t.start_from(8, 6)
    t.drag("landscape", "chord ends", lambda _: np.array([-1, 0]))
    assert "not convex" in verdict()


def descent_and_newton_s_method(t):
    t.app.choose("optimizer", "newton")
    t.set(rate=1)
    t.app.press("step")
    assert t.app.theta == approx([10, 10])


def stochastic_descent(t):
    ends = []
    for seed in (0, 1, 0):
        t.set(noise=100, seed=seed)
        t.app.finish()
        ends.append(t.app.theta.tolist())
    assert ends[0] == ends[2] != ends[1]


def mini_batches(t):
    t.app.race("batches")
    t.options.against["rows"].trigger()
    t.app.finish()
    assert {pin.plan.settings.batch for pin in t.now.pins} == {1, None}
    assert t.axis_of_the_loss() == ("rows seen", approx(150 * 4))


def momentum(t):
    t.app.menu("sweep")
    t.app.settle()
    t.app.click_named(t.app.tabs.sweep, "Large map")
    assert isinstance(t.plot("sweep"), RateAndBetaPlot)


def adagrad(t):
    t.app.press("step", 3)
    assert t.app.theta == approx(valley("adagrad", 0.2, 3)[-1])
    assert "√" in t.working


def rmsprop(t):
    t.drag_slider("hyper rho", 0.5)
    rho = t.now.settings.hyperparameters["rho"]
    assert rho == approx(0.5, abs=0.02)
    assert t.now.preview.points[5] == approx(valley("rmsprop", 0.2, 5, rho=rho)[-1])


def adadelta(t):
    t.app.choose("optimizer", "adadelta")
    t.set(**{"rate": 1, "hyper eps": 0.01})
    t.app.finish()
    assert t.now.path.theta[20] == approx(valley("adadelta", 1, 20, eps=0.01)[-1])


def adam_and_yogi(t):
    t.app.finish()
    t.app.press("pin")
    t.own_rule("Yogi")
    t.app.finish()
    assert t.now.pins[0].points[-1] == approx(valley("adam", 0.2, 200)[-1])
    assert t.now.settings.rule.title == "Yogi" and t.now.loss < 1e-3


def schedules(t):
    t.set(warmup=30)
    t.app.click(t.app.window.panel.more.plot_rate)
    for name in ("step", "exponential", "inverse", "cosine"):
        t.app.choose("schedule", name)
        t.app.finish()
        steps, rates = t.mark("rate", "rate").T
        assert rates.max() == approx(0.4) and 29 <= steps[rates.argmax()] <= 30
        assert rates[0] == approx(0.4 / 30) and rates[-1] < 0.4


def test_every_unit_is_listed_with_lessons_that_exist():
    assert len({title for title, *_ in UNITS}) == 41
    assert all(int(n) < len(COURSE) for _, lessons, *_ in UNITS for n in lessons.split(","))


@pytest.mark.parametrize(("title", "lessons", "lesson", "stage"), UNITS, ids=[u[0] for u in UNITS])
def test_a_unit_can_be_shown(app, tmp_path, title, lessons, lesson, stage):
    teacher = Teacher(app, tmp_path)
    teacher.start_from(int(lesson), int(stage))
    globals()[re.sub(r"\W+", "_", title.lower())](teacher)
