"""The real window. A frame is one tick of the timer and the painting that follows it."""

import os
import statistics
import sys
from itertools import count, pairwise
from time import perf_counter

import numpy as np
from PySide6.QtCore import QPointF, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QApplication

from descent_lab.engine.data.edits import set_cells
from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.launch import keep_responsive, start_qt
from descent_lab.gui.panels.sliding import ValueSlider
from descent_lab.gui.plots.surface.plot import Surface
from descent_lab.gui.preloading import Preloader
from descent_lab.gui.window import MainWindow
from tests.benchmarks.engine_speed import FRAME, settings_for
from tests.benchmarks.measure import MILLION, duration, made_up, report, seconds, within, write_csv
from tests.gui.driver import Driver, spin


def painted(act, times=60):
    def frame():
        act()
        QApplication.processEvents()
        QApplication.processEvents()

    return statistics.median(seconds(frame) for _ in range(times))


def frame_time(app, step=None):
    """Text follows at its own slower pace, as it does when running."""
    if step is not None:
        app.controller.transport.go_to(step)
    app.settle()
    player = app.controller.player
    player.set_speed(60)
    player.play()
    with QSignalBlocker(player._timer):  # the ticks are ours to give
        time = painted(player._tick)
    app.controller.transport.pause()
    return time


def longest_stall(app, work, begin):
    ticks, heartbeat = [perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: ticks.append(perf_counter()))
    heartbeat.start()
    begin()
    app.settle()
    took = perf_counter() - ticks[0]
    spin(20)
    heartbeat.stop()
    stall = max(after - before for before, after in pairwise(ticks))
    report(
        work,
        f"{duration(took)}; longest stall {duration(stall)}",
        "stall under 100 ms",
        stall < 0.1,
    )


def sliding(app, name):
    slider, places = app.field(name).findChild(ValueSlider), count(60, 2)
    slider.setSliderDown(True)
    with QSignalBlocker(app.controller.player._timer):  # its ticks are frames of their own
        time = painted(lambda: slider.setSliderPosition(next(places)))
    slider.setSliderDown(False)
    app.settle()
    return time


def show(app, settings):
    app.window.document.begin(Session(Experiment(settings)))


def frames(app):
    houses = load_lesson("houses").settings.but(steps=11 * MILLION)
    show(app, houses)
    frame_time(app, 10)  # the first frames fill Qt's caches
    base = frame_time(app, 10)
    within("A frame at step 10 with 7 rows", base, FRAME)

    def like_base(work, time):
        report(
            work,
            f"{duration(time)}: {time / base:.2f}×",
            "within 1.5×",
            time < min(1.5 * base, FRAME),
        )

    like_base("A frame at step 500,000", frame_time(app, 500_000))
    like_base("A frame at step 10 million", frame_time(app, 10 * MILLION))
    steps = count(0, 99_991)
    within(
        "Scrubbing through those steps",
        painted(lambda: app.controller.transport.go_to(next(steps))),
        2 * FRAME,
    )
    show(app, settings_for(made_up(MILLION), rate=1e-7))
    like_base("A frame with a million rows", frame_time(app))
    times = {}
    for tab in ("history", "values", "data", "sweep", "step"):
        app.controller.set_view(tab=tab)
        times[tab] = frame_time(app)
    app.tabs.this_step.show_rows.click()
    within("The same under the slowest tab", max(frame_time(app), *times.values()), FRAME)
    app.tabs.this_step.show_rows.click()
    show(app, settings_for(made_up(5000, 50), scale="standard", optimizer="adam"))
    within("A frame with 50 features and Adam", frame_time(app, 100), FRAME)
    show(app, settings_for(made_up(MILLION), scale="standard", batch=32))
    within("A frame at step 20,000 of mini-batches", frame_time(app, 20_000), FRAME)
    for name in ("houses", "rosenbrock"):
        show(app, load_lesson(name).settings)
        app.menu("optimizers")
        app.controller.jobs.wait_for("race")
        within(f"A frame of eight runs racing on {name}", frame_time(app, 300), FRAME)
    classifiers(app)
    show(app, load_lesson("himmelblau").settings)
    app.menu("four")
    app.controller.jobs.wait_for("race")
    frame_time(app, 100)
    turning = app.plot(Surface).turning
    turning.held_at = QPointF()
    within(
        "Turning the surface under four runs",
        painted(lambda: turning.move_to(turning.viewpoint.turned(2, 0))),
        FRAME,
    )
    turning.held_at = None

    show(app, load_lesson("houses").settings)
    moves, drag = count(1), app.controller.editor.drag
    within(
        "Previewing a rate",
        painted(lambda: app.controller.editor.preview(rate=next(moves) * 1e-7)),
        FRAME,
    )
    within(
        "Dragging the start",
        painted(lambda: drag(False, False, start=(1700.0, 30 + next(moves) / 9))),
        FRAME,
    )
    table = app.session.settings.table
    within(
        "Dragging a data point",
        painted(
            lambda: drag(False, False, table=set_cells(table, 2, {"price": 8000.0 + next(moves)}))
        ),
        FRAME,
    )
    app.controller.editor.preview()
    for name, changes in ("overfitting", {}), ("two-moons", {"interactions": True}):
        show(app, load_lesson(name).settings.but(degree=6, **changes))
        within(f"Dragging λ at degree 6 on {name}", sliding(app, "l2"), FRAME)


