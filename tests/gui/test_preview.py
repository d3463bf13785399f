import json

from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot


def previewed(app, path, data):
    path.write_bytes(data)
    app.through_file_dialog("open", path)
    return app.dialog()


def test_the_assumed_encoding_is_said_and_another_can_be_picked(app, tmp_path):
    dialog = previewed(app, tmp_path / "ru.csv", "площадь;цена\n1;3\n2;5\n4;9\n".encode("cp1251"))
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
    dialog = previewed(app, tmp_path / "a.txt", b"10 500,5\n20 500,7\n30 500,9\n")
    assert "Separator: comma" in dialog.message.text()
    assert not dialog.buttons.buttons()[0].isEnabled()
    app.choose(dialog.choices["separator"], "comma")
    app.settle()
    assert dialog.table.columns[0].values.tolist() == [10_500, 20_500, 30_500]


def test_only_the_options_that_apply_to_a_format_are_offered(app, tmp_path):
    records = [{"a": n, "b": n * n, "y": 2 * n} for n in range(4)]
    dialog = previewed(app, tmp_path / "a.json", json.dumps(records).encode())
    assert dialog.choices.keys() | dialog.edits.keys() == {"decimal", "dates", "encoding"}
    app.choose(dialog.choices["decimal"], "comma")
    app.settle()
    assert dialog.table.names == ("a", "b", "y")
