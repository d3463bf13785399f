"""The basin map and the sweep of rate and β, in processor time."""

import os
import statistics
from itertools import count, pairwise
from time import process_time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.runs.basins.basin_map import BasinMap, Span
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.session import Session
from descent_lab.gui.launch import start_qt
from descent_lab.gui.plots.basins.plots import BasinPlot
from descent_lab.gui.window import MainWindow
from tests.benchmarks.measure import duration, report, within
from tests.gui.driver import Driver, spin


def cpu(work):
    began = process_time()
    work()
    return process_time() - began


def whole_map(work, settings, spans, finest):
    maps = [BasinMap(Plan(settings), *spans, finest=finest) for _ in range(3)]
    time, cells = min(cpu(each.work) for each in maps), maps[0].cells
    side = len(cells.ends)
    measured = f"{duration(time)} for {side} × {side}, up to {cells.limit:,} steps each"
    report(work, measured, f"{finest} × {finest} under 500 ms", side == finest and time < 0.5)


def maps():
    for name, changes in [
        ("himmelblau", {}),
        ("himmelblau", {"rate": 0.02}),
        *(("himmelblau", {"optimizer": o, "rate": None}) for o in ("momentum", "adam", "newton")),
        ("rastrigin", {}),
        ("rosenbrock", {}),
    ]:
        settings = load_lesson(name).settings.but(**changes)
        spans = [Span(index, *ends) for index, ends in enumerate(settings.bounds)]
        work = f"Basins of {name}: {settings.rule.title} at {Plan(settings).first_rate:g}"
        whole_map(work, settings, spans, 256)
    for name in ("narrow-valley", "himmelblau"):
        settings = load_lesson(name).settings.but(optimizer="momentum")
        whole_map(
            f"Rate and β on {name}", settings, [Span("rate", -3.75, -0.75), Span("beta", 0, 1)], 128
        )


def in_the_window(name):
    window = MainWindow(Session(load_lesson(name)))
    window.document.may_discard = lambda closing=False: True
    window.resize(1366, 768)
    window.show()
    spin(300)
    app, moves = Driver(window), count(1)
    rate = app.session.run.plan.first_rate

    def painted(act):
        act()
        QApplication.processEvents()
        assert app.plot(BasinPlot).layer.cells

    within(f"Opening the map on {name}", cpu(lambda: painted(lambda: app.menu("basins"))), 0.1)

    def slide():
        app.controller.editor.preview(rate=rate * (1 - next(moves) / 100))

    first = statistics.median(cpu(lambda: painted(slide)) for _ in range(30))
    within("A first picture there, as the rate slides", first, 0.05)
    ticks, heartbeat = [process_time()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: ticks.append(process_time()))
    heartbeat.start()
    app.wait_until(lambda: app.plot(BasinPlot).layer.is_done)
    spin(20)
    heartbeat.stop()
    within("The longest stall while it is refined", max(b - a for a, b in pairwise(ticks)), 0.1)
    window.close()


def run_all(folder):
    maps()
    start_qt()
    os.environ["DESCENT_LAB_HOME"] = str(folder)
    for name in ("himmelblau", "rosenbrock"):
        in_the_window(name)
