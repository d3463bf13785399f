"""What a diagnosis says."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cure:
    label: str
    changes: Mapping[str, Any]  # to the settings


@dataclass(frozen=True)
class Finding:
    id: str
    headline: str  # one sentence
    detail: str
    cure: Cure | None = None

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail}"
