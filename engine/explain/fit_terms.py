"""A fit's loss and gradient in symbols, from the equations of its loss, link and penalty."""

from descent_lab.engine.base.numerals import SUBSCRIPTS, show
from descent_lab.engine.explain.lines import in_symbols
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.terms import (
    ATOM,
    Term,
    brackets,
    fraction,
    joined,
    letter,
    numeral,
    row,
    word,
)
from descent_lab.engine.problems.fit import Fit

ERROR, PREDICTION = letter("e").of("loss"), letter("ŷ").of("model")
_LONGEST_SUBSCRIPT = 10


def equation(text: str, **names: str | Term) -> Term:
    return in_symbols(built_in(text), names)


def output_marks(fit: Fit) -> list[str]:
    """The subscript of each of a row's scores. Three classes or more have a score each."""
    if len(classes := fit.data.classes) <= 2:
        return [""]
    if all(label.isalnum() and len(label) <= _LONGEST_SUBSCRIPT for label in classes):
        return [f"[{label}]" for label in classes]
    return [str(number).translate(SUBSCRIPTS) for number in range(1, len(classes) + 1)]


def output_of(fit: Fit, index: int) -> int:
    """Which score the parameter at this index is a part of."""
    return index * len(output_marks(fit)) // fit.size


def row_names(mark: str = "") -> dict[str, Term]:
    return {"e": letter(f"e{mark}").of("loss"), "p": letter(f"ŷ{mark}").of("model")}


def row_value(fit: Fit) -> Term:
    """What is summed over the rows for the loss, as in e²."""
    if len(fit.data.classes) > 2:
        return equation("-ln(p)", **row_names("[y]"))
    return in_symbols(
        built_in(fit.cost.written) if fit.cost.written else fit.row_loss.value, row_names()
    )


def named_value(fit: Fit) -> Term | None:
    """A row's value by its name, where its formula would crowd a sum."""
    if not fit.cost.written or len(fit.data.classes) > 2:
        return None
    arguments = brackets(joined(",", PREDICTION, letter("y")))
    return row(word(fit.cost.title.lower()), arguments, strength=ATOM)


def gradient_term(fit: Fit, index: int | None) -> Term:
    """What is summed over the rows for one parameter, or for all, as in e·x."""
    mark = "" if index is None else output_marks(fit)[output_of(fit, index)]
    delta = in_symbols(fit.row_loss.delta, row_names(mark))
    factor: str | Term = "x" if index is None else fit.model.factors[index]
    if fit.model.tree:
        below = "θ" if index is None else fit.model.factors[index].rpartition("∂")[2]
        factor = partial_of_prediction(below)
    return equation("delta*x", delta=delta, x=factor) if factor else delta


def partial_of_prediction(parameter: str) -> Term:
    return fraction(row(letter("∂"), PREDICTION), row(letter("∂"), letter(parameter)))


def lasso_strength(fit: Fit) -> str:
    return "λ₁" if fit.penalty else "λ"


def loss_rule(fit: Fit, weight: str, is_batch: bool) -> Term:
    total = _scaled_sum(named_value(fit) or row_value(fit), 1, fit.cost.divisor, fit.cost.averaged)
    w = letter(weight).of("model")
    if fit.penalty:
        each = in_symbols(fit.penalty.tree(0), {"w": w})
        total = _with_penalty(fit, total, equation("sum(each)", each=each), is_batch)
    if fit.lasso:
        total = _with_penalty(
            fit, total, equation("sum(abs(w))", w=w), is_batch, lasso_strength(fit)
        )
    return total


def gradient_rule(fit: Fit, index: int | None, weight: str, is_batch: bool) -> Term:
    """`weight` is the parameter's symbol, if it is penalised."""
    total = _scaled_sum(gradient_term(fit, index), fit.row_loss.factor, 1, fit.cost.averaged)
    if not (fit.penalty and weight):
        return total
    slope = in_symbols(fit.penalty.tree(1), {"w": letter(weight).of("model")})
    return _with_penalty(fit, total, slope, is_batch)


def _scaled_sum(each: Term, factor: float, divisor: int, averaged: bool) -> Term:
    """Typeset with its fraction in front, and in text as Σe²/2m."""
    total, above = equation("sum(each)", each=each), show(factor)
    times = total if factor == 1 else equation("above*total", above=above, total=total)
    below = [numeral(str(divisor))] if divisor != 1 else []
    if averaged:
        below.append(letter("m"))
    if not below:
        return times
    under = row(*below, strength=ATOM)
    stacked = equation("above/under*total", above=above, under=under, total=total)
    return stacked._replace(text=f"{times}/{under}")


def _with_penalty(
    fit: Fit, total: Term, penalty: Term, is_batch: bool, strength: str = "λ"
) -> Term:
    rows = str(fit.rows) if is_batch else "m"  # in a batch, m counts only its rows
    return equation("total + strength/rows*p", total=total, strength=strength, rows=rows, p=penalty)
