"""Asks how to make up some data."""

from collections.abc import Callable
from dataclasses import fields

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from descent_lab.engine.base.numerals import exact_text, parse_count, parse_number
from descent_lab.engine.data.generate import Recipe, generate
from descent_lab.engine.data.table import Table
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.widgets.basic import Label, explain

_MEANINGS = {
    "intercept": "Where the true line crosses x = 0",
    "slope": "The true line's slope",
    "noise": "The standard deviation of the scatter around the line",
    "outliers": "How many points are thrown far from the line",
    "size": "How many points, up to a million",
    "seed": "The same seed gives the same points",
}


class GeneratorDialog(Dialog):
    """A field for each number in the recipe."""

    def __init__(self, use: Callable[[Table], None], parent: QWidget) -> None:
        super().__init__("Generate data", parent)
        self._use, form = use, QFormLayout()
        self.edits = {
            field.name: QLineEdit(exact_text(getattr(Recipe, field.name)))
            for field in fields(Recipe)
        }
        for name, edit in self.edits.items():
            explain(edit, name.capitalize(), _MEANINGS[name])
            form.addRow(name.capitalize(), edit)
        self.arrange(Label("y = intercept + slope·x + noise, for x from 0 to 10"), form)

    def apply(self) -> None:
        values = {
            field.name: (parse_count if field.type is int else parse_number)(
                self.edits[field.name].text(), field.name
            )
            for field in fields(Recipe)
        }
        self._use(generate(Recipe(**values)))  # type: ignore[arg-type]
