"""Going through a student's program: its numbers, its plots and the stages of help."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from descent_lab.engine.base.numerals import show
from tests.gui.programs import BUGGY, DATA, X, Y, by_hand, gradient, line_fit, notebook


def test_help_comes_in_stages(debugging):
    path = debugging.run(BUGGY)
    view = debugging.page.source.view
    assert " w " in debugging.headline
    assert debugging.offers == {"line"}
    assert not any(row.is_wrong for row in view.rows)
    assert "ine 9" not in debugging.words
    assert debugging.page.verdict.evidence.working.right[1] is None  # the formula would tell

    debugging.ask("line")
    assert {row.line for row in view.rows if row.is_wrong} == {9}
    assert "Line 9" in debugging.words
    assert debugging.beside(9, "note") == f"should be {show(gradient(by_hand(0))[0], 3)}"
    assert debugging.page.verdict.evidence.working.right[1].text == "1/mΣex"
    assert not debugging.rows("added")
    assert debugging.mark("Loss map", "pin 0") is None

    debugging.ask("fix")
    (added,) = debugging.rows("added")
    names = {"np": np, "x": X, "err": Y}
    exec(added.strip(), names)
    assert names["dw"] == pytest.approx(np.mean(X * Y))
    assert debugging.mark("Loss map", "pin 0")[-1] == pytest.approx(by_hand(50))
    debugging.ask("copy")
    assert QApplication.clipboard().text() == added
    assert path.read_text("utf-8") == BUGGY


def test_each_step_is_set_beside_the_right_one(debugging):
    debugging.run(BUGGY)
    debugging.press("step", 3)
    debugging.press("back")
    here, after = by_hand(2, buggy=True), by_hand(3, buggy=True)
    right, wrong = gradient(here)
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(here)
    assert debugging.mark("Loss map", "your step") == pytest.approx(np.array([here, after]))
    assert debugging.mark("Loss map", "right step")[1] == pytest.approx(here - 0.2 * gradient(here))
    assert debugging.cells(0) == [
        f"w = {show(here[0], 4)}",
        "∂J/∂w",
        show(wrong, 3),
        show(right, 3),
        f"{right / wrong:.1f}× too small",
    ]
    assert debugging.cells(1)[2:] == [show(wrong, 3), show(wrong, 3), "matches"]
    working = debugging.page.verdict.evidence.working
    assert working.yours[0].text == "dw"
    assert working.nudge.text.endswith(f"= {show(right, 3)}")
    assert np.polyfit(*debugging.mark("Data", "line").T, 1) == pytest.approx(here)

    loss = np.mean((here[0] * X + here[1] - Y) ** 2) / 2
    assert [debugging.beside(line) for line in (2, 4, 5, 6, 7, 8, 9, 11)] == [
        "8 values",
        "w = −3, b = 2",
        "0.2",
        "step = 2",
        "8 values",
        show(loss, 3),
        show(wrong, 3),
        f"{show(here[0], 3)} → {show(after[0], 3)}",
    ]


def test_next_line_goes_through_a_step_and_into_the_next(debugging):
    debugging.run(BUGGY)
    view, lines = debugging.page.source.view, []
    for _ in range(8):
        debugging.press("into")
        lines.append((debugging.page.toolbar.timeline.counter.step, view.current))
    assert lines == [*((0, line) for line in range(6, 13)), (1, 6)]
    assert view.values["code", 11].ink == "faint"
    debugging.press("back")
    assert (debugging.control.trial.cursor, view.current) == (1, None)


def test_run_the_timeline_and_the_keys(debugging, app):
    debugging.run(line_fit())
    assert debugging.page.verdict.badge.tone == "good"
    assert debugging.mark("Loss map", "right step") is None
    app.key(Qt.Key.Key_Right)
    debugging.settle()
    assert (debugging.control.trial.cursor, app.session.cursor) == (1, 0)
    debugging.page.toolbar.set_speed(99)
    debugging.press("run")
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(by_hand(50))
    assert not debugging.page.toolbar.buttons["step"].isEnabled()
    slider = debugging.page.toolbar.timeline.slider
    app.mouse(slider, [QPointF(slider.x_of(20), 5)])
    debugging.settle()
    assert debugging.beside(6) == "step = 20"
    debugging.press("reset")
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(by_hand(0))
    assert "fitted" in debugging.tab("Output").toPlainText()


def test_any_step_of_a_long_run_is_exact(debugging):
    debugging.run(line_fit(rate=0.0004, steps=9000))
    debugging.control.go_to(5003)
    debugging.settle()
    assert debugging.beside(6) == "step = 5003"
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(by_hand(5003, 0.0004), 1e-10)


IN_A_FUNCTION = f"""{DATA}
def fit(x, y, alpha):
    w, b = -3.0, 2.0
    for _ in range(50):
        err = w * x + b - y
        w, b = w - alpha * np.mean(err * x), b - alpha * np.mean(err)
    return w, b

