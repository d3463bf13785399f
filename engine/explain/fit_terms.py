"""A fit's loss and gradient in symbols, from the equations of its loss, link and penalty."""

from descent_lab.engine.base.numerals import show
from descent_lab.engine.explain.lines import in_symbols
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.terms import ATOM, Term, letter, numeral, row
from descent_lab.engine.problems.fit import Fit

ERROR, PREDICTION = letter("e").of("loss"), letter("ŷ").of("model")
ROW_NAMES = {"e": ERROR, "p": PREDICTION}


def equation(text: str, **names: str | Term) -> Term:
    return in_symbols(built_in(text), names)


def row_value(fit: Fit) -> Term:
    """What is summed over the rows for the loss, as in e²."""
    return in_symbols(fit.row_loss.value, ROW_NAMES)


def gradient_term(fit: Fit, factor: str) -> Term:
    """What is summed over the rows for a parameter whose ∂z/∂θ is `factor`, as in e·x."""
    delta = in_symbols(fit.row_loss.delta, ROW_NAMES)
    return equation("delta*x", delta=delta, x=factor) if factor else delta


def loss_rule(fit: Fit, weight: str, is_batch: bool) -> Term:
    total = _scaled_sum(row_value(fit), 1, fit.cost.divisor, fit.cost.averaged)
    if not fit.penalty:
        return total
    each = in_symbols(fit.penalty.tree(0), {"w": letter(weight).of("model")})
    return _with_penalty(fit, total, equation("sum(each)", each=each), is_batch)


def gradient_rule(fit: Fit, factor: str, weight: str, is_batch: bool) -> Term:
    """`weight` is the parameter's symbol, if it is penalised."""
    total = _scaled_sum(gradient_term(fit, factor), fit.row_loss.factor, 1, fit.cost.averaged)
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


def _with_penalty(fit: Fit, total: Term, penalty: Term, is_batch: bool) -> Term:
    rows = str(fit.rows) if is_batch else "m"  # in a batch, m counts only its rows
    return equation("total + strength/rows*p", total=total, strength="λ", rows=rows, p=penalty)
