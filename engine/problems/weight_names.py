"""The other usual names for a linear score's parameters."""

from descent_lab.engine.problems.problem import Problem


def weight_names(problem: Problem) -> tuple[str, ...]:
    """b and w, numbered where there are several. None if the user named the parameters."""
    if not (fit := problem.fit) or not fit.model.reduction:
        return ()
    stems = ["w" if is_weight else "b" for is_weight in fit.model.is_weight]
    return tuple(
        f"{stem}{stems[: index + 1].count(stem)}" if stems.count(stem) > 1 else stem
        for index, stem in enumerate(stems)
    )
