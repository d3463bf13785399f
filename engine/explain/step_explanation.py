"""A step written out as a teacher would: the rule, the numbers put in, the result."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.numerals import SUBSCRIPTS, show
from descent_lab.engine.explain.rows import StepRows, gradient_terms
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import display, symbol
from descent_lab.engine.formulas.tree import variables
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.endings import measured, streak
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.step_details import StepDetails

PHASES = ("predict", "errors", "loss", "gradient", "update", "stop")
_STOP_SYMBOLS = {"loss-change": "|ΔJ|", "step-size": "|Δθ|", "gradient": "|g|", "loss": "J"}


class Line(NamedTuple):
    """Reads: rule = numbers = result. A remark has only the first."""

    rule: str
    numbers: str = ""
    result: str = ""

    def __str__(self) -> str:
        return " = ".join(filter(None, self))


def phases_of(problem: Problem) -> tuple[str, ...]:
    """A formula has no rows to predict."""
    return PHASES if problem.fit else PHASES[2:]


def _symbols(plan: Plan, index: int | None = None) -> dict[str, str]:
    """How each name in the rule is written, for one parameter or for all."""
    problem, mark = plan.problem, ""
    if index is not None and problem.size > 1:
        name = problem.names[index]
        digits = name[len(name.rstrip("0123456789")) :]
        mark = digits.translate(SUBSCRIPTS) if problem.fit else f"[{symbol(name)}]"
    written = {
        name: name.replace("_hat", "\u0302") + ("" if name in plan.equations.shared else mark)
        for name in plan.equations.names | {"g"}
    }
    written |= {name: hyper.symbol for name, hyper in plan.rule.hyper.items()}
    return written | {"rate": "α", "theta": "θ" if index is None else problem.point_symbols[index]}


def pseudocode(plan: Plan) -> list[tuple[str, str]]:
    """The loop's body, each line with its phase."""
    problem, names = plan.problem, _symbols(plan)
    if fit := problem.fit:
        total = f"Σ{gradient_terms(fit)[0].removesuffix('·' + fit.model.factors[0])}·x"
        lines = [
            ("predict", f"ŷ ← {display(fit.row_loss.prediction, {'z': 'θ·x'})}"),
            ("errors", "e ← ŷ − y"),
            ("loss", f"J ← {fit.cost.equation}{_penalty(fit, 0, 'Σ', 'θ')}"),
            ("gradient", f"g ← {_weighted(fit, total, 'm')}{_penalty(fit, 1, '', 'θ')}"),
        ]
    else:
        lines = [("loss", "J ← f(θ)"), ("gradient", "g ← ∇f(θ)")]
    if search := plan.rule.search:
        lines.append(("update", f"{search.name} ← {search.function.__name__.replace('_', ' ')}"))
    for name, tree in plan.equations.lines:
        lines.append(("update", f"{names[name]} ← {display(tree, names)}"))
    return [*lines, ("stop", "stop?")]


def _weighted(fit: Fit, total: str, rows: str) -> str:
    if (factor := fit.row_loss.factor) != 1:
        total = f"{show(factor)}·{f'({total})' if total[0] == '−' else total}"
    return f"{total}/{rows}" if fit.cost.averaged else total


def _penalty(fit: Fit, order: int, lead: str, weight: str) -> str:
    if not fit.penalty:
        return ""
    return f" + (λ/{fit.rows})·{lead}{display(fit.penalty.tree(order), {'w': weight})}"


