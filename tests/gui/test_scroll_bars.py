"""Where the content only just fits, two scroll bars could take turns and freeze the window."""

from descent_lab.gui.maths.box import Box
from tests.gui.walk.settling import Settling


def settles_without_bars(app, area):
    settling = Settling()
    settling.watch(app.window)
    bars = area.verticalScrollBar(), area.horizontalScrollBar()
    for bar in bars:
        bar.setRange(0, 5)  # as content that has just gone would leave it
        settling.finish()
    return not any(bar.isVisible() for bar in bars)


def test_a_table_that_only_just_fits_comes_to_rest(app):
    app.lesson("parabola")
    table = app.tab(app.tabs.values).table
    table.setFixedSize(400, 200)
    app.settle()
    grid = table.grid
    needed = grid.horizontalHeader().height() + grid.verticalHeader().length() + 4
    for spare in (0, 1, 5, 9):
        table.setFixedHeight(200)
        app.settle()
        table.setFixedHeight(needed + spare)
        Settling().finish()
        assert settles_without_bars(app, grid)


def test_a_step_that_only_just_fits_comes_to_rest(app):
    view = app.tabs.this_step.step_view
    app.settle()
    view.box = Box(view.width() - view._side - 3, view.height() - view._top - view._end - 3)
    assert settles_without_bars(app, view)


def test_the_panels_text_wraps_alike_whether_or_not_it_scrolls(app):
    panel, seen = app.window.panel, []
    bar = panel.scroller.verticalScrollBar()
    for unfolded in (False, True):
        panel.more_button.setChecked(unfolded)
        app.settle()
        seen.append((bar.maximum() > 0, bar.isEnabled(), panel.scroller.widget().width()))
    width = panel.scroller.width() - bar.width()
    assert seen == [(False, False, width), (True, True, width)]
