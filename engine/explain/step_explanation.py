"""A step written out as a teacher would: the rule, the numbers put in, the result."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.numerals import SUBSCRIPTS, show
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import display, symbol
from descent_lab.engine.formulas.tree import variables
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.least_squares.fit import LeastSquares
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.endings import measured, streak
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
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
    return PHASES if isinstance(problem, LeastSquares) else PHASES[2:]


def _symbols(plan: Plan, index: int | None = None) -> dict[str, str]:
    """How each name in the rule is written, for one parameter or for all."""
    problem, mark = plan.problem, ""
    if index is not None and problem.size > 1:
        name = problem.names[index]
        digits = name[len(name.rstrip("0123456789")) :]
        mark = (
            digits.translate(SUBSCRIPTS)
            if isinstance(problem, LeastSquares)
            else f"[{symbol(name)}]"
        )
    written = {
        name: name.replace("_hat", "\u0302") + ("" if name in plan.equations.shared else mark)
        for name in plan.equations.names | {"g"}
    }
    written |= {name: hyper.symbol for name, hyper in plan.rule.hyper.items()}
    return written | {"rate": "α", "theta": "θ" if index is None else problem.point_symbols[index]}


def pseudocode(plan: Plan) -> list[tuple[str, str]]:
    """The loop's body, each line with its phase."""
    problem, names = plan.problem, _symbols(plan)
    if isinstance(problem, LeastSquares):
        lines = [
            ("predict", "ŷ ← θ·x"),
            ("errors", "e ← ŷ − y"),
            ("loss", f"J ← {problem.cost.equation}"),
            ("gradient", f"g ← {_weighted(problem, 'Σe·x', 'm')}"),
        ]
    else:
        lines = [("loss", "J ← f(θ)"), ("gradient", "g ← ∇f(θ)")]
    if search := plan.rule.search:
        lines.append(("update", f"{search.name} ← {search.function.__name__.replace('_', ' ')}"))
    for name, tree in plan.equations.lines:
        lines.append(("update", f"{names[name]} ← {display(tree, names)}"))
    return [*lines, ("stop", "stop?")]


def _weighted(problem: LeastSquares, total: str, rows: str) -> str:
    doubled = total if problem.cost.halved else f"2·{f'({total})' if total[0] == '−' else total}"
    return f"{doubled}/{rows}" if problem.cost.averaged else doubled


class StepExplanation:
    def __init__(self, run: Run, details: StepDetails, digits: int = 6) -> None:
        self._run, self._details, self._plan = run, details, run.plan
        self._digits = digits
        self._show: Callable[[float], str] = lambda value: show(value, digits)

    def lines(self, phase: str, row: int | None = None) -> list[Line]:
        """`row` is the data row to use as the example for a prediction and its error."""
        problem = self._plan.problem
        if phase == "update":
            return list(self._update())
        if phase == "stop":
            return list(self._stop_test())
        if isinstance(problem, LeastSquares):
            if phase in ("predict", "errors"):
                return self._one_row(problem, phase, row)
            return list(self._sums(problem, phase))
        assert isinstance(problem, Formula)
        return list(self._formula(problem, phase))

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

    def _formula(self, problem: Formula, phase: str) -> Iterator[Line]:
        details = self._details
        digits = self._enough_digits(problem)
        numbers = {
            name: show(value, digits)
            for name, value in zip(problem.names, details.point, strict=True)
        }
        if phase == "loss":
            tree = problem.tree
            yield Line(f"J = {display(tree)}", display(tree, numbers), self._show(details.loss))
            return
        for index, tree in enumerate(problem.gradient_trees):
            name = _symbols(self._plan, index)["g"]
            result = self._show(details.gradient[index])
            yield Line(f"{name} = {display(tree)}", display(tree, numbers), result)

    def _enough_digits(self, problem: Formula) -> int:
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

    def _sums(self, problem: LeastSquares, phase: str) -> Iterator[Line]:
        details, cost = self._details, problem.cost
        rows = problem.rows if details.rows is None else len(details.rows)
        weight = cost.weight(rows)
        if phase == "loss":
            divisor = "·".join(["2"] * cost.halved + [str(rows)] * cost.averaged)
            squares = self._show(2 * float(details.loss) / weight)
            numbers = f"{squares}/({divisor})" if "·" in divisor else f"{squares}/{divisor}"
            yield Line(f"J = {cost.equation}", numbers if divisor else "", self._show(details.loss))
            return
        for index, factor in enumerate(feature_symbols(problem)):
            slope, name = float(details.gradient[index]), _symbols(self._plan, index)["g"]
            yield Line(
                f"{name} = {_weighted(problem, f'Σe·{factor}' if factor else 'Σe', 'm')}",
                _weighted(problem, self._show(slope / weight), str(rows)),
                self._show(slope),
            )

    def _one_row(self, problem: LeastSquares, phase: str, row: int | None) -> list[Line]:
        details = self._details
        if row is None:
            row = 0 if details.rows is None else int(details.rows[0])
        features = problem.features(problem.data.x[row : row + 1])[0]
        predicted, actual = float(features @ details.point), float(problem.data.y[row])
        remark = Line(f"For every row. Here is row {row + 1:,}:")

        def signed(value: float) -> str:
            return f"({self._show(value)})" if value < 0 else self._show(value)

        if phase == "errors":
            numbers = f"{self._show(predicted)} − {signed(actual)}"
            return [remark, Line("e = ŷ − y", numbers, self._show(predicted - actual))]
        terms = zip(
            problem.point_symbols, feature_symbols(problem), details.point, features, strict=True
        )
        written = [
            (f"{name}·{factor}", f"{signed(value)}·{signed(x)}")
            if factor
            else (name, self._show(value))
            for name, factor, value, x in terms
        ]
        rule, numbers = (" + ".join(side) for side in zip(*written, strict=True))
        return [remark, Line(f"ŷ = {rule}", numbers, self._show(predicted))]

    def _stop_test(self) -> Iterator[Line]:
        run, step, settings = self._run, self._details.step, self._plan.settings
        if ending := run.ending_at(step):
            yield Line(f"The run has ended: {ending.reason}.")
            return
        if run.advance(step, step + 1)[0] > step:
            after = run.steps(step, step + 1)
            for rule, value in settings.stop or ():
                now = measured(after, rule)[-1]
                test = f"{_STOP_SYMBOLS[rule]} = {self._show(now)} < {self._show(value)}?"
                yield Line(f"{test}  {'Yes' if now < value else 'No'}")
            if streak(self._plan) > 1 and settings.stop:
                yield Line(f"A small change counts only after {streak(self._plan)} in a row.")
            yield Line(f"step {step + 1:,} of at most {settings.steps:,}")
        ending = run.ending_at(step + 1)
        yield Line(f"Stop: {ending.reason}." if ending else "Carry on.")


def feature_symbols(problem: LeastSquares) -> list[str]:
    """What each parameter multiplies: nothing for the intercept, then x, x², or x₁, x₂, …"""
    names, prime = problem.data.x_names, "′" * problem.scaled
    powers = [term[len(names[0]) :] for term in problem.term_names[problem.basis.intercept :]]
    stems = ["x"] if len(names) == 1 else [symbol(f"x{i + 1}") for i in range(len(names))]
    terms = [stem + power + prime for stem in stems for power in powers[: problem.basis.degree]]
    return [""] * problem.basis.intercept + terms
