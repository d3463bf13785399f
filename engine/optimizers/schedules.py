"""How the rate changes as a run goes on. `k` is the number of steps already taken."""

from typing import NamedTuple


class Schedule(NamedTuple):
    """An equation for the rate of step k."""

    title: str
    equation: str
    default_decay: float = 0.0
    meaning: str = ""


SCHEDULES = {
    "constant": Schedule("Constant", "rate"),
    "step": Schedule(
        "Step decay", "rate*decay^drops", 0.5, "The rate is multiplied by this at each drop"
    ),
    "exponential": Schedule(
        "Exponential", "rate*decay^k", 0.999, "The rate is multiplied by this after every step"
    ),
    "inverse": Schedule("1/t", "rate/(1 + decay*k)", 0.01, "The rate is α/(1 + decay × steps)"),
}
