"""Descent Lab: a classroom tool and step debugger for gradient descent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.version import VERSION

if TYPE_CHECKING:
    from descent_lab.engine.api.library import Result, run, show

__all__ = ["InputError", "Result", "run", "show"]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """numpy loads on first use, since the command must set it up before it does."""
    if name not in __all__:
        raise AttributeError(f"descent_lab has no {name}")
    return getattr(import_module("descent_lab.engine.api.library"), name)


def __dir__() -> list[str]:
    return __all__
