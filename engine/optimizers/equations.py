"""A rule's equations, parsed and checked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.formulas.built_in import statement
from descent_lab.engine.formulas.functions import ALL_FUNCTIONS
from descent_lab.engine.formulas.tree import Statement, variables, walk
from descent_lab.engine.optimizers.searches import Search

_GIVEN = ("theta", "g", "rate", "t")


@dataclass(frozen=True)
class Equations:
    """What the loop builder needs to know of a rule."""

    lines: tuple[Statement, ...]
    statements: tuple[Statement, ...]  # the lines, after the search if there is one
    state: tuple[str, ...]  # what is carried from step to step: theta first
    shared: frozenset[str]  # names with one value for all parameters

    @property
    def names(self) -> set[str]:
        return variables(*(tree for _, tree in self.statements)) | {*dict(self.statements)}


def parse_equations(
    texts: Sequence[str | Statement], hyperparameters: Collection[str], search: Search | None
) -> Equations:
    try:
        lines = tuple(statement(line) if isinstance(line, str) else line for line in texts)
    except (SyntaxError, KeyError):
        raise InputError("Write each line of a rule as in v = beta*v + g.", "rule") from None
    found = {search.name} if search else set[str]()
    _check(lines, hyperparameters, found)
    state, known = ["theta"], {*_GIVEN, *hyperparameters, *found}
    for name, tree in lines:
        state += sorted(variables(tree) - known)  # read before it is set
        known |= {name, *state}
    shared = {"rate", "t", *hyperparameters}
    if not search:
        return Equations(lines, lines, tuple(state), frozenset(shared))
    shared |= {*search.needs, *(() if search.per_parameter else found)}
    return Equations(lines, (search.statement, *lines), tuple(state), frozenset(shared))


def _check(lines: Sequence[Statement], hyperparameters: Collection[str], found: set[str]) -> None:
    targets, trees = [name for name, _ in lines], [tree for _, tree in lines]
    own, fixed = {*targets, *hyperparameters}, {"rate", "t", *hyperparameters, *found}
    calls = (node.op for node in walk(trees) if node.args and node.op.isidentifier())
    for names, fault in (
        ({name for name in own if not name.isidentifier() or name[0] == "_"}, "can't be a name"),
        ({*hyperparameters} & {*_GIVEN}, "can't be a hyperparameter"),
        (fixed & {*targets}, "can't be set"),
        (variables(*trees) - own - fixed - {*_GIVEN}, "is never set"),
        ({*calls} - {"neg", *ALL_FUNCTIONS}, "is not a known function"),
    ):
        if names:
            raise InputError(f"In the rule, “{min(names)}” {fault}.", "rule")
    if "theta" not in targets:
        raise InputError("A rule must set theta.", "rule")


@cache
def with_proximal_step(equations: Equations) -> Equations:
    """For an L1 penalty: move each weight `_l1` times the rate nearer to 0, but not past it."""
    line = statement("theta = sign(theta)*max(abs(theta) - rate*_l1, 0)")
    lines, statements = (*equations.lines, line), (*equations.statements, line)
    return replace(equations, lines=lines, statements=statements)