class StepExplanation:
    """The lines of each phase of one step."""

    def __init__(self, history: History, details: StepDetails, digits: int = 6) -> None:
        self._history, self._details, self._plan = history, details, history.plan
        self._digits = digits
        self._show: Callable[[float], str] = lambda value: show(value, digits)

    def _signed(self, value: float) -> str:
        return f"({self._show(value)})" if value < 0 else self._show(value)

    def lines(self, phase: str, row: int | None = None) -> list[Line]:
        """`row` is the data row to use as the example for a prediction and its error."""
        if phase == "update":
            return list(self._update())
        if phase == "stop":
            return list(self._stop_test())
        if not (fit := self._plan.problem.fit):
            return list(self._formula(self._plan.problem, phase))
        rows = StepRows(fit, self._details)
        if phase in ("predict", "errors"):
            return list(self._one_row(rows, phase, row))
        return [self._loss_sum(rows)] if phase == "loss" else list(self._gradient_sums(rows))

    def _update(self) -> Iterator[Line]:
        details, plan = self._details, self._plan
        if not details.lines:
            yield Line(f"There is no next step: {details.obstacle}.")
            return
        yield from self._scheduled_rate()
        indexes = range(plan.problem.size)
        if search := plan.rule.search:
            yield Line(f"{search.name} is {search.in_words}:")
            found = np.atleast_1d(details.lines[0].inputs[search.name])
            for index, value in enumerate(found):
                yield Line(_symbols(plan, index)[search.name], result=self._show(value))
        symbols = [_symbols(plan, index) for index in indexes]
        for line in details.lines:
            inputs = {name: line.inputs[name] for name in variables(line.tree)}
            for index, names in zip(indexes, symbols, strict=True):
                numbers = {
                    name: str(value)
                    if name == "t"
                    else self._show(value[index] if np.ndim(value) else value)
                    for name, value in inputs.items()
                }
                yield Line(
                    f"{names[line.name]} ← {display(line.tree, names)}",
                    display(line.tree, numbers),
                    self._show(line.result[index]),
                )

    def _scheduled_rate(self) -> Iterator[Line]:
        plan, step, settings = self._plan, self._details.step, self._plan.settings
        if settings.schedule != "constant":
            tree = built_in(SCHEDULES[settings.schedule].equation)
            numbers = {
                "rate": self._show(plan.base_rate(step)),
                "decay": self._show(settings.decay_in_use),
                "k": str(step),
                "drops": str(step // settings.decay_every),
            }
            rule = display(tree, {"rate": "α₀", "k": "step"})
            yield Line(f"α = {rule}", display(tree, numbers), self._show(plan.rate(step)))

    def _formula(self, problem: Problem, phase: str) -> Iterator[Line]:
        details = self._details
        digits = self._enough_digits(problem)
        numbers = {
            name: show(value, digits)
            for name, value in zip(problem.names, details.point, strict=True)
        }
        if phase == "loss" and (tree := problem.tree):
            yield Line(f"J = {display(tree)}", display(tree, numbers), self._show(details.loss))
            return
        for index, tree in enumerate(problem.gradient_trees):
            name = _symbols(self._plan, index)["g"]
            result = self._show(details.gradient[index])
            yield Line(f"{name} = {display(tree)}", display(tree, numbers), result)

    def _enough_digits(self, problem: Problem) -> int:
        """Near a minimum, 2·(10.0001 − 10) = 0.000177 would look like a slip."""
        point = self._details.point
        exact = problem.gradients(point[None])
        for digits in range(self._digits, 17):
            rounded = np.array([[float(f"{value:.{digits}g}") for value in point]])
            if np.allclose(
                problem.gradients(rounded), exact, 10.0 ** -(self._digits // 2), 0, True
            ):
                return digits
        return 17

    def _loss_sum(self, rows: StepRows) -> Line:
        fit, cost, numbers = rows.fit, rows.fit.cost, self._show(rows.value_sum)
        below = [str(n) for n in (cost.divisor, rows.count if cost.averaged else 1) if n != 1]
        if below:
            numbers += f"/({'·'.join(below)})" if len(below) > 1 else f"/{below[0]}"
        if fit.penalty:
            numbers += f" + {self._show(rows.penalty)}"
        rule = f"J = {cost.equation}{_penalty(fit, 0, 'Σ', 'θ')}"
        return Line(rule, numbers if below or fit.penalty else "", self._show(self._details.loss))

    def _gradient_sums(self, rows: StepRows) -> Iterator[Line]:
        fit = rows.fit
        for index, term in enumerate(gradient_terms(fit)):
            rule = f"{_symbols(self._plan, index)['g']} = {_weighted(fit, f'Σ{term}', 'm')}"
            numbers = _weighted(fit, self._show(rows.gradient_sums[index]), str(rows.count))
            if fit.strengths[index]:
                rule += _penalty(fit, 1, "", fit.point_symbols[index])
                numbers += f" + {self._signed(rows.penalty_slopes[index])}"
            yield Line(rule, numbers, self._show(self._details.gradient[index]))

    def _one_row(self, rows: StepRows, phase: str, row: int | None) -> Iterator[Line]:
        fit, signed = rows.fit, self._signed
        chosen = rows.numbers(range(1)) if row is None else np.array([row])
        (scores, (jacobian,)), actual = rows.scores(chosen), fit.data.y[chosen]
        predicted = float(fit.row_loss.predictions(scores, actual)[0])
        yield Line(f"For every row. Here is row {chosen[0] + 1:,}:")
        if phase == "errors":
            numbers = f"{self._show(predicted)} − {signed(actual[0])}"
            yield Line("e = ŷ − y", numbers, self._show(predicted - actual[0]))
            return
        terms = zip(
            fit.point_symbols, fit.model.factors, self._details.point, jacobian, strict=True
        )
        written = [
            (f"{name}·{factor}", f"{signed(value)}·{signed(x)}")
            if factor
            else (name, self._show(value))
            for name, factor, value, x in terms
        ]
        rule, numbers = (" + ".join(side) for side in zip(*written, strict=True))
        if (link := fit.row_loss.prediction).op != "name":
            yield Line(f"z = {rule}", numbers, self._show(scores[0]))
            rule, numbers = display(link), display(link, {"z": self._show(scores[0])})
        yield Line(f"ŷ = {rule}", numbers, self._show(predicted))

    def _stop_test(self) -> Iterator[Line]:
        step, settings = self._details.step, self._plan.settings
        if ending := self._history.ending_at(step):
            yield Line(f"The run has ended: {ending.reason}.")
            return
        steps, ending = self._history.after(step)
        if len(steps) > 1:
            for rule, value in settings.stop or ():
                now = measured(steps, rule)[-1]
                test = f"{_STOP_SYMBOLS[rule]} = {self._show(now)} < {self._show(value)}?"
                yield Line(f"{test}  {'Yes' if now < value else 'No'}")
            if streak(self._plan) > 1 and settings.stop:
                yield Line(f"A small change counts only after {streak(self._plan)} in a row.")
            yield Line(f"step {step + 1:,} of at most {settings.steps:,}")
        yield Line(f"Stop: {ending.reason}." if ending else "Carry on.")
