"""Lets a caller stop a search that is too far below it to be passed a callback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from descent_lab.engine.base.errors import Cancelled

# Told roughly the seconds that the next iteration takes on a small table. It may raise Cancelled.
Check = Callable[[float], object]

_check = ContextVar[Check]("check", default=lambda seconds: None)


@contextmanager
def interruptible(check: Check) -> Iterator[None]:
    """`check` is called before each iteration on this thread."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def time_limit(most_seconds: float) -> Check:
    """Cancels a search once its iterations add up to more than this."""
    spent = 0.0

    def check(seconds: float) -> None:
        nonlocal spent
        if (spent := spent + seconds) > most_seconds:
            raise Cancelled

    return check


def allow_interruption(parameters: int) -> None:
    _check.get()(2e-4 + 1e-7 * parameters**2)  # estimated, so that every machine acts alike