print(fit(x, y, 0.2))
"""


@pytest.mark.parametrize(
    ("text", "line"),
    [(line_fit(), 5), (IN_A_FUNCTION, 12), (line_fit().replace("- rate *", "- 0.2 *"), 12)],
    ids=["named", "argument", "literal"],
)
def test_the_slider_replays_at_another_rate(debugging, app, text, line):
    path, card = debugging.run(text), debugging.page.parameters
    assert (card.rate.text(), card.origin.text()) == ("0.2", f"read from line {line}")
    card.slider.setValue(card.slider.value() - 3)
    debugging.settle()
    debugging.press("step", 4)
    assert card.rate.text() == "0.1"
    assert "rate 0.1" in debugging.words
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(by_hand(4, 0.1))
    assert debugging.cells(0)[4] == "matches"
    app.click(card.put_back)
    debugging.settle()
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(by_hand(4))
    assert path.read_text("utf-8") == text


def test_no_slider_where_a_replay_would_miss_a_use_of_the_rate(debugging):
    text = line_fit().replace("for step", "keep = 1 - rate * 0.1\nfor step")
    debugging.run(text.replace("w = w - rate", "w = w * keep - rate"))
    assert not debugging.page.parameters.slider.isVisible()


def test_a_cure_can_be_replayed(debugging):
    debugging.run(line_fit(rate=1.5, steps=200))
    assert debugging.headline.startswith("The code is right")
    assert "converges" in debugging.tab("Findings").toPlainText()
    debugging.press("end")
    debugging.ask("cure")
    assert debugging.mark("Loss map", "point")[0] == pytest.approx(np.polyfit(X, Y, 1), 1e-3)


def test_momentum_is_compared_by_its_moves(debugging):
    text = line_fit(steps=200).replace("rate = 0.2", "rate = 0.1\nvw = vb = 0.0")
    for name in "wb":
        update = f"v{name} = 0.8 * v{name} + d{name}\n    {name} = {name} - rate * v{name}"
        text = text.replace(f"{name} = {name} - rate * d{name}", update)
    debugging.run(text)
    debugging.press("step")
    first = gradient(by_hand(0))
    move = show(-0.1 * (0.8 * first + gradient(by_hand(1, 0.1)))[0], 3)
    assert debugging.cells(0)[1:] == ["Δw", move, move, "matches"]


def test_a_curve_fit_is_drawn_with_its_data(debugging):
    debugging.run(
        "import numpy as np\n"
        "t = np.linspace(0, 2, 12)\n"
        "level = 3 * np.exp(-0.8 * t) + 0.05 * np.cos(9 * t)\n"
        "k, a = 0.2, 1.0\n"
        "for i in range(600):\n"
        "    e = a * np.exp(-k * t) - level\n"
        "    da = 2 * np.mean(e * np.exp(-k * t))\n"
        "    dk = -2 * np.mean(e * a * t * np.exp(-k * t))\n"
        "    a, k = a - 0.1 * da, k - 0.1 * dk\n"
    )
    t, height = debugging.mark("Data", "line").T
    assert height == pytest.approx(np.exp(-0.2 * t))
    assert [axis.name for axis in debugging.tab("Data").axes] == ["t", "level"]
    assert debugging.cells(0)[1].startswith("∂J/∂")
    assert debugging.cells(0)[4] == "matches"


def test_a_cost_that_we_have_no_problem_for_is_still_plotted(debugging):
    debugging.run(
        "wells = [0j, 6 + 1j, 5 + 7j, 1 + 5j]\n"
        "z = 10 + 10j\n"
        "for i in range(80):\n"
        "    cost = sum(abs(z - h) for h in wells)\n"
        "    z = z - 0.5 * sum((z - h) / abs(z - h) for h in wells)\n"
    )
    assert list(debugging.page.plots.pages) == ["Loss", "Parameters", "Output"]
    first = sum(abs(10 + 10j - h) for h in [0j, 6 + 1j, 5 + 7j, 1 + 5j])
    assert debugging.mark("Loss", "head loss")[0, 1] == pytest.approx(first)
    assert debugging.mark("Parameters", "head z[0]")[0, 1] == 10


def test_a_run_that_cannot_be_repeated_says_so(debugging):
    debugging.run(line_fit("np.mean(err * x) + 0.01 * np.random.default_rng().normal()"))
    assert "Each replay differs" in debugging.words


def test_a_notebook_has_its_cells_marked(debugging):
    head, loop = BUGGY.split("for step")
    debugging.run(notebook(f"%matplotlib inline\n{head}", f"for step{loop}"), "my_gd.ipynb")
    debugging.ask("line")
    assert debugging.rows("cell") == ["Cell 1", "Cell 2"]
    assert "Line 4 of cell 2" in debugging.words
    assert debugging.page.parameters.origin.text() == "read from line 6 of cell 1"


def test_a_value_is_not_put_beside_a_line_that_did_not_give_it(debugging):
    debugging.run(line_fit().replace("w, b =", "n = 3\nn = n + 1\nw, b ="))
    assert (debugging.beside(4), debugging.beside(5)) == (None, "4")


@pytest.mark.parametrize("size", [(1024, 600), (1366, 768), (1920, 1080)])
def test_it_fits_in_every_theme(debugging, app, size):
    app.window.resize(*size)
    debugging.run(BUGGY)
    debugging.ask("line")
    debugging.ask("fix")
    for theme in ("dark", "contrast", "light"):
        app.menu(f"theme {theme}")
        app.wait_until(lambda: debugging.tab("Loss map").theme == app.window.appearance.theme)
        app.window.grab()
        assert app.window.size().toTuple() == size
    assert debugging.page.more_plots.isVisible() == (size[1] > 1000)


def test_the_second_of_two_loops_is_in_view_and_its_rate_can_be_tried(debugging):
    cells = (line_fit(rate=rate).removeprefix(DATA) for rate in (0.2, 1.5))
    debugging.run(notebook(DATA, *cells), "two.ipynb")
    view = debugging.page.source.view
    update = max(at for at, row in enumerate(view.rows) if row.number == 9)
    bottom = (update + 1) * view.row_height - view.verticalScrollBar().value()
    assert "line 3 of cell 3" in debugging.words and bottom < view.viewport().height()
    debugging.ask("cure")
    end = debugging.control.trial.view.record.points[-1]
    assert end == pytest.approx(by_hand(50, debugging.control.trial.rate))
