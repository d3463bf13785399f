"""The finding that some features say the same thing."""

import numpy as np

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.linear.reduction import Reduction


def collinear(facts: Evidence) -> Finding | None:
    fit = facts.problem.fit
    if not fit or not (reduction := fit.model.reduction) or fit.penalty or fit.lasso or fit.fixed:
        return None
    if not len(redundant := np.flatnonzero(reduction.in_terms.weight == 0)):
        return _nearly_collinear(fit, reduction)
    data, basis, term = fit.data, reduction.basis, int(redundant[0])
    feature, lower = int(basis.powers[term].argmax()), int(basis.powers[term].sum()) - 1
    name, cure = data.x_names[feature], None
    if fit.rows < basis.size:
        cause = f"{counted(fit.rows, 'row')} can't settle {fit.size} parameters"
    elif basis.low[feature] == basis.high[feature]:
        cause = f"“{name}” is the same in every row"
    elif lower and len(data.x_names) == 1:
        cause = f"“{name}” has too few distinct values for degree {basis.degree}"
    else:
        cause = f"“{_term_name(fit, term)}” follows from {_explainers(fit, reduction, term)}"
    if lower:
        cure = Cure(f"Use degree {lower}", {"degree": lower, "start": None})
    elif fit.rows >= basis.size:
        cure = _leave_out(fit, feature)
    return Finding(
        "collinear",
        f"Many fits are equally good, because {cause}.",
        "The minimum is not unique. The lowest loss is still right, but the coefficients depend on "
        "the start and mean little by themselves.",
        lambda: cure,
    )


def _term_name(fit: Fit, term: int) -> str:
    classes = fit.data.classes
    return fit.term_names[term].removeprefix(f"{classes[0]}: " if len(classes) > 2 else "")


def _explainers(fit: Fit, reduction: Reduction, term: int) -> str:
    """The earlier terms that add up to this one."""
    shares = reduction.solve_terms(np.eye(reduction.basis.size)[term])
    shares = np.abs(shares * fit.term_sizes()[: len(shares)])
    names = [
        f"“{_term_name(fit, index)}”"
        for index in range(reduction.basis.intercept, term)
        if shares[index] > 1e-6 * shares[term]
    ]
    return " and ".join(names) if 0 < len(names) <= 3 else "the features before it"


def _leave_out(fit: Fit, feature: int) -> Cure | None:
    """One label of a text column can't be left out by itself."""
    name, names = fit.data.x_names[feature], list(fit.data.chosen)
    if name not in names or len(names) == 1:
        return None
    del names[len(names) - 1 - names[::-1].index(name)]
    return Cure(f"Leave out {name}", {"x": tuple(names), "y": fit.data.y_name, "start": None})


def _nearly_collinear(fit: Fit, reduction: Reduction) -> Finding | None:
    terms, first = reduction.in_terms, int(reduction.basis.intercept)
    if reduction.basis.degree > 1:
        return None  # powers of one feature are always alike
    unexplained = terms.weight[first:] / terms.sizes(first)[first:] ** 2
    if not unexplained.min() <= 1e-6:
        return None
    feature = int(unexplained.argmin())
    return Finding(
        "collinear",
        f"“{fit.data.x_names[feature]}” almost follows from the features before it.",
        f"They explain all but {show(unexplained.min(), 2)} of its variance, so a tiny change in "
        "the data would change the coefficients a great deal.",
        lambda: _leave_out(fit, feature),
    )
