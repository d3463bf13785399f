"""One row's prediction and error, as an example of what is done for every row."""

from collections.abc import Callable, Iterator

import numpy as np

from descent_lab.engine.explain.fit_terms import (
    equation,
    named_value,
    output_marks,
    output_of,
    partial_of_prediction,
    row_names,
    row_value,
)
from descent_lab.engine.explain.lines import Line, UnroundedLine, in_symbols, remark, worked
from descent_lab.engine.explain.rounding import Rounded
from descent_lab.engine.explain.rows import StepRows
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.derivative import derivative
from descent_lab.engine.formulas.terms import Term, joined, letter, word
from descent_lab.engine.formulas.tree import Node, variables


class OneRow:
    """`parameter` gives the numbers that the rest of the step shows, so that their digits agree."""

    def __init__(
        self,
        rows: StepRows,
        place: int | None,
        symbols: Symbols,
        digits: int,
        parameter: Callable[[int], Rounded],
    ) -> None:
        self._fit, self._symbols, self._digits = rows.fit, symbols, digits
        self._place = int(rows.numbers(range(1))[0]) if place is None else place
        self._row, self._parameter = rows.values(np.array([self._place])), parameter
        self._marks = output_marks(rows.fit)

    def _number(self, value: float, quantity: str = "") -> Rounded:
        return Rounded(value, self._digits, quantity)

    def _heading(self) -> Line:
        return remark(f"For every row. Here is row {self._place + 1:,}:")

    def errors(self) -> Iterator[Line | UnroundedLine]:
        yield self._heading()
        if classes := self._fit.data.classes:
            label = classes[int(self._fit.data.y[self._place])]
            yield Line(joined("=", word(self._fit.data.y_name), word(label)))
        for mark, p, y in zip(
            self._marks, self._row.predicted[0], self._row.actual[0], strict=True
        ):
            names, operands = row_names(mark), {"p": self._number(p, "model"), "y": self._number(y)}
            rule = equation("p - y", p=names["p"], y=f"y{mark}")
            yield worked(names["e"], rule, built_in("p - y"), operands, self._number(p - y, "loss"))
        if name := named_value(self._fit):
            rule, loss = row_value(self._fit), self._number(self._row.losses[0], "loss")
            if 1e-6 < p < 1 - 1e-6:
                yield worked(name, rule, built_in(self._fit.cost.written), operands, loss)
            else:  # ŷ has too few digits left to give it
                yield UnroundedLine(name, rule, None, loss)

    def prediction(self) -> Iterator[Line | UnroundedLine]:
        yield self._heading()
        predicted = [self._number(value, "model") for value in self._row.predicted[0]]
        subjects, link = (
            [row_names(mark)["p"] for mark in self._marks],
            self._fit.row_loss.prediction,
        )
        if tree := self._fit.model.tree:
            yield from self._typed(tree, subjects[0], predicted[0])
            return
        if link.op == "name":
            yield self._score(0, subjects[0], predicted[0])
            return
        scores = {f"z{at}": self._number(value) for at, value in enumerate(self._row.scores[0])}
        for at, mark in enumerate(self._marks):
            yield self._score(at, letter(f"z{mark}"), scores[f"z{at}"])
        if len(scores) == 1:
            yield worked(subjects[0], in_symbols(link, {}), link, {"z": scores["z0"]}, predicted[0])
            return
        total = " + ".join(f"exp({name})" for name in scores)
        for at, mark in enumerate(self._marks):
            rule = equation("exp(own)/sum(exp(z))", own=f"z{mark}")
            if np.abs(self._row.scores).max() > 700:  # a calculator would overflow
                yield UnroundedLine(subjects[at], rule, None, predicted[at])
            else:
                tree = built_in(f"exp(z{at})/({total})")
                yield worked(subjects[at], rule, tree, scores, predicted[at])

    def _score(self, output: int, subject: Term, result: Rounded) -> UnroundedLine:
        names: dict[str, str | Term] = {}
        operands, products = {}, []
        for i, factor in enumerate(self._fit.model.factors):
            if output_of(self._fit, i) == output:
                names[f"w{i}"], names[f"x{i}"] = letter(self._symbols.point[i]).of("model"), factor
                operands[f"w{i}"] = self._parameter(i)
                operands[f"x{i}"] = self._number(self._row.jacobian[0, i])
                products.append(f"w{i}*x{i}" if factor else f"w{i}")
        tree = built_in(" + ".join(products))
        return worked(subject, in_symbols(tree, names), tree, operands, result)

    def _typed(
        self, tree: Node, subject: Term, predicted: Rounded
    ) -> Iterator[Line | UnroundedLine]:
        """The model and its derivatives, which are in the data's units however it is scaled."""
        fit = self._fit
        point = np.array([self._parameter(index).value for index in range(fit.size)])
        theta, slopes = fit.to_theta(point[None])[0], self._row.jacobian[0] @ fit.model.from_theta
        features = sorted(variables(tree) - {*fit.names}, key=lambda name: int(name[1:] or 0))
        operands = dict(zip(features, map(self._number, fit.data.x[self._place]), strict=True))
        operands |= {n: self._number(v, "model") for n, v in zip(fit.names, theta, strict=True)}
        named = dict(zip(fit.names, self._symbols.theta, strict=True))
        letters = {name: letter(text).of("model") for name, text in named.items()}
        yield worked(subject, in_symbols(tree, letters), tree, operands, predicted)
        for (name, text), value in zip(named.items(), slopes, strict=True):
            rule = in_symbols(derivative(tree, name), letters)
            yield UnroundedLine(partial_of_prediction(text), rule, None, self._number(value))
