"""Checks that what the window shows is what the engine has."""

import re

import numpy as np
from PySide6.QtWidgets import QLineEdit

from descent_lab.engine.runs.run import Run
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from tests.gui.driver import drawn

_FURTHEST_REPLAYED = 300


def check_views(app):
    session, controller = app.session, app.controller
    snapshot = controller.snapshot
    if session.blank or controller.player.active or snapshot.dragging or app.window.programs.path:
        return
    step = session.step
    assert (snapshot.history, snapshot.step) == (session.run, step), "the snapshot is out of date"
    assert app.status.startswith(f"Step {step:,} "), "the status is out of date"
    shown = f"{app.status} {app.verdict} {app.tabs.this_step.step_view.toPlainText()}"
    assert not re.search(r"\b(nan|inf)\b", shown), f"nan or inf is on show\n{shown}"
    if step <= _FURTHEST_REPLAYED and not snapshot.plan.is_large:
        afresh = Run(session.settings)
        assert afresh.advance(0, step)[0] == step, "a replay ends sooner"
        same = afresh.steps(step, step).points[0].tobytes() == snapshot.point.tobytes()
        assert same, "a replay gives other bits"
    _check_the_point(app)
    if "settings" not in controller.jobs.running:
        _check_the_fields(app.window.panel.form, snapshot.plan)


@np.errstate(all="ignore")  # as when the plot is drawn
def _check_the_point(app):
    for kind in (ContourPlot, CurvePlot):
        pane = app.window.area.panes.get(kind)
        if pane and pane.isVisible():
            plot = pane.view
            place = plot.project(app.controller.motion.snapshot.trail)[-1]
            if plot.screen_map.holds(place):
                apart = np.abs(drawn(plot, "point")[0] - place)
                assert (apart <= plot.screen_map.per_pixel).all(), "the point is misplaced"
            else:
                assert "beyond" in plot.marks, "nothing shows where the point has gone"


def _check_the_fields(form, plan):
    for name, field in form.fields.items():
        is_typed_in = isinstance(field.control, QLineEdit) and field.control.isModified()
        if field.isVisible() and not (field.held or is_typed_in):
            shown, in_force = field.value(), field.shown(plan)
            assert shown == in_force, f"field {name} is out of date\n{shown!r}, {in_force!r}"
