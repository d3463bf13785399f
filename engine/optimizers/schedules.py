"""How the rate changes as a run goes on.

`k` is the number of steps taken since the warm-up, `span` the number from there to a cosine's end,
and `drops` the number of times that k has passed a multiple of the steps between drops.
"""

from typing import NamedTuple


class Schedule(NamedTuple):
    """An equation for the rate of step k."""

    title: str
    equation: str
    default_decay: float = 0.0  # 0 if it has no decay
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
    # Loshchilov and Hutter, 2017
    "cosine": Schedule("Cosine", "rate*(1 + cos(pi*k/span))/2"),
}
WARM_UP = "rate*t/warmup"  # for steps t = 1 to warmup
