"""Starts Qt, for the window or for drawing without one."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from descent_lab.engine.api.options import Options
from descent_lab.engine.api.outcome import Outcome
from descent_lab.engine.api.source import Source
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.session.session import Session
from descent_lab.gui.application import Application, FileRequests
from descent_lab.gui.dialogs.dialog import message_box
from descent_lab.gui.system import alert_without_qt, qt_hint
from descent_lab.gui.theme import THEMES, apply_theme


def start_qt() -> QApplication:
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    qInstallMessageHandler(_explain_platform_failure)
    application = Application(["descent-lab"])
    qInstallMessageHandler(None)
    application.setStyle("Fusion")  # the only style that obeys a palette everywhere
    return application


def _explain_platform_failure(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
    """Qt aborts when it can't open a display, so this is the last chance to help."""
    print(qt_hint() if kind == QtMsgType.QtFatalMsg else text, file=sys.stderr, flush=True)
    if kind == QtMsgType.QtFatalMsg:
        alert_without_qt(qt_hint())
        os._exit(2)


def report_surprise(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    details = "".join(traceback.format_exception(kind, error, trace))
    print(details, file=sys.stderr)
    windows = QApplication.topLevelWidgets()
    if any(each.objectName() == "surprise" and each.isVisible() for each in windows):
        return  # a fault in painting comes again with every frame
    parent = next(
        (each for each in windows if each.inherits("QMainWindow") and each.isVisible()), None
    )
    text = f"Something went wrong, but your work is still here.\n\n{kind.__name__}: {error}"
    box = message_box(parent, text[:400], QMessageBox.Icon.Critical)
    box.setObjectName("surprise")
    box.setDetailedText(details)
    box.open()


def show_refusal(text: str) -> None:
    """For a launch that has no console to say it in."""
    start_qt()
    apply_theme(THEMES["light"])
    message_box(None, text).exec()


def keep_responsive() -> None:
    # Painting takes the interpreter's lock hundreds of times a frame, and waits this long each
    # time that a worker has it.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # a full collection over Qt's and numpy's objects would drop frames
    gc.set_threshold(5000)
    gc.enable()


def open_window(
    source: Source,
    lesson: str | None,
    until: str | None,
    resume: bool = False,
    program: Path | None = None,
) -> int:
    """With `resume`, `source` is only for when no earlier window left off anywhere."""
    gc.disable()  # building a window makes many objects and no garbage
    from descent_lab.gui.files.catch_up import at_step_zero
    from descent_lab.gui.files.origin import Origin

    origin = Origin.of(source.path, lesson, source.second_path)
    session = Session(at_step_zero(source.experiment))
    if until is not None:
        Condition(until, session.run.problem)  # a bad one is refused like any other bad argument
    listing = None
    if program:
        from descent_lab.gui.debug.trial import Listing

        listing = Listing.read(program)
    application = start_qt()
    from descent_lab.gui.preloading import Preloader
    from descent_lab.gui.window import MainWindow

    sys.excepthook = report_surprise
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow(session, origin, source.experiment)
    window.show_notes(session.opens_on_lesson)
    window.reopener.start(resume)
    FileRequests(window)
    if listing:
        window.programs.show(listing)
    window.show()
    keep_responsive()
    preloader = Preloader(window)
    status = application.exec()
    preloader.close()
    return status


def artist(options: Options, problem: Problem) -> Callable[[Outcome], None]:
    """Draws the picture and the animation with no window."""
    if sys.platform == "linux":  # elsewhere there is always a display, and offscreen has no fonts
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    start_qt()
    from descent_lab.engine.runs.sweep import second_setting, sweep
    from descent_lab.gui.files.animation import Animation
    from descent_lab.gui.files.figure import Figure
    from descent_lab.gui.plots.catalogue import plots_for
    from descent_lab.gui.plots.sweep import LossByRate, StepsByRate, SweepPlot

    plots, which = plots_for(problem), options.plot
    if which not in ("all", *plots):
        raise InputError(f"This problem has no {which} plot. It has {', '.join(plots)}.")

    def draw(outcome: Outcome) -> None:
        apply_theme(THEMES["light"])
        session = Session(outcome.experiment, run=outcome.run)
        kinds = [*plots_for(problem, session.view).values()] if which == "all" else [plots[which]]
        trials = []
        if which == "sweep" and not second_setting(outcome.run.plan):  # there is only the rate
            kinds, trials = [LossByRate, StepsByRate], sweep(outcome.run.plan)
        figure = Figure(kinds, THEMES["light"])
        for plot in figure.plots:
            if isinstance(plot, SweepPlot):
                plot.trials = trials
        figure.present(session.snapshot())
        if which != "all" and (refusal := figure.plots[0].refusal):
            raise InputError(refusal)
        if picture := options.exports.get("picture"):
            figure.begin_saving(picture)()
        if animation := options.exports.get("animation"):
            film = Animation(figure, session, session.cursor)
            for _ in film.draw():
                pass
            film.save(animation)
        figure.close()

    return draw
