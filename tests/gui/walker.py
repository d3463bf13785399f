"""Every action of the window, chosen at random, with the views checked after each."""

import random
import re

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QLineEdit, QPlainTextEdit

from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.lessons import lesson_files
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.dialogs.lesson_editor import LessonEditor
from descent_lab.gui.dialogs.stage_form import Ticks
from descent_lab.gui.plots.classifiers.classes import ClassesPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.widgets.basic import Choice
from descent_lab.gui.widgets.lazy_table import LazyTable
from descent_lab.gui.widgets.sliders import MarkedSlider
from tests.gui.driver import LEFT, RIGHT, drawn, spin

NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "40",
    "0.5",
    "0,01",
    "1e-6",
    "1e-300",
    "-3",
    "1e150",
    "1e308",
    "auto",
    "",
    "x",
    "1,2,3",
    "2000",
]
FORMULAS = [
    "x^2",
    "x^2-y^2",
    "sqrt(x)",
    "ln(x)+y",
    "1/x",
    "tan(x)y",
    "|x|+|y|",
    "e^(x^2)",
    "x",
    "x-x",
    "(x",
    "1e300x^2",
    "sqrt(1-x^2-y^2)",
    "sin(1/x)",
]
TEXTS = {
    "formula": [*FORMULAS, "a^2 + b^2 + (c - a)^4"],
    "typed model": ["a*exp(b*x)", "a/x", "a*ln(x - b)", "a*x1 + sin(b*x2)", "x", "a*sin(x)+b+c"],
    "fixed": ["", "theta0=1", "b=0, a=2", "θ1=1e300", "="],
    "validation": ["0", "20%", "0.5", "99%", "2"],
}
RULES = [
    "theta = theta + rate*g",
    "theta = theta - rate*g/sqrt(g)",
    "# <b>Odd</b>\nk = -2; big = 1e300; theta = theta - rate*(k*g - old)/big; old = g",
    "theta = t^t",
    "theta = 3",
    "beta = 0; theta -= rate*g/beta",
    "d = newton_direction(); theta = clip(theta - rate*d, -1, 1)",
    "v = v + g",
    "theta = (theta",
    "",
]
CONDITIONS = ["loss < 1", "change > 0", "flips > 0", "theta1 > 30", "step = 5", "y >"]
STAGE_TEXTS = ["{loss now}", "{x at 3}{", "step > 1", "loss", "2", "-1", "{a of b}", "always", "}}"]
FILES = {
    "plain.csv": "a,b\n1,2\n2,5\n4,7\n",
    "one-row.csv": "a,b\n1,2\n",
    "flat.csv": "a,b\n3,5\n3,5\n3,5\n",
    "far.csv": "t,v\n1000000001,1e-9\n1000000002,3e-9\n1000000004,4e-9\n",
    "dates.csv": "day;n;note\n2024-01-05;1,5;a\n2024-03-01;;b\n2025-06-30;4;c\n2025-07-30;5;c\n",
    "wide.csv": "\n".join(",".join(str(r * c * c % 11) for c in range(1, 13)) for r in range(9)),
    "long.csv": "".join(f"{n % 97},{n % 89}\n" for n in range(5000)),
    "labels.csv": "u,v,kind\n"
    + "".join(f"{n % 7},{n % 5},{'abc'[n % 4 % 3]}\n" for n in range(30)),
    "pass.csv": "hours,passed\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n",
    "bad.csv": "nothing here",
}
# These wait for a file name or end the walk. They are taken in other ways below.
NEEDS_AN_ANSWER = {
    "open",
    "debug",
    "save",
    "save as",
    "save data",
    "picture",
    "animation",
    "history",
    "script",
    "quit",
}
SLOW = {
    "projector",
    "larger",
    "smaller",
    "normal",
    "theme system",
    "theme light",
    "theme dark",
    "theme contrast",
}


