import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QTextDocument

from descent_lab.engine.files.lessons import lesson_files
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.theme import THEMES
from tests.gui.driver import notes, spin


def test_one_step_of_the_first_lesson_visibly_moves_the_point_and_the_line(app):
    app.lesson("line")
    app.controller.motion.set_enabled(False)
    marks = (ContourPlot, "point"), (DataPlot, "line")
    before = [app.mark(*mark) for mark in marks]
    app.press("step")
    for (kind, name), was in zip(marks, before, strict=True):
        moved = (app.mark(kind, name) - was) / app.plot(kind).screen_map.per_pixel
        assert np.abs(moved).max() > 25


def test_the_gallery_has_a_picture_of_every_lesson_and_opens_one(app):
    app.click(app.window.toolbar.name)
    gallery = app.dialog()
    app.wait_until(lambda: not gallery.undrawn)
    pictures = {bytes(tile.picture.constBits()) for tile in gallery.tiles.values()}
    assert len(pictures) == len(lesson_files())
    app.click(gallery.tiles["bowl"])
    assert (app.window.document.origin.lesson, app.window.toolbar.name.kind) == ("bowl", "Lesson 3")


def test_long_notes_scroll_and_lose_nothing(app):
    text = "\n\n".join(f"Part {n}: <b>the loss</b> & " + "words " * 9 * n for n in range(1, 6))
    app.controller.set_lesson(notes(text, app.session.settings))
    spin(30)
    pane, shown = app.window.lesson, QTextDocument()
    shown.setHtml(pane.text.text())
    assert shown.toPlainText().split() == text.split()
    assert pane.scroller.verticalScrollBar().maximum() > 0
    assert pane.text.height() >= pane.text.heightForWidth(pane.text.width())


def test_one_control_chooses_how_the_run_stops(app):
    app.lesson("parabola")
    assert app.field("stop").control.currentData() == "loss-change"
    app.choose("stop", "gradient")
    app.type("gradient", "1")
    app.press("end")
    app.settle()
    assert app.session.cursor == 7  # 2·0.9⁷ < 1 < 2·0.9⁶
    app.choose("stop", "limit")
    app.type("steps", "12")
    app.press("end")
    app.settle()
    assert app.session.cursor == 12
    app.controller.editor.change(stop=(("loss", 2.0), ("gradient", 0.5)))
    assert app.field("stop").control.currentData() == "several"
    assert [app.field(rule).control.text() for rule in ("loss", "gradient")] == ["2", "0.5"]


def test_the_theme_follows_the_system_until_one_is_chosen(app, monkeypatch):
    def system_turns(scheme):
        hints = QGuiApplication.styleHints()
        monkeypatch.setattr(type(hints), "colorScheme", lambda _: scheme)
        hints.colorSchemeChanged.emit(scheme)
        return app.window.toolbar.grab().toImage().pixelColor(1, 1).name()

    assert system_turns(Qt.ColorScheme.Dark) == THEMES["dark"].card
    assert system_turns(Qt.ColorScheme.Light) == THEMES["light"].card
    app.menu("theme light")
    assert system_turns(Qt.ColorScheme.Dark) == THEMES["light"].card


def test_motion_and_dragged_gutters_are_remembered(app, launch):
    app.controller.motion.set_enabled(True)
    app.menu("motion")
    app.press("step")
    assert not app.controller.motion.active
    app.window.area.moveSplitter(250, 1)
    height = app.plot(DataPlot).height()
    assert app.window.close()
    other = launch()
    assert other.window.preferences.get("motion", True) is False
    assert abs(other.plot(DataPlot).height() - height) <= 2


def test_the_maths_has_the_whole_width_unless_the_top_row_is_full(app):
    area = app.window.area
    assert area.tabs_card.width() == area.width()
    assert app.plot(LossPlot).parent().y() == app.plot(DataPlot).parent().y()
    app.click(area.options.solid)
    app.settle()
    assert len([pane for pane in area.panes.values() if pane.isVisible()]) == 4
    assert area.panes[LossPlot].parent() is area.tabs_card.parent()


def test_the_panel_names_controls_and_not_options(app, tmp_path):
    (tmp_path / "old.csv").write_bytes("größe,preis\n1,2\n2,5\n4,7\n".encode("cp1252"))
    app.window.opener.open_file(tmp_path / "old.csv")
    app.settle()
    if app.session.settings.table.name == "Houses":
        app.dialog().buttons.accepted.emit()
        app.settle()
    said = app.window.panel.problem.skipped.text()
    assert "Encoding box" in said
    assert "--" not in said
