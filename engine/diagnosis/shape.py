"""Findings about the shape of the problem."""

import math

import numpy as np

from engine.diagnosis.evidence import Evidence
from engine.diagnosis.finding import Cure, Finding
from engine.diagnosis.stopping import impossible_target
from engine.numerals import counted, show, show_estimate, show_grouped, show_point
from engine.problems.problem import length
from engine.problems.regression import RegressionProblem
from engine.problems.terrain import directions

_THIN = 100  # the condition number from which a valley counts as ill-conditioned


def ill_conditioned(facts: Evidence) -> Finding | None:
    bowl, problem = facts.bowl, facts.problem
    if (
        facts.converged
        or not bowl
        or bowl.condition < _THIN
        or facts.plan.rule.rate_is == "distance"
    ):
        return None
    if facts.settings.optimizer == "newton" or (facts.exploded and not problem.bowl):
        return None
    if not (facts.too_slow or (facts.plan.batches and bowl.condition > 1e4)):
        return None
    ratio = show_grouped(round(bowl.condition, 0)) if bowl.condition < 1e15 else "over 1e15"
    why = (
        f"The loss curves {ratio} times more sharply across the valley than along it (the "
        "condition number). A rate small enough to be stable across it barely moves along it."
    )
    if math.isfinite(facts.needed):
        why += f" At this rate about {show_estimate(facts.needed)} more steps are needed."
    headline = (
        f"The valley is long and thin (condition number {ratio}), so progress along it is slow."
    )
    if not isinstance(problem, RegressionProblem):
        momentum = Cure("Use momentum", {"optimizer": "momentum"})
        return Finding(
            "ill-conditioned", headline, why, None if facts.plan.rule.momentum else momentum
        )
    changes: dict[str, object] = {"scale": "auto", "rate": None}
    if impossible_target(facts):
        changes["stop"] = None
    if problem.scaled:
        why += " The features are scaled, but so alike that the valley stays thin."
    else:
        why += " Scaling the features makes the valley a round bowl."
    label = "Decorrelate the features" if problem.scaled else "Scale and choose the rate"
    return Finding(
        "ill-conditioned", _looks_right(facts, problem) or headline, why, Cure(label, changes)
    )


def _looks_right(facts: Evidence, problem: RegressionProblem) -> str:
    """When the fit passes by eye, name the coefficient that is furthest out."""
    if problem.height(facts.point) > 0.002 * problem.loss_unit * problem.y_scale**2 / 2:
        return ""
    theta, best = problem.to_theta(facts.point), problem.exact(facts.plan.start)
    worst = int(
        np.nan_to_num(np.abs(theta - best) / np.maximum(np.abs(best), np.abs(theta))).argmax()
    )
    name = problem.term_names[worst]
    name = (
        "the intercept" if worst == 0 and problem.basis.intercept else f"the coefficient of {name}"
    )
    gap = float(theta[worst] - best[worst])
    return (
        f"The {'line' if problem.size == 2 else 'fit'} looks right, but {name} is "
        f"{show_grouped(abs(gap), 2)} {'short' if gap < 0 else 'too high'}: the valley is so thin "
        "that the point only creeps along it."
    )


def stationary(facts: Evidence) -> Finding | None:
    if facts.converged or facts.terrain not in ("saddle", "maximum"):
        return None
    problem, point = facts.problem, facts.point
    around = point + 0.05 * max(1.0, length(point)) * directions(problem, point)
    downhill = around[int(np.nan_to_num(problem.losses(around), nan=np.inf).argmin())]
    nudged = tuple(float(f"{value:.4g}") for value in facts.plan.start + downhill - point)
    if facts.terrain == "maximum":
        what, ground = "a maximum", "the ground falls away on every side"
    else:
        what, ground = "a saddle", "the ground rises one way and falls another"
    detail = f"The gradient is about zero, so descent stops, but {ground}. The curvature"
    detail += f" is {show_point(problem.curvatures(point), 4)}."
    cure = Cure(f"Start from {show_point(nudged)}", {"start": nudged})
    if facts.settings.optimizer == "newton":
        detail += " Newton's method heads for any level point, not only for minima."
        cure = Cure("Use gradient descent", {"optimizer": "gd", "rate": None})
    where = show_point(np.round(point, 6) + 0.0, 4)
    return Finding(facts.terrain, f"The point {where} is {what}, not a minimum.", detail, cure)


