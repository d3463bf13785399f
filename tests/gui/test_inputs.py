"""Labels, formulas of columns, two files and generated data, through the dialogs."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from pytest import approx
from scipy.optimize import minimize

from descent_lab.engine.files.lessons import RESOURCES

RANDOM = np.random.default_rng(3)
SCORES = RANDOM.uniform(30, 100, (60, 2)).round(2)
PASSED = (SCORES.sum(axis=1) + RANDOM.normal(0, 15, 60) > 130).astype(int)


def best_logistic(x, y):
    terms = np.column_stack([np.ones(len(y)), x])

    def loss(theta):
        z = terms @ theta
        return (np.logaddexp(0, z) - y * z).sum(), terms.T @ ((1 + np.tanh(z / 2)) / 2 - y)

    return minimize(loss, np.zeros(terms.shape[1]), jac=True, tol=1e-10).x


def lines(*columns, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def confirm(app, dialog):
    app.click(dialog.buttons.buttons()[0])
    app.settle()
    app.regain_focus()
    app.finish()


def tick(dialog, *names):
    for place, name in enumerate(dialog.table.names):
        state = Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked
        dialog.x_picker.item(place).setCheckState(state)


def drop(app, *paths):
    offered = QMimeData()
    offered.setUrls([QUrl.fromLocalFile(path) for path in paths])
    app.window.opener.receive(offered)
    app.settle()


@pytest.mark.parametrize("labels", [("0", "1"), ("fail", "pass")])
@pytest.mark.parametrize("features", [1, 2])
def test_labels_open_as_a_classifier_in_one_click(app, tmp_path, labels, features):
    x = SCORES[:, :features]
    dialog = app.preview(tmp_path / "a.txt", lines(*x.T, np.array(labels)[PASSED]))
    assert dialog.model_picker.currentText() == "Logistic regression"
    assert f"{labels[1]} ({PASSED.sum()})" in dialog.summary.text()
    confirm(app, dialog)
    assert app.theta == approx(best_logistic(x, PASSED), rel=1e-3)


def test_the_suggested_model_can_be_overruled_and_changed_later(app, tmp_path):
    dialog = app.preview(tmp_path / "a.txt", lines(SCORES[:, 0], PASSED))
    app.choose(dialog.model_picker, "linear")
    confirm(app, dialog)
    assert app.theta == approx(np.polyfit(SCORES[:, 0], PASSED, 1)[::-1], rel=1e-4)
    app.window.opener.choose_columns()
    dialog = app.dialog()
    assert dialog.model_picker.currentData() == "linear"
    app.choose(dialog.model_picker, "logistic")
    confirm(app, dialog)
    assert app.theta == approx(best_logistic(SCORES[:, 0], PASSED), rel=1e-3)


def test_a_text_column_and_a_formula_as_features(app, tmp_path):
    tv, sales = SCORES.T
    towns = np.array(["Bath", "York"])[PASSED]
    dialog = app.preview(tmp_path / "a.csv", lines(towns, tv, sales, header="town,TV,sales\n"))
    tick(dialog, "town")
    app.type(dialog.formulas, "log(radio)", enter=False)
    assert "no column" in dialog.message.text()
    app.type(dialog.formulas, "log(TV)", enter=False)
    confirm(app, dialog)
    terms = np.column_stack([np.ones(60), PASSED, np.log(tv)])
    assert app.theta == approx(np.linalg.lstsq(terms, sales)[0], rel=1e-4)
    app.window.opener.choose_columns()
    assert (app.dialog().ticked(), app.dialog().formulas.text()) == (("town",), "log(TV)")


@pytest.mark.parametrize("rows", [60, 20_000])
def test_columns_that_cannot_be_fitted_say_why(app, tmp_path, rows):
    count = np.arange(rows)
    names = [f"Mr {n}a{n}" for n in count]
    text = lines(names, ["cat"] * rows, count**2, count % 7, header="name,pet,a,b\n")
    dialog = app.preview(tmp_path / "a.csv", text)
    for x, y, cause in [
        ("name", "b", "looks like a name or an id"),
        ("a", "pet", "at least two classes"),
        ("a", "name", "at most 20 classes"),
    ]:
        app.choose(dialog.y_picker, y)
        tick(dialog, x)
        app.settle()
        assert cause in dialog.message.text()
        assert not dialog.buttons.buttons()[0].isEnabled()
    app.choose(dialog.y_picker, "b")
    tick(dialog, "a")
    app.settle()
    assert dialog.message.text() == ""
    assert dialog.buttons.buttons()[0].isEnabled()


def test_a_label_is_edited_in_the_data_tab(app):
    confirm(app, app.preview(RESOURCES / "samples" / "tomatoes.csv"))
    table, before = app.tab(app.tabs.data).table, app.controller.snapshot.fit.data.y
    assert (table.texts()[0][-1], before[0]) == ("no", 0)
    table.edited.emit(0, 3, " Yes")
    app.settle()
    assert table.texts()[0][-1] == "Yes"
    assert app.controller.snapshot.fit.data.y.tolist() == [1, *before[1:]]
    app.menu("undo")
    app.settle()
    assert table.texts()[0][-1] == "no"


def test_two_files_are_dropped_reread_saved_and_reopened(app, tmp_path):
    x, y = tmp_path / "ex2x.dat", tmp_path / "ex2y.dat"
    np.savetxt(x, SCORES[:, 0])
    np.savetxt(y, SCORES[:, 1])
    drop(app, y, x)
    confirm(app, app.dialog())
    assert app.theta == approx(np.polyfit(*SCORES.T, 1)[::-1], rel=1e-4)
    assert "ex2x.dat + ex2y.dat" in app.window.windowTitle()
    np.savetxt(y, 2 * SCORES[:, 1])
    app.menu("reread")
    confirm(app, app.dialog())
    app.through_file_dialog("save", tmp_path / "both.descent")
    x.unlink()
    app.lesson("houses")
    app.through_file_dialog("open", tmp_path / "both.descent")
    assert app.theta == approx(2 * np.polyfit(*SCORES.T, 1)[::-1], rel=1e-4)


def test_two_files_are_chosen_and_their_lengths_must_agree(app, tmp_path):
    np.savetxt(tmp_path / "x.txt", SCORES)
    np.savetxt(tmp_path / "y.txt", PASSED[1:])
    app.window.preferences.folder = tmp_path
    app.through_file_dialog("open", '"x.txt" "y.txt"')
    assert "x.txt has 60 rows and y.txt has 59" in app.dismiss()
    np.savetxt(tmp_path / "y.txt", PASSED)
    confirm(app, app.preview('"x.txt" "y.txt"'))
    assert app.theta == approx(best_logistic(SCORES, PASSED), rel=1e-3)


def test_the_generator_shows_a_shape_and_opens_it_with_its_model(app):
    app.menu("generate")
    dialog = app.dialog()
    pictures = [dialog.picture.pixmap().toImage()]
    app.choose(dialog.shape, "rings")
    pictures.append(dialog.picture.pixmap().toImage())
    assert [name for name, e in dialog.edits.items() if e.isVisible()] == ["noise", "size", "seed"]
    app.type(dialog.edits["noise"], "0.05", enter=False)
    assert pictures[0] != pictures[1] != dialog.picture.pixmap().toImage()
    confirm(app, dialog)
    snapshot = app.controller.snapshot
    points = np.array([[0, 1], [-1, 0], [0, -2], [2, 0.0]])
    assert snapshot.fit.classifier.choices(points, snapshot.point).tolist() == [0, 0, 1, 1]
