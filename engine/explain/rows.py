"""The rows of one step: each one's prediction and error, and the sums that make the gradient."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.explain.fit_terms import gradient_term, output_marks, output_of, row_value
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.step_details import StepDetails


class RowValues(NamedTuple):
    """The first four are of shape (rows, scores in a row)."""

    scores: Floats
    predicted: Floats
    actual: Floats
    deltas: Floats
    jacobian: Floats  # (rows, parameters): each one's derivative of its own score
    losses: Floats  # (rows,)


class StepRows:
    """The sums are taken back out of the gradient and the loss, so many rows cost nothing."""

    @np.errstate(all="ignore")
    def __init__(self, fit: Fit, details: StepDetails) -> None:
        self.fit, self._details = fit, details
        self.count = fit.rows if details.rows is None else len(details.rows)
        self.penalty = float(fit.penalties(details.point).sum())
        self.penalty_slopes = fit.penalties(details.point, 1)
        self.value_sum = (float(details.loss) - self.penalty) / fit.cost.share(self.count)
        self.gradient_sums = (details.gradient - self.penalty_slopes) / fit.weight(self.count)
        factors = fit.model.factors[: fit.size // len(output_marks(fit))]
        self._varying = [index for index, factor in enumerate(factors) if factor]

    def numbers(self, places: range) -> Ints:
        """The dataset's rows at these places in the step."""
        batch = self._details.rows
        return np.array(places) if batch is None else batch[places.start : places.stop]

    @np.errstate(all="ignore")
    def values(self, rows: Ints) -> RowValues:
        fit, point = self.fit, self._details.point
        loss, y, features = fit.row_loss, fit.data.y[rows], fit.model.features(fit.data.x[rows])
        scores, count = fit.model.scores(features, point), len(output_marks(fit))
        parts = scores, loss.predictions(scores, y), loss.deltas(scores, y)
        z, predicted, deltas = (np.reshape(part, (len(rows), count)) for part in parts)
        actual = np.eye(count)[y.astype(int)] if count > 1 else y[:, None]
        jacobian = fit.model.jacobian(features, point)
        return RowValues(z, predicted, actual, deltas, jacobian, loss.values(scores, y))

    @cached_property
    def _terms(self) -> list[str]:
        return [gradient_term(self.fit, index).text for index in range(self.fit.size)]

    @cached_property
    def _products(self) -> list[int]:
        """The parameters whose terms are not the errors themselves."""
        errors = {f"e{mark}" for mark in output_marks(self.fit)}
        return [index for index, term in enumerate(self._terms) if term not in errors]

    @property
    def titles(self) -> list[str]:
        fit, marks = self.fit, output_marks(self.fit)
        factors = [fit.model.factors[index] for index in self._varying]
        outputs = [f"{name}{mark}" for name in "yŷe" for mark in marks]
        return [*factors, *outputs, *(self._terms[i] for i in self._products), row_value(fit).text]

    @np.errstate(all="ignore")
    def table(self, rows: Ints) -> Floats:
        """One column for each of the titles."""
        _, predicted, actual, deltas, jacobian, losses = self.values(rows)
        owners = [output_of(self.fit, index) for index in self._products]
        products = deltas[:, owners] * jacobian[:, self._products]
        columns = (
            jacobian[:, self._varying],
            actual,
            predicted,
            predicted - actual,
            products,
            losses,
        )
        return np.column_stack(columns)

    @property
    def sums(self) -> list[float | None]:
        """Under each title that the step adds up."""
        pairs = zip(self._terms, self.gradient_sums.tolist(), self.fit.is_free, strict=True)
        totals = {term: total for term, total, is_free in pairs if is_free}
        return [*map(totals.get, self.titles[:-1]), self.value_sum]
