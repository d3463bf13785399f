"""Small programs for the debugger, and a way to work it as a student would."""

import json
import sys

import numpy as np
from PySide6.QtWidgets import QApplication

from tests.gui.driver import drawn

X = np.array([-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5])
Y = np.array([1.2, 1.7, 3.4, 3.9, 5.3, 6, 7, 8])
DATA = f"import numpy as np\nx = np.array({X.tolist()})\ny = np.array({Y.tolist()})\n"


def line_fit(dw="np.mean(err * x)", rate=0.2, steps=50):
    """`dw` is on line 9, and the rate on line 5."""
    return (
        f"{DATA}w, b = -3.0, 2.0\nrate = {rate}\n"
        f"for step in range({steps}):\n"
        "    err = w * x + b - y\n"
        "    loss = np.mean(err**2) / 2\n"
        f"    dw = {dw}\n"
        "    db = np.mean(err)\n"
        "    w = w - rate * dw\n"
        "    b = b - rate * db\n"
        "print('fitted', w, b)\n"
    )


BUGGY = line_fit("np.mean(err)")


def gradient(point):
    errors = point[0] * X + point[1] - Y
    return np.array([(errors * X).mean(), errors.mean()])


def by_hand(steps, rate=0.2, buggy=False):
    point = np.array([-3.0, 2.0])
    for _ in range(steps):
        point = point - rate * (gradient(point)[1] if buggy else gradient(point))
    return point


def notebook(*cells):
    made = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["# Fit"]}, *made]})


class Debugging:
    def __init__(self, app, folder):
        self.app, self.window, self.folder = app, app.window, folder
        self.window.preferences.set("python", sys.executable)

    @property
    def page(self):
        return self.window.programs.mode.page

    @property
    def control(self):
        return self.page.control

    @property
    def headline(self):
        return self.page.verdict.headline.text()

    @property
    def words(self):
        return f"{self.page.verdict.detail.text()} {self.page.verdict.remark.text()}"

    @property
    def offers(self):
        return {name for name, each in self.page.verdict.buttons.items() if each.isVisible()}

    def write(self, text, name="my_gd.py"):
        (path := self.folder / name).write_text(text, "utf-8")
        return path

    def open(self, text, name="my_gd.py"):
        self.window.opener.open_file(path := self.write(text, name))
        self.app.settle()
        return path

    def run(self, text, name="my_gd.py"):
        path = self.open(text, name)
        self.ask("run")
        return path

    def settle(self):
        self.app.wait_until(lambda: not (self.control.is_busy or self.control.player.active))
        QApplication.processEvents()

    def ask(self, name, wait=True):
        """A button of the verdict's."""
        self.app.click(self.page.verdict.buttons[name])
        if wait:
            self.settle()

    def press(self, name, times=1):
        for _ in range(times):
            self.app.click(self.page.toolbar.buttons[name])
            self.settle()

    def beside(self, line, kind="code"):
        found = self.page.source.view.values.get((kind, line))
        return found and found.wordings[0]

    def rows(self, kind):
        rows = self.page.source.view.rows
        return ["".join(text for text, _ in each.pieces) for each in rows if each.kind == kind]

    def cells(self, place):
        return [each.text for each in self.page.parameters.table.cells(place)]

    def tab(self, title):
        tabs = self.page.plots
        tabs.tabs.setCurrentWidget(tabs.pages[title])
        QApplication.processEvents()
        assert tabs.pages[title].isVisible()
        return tabs.pages[title]

    def mark(self, title, name):
        return drawn(self.tab(title), name)
