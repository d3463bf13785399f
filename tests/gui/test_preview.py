"""The dialog that shows how a file was read, and lets that be changed."""

import json

from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.widgets.lazy_table import LazyTable


def test_the_assumed_encoding_is_said_and_another_can_be_picked(app, tmp_path):
    dialog = app.preview(tmp_path / "ru.csv", "площадь;цена\n1;3\n2;5\n4;9\n".encode("cp1251"))
    assumed = dialog.choices["encoding"].currentText().removeprefix("auto: ")
    assert f"{assumed} was assumed" in dialog.summary.text()
    assert "--" not in dialog.summary.text()
    app.choose(dialog.choices["encoding"], "cp1251")
    app.settle()
    assert (dialog.ticked(), dialog.y_picker.currentData()) == (("площадь",), "цена")
    assert "assumed" not in dialog.summary.text()
    app.click(dialog.buttons.buttons()[0])
    app.settle()
    assert app.drawn_line(DataPlot, "best") == approx([1, 2])


def test_a_space_with_two_readings_is_settled_in_the_preview(app, tmp_path):
    dialog = app.preview(tmp_path / "a.txt", b"10 500,5\n20 500,7\n30 500,9\n")
    assert "Separator: comma" in dialog.message.text()
    assert not dialog.buttons.buttons()[0].isEnabled()
    app.choose(dialog.choices["separator"], "comma")
    app.settle()
    assert dialog.table.columns[0].values.tolist() == [10_500, 20_500, 30_500]


def test_only_the_options_that_apply_to_a_format_are_offered(app, tmp_path):
    records = [{"a": n, "b": n * n, "y": 2 * n} for n in range(4)]
    dialog = app.preview(tmp_path / "a.json", json.dumps(records).encode())
    assert dialog.choices.keys() | dialog.edits.keys() == {"decimal", "dates", "encoding"}
    app.choose(dialog.choices["decimal"], "comma")
    app.settle()
    assert dialog.table.names == ("a", "b", "y")


def test_the_panel_names_controls_and_not_options(app, tmp_path):
    (tmp_path / "old.csv").write_bytes("größe,preis\n1,2\n2,5\n4,7\n".encode("cp1252"))
    app.window.opener.open_file(tmp_path / "old.csv")
    app.settle()
    app.dialog().buttons.accepted.emit()
    app.settle()
    said = app.window.panel.problem.skipped.text()
    assert "Encoding box" in said
    assert "--" not in said


def test_the_preview_asks_about_dates_with_two_readings(app, tmp_path):
    app.open(tmp_path / "d.csv", "day,sold\n01/02/2024,3\n02/02/2024,5\n03/02/2024,7\n")
    dialog = app.dialog()
    ok = dialog.buttons.buttons()[0]
    assert "01/02/2024" in dialog.message.text()
    assert not ok.isEnabled()
    app.choose(dialog.choices["dates"], "day-first")
    app.settle()
    assert dialog.rows.texts()[1] == ["3", "2024-02-02", "5"]
    app.click(ok)
    app.settle()
    assert app.drawn_line(DataPlot, "best")[1] == approx(2)


def test_how_a_file_was_read_can_be_overruled(app, tmp_path):
    (tmp_path / "ru.csv").write_bytes("Рост;Вес\n1,5;2\n2,5;5\n".encode())
    app.through_file_dialog("open", tmp_path / "ru.csv")
    assert [axis.name for axis in app.plot(DataPlot).axes] == ["Рост", "Вес"]
    app.menu("reread")
    dialog = app.dialog()
    app.type(dialog.edits["header"], "0", enter=False)
    app.settle()
    app.click(dialog.buttons.buttons()[0])
    app.settle()
    assert [(axis.name, axis.symbol) for axis in app.plot(DataPlot).axes] == [("", "x"), ("", "y")]
    assert app.mark(DataPlot, "data").tolist() == [[1.5, 2], [2.5, 5]]


def test_a_refusal_that_an_option_settles_opens_the_preview(app, tmp_path):
    app.open(tmp_path / "odd.csv", "my,points\n1,2,5\n2,4,1\n4,7,3\n")
    dialog = app.dialog()
    assert "names 2 columns" in dialog.message.text()
    app.type(dialog.edits["header"], "0", enter=False)
    app.settle()
    assert dialog.rows.texts()[-1] == ["4", "4", "7", "3"]


def test_a_label_that_looks_like_a_power_of_ten_is_previewed_as_it_is(app, tmp_path):
    (path := tmp_path / "rooms.csv").write_text(
        "room,x,y\nroom 2e3,1,2\nhall,2,5\nroom 2e3,3,7\nhall,4,8\n", "utf-8"
    )
    app.window.opener.open_file(path)
    app.settle()
    rows = app.dialog().findChild(LazyTable)
    assert rows.grid.written(rows.texts()[0][1]) == "room 2e3"
