"""The finding that some features say the same thing."""

import numpy as np

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.problems.least_squares import LeastSquares
from descent_lab.engine.problems.linear.reduction import solve_upper


def collinear(facts: Evidence) -> Finding | None:
    problem = facts.problem
    if not isinstance(problem, LeastSquares):
        return None
    if not len(problem.redundant):
        return _nearly_collinear(problem)
    data, basis = problem.data, problem.basis
    term = int(problem.redundant[0])
    feature, power = divmod(term - basis.intercept, basis.degree)
    name, cure = data.x_names[feature], None
    if problem.rows < problem.size:
        cause = f"{counted(problem.rows, 'row')} can't settle {problem.size} parameters"
    elif basis.low[feature] == basis.high[feature]:
        cause = f"“{name}” is the same in every row"
    elif power and len(data.x_names) == 1:
        cause = f"“{name}” has too few distinct values for degree {basis.degree}"
    else:
        cause = f"“{problem.term_names[term]}” follows from {_explainers(problem, term)}"
    if power:
        cure = Cure(f"Use degree {power}", {"degree": power, "start": None})
    elif len(data.x_names) > 1 and problem.rows >= problem.size:
        cure = _leave_out(problem, feature)
    return Finding(
        "collinear",
        f"Many fits are equally good, because {cause}.",
        "The minimum is not unique. The lowest loss is still right, but the coefficients depend on "
        "the start and mean little by themselves.",
        lambda: cure,
    )


def _explainers(problem: LeastSquares, term: int) -> str:
    """The earlier terms that add up to this one."""
    shares = solve_upper(problem.reduction.in_terms.upper, np.eye(problem.size)[term])
    shares = np.abs(shares * problem.term_sizes())
    names = [
        f"“{problem.term_names[index]}”"
        for index in range(problem.basis.intercept, term)
        if shares[index] > 1e-6 * shares[term]
    ]
    return " and ".join(names) if 0 < len(names) <= 3 else "the features before it"


def _leave_out(problem: LeastSquares, feature: int) -> Cure:
    names = list(problem.data.x_names)
    label = f"Leave out {names.pop(feature)}"
    return Cure(label, {"x": tuple(names), "y": problem.data.y_name, "start": None})


def _nearly_collinear(problem: LeastSquares) -> Finding | None:
    terms, first = problem.reduction.in_terms, int(problem.basis.intercept)
    if problem.basis.degree > 1:
        return None  # powers of one feature are always alike
    unexplained = terms.weight[first:] / terms.sizes(first)[first:] ** 2
    if not unexplained.min() <= 1e-6:
        return None
    feature = int(unexplained.argmin())
    return Finding(
        "collinear",
        f"“{problem.data.x_names[feature]}” almost follows from the features before it.",
        f"They explain all but {show(unexplained.min(), 2)} of its variance, so a tiny change in "
        "the data would change the coefficients a great deal.",
        lambda: _leave_out(problem, feature),
    )
