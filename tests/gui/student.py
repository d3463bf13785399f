"""Plays a lesson's stages through the window's own widgets."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from descent_lab.engine.session.answers import answer
from descent_lab.engine.session.lesson_numbers import StageNumbers
from descent_lab.gui.plots.catalogue import plots_for
from descent_lab.gui.widgets.sliders import MarkedSlider
from tests.gui.driver import drawn


class Student:
    def __init__(self, app):
        self.app, self.pane, self.guide = app, app.window.lesson, app.controller.guide
        self.asking = self.pane.asking

    def begin(self, name):
        self.app.window.opener.open_lesson(name)
        self.app.settle()

    def go_to(self, place):
        self.app.click(self.pane.dots.dots[place])
        self.app.settle()

    @property
    def is_done(self):
        return self.guide.explanation is not None

    @property
    def words(self):
        shown = self.pane.text, self.asking.prompt, self.asking.explanation
        return " ".join([*(each.plain for each in shown), self.asking.result.text()])

    def plot(self, name):
        return self.app.plot(plots_for(self.app.controller.snapshot.problem)[name])

    def reply(self, rightly=True):
        question = self.guide.stage.question
        right = answer(question, StageNumbers(self.guide.stage))
        if question.choices:
            places = (at for at in range(len(question.choices)) if (at in right) == rightly)
            self.app.click(self.asking.choices[next(places)])
        elif question.plot:
            plot = self.plot(question.plot)
            screen = plot.screen_map
            place = [*right, (screen.low[1] + screen.high[1]) / 2][:2]
            assert screen.holds(place), "the answer is off the plot"
            if not rightly:
                share = (place[0] - screen.low[0]) / (screen.high[0] - screen.low[0])
                place[0] += (0.3 if share < 0.5 else -0.3) * (screen.high[0] - screen.low[0])
            spot = QPointF(*screen.to_pixels(place))
            self.app.mouse(plot.childAt(spot.toPoint()), [spot])
        else:
            self.app.type(self.asking.guess, f"{right[0] if rightly else 2 * right[0] + 1:.4g}")
        self.app.settle()

    def press(self, name, most=30):
        """A toolbar button, until the stage is done."""
        for _ in range(most):
            if not self.is_done:
                self.app.press(name)
                self.app.settle()

    def run(self):
        self.app.press("run")
        self.app.wait_until(lambda: self.is_done or not self.app.controller.player.active)
        if self.app.controller.player.active:
            self.app.press("run")
        self.app.settle()

    def control(self, name):
        field = self.app.window.panel.form.fields[name]
        assert field.isVisible()
        return field

    def slide(self, name, value):
        """With the arrow keys, from where the handle is to the first value at or above this."""
        slider = self.control(name).findChild(MarkedSlider)
        slider.setSingleStep(1)
        while slider.values[slider.value()] < value:
            QTest.keyClick(slider, Qt.Key.Key_Up)
        self.app.settle()

    def drag_slider(self, name, value):
        """With the mouse, to the nearest value on offer."""
        slider = self.control(name).findChild(MarkedSlider)
        self._drag_handle(slider, round(slider.position_of(value)))

    def drag_timeline(self, share):
        slider = self.app.window.toolbar.timeline.slider
        self._drag_handle(slider, share * slider.maximum())

    def _drag_handle(self, slider, position):
        self.app.mouse(slider, [QPointF(slider.x_of(at), 10) for at in (slider.value(), position)])
        self.app.settle()

    def drag_threshold(self, share):
        plot = self.plot("data")
        scale = plot.legend.scale.translated(0, plot.height() - plot.footer_height)
        end = scale.center() + QPointF((share - 0.5) * scale.width(), 0)
        self.app.mouse(plot, [scale.center(), end])
        self.app.settle()

    def drag(self, name, mark, to, which=0):
        plot = self.plot(name)
        start = drawn(plot, mark)[which]
        self.app.mouse_on(plot, start, (start + to(start)) / 2, to(start))
        self.app.settle()

    def fit_by_hand(self):
        """Lays the line of the data plot on y = 4.1 + 1.4x."""
        for which in (0, 1):
            self.drag("data", "handles", lambda at: np.array([at[0], 4.1 + 1.4 * at[0]]), which)
