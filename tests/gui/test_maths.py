from dataclasses import replace
from itertools import pairwise

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QAccessible, QColor, QImage, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import written
from descent_lab.engine.formulas.parse import parse_formula
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.maths.breaking import wrapped
from descent_lab.gui.maths.label import MathsLabel
from descent_lab.gui.maths.typeset import typeset, typesetter
from descent_lab.gui.tabs.this_step import ThisStepTab
from descent_lab.gui.theme import THEMES, current_theme
from tests.engine.examples import HOUSES, NARROW, ROSENBROCK, data, formula, scatter
from tests.gui.driver import by_hand, move_pointer

LIGHT = THEMES["light"]
LINE = data([-1, 0, 1, 2], [1, 3, 4, 7], rate=0.2)


def texts(box, x=0.0, y=0.0):
    """Each run of text, with the place of its baseline's left end, and its width."""
    if box.text:
        yield box.text, x, y, box.width
    for dx, dy, child in box.children:
        yield from texts(child, x + dx, y + dy)


def places(box):
    return {text: (x, y) for text, x, y, _ in texts(box)}


@pytest.fixture
def card(qtbot):
    def make(settings, size, step=3, theme=LIGHT, phase=None):
        session = Session(Experiment(settings, step=step))
        session.phase = phase
        tab = ThisStepTab(Controller(session, None), theme)
        qtbot.addWidget(tab)
        tab.setFixedSize(*size)
        with qtbot.waitExposed(tab):
            tab.show()
        return tab

    return make


def test_fractions_stack_and_scripts_leave_the_line(qapp):
    at = places(typeset(built_in("(a + b)/c + x1^7 + 2.5e-6"), LIGHT))
    assert at["a"][1] == at["b"][1] < 0 < at["c"][1]
    assert at["a"][0] < at["c"][0] < at["b"][0]
    assert "(" not in at
    assert at["7"][1] < at["x"][1] < at["1"][1]
    assert at["2.5"][0] < at["×"][0] < at["10"][0] < at["−6"][0]
    assert at["−6"][1] < at["10"][1]


