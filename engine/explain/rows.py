"""The rows of one step: each one's prediction and error, and the sums that make the gradient."""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.explain.fit_terms import gradient_term
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.step_details import StepDetails


class StepRows:
    """The sums are taken back out of the gradient and the loss, so many rows cost nothing."""

    def __init__(self, fit: Fit, details: StepDetails) -> None:
        self.fit, self._details = fit, details
        self.count = fit.rows if details.rows is None else len(details.rows)
        self.penalty = float(fit.penalties(details.point).sum())
        self.penalty_slopes = fit.penalties(details.point, 1)
        self.value_sum = (float(details.loss) - self.penalty) / fit.cost.share(self.count)
        with np.errstate(all="ignore"):
            self.gradient_sums = (details.gradient - self.penalty_slopes) / fit.weight(self.count)
        self._varying = [index for index, factor in enumerate(fit.model.factors) if factor]

    def numbers(self, places: range) -> Ints:
        """The dataset's rows at these places in the step."""
        batch = self._details.rows
        return np.array(places) if batch is None else batch[places.start : places.stop]

    @np.errstate(all="ignore")
    def scores(self, rows: Ints) -> tuple[Floats, Floats]:
        """The rows' scores, and the derivative of each by each parameter."""
        model, point = self.fit.model, self._details.point
        features = model.features(self.fit.data.x[rows])
        return model.scores(features, point), model.jacobian(features, point)

    @property
    def titles(self) -> list[str]:
        fit = self.fit
        factors = [fit.model.factors[index] for index in self._varying]
        products = [term for term in gradient_terms(fit) if term != "e"]
        return [*factors, "y", "ŷ", "e", *products, fit.cost.term]

    @np.errstate(all="ignore")
    def table(self, rows: Ints) -> Floats:
        """One column for each of the titles."""
        loss, y, (scores, jacobian) = self.fit.row_loss, self.fit.data.y[rows], self.scores(rows)
        predicted = loss.predictions(scores, y)
        products = (loss.deltas(scores, y) * jacobian.T)[np.array(gradient_terms(self.fit)) != "e"]
        columns = [*jacobian.T[self._varying], y, predicted, predicted - y, *products]
        return np.column_stack([*columns, loss.values(scores, y)])

    @property
    def sums(self) -> list[float | None]:
        """Under each title that the step adds up."""
        totals = dict(zip(gradient_terms(self.fit), self.gradient_sums.tolist(), strict=True))
        return [*map(totals.get, self.titles[:-1]), self.value_sum]


def gradient_terms(fit: Fit) -> list[str]:
    return [gradient_term(fit, factor).text for factor in fit.model.factors]
