"""The start: a field per parameter, or one list when there are many."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QWidget

from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.base.types import MAX_SEED
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.widgets.basic import OneLine, button, column, row

_SEPARATE = 2
_MEANING = "Where the descent begins, in the data's own units. You can also click the plot."


class StartControl(QWidget):
    """Where the descent begins."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self.parts = [
            form.text(
                f"start{index}",
                "θ",
                _MEANING,
                partial(self._part_text, index),
                partial(self._read_part, index),
            )
            for index in range(_SEPARATE)
        ]
        self.whole = form.text(
            "start", "", f"{_MEANING} Intercept first.", self._whole_text, wide=True
        )
        self.whole.control.setAccessibleName("Start")
        self.random = button(
            "Random", "A random start. Press again for the next seed.", self._randomise, look="link"
        )
        self._pair = row(*self.parts, gap=10)
        self._title = OneLine("Start")
        heading = row(self._title, self.random, grow=self._title)
        self.setLayout(column(heading, self._pair, self.whole, gap=0))
        form.synced.connect(self._sync)

    @staticmethod
    def _part_text(index: int, plan: Plan) -> str:
        return exact_text(plan.start_theta[index])

    @staticmethod
    def _whole_text(plan: Plan) -> str:
        return ", ".join(map(exact_text, plan.start_theta))

    def _read_part(self, index: int, text: str) -> Changes:
        start = self._form.controller.snapshot.plan.start_theta.tolist()
        if index >= len(start):
            return {}  # the parameter went while this was being typed
        asked = self._form.controller.editor.settings.start  # it may still be being fitted
        if isinstance(asked, tuple) and len(asked) == len(start):
            start = [*asked]
        start[index] = parse_number(text, "start")
        return {"start": tuple(start)}

    def _randomise(self) -> None:
        settings = self._form.controller.snapshot.settings
        self._form.release("start", *(f"start{index}" for index in range(_SEPARATE)))
        seed = (settings.seed + (settings.start == "random")) % (MAX_SEED + 1)
        self._form.controller.editor.change(start="random", seed=seed)

    def _sync(self, plan: Plan) -> None:
        problem, symbols = plan.problem, self._form.controller.snapshot.symbols.theta
        short = all(len(exact_text(value)) <= 7 for value in plan.start_theta)
        beside = short and all(len(symbol) <= 2 for symbol in symbols)
        directions = QBoxLayout.Direction
        self._pair.setDirection(directions.LeftToRight if beside else directions.TopToBottom)
        # A typed model may need its start along with a formula of more parameters.
        separate = problem.size <= _SEPARATE and not plan.settings.is_typed
        self.whole.setVisible(not separate)
        listed = ", ".join(symbols) if len(symbols) <= 4 else f"{symbols[0]}, …, {symbols[-1]}"
        self._title.say("Start" if separate else f"Start {listed}", "Start")
        for index, part in enumerate(self.parts):
            part.setVisible(separate and index < problem.size)
            if index < problem.size:
                part.caption.set_kind("letter" if len(symbols[index]) == 1 else "")
                part.caption.say(symbols[index])
                part.control.setAccessibleName(f"Start of {problem.term_names[index]}")
