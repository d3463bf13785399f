"""What a diagnosis says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Cure:
    """A change of settings, and the words on its button."""

    label: str
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a run."""

    id: str
    headline: str  # one sentence
    detail: str
    # It takes trial runs, so it is called only for a cure that is to be shown.
    find_cure: Callable[[], Cure | None] = field(default=lambda: None, compare=False, repr=False)

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail}"

    @cached_property
    def cure(self) -> Cure | None:
        return self.find_cure()
