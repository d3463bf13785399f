"""Descent Lab: a classroom tool and step debugger for gradient descent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.version import VERSION

if TYPE_CHECKING:
    from descent_lab.engine.api.library import Result, run, show
    from descent_lab.engine.checking.programs.probe.helpers import check_gradient, watch

__all__ = ["InputError", "Result", "check_gradient", "run", "show", "watch"]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """numpy loads on first use, since the command must set it up before it does."""
    if name not in __all__:
        raise AttributeError(f"descent_lab has no {name}")
    is_helper = name in ("check_gradient", "watch")
    module = "checking.programs.probe.helpers" if is_helper else "api.library"
    return getattr(import_module(f"descent_lab.engine.{module}"), name)


def __dir__() -> list[str]:
    return __all__
