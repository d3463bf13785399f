"""Check my numbers, marking a folder, and handouts."""

import csv

from pytest import approx

from descent_lab.engine.files.experiment_file import load_experiment
from descent_lab.engine.session.session import Session
from descent_lab.gui.dialogs.marks import MarksDialog
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from tests.gui.driver import by_hand


def printed(rate):
    rows = (f"step {n}: b={a:.6f} w={b:.6f}" for n in range(1, 6) for a, b in [by_hand([rate] * n)])
    return "\n".join(rows)


def check(app, text):
    tab = app.tab(app.tabs.check)
    tab.text.setPlainText(text)
    app.click(tab.run_check)
    app.settle()
    return tab


def test_the_students_line_follows_the_step(app):
    check(app, printed(-1e-6))
    for step in (1, 2, 3):
        assert app.drawn_line(DataPlot, "student") == approx(by_hand([-1e-6] * step))
        assert app.controller.snapshot.student_now[1] == f"yours, step {step}"
        app.press("step")
        app.settle()


def test_a_folder_is_marked_and_its_gradebook_saved(app, tmp_path):
    (folder := tmp_path / "class").mkdir()
    for name, rate in (("ana.txt", 1e-6), ("bo.txt", -1e-6), ("cy.txt", -1e-6)):
        (folder / name).write_text(printed(rate), "utf-8")
    tab = app.tab(app.tabs.check)
    app.answering(folder)
    app.click(tab.mark)
    app.settle()
    dialog = tab.findChild(MarksDialog)
    assert dialog.tally.texts() == [["wrong-sign", "2"], ["match", "1"]]
    dialog.files.choose(1)
    assert "uphill" in dialog.feedback.toPlainText()
    app.click(dialog.look)
    app.settle()
    assert tab.checked.mistake == "wrong-sign"
    app.answering(tmp_path / "marks.csv")
    app.click(dialog.save)
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == ["match", "mistake", "mistake"]
    dialog.reject()


def test_a_handout_hides_the_answers_until_a_check(app, tmp_path):
    app.press("step", 3)
    app.menu("hide answers")
    app.through_file_dialog("save as", tmp_path / "handout.descent")
    assert Session(load_experiment(tmp_path / "handout.descent")).answers_hidden
    app.regain_focus()
    assert not app.tabs.isTabVisible(app.place_of(app.tabs.this_step))
    assert "hidden" in app.tabs.check.result.toPlainText()
    for text in ("", "step 0: b=1700 w=60"):  # neither says anything of their program
        check(app, text)
        app.controller.transport.go_to(4)
        app.settle()
        snapshot = app.controller.snapshot
        assert (snapshot.step, snapshot.best, snapshot.next_point) == (0, None, None)
        assert not any(app.window.menus.actions[name].isEnabled() for name in ("step", "script"))
    assert check(app, printed(-1e-6)).checked.mistake == "wrong-sign"
    app.tab(app.tabs.this_step)
    app.menu("step")
    app.settle()
    assert app.theta == approx(by_hand([1e-6] * 2))


def test_marked_files_keep_their_names_and_come_in_a_class_lists_order(app, tmp_path):
    names = ["2e3.txt", "ana.txt", "group 2e-1.txt", "s2.txt", "s10.txt", "Zoe.txt"]
    for name in names:
        (tmp_path / name).write_text(printed(1e-6), "utf-8")
    tab = app.tab(app.tabs.check)
    app.answering(tmp_path)
    app.click(tab.mark)
    app.settle()
    dialog = tab.findChild(MarksDialog)
    assert [dialog.files.grid.written(name) for name, _ in dialog.files.texts()] == names
    dialog.reject()


def test_check_names_the_mistake_overlays_the_path_and_goes_to_the_step(app):
    lines = [
        f"iter {n}: b={a:.6f} w={b:.6f}" for n in range(1, 6) for a, b in [by_hand([-1e-6] * n)]
    ]
    tab = check(app, "\n".join(lines))
    assert tab.checked.mistake == "wrong-sign"
    assert tab.checked.headline in tab.result.toPlainText()
    assert app.session.cursor == 1
    assert app.mark(ContourPlot, "student")[0] == approx(by_hand([-1e-6]))
    app.click(tab.compare)
    app.settle()
    assert "✗ 63.801786" in tab.table.texts()[0]
    app.type("start1", "50")
    assert app.mark(ContourPlot, "student") is None
    assert "Check to compare again" in tab.result.toPlainText()


def test_check_says_why_it_cannot_read_something(app):
    tab = check(app, "<b>no numbers here</b>")
    assert tab.checked is None
    assert "no parameters" in tab.result.toPlainText()


def test_a_rate_corrected_after_a_check_applies_from_the_start(app):
    lines = [f"{n},{a:.6g},{b:.6g}" for n in range(1, 9) for a, b in [by_hand([1e-3] * n)]]
    tab = app.tab(app.tabs.check)
    tab.text.setPlainText("\n".join(["step,theta0,theta1", *lines]))
    for mistake in ("different-rate", None):
        app.click(tab.run_check)
        app.settle()
        assert tab.checked.mistake == mistake
        assert "0.001 is too large" in tab.result.toPlainText()
        app.type("rate", "0.001")
