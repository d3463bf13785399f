"""Asks how to make up some data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text, parse_count, parse_number
from descent_lab.engine.data.generate import SHAPES, Recipe, check_recipe, generate, usual_recipe
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.dialogs.thumbnail import points_thumbnail
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import MUTED, Choice, Label, column, explain, row

_MEANINGS = {
    "intercept": "Where the true line crosses x = 0",
    "slope": "The true line's slope",
    "classes": "How many classes",
    "noise": "The standard deviation of the scatter",
    "outliers": "How many points are thrown far from the rest",
    "size": "How many points, up to a million",
    "seed": "The same seed gives the same points",
}
_PICTURE, _MOST_DRAWN = QSize(300, 260), 600


class GeneratorDialog(Dialog):
    """A field for each number that the shape uses, beside a picture of the points."""

    def __init__(self, use: Callable[[Recipe], None], parent: QWidget) -> None:
        super().__init__("Generate data", parent)
        self._use, self._form = use, QFormLayout()
        self.shape = Choice({name: shape.title for name, shape in SHAPES.items()})
        self.description, self.picture = Label(role=MUTED), QLabel()
        explain(self.shape, "Shape", "It opens with a model that suits it")
        explain(self.picture, "The points")
        self.picture.setFixedSize(_PICTURE * current_theme().zoom)
        self.shape.activated.connect(self._show_shape)
        self._form.addRow("Shape", self.shape)
        self.edits = {name: QLineEdit() for name in _MEANINGS}
        for name, edit in self.edits.items():
            explain(edit, name.capitalize(), _MEANINGS[name])
            edit.textEdited.connect(self._draw)
            self._form.addRow(name.capitalize(), edit)
        body = row(column(self._form, None), self.picture, gap=16)
        body.setAlignment(self.picture, Qt.AlignmentFlag.AlignTop)
        self.arrange(body, self.description, grow=body)
        self._show_shape()

    def _show_shape(self) -> None:
        usual = usual_recipe(self.shape.currentData())
        shape = SHAPES[usual.shape]
        for name, edit in self.edits.items():
            if name == "noise" or not edit.isModified():  # noise is in each shape's own units
                edit.setText(exact_text(getattr(usual, name)))
            self._form.setRowVisible(edit, name in shape.fields)
        self.description.say(shape.description)
        self._draw()

    def _recipe(self) -> Recipe:
        usual = usual_recipe(self.shape.currentData())
        typed: dict[str, Any] = {}
        for name in SHAPES[usual.shape].fields:
            parse = parse_count if isinstance(getattr(usual, name), int) else parse_number
            typed[name] = parse(self.edits[name].text(), name)
        check_recipe(recipe := replace(usual, **typed))
        return recipe

    def _draw(self) -> None:
        try:
            recipe = self._recipe()
        except InputError as error:
            self.message.say(str(error).partition("\n")[0])
            return
        self.message.say("")
        size = min(recipe.size, _MOST_DRAWN)
        sample = replace(recipe, size=size, outliers=recipe.outliers * size // recipe.size)
        image = points_thumbnail(generate(sample), self.picture.size() * 2, current_theme())
        image.setDevicePixelRatio(2)
        self.picture.setPixmap(QPixmap.fromImage(image))

    def apply(self) -> None:
        self._use(self._recipe())