class Walker:
    def __init__(self, app, folder, seed):
        self.app, self.window, self.folder = app, app.window, folder
        self.random = random.Random(seed)
        self.window.document.may_discard = lambda closing=False: True
        for name, text in FILES.items():
            (folder / name).write_text(text, "utf-8")
        self.weights = {
            self.move: 30,
            self.command: 14,
            self.scrub: 5,
            self.edit: 20,
            self.press: 12,
            self.use_plot: 8,
            self.hover: 4,
            self.use_table: 4,
            self.look: 5,
            self.add_breakpoint: 1,
            self.switch_lesson: 2,
            self.load: 2,
            self.write: 0.3,
            self.let_it_run: 3,
            self.fit_a_model: 2,
            self.classify: 4,
            self.take_a_stage: 6,
            self.write_a_stage: 2,
            self.add_a_plot: 5,
            self.type_a_rule: 4,
            self.plot_against: 2,
        }

    def act(self):
        (action,) = self.random.choices(list(self.weights), self.weights.values())
        action()
        QApplication.processEvents()
        while dialog := QApplication.activeModalWidget():
            buttons = dialog.buttons() if callable(dialog.buttons) else dialog.buttons.buttons()
            self.random.choice(buttons).click()
            if dialog.isVisible():
                dialog.reject()
        while popup := QApplication.activePopupWidget():
            offered = [a for a in popup.actions() if not a.menu() and "…" not in a.text()]
            popup.close()
            if offered:
                self.random.choice(offered).trigger()
        self.check()

    def one_of(self, kind, parent=None):
        found = (parent or self.window.centralWidget()).findChildren(kind)
        usable = [each for each in found if each.isVisible() and each.isEnabled()]
        return self.random.choice(usable) if usable else None

    def move(self):
        name = self.random.choice(["step", "step", "step", "back", "into", "run", "end", "reset"])
        self.window.menus.actions[name].trigger()

    def command(self):
        name = self.random.choice(sorted(self.window.menus.actions.keys() - NEEDS_AN_ANSWER))
        if name not in SLOW or self.random.random() < 0.1:
            QApplication.clipboard().setText(self.random.choice(list(FILES.values())))
            self.window.menus.actions[name].trigger()

    def scrub(self):
        if slider := self.one_of(MarkedSlider):
            self.app.mouse(slider, [QPointF(self.random.uniform(0, slider.width()), 9)])

    def edit(self):
        self.window.panel.more_button.setChecked(True)
        name, field = self.random.choice(list(self.window.panel.form.fields.items()))
        control = field.control
        if not control.isVisible() or not control.isEnabled():
            return
        if isinstance(control, QLineEdit):
            self.app.type(control, self.random.choice(TEXTS.get(name, NUMBERS)))
        elif isinstance(control, QCheckBox):
            control.click()
        else:
            self.app.choose(control, control.itemData(self.random.randrange(control.count())))

    def press(self):
        button = self.one_of(QAbstractButton)
        if button and button not in (
            self.window.tabs.check.open,
            self.window.tabs.check.mark,
            self.window.toolbar.buttons["open"],
        ):
            button.click()

    def hover(self):
        if plot := self.one_of(Plot):
            spot = QPointF(*(self.random.uniform(0, side) for side in plot.size().toTuple()))
            held = Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
            QApplication.sendEvent(plot, QMouseEvent(QEvent.Type.MouseMove, spot, spot, *held))
        self.app.controller.point_at(self.random.choice(["", "model", "loss", "gradient", "next"]))

    def use_plot(self):
        if not (plot := self.one_of(Plot)):
            return
        places = [[self.random.uniform(*side) for side in plot.box.T] for _ in range(2)]
        handles = drawn(
            plot,
            self.random.choice(["data", "point", "handles", "class 1", "held out", "chord ends"]),
        )
        if handles is not None and len(handles) and self.random.random() < 0.6:
            places[0] = handles[0]
        kind = self.random.random()
        if kind < 0.15:
            spot, turn = QPointF(plot.rect().center()), QPoint(0, self.random.choice([-1200, 1200]))
            modes = (
                Qt.MouseButton.NoButton,
                Qt.KeyboardModifier.NoModifier,
                Qt.ScrollPhase.NoScrollPhase,
            )
            QApplication.sendEvent(
                plot,
                QWheelEvent(spot, plot.mapToGlobal(spot), QPoint(), turn, *modes, False),
            )
        else:
            self.app.mouse_on(
                plot, *places[: 1 + (kind < 0.4)], button=RIGHT if kind > 0.85 else LEFT
            )

    def use_table(self):
        if table := self.one_of(LazyTable):
            table.choose(self.random.randrange(table.count + 1))
            if table is self.window.tabs.data.table and table.count:
                model = table.grid.model()
                model.setData(model.index(0, 1), self.random.choice(NUMBERS))
        elif self.window.tabs.runs.isVisible():
            table = self.window.tabs.runs.table
            table.selectRow(row := self.random.randrange(table.rowCount()))
            if row:
                table.item(row, 0).setCheckState(
                    self.random.choice([Qt.CheckState.Checked, Qt.CheckState.Unchecked])
                )

    def look(self):
        tabs = self.window.tabs
        tabs.setCurrentIndex(
            self.random.choice([i for i in range(tabs.count()) if tabs.isTabVisible(i)])
        )
        if tabs.this_step.isVisible():
            tools = tabs.this_step.tools
            offered = [*tools.parameters.actions(), tools.copy_text, tools.copy_latex]
            self.random.choice([*offered, self.random.choice(tools.digits.actions())]).trigger()
        if tabs.check.isVisible():
            tabs.check.text.setPlainText(
                self.random.choice(["1,2,3\n2,nan,inf", "x=0.2", "0.1 0.2", "?"])
            )

    def add_breakpoint(self):
        self.window.menus.actions["breakpoints"].trigger()
        if self.window.tabs.breakpoints.entry.isVisible():
            self.app.type(self.window.tabs.breakpoints.entry, self.random.choice(CONDITIONS))

    def switch_lesson(self):
        name = self.random.choice(list(lesson_files()))
        if self.random.random() < 0.2:
            self.window.toolbar.name.click()
            QApplication.activeModalWidget().tiles[name].click()
        else:
            self.window.opener.open_lesson(name)

    def take_a_stage(self):
        pane = self.window.lesson
        if pane.asking.guess.isVisible() and self.random.random() < 0.6:
            self.app.type(pane.asking.guess, self.random.choice(NUMBERS))
        elif self.window.area.target.isVisible() and self.random.random() < 0.6:
            self.app.mouse(target := self.window.area.target, [QPointF(target.rect().center())])
        elif button := self.one_of(QAbstractButton, pane):
            button.click()
        else:
            self.window.menus.actions["lesson"].trigger()

    def write_a_stage(self):
        self.window.menus.actions["notes"].trigger()
        if not (editor := self.window.findChild(LessonEditor)):
            return
        for _ in range(6):
            editor.pages.setCurrentIndex(self.random.randrange(2))
            kind = self.random.choice([QAbstractButton, QLineEdit, QPlainTextEdit, Choice, Ticks])
            if isinstance(control := self.one_of(kind, editor), Choice):
                control.setCurrentIndex(self.random.randrange(control.count()))
            elif isinstance(control, Ticks):
                control.item(self.random.randrange(control.count())).setCheckState(Qt.Checked)
            elif isinstance(control, QAbstractButton):
                control.click()
            elif control:
                control.selectAll()
                QTest.keyClicks(control, self.random.choice(STAGE_TEXTS))
        editor.close()

    def load(self):
        self.window.opener.open_file(self.folder / self.random.choice([*FILES, "saved.descent"]))
        spin(self.random.choice([0, 30]))

    def write(self):
        command, name = self.random.choice(
            [("save as", "saved.descent"), ("picture", "p.svg"), ("script", "s.py")]
        )
        self.app.controller.jobs.cancel(*self.app.controller.jobs.running)
        if self.window.menus.actions[command].isEnabled():
            self.app.controller.jobs.wait_for("write")
            path = self.folder / name
            self.app.answering(path, *(["Yes"] if path.exists() else []))
            self.app.menu(command)

    def fit_a_model(self):
        choice, rows = self.random.choice, self.random.choice([8, 60, 400])
        a, b, c = np.random.default_rng(rows).normal(size=(3, rows))
        count = choice([2, 2, 3, 8])
        labels = (a + b * b + c / 2).argsort().argsort() * count // rows
        table = table_of("made up", {"a": a, "b": b * choice([1, 1e6]), "c": c, "y": labels})
        x = ("a", "b", "c")[: choice([1, 2, 3])]
        model = choice([{"model": "logistic"}] * 4 + [{"cost": "mae"}, {}])
        model |= choice([{}, {"degree": 3, "interactions": True}, {"l1": 1.0}, {"l2": 1.0}])
        if len(x) == 1 and self.random.random() < 0.3:
            model = {"model": choice(["p*exp(q*x)", "p/(x-q)", "p*sqrt(x+5q)"])}
        share = choice([0, 0.25]) if rows > 8 else 0
        settings = Settings(table=table, x=x, y="y", scale="auto", validation=share, **model)
        self.window.document.begin(Session(Experiment(settings)))

    def classify(self):
        """The legend under a classifier's plot, and the menus that choose plots and features."""
        options = self.window.area.options
        menus = [options.plots_menu] if self.app.controller.snapshot.problem.fit else []
        if plot := self.one_of(ClassesPlot):
            spot = self.random.choice([*plot.legend.keys, plot.legend.scale]).topRight()
            self.app.mouse(plot, [spot + QPointF(-4, plot.height() - plot.footer_height + 4)])
            menus += options.classes[plot].axes if len(plot.features) == 2 else []
        if menus:
            (menu := self.random.choice(menus)).aboutToShow.emit()
            self.random.choice(menu.actions() or [QAction()]).trigger()

    def add_a_plot(self):
        """As a lesson may: whether or not the problem has a switch for it."""
        view, choice = self.app.controller.snapshot.view, self.random.choice
        name = choice(["basins", "beta_sweep", "partials", "slices", "other_loss", "as_classes"])
        chord = choice([(), (-1.0, 2.0), (0.0, 0.0), (-1e300, 1e300)])
        self.app.controller.set_view(**{name: not getattr(view, name)}, chord=chord)
        spin(choice([0, 20]))

    def type_a_rule(self):
        """`act` then presses OK or Cancel."""
        if not self.window.panel.optimizer.isEnabled():
            return
        self.window.panel.optimizer.ask()
        dialog = QApplication.activeModalWidget()
        self.random.choice(dialog.copies.actions()).trigger()
        if self.random.random() < 0.5:
            dialog.text.setPlainText(self.random.choice(RULES))
        if self.random.random() < 0.7:
            dialog.buttons.accepted.emit()

    def plot_against(self):
        self.random.choice([*self.window.area.options.against.values()]).trigger()
        self.window.panel.more.plot_rate.click()

    def let_it_run(self):
        spin(20)

    def check(self):
        app, session = self.app, self.app.session
        if session.blank or app.controller.player.active or app.controller.snapshot.dragging:
            return
        step, snapshot = session.step, app.controller.snapshot
        assert (snapshot.history, snapshot.step) == (session.run, step)
        assert app.status.startswith(f"Step {step:,} ")
        shown = f"{app.status} {app.verdict} {self.window.tabs.this_step.board.toPlainText()}"
        assert not re.search(r"\b(nan|inf)\b", shown), shown
        if step <= 300:
            afresh = Run(session.settings)
            assert afresh.advance(0, step)[0] == step
            assert afresh.steps(step, step).points[0].tobytes() == snapshot.point.tobytes()
        for kind in (ContourPlot, CurvePlot):
            pane = self.window.area.panes.get(kind)
            if pane and pane.isVisible():
                plot = pane.view
                place = plot.project(self.app.controller.motion.snapshot.trail)[-1]
                if plot.screen_map.holds(place):
                    assert (
                        np.abs(drawn(plot, "point")[0] - place) <= plot.screen_map.per_pixel
                    ).all()
                else:
                    assert "beyond" in plot.marks