def plateau(facts: Evidence) -> Finding | None:
    problem, point = facts.problem, facts.point
    if problem.bowl or facts.converged or facts.terrain not in ("slope", "flat") or facts.exploded:
        return None
    span, slope = max(1.0, length(point)), float(facts.path[-1:].gradient_norm[0])
    if facts.terrain == "slope":
        rings = np.linspace(0.1, 3, 30)[:, None, None] * directions(problem, point)
        around = problem.losses(point + span * rings.reshape(-1, problem.size))
        depth = max(
            facts.loss - around[np.isfinite(around)].min(initial=facts.loss),
            facts.first_loss - facts.loss,
        )
        level = slope * span < 0.01 * depth and facts.steepest * span**2 < 0.1 * depth
        creeping = len(facts.recent) > 1 and facts.recent.step_size[-1] < 1e-3 * span
        if not (level and creeping) or facts.needed < 500 or facts.falls_forever:
            return None
    cure = None
    if slope > 1e-7 and facts.plan.rule.rate_is == "multiple":
        cure = Cure("Use Adam", {"optimizer": "adam", "rate": None})
    return Finding(
        "plateau",
        f"The point is on a plateau: the gradient is only {show(slope, 3)}.",
        "The ground is almost level here, so steps are tiny although this is not a minimum. "
        "Start elsewhere, or use a rule whose steps do not shrink with the gradient.",
        cure,
    )


def unbounded(facts: Evidence) -> Finding | None:
    if not facts.falls_forever:
        return None
    return Finding(
        "unbounded",
        "The function has no lower bound: it falls for ever from here.",
        f"The loss has gone from {show_grouped(facts.first_loss)} to {show_grouped(facts.loss)}, "
        "and there is no minimum that way for any rate to find. Check the formula's signs.",
    )


def collinear(facts: Evidence) -> Finding | None:
    problem = facts.problem
    if not isinstance(problem, RegressionProblem):
        return None
    if not len(problem.redundant):
        return _nearly_collinear(problem)
    data, basis = problem.data, problem.basis
    term = int(problem.redundant[0])
    feature, power = divmod(term - basis.intercept, basis.degree)
    name, cure = problem.term_names[term], None
    if problem.rows < problem.size:
        cause = f"{counted(problem.rows, 'row')} can't settle {problem.size} parameters"
    elif basis.low[feature] == basis.high[feature]:
        cause = f"“{data.x_names[feature]}” is the same in every row"
    elif power:
        cause = f"“{data.x_names[feature]}” has too few distinct values for degree {basis.degree}"
    else:
        shares = np.abs(
            problem.bowl.flat[:, 0]
            if problem.scaled
            else problem.bowl.flat[:, 0] * problem.term_sizes()
        )
        twins = [
            f"“{problem.term_names[i]}”"
            for i in range(basis.intercept, term)
            if shares[i] > 1e-6 * shares.max()
        ]
        cause = (
            f"“{name}” says nothing that {' and '.join(twins[:3]) or 'the earlier features'} can't"
        )
    if power and problem.rows > 1:
        cure = Cure(f"Use degree {power}", {"degree": power})
    elif len(data.x_names) > 1 and problem.rows >= problem.size:
        kept = tuple(x for index, x in enumerate(data.x_names) if index != feature)
        cure = Cure(f"Leave out {data.x_names[feature]}", {"x": kept, "y": data.y_name})
    return Finding(
        "collinear",
        f"Many fits are equally good, because {cause}.",
        "The loss has a level floor instead of one lowest point. The lowest loss is still right, "
        "but the coefficients depend on the start and mean little by themselves.",
        cure,
    )


def _nearly_collinear(problem: RegressionProblem) -> Finding | None:
    terms, first = problem.reduction.in_terms, int(problem.basis.intercept)
    if problem.basis.degree > 1:
        return None  # powers of one feature are always alike
    unexplained = terms.weight[first:] / (terms.weight[first:] @ terms.upper[first:, first:] ** 2)
    if unexplained.min() > 1e-6:
        return None
    name = problem.term_names[first + int(unexplained.argmin())]
    return Finding(
        "collinear",
        f"“{name}” is almost a copy of the features before it.",
        f"They explain all but {show(unexplained.min(), 2)} of its variance, so a tiny change in "
        "the data would change the coefficients a great deal.",
        Cure(
            f"Leave out {name}",
            {"x": tuple(x for x in problem.data.x_names if x != name), "y": problem.data.y_name},
        ),
    )
