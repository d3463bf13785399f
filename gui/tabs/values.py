"""The parameters beside the exact ones, how good the fit is, and a prediction."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QLineEdit

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted, parse_numbers, show, show_grouped, with_powers
from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.edits import parse_cell
from descent_lab.engine.problems.equation import predicted_name
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import Label, OneLine, column, explain, holding, row
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.lazy_table import LazyTable

_DIGITS = 6


class ValuesTab(Follower):
    """A row for each parameter, and one for the loss."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.table, self.quality = LazyTable("Parameters"), Label(kind="note")
        self.where, self.prediction = QLineEdit(), OneLine()
        explain(
            self.where,
            "Predict at",
            "Type a value of x, or one per feature, to see what the fit predicts",
        )
        self.where.setMaximumWidth(260)
        self.where.textEdited.connect(lambda: self.refresh(controller.snapshot))
        self.predictor = holding(row(self.where, self.prediction, grow=self.prediction, gap=10))
        self.setLayout(column(self.table, self.quality, self.predictor, margin=4, grow=self.table))

    def refresh(self, snapshot: Snapshot) -> None:
        problem, best = snapshot.problem, snapshot.best
        quadratic = None if best is None else problem.quadratic
        columns, names = (
            {"now": [*snapshot.theta, snapshot.loss]},
            [*snapshot.symbols.theta, "loss"],
        )
        if best is not None and (exact := problem.exact(snapshot.plan.start)) is not None:
            columns["exact"] = [*exact, snapshot.lowest_loss]
        if problem.scaled:
            columns["scaled"] = [*snapshot.point]
            columns |= {} if best is None else {"exact, scaled": [*best]}
        facts = [f"condition number {show_grouped(quadratic.condition)}"] if quadratic else []
        self.predictor.setVisible(problem.fit is not None)
        if fit := problem.fit:
            terms = zip(snapshot.symbols.theta, problem.term_names, strict=True)
            names[:-1] = (
                " ".join(dict.fromkeys(pair)) + (" (held)" if place in fit.fixed else "")
                for place, pair in enumerate(terms)
            )
            facts[:0] = (_now_and_best(*each, snapshot) for each in _measures(fit).items())
            self.where.setPlaceholderText(f"Predict at {', '.join(fit.data.x_names)}")
            self.prediction.say(self._predict(fit, snapshot))
        self.quality.say("     ".join(with_powers(fact).replace(" ", "\u00a0") for fact in facts))

        def fetch(rows: range) -> list[list[str]]:
            return [
                [names[r], *(show(c[r], _DIGITS) if r < len(c) else "" for c in columns.values())]
                for r in rows
            ]

        self.table.show_rows(["", *columns], len(names), fetch)

    def _predict(self, problem: Fit, snapshot: Snapshot) -> str:
        features, text = problem.data.x_columns, self.where.text()
        if not text.strip():
            return ""
        try:
            x = (
                (parse_cell(features[0], text),)
                if len(features) == 1
                else parse_numbers(text, "value")
            )
        except InputError as error:
            return str(error)
        if len(x) != len(features):
            return f"Type {counted(len(features), 'number')}, one per feature."
        if (classifier := problem.classifier) and len(problem.data.classes) > 2:
            chances = classifier.probabilities(np.array([x]), snapshot.point)[0]
            if np.isnan(chances).any():
                return "The classes' scores overflow there, so none can be chosen."
            likeliest = problem.data.classes[int(chances.argmax())]
            return f"{problem.data.y_name} = {likeliest}, with probability {show(chances.max(), 4)}"
        return _now_and_best(
            f"{predicted_name(problem)} =",
            lambda point: float(problem.predict(np.array([x]), point)[0]),
            snapshot,
        )


def _measures(fit: Fit) -> dict[str, Callable[[Floats], float]]:
    measures: dict[str, Callable[[Floats], float]] = (
        {"accuracy": fit.classifier.accuracy}
        if fit.classifier
        else {"R²": fit.r_squared, "RMSE": fit.rmse}
    )
    if fit.data.validation:
        measures["validation loss"] = lambda point: float(fit.validation_losses(point[None])[0])
    return measures


def _now_and_best(name: str, measure: Callable[[Floats], float], snapshot: Snapshot) -> str:
    best = "" if snapshot.best is None else f" (best {show_grouped(measure(snapshot.best))})"
    return f"{name} {show_grouped(measure(snapshot.point))}{best}"
