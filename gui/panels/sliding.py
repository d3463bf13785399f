"""Sliders that preview the whole path while they are dragged."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.widgets.basic import explain
from descent_lab.gui.widgets.sliders import MarkedSlider

# Round numbers, about evenly spaced on a log scale.
_IN_A_DECADE = [*range(10, 20), *range(20, 40, 2), *range(40, 70, 5), 70, 80, 90]


@lru_cache(16)
def log_values(low: int, high: int) -> tuple[float, ...]:
    """From 10^low to 10^high."""
    low, high = (min(max(power, -300), 300) for power in (low, high))
    values = (f"{digits}e{power - 1}" for power in range(low, high) for digits in _IN_A_DECADE)
    return *map(float, values), float(f"1e{high}")


def decades_around(*values: float) -> tuple[int, int]:
    return math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))


def shares() -> list[float]:
    """From 0 to just under 1, more finely near 1, where a little makes a large difference."""
    return [n / 100 for n in range(100)] + [n / 1000 for n in range(991, 1000)]


class ValueSlider(MarkedSlider):
    """Slides over a rising list of numbers."""

    previewed = Signal(float)
    chosen = Signal(float)  # at the end of a drag, or by a key

    def __init__(self) -> None:
        super().__init__()
        self.values: Sequence[float] = [0.0]
        self.setTracking(False)
        self.setSingleStep(2)
        self.setPageStep(len(_IN_A_DECADE))
        self.sliderMoved.connect(lambda at: self.previewed.emit(self.values[at]))
        self.valueChanged.connect(self._keyed)
        self.sliderReleased.connect(self._released)

    def _keyed(self, position: int) -> None:
        self.chosen.emit(self.values[position])

    def _released(self) -> None:
        if self.sliderPosition() == self.value():  # so Qt will not say that it changed
            self._keyed(self.value())

    def position_of(self, value: float) -> float:
        return float(np.interp(value, self.values, range(len(self.values))))

    def show_value(self, value: float, values: Sequence[float]) -> None:
        """A value that is not in the list joins it, so that a click on the handle keeps it."""
        if self.isSliderDown():
            return
        self.values = sorted({*values, value})
        self.blockSignals(True)
        self.setRange(0, len(self.values) - 1)
        self.setValue(self.values.index(value))
        self.blockSignals(False)


class PreviewSlider(ValueSlider):
    """Puts itself under the form's field `name`, and sets what that field sets."""

    def __init__(self, form: Form, name: str, values: Callable[[Plan], Sequence[float]]) -> None:
        super().__init__()
        self._form, self._name, self._values = form, name, values
        self.field = form.fields[name]
        self.field.body.insertWidget(1, self)
        caption = self.field.control.accessibleName()
        explain(self, f"{caption} slider", "Drag to preview the whole path")
        self.previewed.connect(self._preview)
        self.chosen.connect(self._choose)
        form.synced.connect(self.sync)
        form.controller.opened.connect(self._abandon)

    def _abandon(self) -> None:
        """A drag that began on one experiment must not end on the next."""
        with QSignalBlocker(self):
            self.setSliderDown(False)

    def _changes(self, value: float) -> Changes:
        return self.field.read(exact_text(value))

    def _preview(self, value: float) -> None:
        self.field.display(exact_text(value))
        self._form.controller.editor.preview(**self._changes(value))

    def _choose(self, value: float) -> None:
        self._form.release(self._name)
        self._form.controller.editor.slide(**self._changes(value))

    def value_in(self, plan: Plan) -> float:
        return float(self.field.shown(plan))

    def sync(self, plan: Plan) -> None:
        if values := self._values(plan):
            self.show_value(self.value_in(plan), values)


class RefitSlider(PreviewSlider):
    """For a setting that changes the best fit: the plots follow the fit as it is dragged."""

    def __init__(
        self,
        form: Form,
        name: str,
        values: Callable[[Plan], Sequence[float]],
        value_in: Callable[[Plan], float] | None = None,
    ) -> None:
        super().__init__(form, name, values)
        self._value_in, self._is_first = value_in or super().value_in, True
        explain(self, self.accessibleName(), "Drag to see the fit change")

    def _abandon(self) -> None:
        super()._abandon()
        self._is_first = True

    def _refit(self, value: float, last: bool) -> None:
        def failed(error: InputError) -> None:
            self._form.sync()
            self.field.flag(str(error))

        first, self._is_first = self._is_first, last
        self._form.release(self._name)
        self._form.controller.editor.refit(first, last, failed, **self._changes(value))

    def _preview(self, value: float) -> None:
        self._refit(value, last=False)

    def _choose(self, value: float) -> None:
        self._refit(value, last=True)

    def value_in(self, plan: Plan) -> float:
        return self._value_in(plan)
