"""The other usual names for a linear score's parameters."""

from descent_lab.engine.problems.model import Model
from descent_lab.engine.problems.problem import Problem


def weight_names(problem: Problem) -> tuple[str, ...]:
    return weight_names_in(problem.fit.model) if problem.fit else ()


def weight_names_in(model: Model) -> tuple[str, ...]:
    """b and w, numbered where there are several. None if the user named the parameters."""
    if not model.reduction:
        return ()
    stems = ["w" if is_weight else "b" for is_weight in model.is_weight]
    return tuple(
        f"{stem}{stems[: index + 1].count(stem)}" if stems.count(stem) > 1 else stem
        for index, stem in enumerate(stems)
    )
