"""Made-up data with a known line behind it."""

import math
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import MAX_SEED
from descent_lab.engine.data.table import Table, table_of

MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Recipe:
    intercept: float = 2.0
    slope: float = 1.5
    noise: float = 1.0  # standard deviation
    outliers: int = 0
    size: int = 30
    seed: int = 0


def generate(recipe: Recipe) -> Table:
    """Points with x between 0 and 10, rounded so that they can be checked by hand."""
    for name, least, most in (
        ("size", 1, MAX_ROWS),
        ("outliers", 0, recipe.size),
        ("seed", 0, MAX_SEED),
        ("noise", 0, 1e50),
        ("intercept", -1e50, 1e50),
        ("slope", -1e50, 1e50),
    ):
        if not least <= getattr(recipe, name) <= most:
            raise InputError(f"The {name} must be from {least:,} to {most:,}.", name)
    random = np.random.RandomState(recipe.seed)
    x = np.round(random.uniform(0, 10, recipe.size), max(1, int(math.log10(recipe.size))))
    y = recipe.intercept + recipe.slope * x + recipe.noise * random.standard_normal(recipe.size)
    spread = (10 * abs(recipe.slope) + 4 * recipe.noise) or 1.0
    y[: recipe.outliers] += (
        spread * random.uniform(0.6, 1.2, recipe.outliers) * random.choice([-1, 1], recipe.outliers)
    )
    if recipe.noise:
        y = np.round(y, max(2, 2 - math.floor(math.log10(max(recipe.noise, 1e-50)))))
    return table_of("Generated data", {"x": x, "y": y})
