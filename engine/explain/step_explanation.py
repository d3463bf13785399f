"""A step written out as a teacher would: the rule, the numbers put in, the result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Floats
from descent_lab.engine.explain import fit_terms
from descent_lab.engine.explain.lines import Line, UnroundedLine, in_symbols, remark, worked
from descent_lab.engine.explain.one_row import OneRow
from descent_lab.engine.explain.rounding import ALL_DIGITS, Rounded, settle
from descent_lab.engine.explain.rows import StepRows
from descent_lab.engine.explain.rule_terms import NOISE, rule_names, slope, spells_out_slope
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import LONGEST, symbol
from descent_lab.engine.formulas.terms import Term, brackets, joined, letter, operator, prose, row
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.endings import measured, streak
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.step_details import StepDetails, last_move
from descent_lab.engine.runs.steps import Steps

PHASES = ("predict", "errors", "loss", "gradient", "update", "stop")
FEWEST_DIGITS = 3
_RESULT_DIGITS, _MOST_RESULTS = 5, 6

Draft = Line | UnroundedLine


def phases_of(problem: Problem) -> tuple[str, ...]:
    """A formula has no rows to predict."""
    return PHASES if problem.fit else PHASES[2:]


class StepExplanation:
    """The lines of each phase of one step. Where the run has ended, "update" is its result.

    Numbers have at least `digits` digits, and more where the arithmetic needs them. Only the
    parameters at the indexes `only` are followed. A formula or derivative of more than `longest`
    characters is given by its value alone.
    """

    def __init__(
        self,
        history: History,
        details: StepDetails,
        digits: int = FEWEST_DIGITS,
        symbols: Symbols | None = None,
        only: Sequence[int] | None = None,
        longest: int = LONGEST,
    ) -> None:
        self._history, self._plan, problem = history, history.plan, history.problem
        self._digits, self._longest = digits, longest
        self._symbols = symbols or Symbols(problem)
        self.ending = history.ending_at(details.step)
        if self.ending and details.rows is not None:  # that batch will never be used
            with np.errstate(all="ignore"):
                loss, gradient = problem.loss(details.point), problem.gradient(details.point)
            details = replace(details, rows=None, loss=loss, gradient=gradient)
        self.details = details
        indexes = range(problem.size) if only is None else only
        self._names = {index: rule_names(self._plan, self._symbols, index) for index in indexes}
        self._loss = letter(self._symbols.loss).of("loss")
        self._point: dict[int, Rounded] = {}
        self._slopes = {i: self._number(details.gradient[i], "gradient") for i in indexes}
        self._moves: list[tuple[Rounded, Rounded]] = []

    def lines(self, phase: str, row: int | None = None) -> list[Line]:
        """`row` is the data row to use as the example for a prediction and its error."""
        if phase == "stop":
            return list(self._stop_test())
        if (fit := self._plan.problem.fit) and phase in ("predict", "errors"):
            one = OneRow(
                StepRows(fit, self.details), row, self._symbols, self._digits, self._parameter
            )
            drafts = one.prediction() if phase == "predict" else one.errors()
            return self._rounded({phase: list(drafts)})[phase]
        return self._step[phase]

    @cached_property
    def _step(self) -> dict[str, list[Line]]:
        """These are rounded together, since one's result is the next one's operand."""
        if fit := self._plan.problem.fit:
            rows = StepRows(fit, self.details)
            loss, slopes = self._loss_sum(rows), [self._gradient_sum(rows, i) for i in self._names]
        else:
            problem = self._plan.problem
            loss = self._formula(self._loss, problem.tree, self._number(self.details.loss, "loss"))
            slopes = [draft for index in self._names for draft in self._derivative(index)]
        update = list(self._result() if self.ending else self._update())
        return self._rounded({"loss": [loss], "gradient": slopes, "update": update})

    def _rounded(self, phases: dict[str, Sequence[Draft]]) -> dict[str, list[Line]]:
        drafts = [draft for drafts in phases.values() for draft in drafts]
        sums = [d.calculation for d in drafts if isinstance(d, UnroundedLine) and d.calculation]
        settle(sums, self._moves)
        return {
            phase: [draft.line() if isinstance(draft, UnroundedLine) else draft for draft in drafts]
            for phase, drafts in phases.items()
        }

    def _number(self, value: float, quantity: str = "") -> Rounded:
        return Rounded(value, self._digits, quantity)

    def _parameter(self, index: int) -> Rounded:
        if index not in self._point:
            self._point[index] = self._number(self.details.point[index], "model")
        return self._point[index]

    def _slope(self, index: int) -> Term:
        if self._plan.settings.noise:
            return slope(self._symbols, index)
        if spells_out_slope(self._plan):
            return self._names[index]["g"]
        return joined("=", self._names[index]["g"], slope(self._symbols, index))

    def _formula(self, subject: Term, tree: Node | None, result: Rounded) -> UnroundedLine:
        names, letters = self._plan.problem.names, self._symbols.point
        marked = {name: letter(text).of("model") for name, text in zip(names, letters, strict=True)}
        if tree is None or len((rule := in_symbols(tree, marked)).text) > self._longest:
            return UnroundedLine(subject, None, None, result)
        operands = {name: self._parameter(index) for index, name in enumerate(names)}
        return worked(subject, rule, tree, operands, result)

    def _derivative(self, index: int) -> Iterator[Draft]:
        noise, used = self._plan.stepper.noise, self._slopes[index]
        true = self._number(self.details.true_gradient[index], "gradient") if noise else used
        yield self._formula(self._slope(index), self._plan.problem.gradient_trees[index], true)
        if noise and not self.ending:
            drawn = noise.between(self.details.step, self.details.step + 1)[0, index]
            rule = joined("+", self._slope(index), NOISE)
            operands = {"slope": true, "noise": self._number(drawn)}
            yield worked(self._names[index]["g"], rule, built_in("slope + noise"), operands, used)

    def _loss_sum(self, rows: StepRows) -> UnroundedLine:
        fit, cost = rows.fit, rows.fit.cost
        operands = {"total": self._number(rows.value_sum, "loss")}
        below = {"divisor": cost.divisor, "m": rows.count if cost.averaged else 1}
        counts = {name: Rounded(n, ALL_DIGITS) for name, n in below.items() if n != 1}
        text = f"total/({'*'.join(counts)})" if counts else "total"
        if fit.penalty or fit.lasso:
            text, operands["penalty"] = f"{text} + penalty", self._number(rows.penalty)
        weight = "w" if self._symbols.as_weights else "θ"
        rule = fit_terms.loss_rule(fit, weight + "′" * fit.scaled, self.details.rows is not None)
        result = self._number(self.details.loss, "loss")
        return worked(self._loss, rule, built_in(text), operands | counts, result)

    def _gradient_sum(self, rows: StepRows, index: int) -> Draft:
        fit, text = rows.fit, "total"
        if index in fit.fixed:
            return remark(
                f"{self._symbols.theta[index]} is held still, so its slope is taken as 0."
            )
        operands = {"total": self._number(rows.gradient_sums[index])}
        if fit.row_loss.factor != 1:
            text, operands["factor"] = "factor*total", self._number(fit.row_loss.factor)
        if fit.cost.averaged:
            text, operands["m"] = f"{text}/m", Rounded(rows.count, ALL_DIGITS)
        weight = self._symbols.point[index] if fit.strengths[index] else ""
        if weight:
            text, operands["penalty"] = (
                f"{text} + penalty",
                self._number(rows.penalty_slopes[index]),
            )
        is_batch = self.details.rows is not None
        rule = fit_terms.gradient_rule(fit, index, weight, is_batch)
        return worked(self._slope(index), rule, built_in(text), operands, self._slopes[index])

    def _update(self) -> Iterator[Draft]:
        details, plan = self.details, self._plan
        if not details.lines:
            yield remark(f"There is no next step: {details.obstacle}.")
            return
        given = details.lines[0].inputs
        shared = {
            name: Rounded(value, ALL_DIGITS if name == "t" else self._digits)
            for name, value in given.items()
            if name in plan.equations.shared and not callable(value)
        }
        known = {
            index: shared | {"theta": self._parameter(index), "g": self._slopes[index]}
            for index in self._names
        }

        def operand(index: int, name: str, value: Any) -> Rounded:
            if name not in known[index]:
                known[index][name] = self._number(value[index])
            return known[index][name]

        if plan.rates.equation(details.step) != "rate":
            yield self._scheduled_rate(shared["rate"])
        if search := plan.rule.search:
            words = re.sub(r"\bJ\b", self._symbols.loss, search.in_words)
            yield Line(row(letter(symbol(search.name)), remark(f" is {words}:").subject))
            for index in list(self._names)[: None if search.per_parameter else 1]:
                found = operand(index, search.name, given[search.name])
                yield UnroundedLine(self._names[index][search.name], None, None, found)
        for line in details.lines:
            used, is_last = variables(line.tree), line is last_move(details.lines)
            for index, names in self._names.items():
                operands = {name: operand(index, name, line.inputs[name]) for name in used}
                result = self._number(line.result[index], "next" if is_last else "")
                known[index][line.name] = result
                if (
                    plan.problem.fit
                    and index in plan.problem.fit.fixed
                    and line.name in plan.equations.state
                ):
                    yield UnroundedLine(names[line.name], None, None, result, "←")
                    continue
                if is_last:
                    self._moves.append((self._parameter(index), result))
                rule = in_symbols(line.tree, names)
                yield worked(names[line.name], rule, line.tree, operands, result, "←")

    def _scheduled_rate(self, rate: Rounded) -> UnroundedLine:
        rates, step = self._plan.rates, self.details.step
        tree = built_in(rates.equation(step))
        operands = {
            name: Rounded(float(value), self._digits if name in ("rate", "decay") else ALL_DIGITS)
            for name, value in rates.operands(np.array(step)).items()
        }
        names: dict[str, str | Term] = {"rate": "α₀", "k": "step", "span": "steps"}
        if self._plan.settings.warmup:
            names |= {
                name: brackets(joined("−", letter(str(names[name])), letter("warmup")))
                for name in ("k", "span")
            }
        rule = in_symbols(tree, names)
        return worked(letter("α"), rule, tree, operands, rate)

    def _final(self, index: int) -> UnroundedLine:
        number = self._parameter(index)
        while number.digits < _RESULT_DIGITS:
            number.refine()
        return UnroundedLine(letter(self._symbols.point[index]).of("model"), None, None, number)

    def _result(self) -> Iterator[Draft]:
        """In the data's units too. A few parameters are all given, whichever is followed."""
        assert self.ending
        problem, symbols = self._plan.problem, self._symbols
        indexes = range(problem.size) if problem.size <= _MOST_RESULTS else list(self._names)

        def listed(names: Sequence[str], values: Floats) -> Term:
            numbers = (
                Rounded(values[i], max(self._digits, _RESULT_DIGITS), "model") for i in indexes
            )
            letters = (letter(names[index]).of("model") for index in indexes)
            pairs = zip(letters, numbers, strict=True)
            return joined(",", *(joined("=", name, n.term(bold=True)) for name, n in pairs))

        if len(indexes) > 2:
            yield Line(listed(symbols.point, self.details.point))
        else:
            yield from map(self._final, indexes)
        if problem.scaled and problem.fit and problem.fit.model.theta_suffices:
            theta = problem.to_theta(self.details.point[None])[0]
            yield Line(row(prose("In the data's units: "), listed(symbols.theta, theta)))
        yield remark(f"The run has ended: {self.ending.reason}.")

    def _stop_test(self) -> Iterator[Line]:
        step, settings = self.details.step, self._plan.settings
        if self.ending:
            yield remark(f"The run has ended: {self.ending.reason}.")
            return
        steps, ending = self._history.after(step)
        if len(steps) > 1:
            for rule, value in settings.stop or ():
                if rule == "patience":
                    yield self._patience_test(steps, int(value))
                else:
                    yield self._test(rule, measured(steps, rule)[-1], value)
            if streak(self._plan) > 1 and settings.stop:
                yield remark(f"A small change counts only after {streak(self._plan)} in a row.")
            yield remark(f"step {step + 1:,} of at most {settings.steps:,}")
        yield remark(f"Stop: {ending.reason}." if ending else "Carry on.")

    def _patience_test(self, ahead: Steps, patience: int) -> Line:
        step = self.details.step
        recent = Steps.joined(self._history.steps(step - patience, step), ahead[1:])
        since = counted(int(measured(recent, "patience")[-1]), "step")
        return remark(f"{since} since the lowest validation loss, of at most {patience:,}")

    def _test(self, rule: str, value: float, limit: float) -> Line:
        subject = {
            "loss-change": brackets(row(letter("Δ"), self._loss), "||"),
            "step-size": brackets(row(letter("Δ"), self._symbols.vector.of("model")), "||"),
            "gradient": brackets(letter("g").of("gradient"), "||"),
            "loss": self._loss,
        }[rule]
        now, bound = self._number(value), Rounded(limit, 15)
        while (now.shown < limit) != (value < limit):
            now.refine()
        answer = prose("Yes" if value < limit else "No").of("", bold=True)
        return Line(subject, row(now.term(), operator("<"), bound.term(), prose("?  "), answer))