@pytest.mark.parametrize(
    "text", ["f*sqrt(1/f)^(2/(a + b))", "abs(a/b)*(c/d + 1)^2", "sum(y^2)/m", "sigmoid(-j)"]
)
def test_a_box_holds_its_ink(qapp, text):
    box, image = typeset(built_in(text), LIGHT, 40), QImage(600, 300, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        box.paint(painter, 50, 150)
    inked = [(x, y) for x in range(600) for y in range(300) if image.pixelColor(x, y).red() < 128]
    across, down = zip(*inked, strict=True)
    assert (min(across), max(across)) == pytest.approx((50, 50 + box.width), abs=9)
    assert 150 - box.ascent - 2 <= min(down) < max(down) <= 150 + box.descent + 2


@pytest.mark.parametrize("width", [170, 260, 500])
def test_a_long_formula_breaks_and_keeps_every_number_whole(qapp, width):
    numbers = [f"{n}.25" for n in range(100, 130)]
    above, under = " + ".join(numbers[:15]), "*".join(numbers[15:])
    box = wrapped(typesetter(LIGHT), written(built_in(f"sqrt(({above})/({under}))^2")), width)
    assert box.width <= width
    assert [text for text, *_ in texts(box) if "." in text] == numbers
    rows = {}
    for text, _, y, _ in texts(box):
        rows[y] = text
    assert not {*rows.values()} & {"+", "×", "(", "/"}  # no row ends on a sign


CASES = {
    "line": LINE,
    "houses": HOUSES.but(rate=1e-6),
    "diverging": LINE.but(rate=1e30),
    "adam": NARROW.but(optimizer="adam", batch=4, schedule="inverse", l2=1.0),
    "newton": ROSENBROCK.but(optimizer="newton"),
    "line search": ROSENBROCK.but(optimizer="line-search"),
    "fifty": data(*scatter(80, 50), scale="standard"),
    "long": formula("+".join(f"sin({n}x+y/{n + 1})^2" for n in range(1, 58)), 1, 1, rate=1e-5),
    "ended": NARROW.but(steps=3, scale="standard"),
}


@pytest.mark.parametrize("name", CASES)
def test_nothing_is_clipped_or_overlaps_at_any_size(card, name):
    sizes = [(1080, 205, 1), (690, 235, 1), (300, 400, 1), (1600, 700, 1), (900, 260, 1.35)]
    for width, height, zoom in sizes:
        for phase in (None, "loss"):
            theme = replace(LIGHT, zoom=zoom)
            view = card(CASES[name], (width, height), theme=theme, phase=phase).step_view
            assert view.horizontalScrollBar().maximum() == 0
            assert view.box.height <= view.height() + view.verticalScrollBar().maximum()
            runs = sorted((round(y), x, x + w) for t, x, y, w in texts(view.box) if w and t != "′")
            assert max(right for *_, right in runs) <= view.width() - 32
            for (row, _, right), (next_row, left, _) in pairwise(runs):
                assert row != next_row or left >= right - 1
            shown = "".join(text for text, *_ in texts(view.box)).replace("\u2009", "")
            for line in (line for section in view.sections for line in section.lines):
                digits = line.result.text.partition("e")[0] if line.result else ""
                assert digits in shown or digits in ("1", "−1")


def test_three_columns_when_wide_and_one_when_narrow(card):
    wide, narrow = (places(card(LINE, size).step_view.box) for size in ((1080, 205), (400, 600)))
    assert wide["Loss"][1] == wide["Gradient"][1] == wide["Update"][1]
    assert narrow["Loss"][0] == narrow["Gradient"][0] == narrow["Update"][0]


@pytest.mark.parametrize(("name", "size"), [("houses", (485, 215)), ("adam", (718, 235))])
def test_a_small_card_shows_the_update_without_scrolling(card, name, size):
    view = card(CASES[name], size).step_view
    assert view.verticalScrollBar().maximum() == 0
    assert view.sections[2].lines[-1].result.text in places(view.box)


def test_equals_signs_align(card):
    view = card(HOUSES.but(rate=1e-6), (1300, 205)).step_view
    left = places(view.box)["Gradient"][0] - 40
    rows = {}
    for text, x, y, _ in texts(view.box):
        if text in "=←" and x > left:
            rows.setdefault(round(y), []).append(round(x))
    first, second = rows.values()
    assert first == second
    assert len(first) == 6


def test_all_of_adam_fits_for_one_parameter_and_another_can_be_chosen(card):
    tab = card(LINE.but(optimizer="adam"), (1072, 185))
    assert tab.step_view.fits
    assert not tab.step_view.is_abridged
    assert [line.subject.text for line in tab.step_view.sections[2].lines][::4] == ["m₁", "θ₁"]
    tab.tools.parameters.actions()[1].trigger()
    assert tab.step_view.sections[2].lines[-1].subject.text == "θ₀"
    tab.tools.parameters.actions()[0].trigger()
    assert len(tab.step_view.sections[2].lines) == 10
    assert tab.step_view.verticalScrollBar().maximum() > 0


def test_the_end_of_a_run_shows_its_result_and_no_further_step(app):
    view = app.tabs.this_step.step_view
    assert "next" in places(view.box)
    app.lesson("parabola")
    app.finish()
    assert "Result: after 84 steps" in view.toPlainText()
    assert "←" not in view.toPlainText()
    assert "next" not in places(view.box)
    shown = view.sections[2].lines[0].result.text
    assert float(shown) == pytest.approx(app.theta[0], rel=1e-4)


def test_pointing_goes_both_ways(app):
    view = app.tabs.this_step.step_view
    plain = view.grab().toImage()
    for quantity in ("model", "loss", "gradient", "next"):
        area = [area for name, area in view.regions() if name == quantity][-1]
        move_pointer(view.viewport(), area.center())
        assert app.controller.lit == quantity
    QApplication.sendEvent(view.viewport(), QEvent(QEvent.Type.Leave))
    assert app.controller.lit == ""
    app.controller.point_at("gradient")
    lit = view.grab().toImage()
    for name, area in view.regions():
        spot = (area.topLeft() + QPointF(area.width() / 2, 1.5)).toPoint()
        assert (lit.pixel(spot) != plain.pixel(spot)) == (name == "gradient")


def test_b_and_w_are_followed_everywhere_and_saved(app, tmp_path):
    tabs = app.tabs
    app.click(tabs.this_step.tools.names)
    assert "w ← w − α·∂J/∂w" in tabs.this_step.step_view.toPlainText()
    assert app.window.menus.actions["weight names"].isChecked()
    app.tab(tabs.history)
    assert tabs.history.table.grid.rows.titles[1:6] == ["b", "w", "loss", "∂J/∂b", "∂J/∂w"]
    app.tab(tabs.values)
    assert tabs.values.table.texts()[1][0] == "w area"
    app.menu("breakpoints")
    app.type(tabs.breakpoints.entry, "w < 50")
    app.finish()
    assert app.session.cursor == next(n for n in range(9) if by_hand([1e-6] * n)[1] < 50)
    save_experiment(tmp_path / "saved.descent", app.session.experiment())
    assert load_experiment(tmp_path / "saved.descent").view.weight_names


def test_it_is_copied_and_read_aloud(app):
    tab, line = app.tabs.this_step, "θ₁ ← θ₁ − α·∂J/∂θ₁ = 60 − 1e-6·3801786 = 56.2"
    assert line in QAccessible.queryAccessibleInterface(tab.step_view).text(
        QAccessible.Text.Description
    )
    tab.step_view.setFocus()
    QTest.keyClick(tab.step_view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert line in QApplication.clipboard().text()
    tab.tools.copy_latex.trigger()
    assert r"= 60 - 10^{-6} \times 3801786 = 56.2" in QApplication.clipboard().text()


@pytest.mark.parametrize("text", ["x^2", "x^1e-300/sqrt(y^x)", "|x|^(y/3) + 1e300*exp(-x^12)"])
@pytest.mark.parametrize("width", [1, 8, 30])
def test_maths_wraps_however_narrow_the_room(qtbot, text, width):
    label = MathsLabel(current_theme(), wraps=True)
    qtbot.addWidget(label)
    label.say(written(parse_formula(text)))
    assert label.heightForWidth(width) >= label.heightForWidth(2000) > 0