def labelled(rows, classes=2):
    """Rings of classes, blurred."""
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    ranks = (np.hypot(a - 1, b) + noise / 4).argsort().argsort()
    table = table_of("rings", {"a": a, "b": b, "y": ranks * classes // rows})
    return Settings(table=table, x=("a", "b"), y="y", model="logistic", scale="standard")


def classifiers(app):
    curved = {"degree": 6, "interactions": True, "validation": 0.3}
    for name, settings in {
        "a curved boundary moving": labelled(200).but(**curved),
        "20 classes' boundaries moving": labelled(1000, 20).but(optimizer="adam", rate=0.01),
    }.items():
        show(app, settings)
        within(f"A frame with {name}", frame_time(app, 300), FRAME)
    show(app, labelled(MILLION).but(validation=0.2, rate=0.01))
    app.settle()
    transport = app.controller.transport
    longest_stall(app, "300 logistic steps on a million rows", lambda: transport.go_to(300))
    within("A step back on those", painted(app.window.menus.actions["back"].trigger, 20), 2 * FRAME)


def jobs(app, folder):
    import openpyxl

    def opening(path):
        def begin():
            app.window.opener.open_file(path)
            app.settle()
            if dialog := QApplication.activeModalWidget():
                dialog.buttons.buttons()[0].click()

        return begin

    def exporting(command, name):
        def begin():
            app.window.document.ask_where = lambda *_: folder / name
            app.menu(command)

        return begin

    show(app, load_lesson("houses").settings)
    longest_stall(
        app, "Showing the 3-D view for the first time", app.window.area.options.solid.click
    )
    app.window.area.options.solid.click()
    longest_stall(app, "Running houses to the end", app.controller.transport.to_end)
    for command, name in [
        ("history", "h.csv"),
        ("animation", "a.gif"),
        ("picture", "p.png"),
        ("picture", "p.svg"),
        ("picture", "p.pdf"),
    ]:
        longest_stall(
            app, f"Exporting its {command} as {name[2:].upper()}", exporting(command, name)
        )
    app.controller.set_view(tab="check")
    app.tabs.check.text.setPlainText("step 500000: b=1705.3328 w=28.0000")
    longest_stall(
        app, "Check, with no mistake that fits, at step 500,000", app.tabs.check.run_check.click
    )

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in zip(*(column.values.tolist() for column in made_up(100_000).columns), strict=True):
        sheet.append(row)
    book.save(folder / "book.xlsx")
    longest_stall(app, "Opening a workbook of 100,000 rows", opening(folder / "book.xlsx"))
    longest_stall(
        app,
        "Opening 2,000 rows × 1,000 columns",
        opening(write_csv(folder / "wide.csv", made_up(2000, 999))),
    )
    longest_stall(
        app, "Opening a million rows", opening(write_csv(folder / "tall.csv", made_up(MILLION)))
    )
    longest_stall(
        app, "Refitting them at degree 10", lambda: app.controller.editor.change(degree=10)
    )
    longest_stall(app, "Exporting their script", exporting("script", "s.py"))
    longest_stall(app, "Saving them as an experiment", exporting("save as", "e.descent"))
    longest_stall(app, "Reopening it", opening(folder / "e.descent"))
    header, rows = (folder / "tall.csv").read_text().split("\n", 1)
    (folder / "tall.csv").write_text(f"{header}\n{rows * 5}")
    longest_stall(app, "Opening 5 million rows", opening(folder / "tall.csv"))


def preload(window):
    preloader = Preloader(window)
    while "pyqtgraph" not in sys.modules or preloader.running:
        spin(10)


def run_all(folder):
    start_qt()
    os.environ["DESCENT_LAB_HOME"] = str(folder)
    window = MainWindow(Session(load_lesson("houses")))
    window.document.may_discard = lambda closing=False: True
    window.resize(1366, 768)
    window.show()
    keep_responsive()
    spin(300)
    longest_stall(Driver(window), "Loading libraries, just after launch", lambda: preload(window))
    jobs(Driver(window), folder)
    frames(Driver(window))
    window.close()
