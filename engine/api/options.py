"""What can be asked for, as text: the command line's options and the library's keywords."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.optimizers.rules import all_hyperparameters
from descent_lab.engine.settings.parsing import TYPED_SETTINGS

EXPORTS = ("save", "history", "picture", "animation", "script")
_READING = [each.name for each in fields(ReadOptions)]


@dataclass(frozen=True)
class Options:
    """None, or nothing, leaves a setting as the source has it."""

    file: Path | None = None
    second_file: Path | None = None  # whose columns go beside those of `file`
    columns: Mapping[Any, Any] | None = None
    lesson: str | None = None
    formula: str | None = None
    rule: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    settings: Mapping[str, str] = field(default_factory=dict)  # those of TYPED_SETTINGS
    x: Sequence[str] = ()
    y: str | None = None
    stop: Sequence[str] = ()
    hyper: Sequence[str] = ()
    fix: Sequence[str] = ()
    interactions: bool = False
    no_intercept: bool = False
    no_shuffle: bool = False
    until: str | None = None
    exports: Mapping[str, Path] = field(default_factory=dict)
    every: str = "1"
    plot: str = "all"

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Options":
        """From one entry per option, whose value may be text, a number, a list or a mapping."""
        left = {name: value for name, value in given.items() if value is not None}

        def take(names: Iterable[str]) -> dict[str, Any]:
            return {name: left.pop(name) for name in names if name in left}

        exports = {name: Path(path) for name, path in take(EXPORTS).items()}
        reading: dict[str, Any] = {
            k: v if k == "header" else str(v) for k, v in take(_READING).items()
        }
        settings = {name: _text(value) for name, value in take(TYPED_SETTINGS).items()}
        own = take(("file", "second_file", "columns", *_SWITCHES))
        own |= {k: _text(v) for k, v in take(_ONE_TEXT).items()}
        own |= {k: _texts(v) for k, v in take(_MANY_TEXTS).items()}
        own["hyper"] = [*own.get("hyper", ()), *_texts(take(all_hyperparameters()))]
        for name in left:
            close = get_close_matches(name, _KEYWORDS, 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"There is no setting “{name}”.{hint}", name)
        return Options(reading=ReadOptions(**reading), settings=settings, exports=exports, **own)


_ONE_TEXT = ("lesson", "formula", "rule", "y", "until", "every", "plot")
_MANY_TEXTS = ("x", "stop", "hyper", "fix")
_SWITCHES = ("interactions", "no_intercept", "no_shuffle")
_KEYWORDS = (*EXPORTS, *_READING, *TYPED_SETTINGS, *_ONE_TEXT, *_MANY_TEXTS, *_SWITCHES)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | PathLike)


def _text(value: Any) -> str:
    return "; ".join(map(str, value)) if _is_list(value) else str(value)


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    return [*map(str, value)] if _is_list(value) else [str(value)]
