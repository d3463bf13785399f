"""The known mistakes in an update, which can be made on any problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

Group = tuple[int, ...]  # indices of parameters

_MOST_SINGLED_OUT = 4


@dataclass(frozen=True)
class Update:
    """How an update departs from θ = θ − rate·g, for the parameters that a mistake lists."""

    factor: float = 1.0  # of the gradient
    carry: float = 0.0  # the share of the last step's gradient that is still in this one
    stale: bool = False  # the first step's gradient is used for every step
    swapped: bool = False  # two parameters use each other's gradient
    assigned: bool = False  # the old value is lost
    truncated: bool = False
    turns: tuple[Group, ...] = ()  # updated one after another, each from a fresh gradient

    @property
    def remembers(self) -> bool:
        return bool(self.carry or self.stale)


@dataclass(frozen=True)
class Mistake:
    """A known mistake, with its explanation."""

    id: str
    title: str
    fix: str
    parameters: Group = ()  # those at fault
    update: Update = Update()


def update_mistakes(
    names: Sequence[str], rows: int | None = None, groups: Sequence[Group] = ()
) -> Iterator[Mistake]:
    """The likeliest first. `rows` is how many a gradient is averaged over, if it is.

    `groups` are the parameters that share a variable, where that is known.
    """
    every = tuple(range(len(names)))
    singles = [(index,) for index in every]
    parts = [*groups, every[:1], every[1:], every[-1:], every[:-1]]
    if len(every) <= _MOST_SINGLED_OUT:
        parts += singles
    orders = [tuple(groups), tuple(singles), (every[:1], every[1:]), (every[:-1], every[-1:])]
    for turns in dict.fromkeys(way for order in orders for way in (order, order[::-1])):
        if len(turns) > 1 and all(turns):
            yield Mistake(
                "sequential-update",
                "The parameters are updated one after another",
                f"The gradient for {names[turns[1][0]]} is worked out after {names[turns[0][0]]} "
                "has already changed. Work out every gradient first, from the old values, and "
                "only then update them all.",
                tuple(sorted(index for turn in turns[1:] for index in turn)),
                Update(turns=turns),
            )
    for group in dict.fromkeys(filter(None, [every, *parts])):
        yield from _in_group(group, None if group == every else _listed(names, group), rows)
    for a, b in combinations(every, 2) if len(every) <= _MOST_SINGLED_OUT else ():
        yield Mistake(
            "swapped-gradients",
            f"The gradients of {names[a]} and {names[b]} are swapped",
            f"{names[a]} moves by the gradient for {names[b]}, and the reverse. Check the order "
            "in which the gradients are returned and unpacked.",
            (a, b),
            Update(swapped=True),
        )
    yield Mistake(
        "stale-gradient",
        "The gradient is worked out only once",
        "Every step repeats the first one. Work out the predictions and the gradient inside the "
        "loop, from the current parameters.",
        every,
        Update(stale=True),
    )
    yield Mistake(
        "integer-theta",
        "The parameters are stored as integers",
        "Every update loses its fraction, so small ones never take effect. Start from floats: "
        "np.array([0.0, 0.0]), not np.array([0, 0]).",
        every,
        Update(truncated=True),
    )


def _in_group(group: Group, named: str | None, rows: int | None) -> Iterator[Mistake]:
    """`named` is None if the group is all the parameters."""
    of, verb = f" for {named}" if named else "", "is" if len(group) == 1 else "are"
    yield Mistake(
        "wrong-sign",
        f"The steps{of} go uphill",
        f"The gradient{of} is added where it should be subtracted. Check the sign in the update"
        + (", and that the error is prediction − y." if rows else "."),
        group,
        Update(factor=-1),
    )
    yield Mistake(
        "not-updated",
        f"{named} {verb} never updated" if named else "The parameters are never updated",
        f"The gradient{of} is not zero, yet nothing moves. Check that the update is inside the "
        "loop, and that its result is stored in the variable that the next step reads.",
        group,
        Update(factor=0),
    )
    # A loop that adds up the rows and then divides in place divides the leftover too.
    for carry in (1.0, 1 / rows) if rows and rows > 1 else (1.0,):
        yield Mistake(
            "gradient-not-reset",
            f"The gradient{of} is not reset between steps",
            "Each step's gradient is added to the one before. Set it to zero at the start of "
            "every step; in PyTorch, call zero_grad().",
            group,
            Update(carry=carry),
        )
    for factor in (1, -1):
        yield Mistake(
            "assigned-not-subtracted",
            f"The step{of} replaces the old value",
            "The old value is lost at every step. Subtract from it: θ = θ − rate × gradient.",
            group,
            Update(factor=factor, assigned=True),
        )


def _listed(names: Sequence[str], group: Group) -> str:
    first, last = names[group[0]], names[group[-1]]
    return first if len(group) == 1 else f"{first} {'and' if len(group) == 2 else 'to'} {last}"
