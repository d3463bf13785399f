"""Made-up data: a known line or curve with noise, or classes in a known shape."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import MAX_SEED, Floats, Ints
from descent_lab.engine.data.categories import MAX_CLASSES
from descent_lab.engine.data.table import Table, table_of

MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Recipe:
    """The numbers behind some data. Each shape uses only some of them."""

    intercept: float = 2.0
    slope: float = 1.5
    noise: float = 1.0  # standard deviation
    outliers: int = 0
    size: int = 30
    seed: int = 0
    shape: str = "line"
    classes: int = 2


@dataclass(frozen=True)
class Shape:
    """A kind of data, and the model that suits it."""

    title: str
    description: str
    fields: tuple[str, ...]  # those of a recipe that it uses
    settings: Mapping[str, Any] = field(default_factory=dict)
    usual: Mapping[str, Any] = field(default_factory=dict)  # in place of the recipe's defaults
    curve: Callable[[Recipe, Floats], Floats] | None = None  # y without its noise
    # Points (rows, 2) without their noise, from each one's class and a share from 0 to 1.
    places: Callable[[Ints, Floats], Floats] | None = None


def _on_circle(turns: Floats) -> Floats:
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def _blobs(labels: Ints, shares: Floats) -> Floats:
    """Centres around a circle, each 4 from the next."""
    count = labels.max() + 1
    return 2 / math.sin(math.pi / count) * _on_circle(labels / count + 0.6)


def _moons(labels: Ints, shares: Floats) -> Floats:
    arc = _on_circle(shares / 2)
    return np.where(labels[:, np.newaxis], [1, 0.5] - arc, arc)


def _rings(labels: Ints, shares: Floats) -> Floats:
    return np.asarray((1 + labels[:, np.newaxis]) * _on_circle(shares), dtype=float)


_CURVE = ("noise", "outliers", "size", "seed")
_CLASSES = ("noise", "size", "seed")
# Classes that can be separated have no best fit without a penalty.
_CLASSIFIER = {"x": ("x1", "x2"), "y": "class", "model": "logistic", "l2": 1.0}
SHAPES = {
    "line": Shape(
        "Line",
        "y = intercept + slope·x + noise, for x from 0 to 10",
        ("intercept", "slope", *_CURVE),
        curve=lambda recipe, x: recipe.intercept + recipe.slope * x,
    ),
    "parabola": Shape(
        "Parabola",
        "y = 10 − 4x + 0.5x² + noise, for x from 0 to 10",
        _CURVE,
        {"degree": 2},
        curve=lambda _, x: 10 - 4 * x + 0.5 * x**2,
    ),
    "wave": Shape(
        "Wave",
        "y = 5 sin(0.7x) + noise, for x from 0 to 10",
        _CURVE,
        {"degree": 5},
        curve=lambda _, x: 5 * np.sin(0.7 * x),
    ),
    "blobs": Shape(
        "Blobs",
        "A round cloud for each class, with its centre 4 from the next",
        ("classes", *_CLASSES),
        _CLASSIFIER,
        {"size": 150, "classes": 3},
        places=_blobs,
    ),
    "moons": Shape(
        "Moons",
        "Two classes on half circles that interlock",
        _CLASSES,
        _CLASSIFIER | {"degree": 3, "interactions": True, "scale": "whiten"},
        {"size": 150, "noise": 0.15},
        places=_moons,
    ),
    "rings": Shape(
        "Rings",
        "Two classes on circles of radius 1 and 2",
        _CLASSES,
        _CLASSIFIER | {"degree": 2, "interactions": True},
        {"size": 150, "noise": 0.2},
        places=_rings,
    ),
}


def usual_recipe(shape: str) -> Recipe:
    return Recipe(shape=shape, **SHAPES[shape].usual)


def check_recipe(recipe: Recipe) -> None:
    shape = SHAPES[recipe.shape]
    for name, least, most in (
        ("classes", 2, MAX_CLASSES),
        ("size", _class_count(recipe) if shape.places else 1, MAX_ROWS),
        ("outliers", 0, recipe.size),
        ("seed", 0, MAX_SEED),
        ("noise", 0, 1e50),
        ("intercept", -1e50, 1e50),
        ("slope", -1e50, 1e50),
    ):
        if name in shape.fields and not least <= getattr(recipe, name) <= most:
            raise InputError(f"The {name} must be from {least:,} to {most:,}.", name)


def generate(recipe: Recipe) -> Table:
    """Points that are rounded, so that they can be checked by hand."""
    check_recipe(recipe)
    shape, random = SHAPES[recipe.shape], np.random.RandomState(recipe.seed)
    if shape.places:
        labels = np.arange(recipe.size) % _class_count(recipe)
        points = shape.places(labels, random.uniform(size=recipe.size))
        points += recipe.noise * random.standard_normal(points.shape)
        x1, x2 = np.round(points, _decimals(recipe.noise or 0.1)).T + 0.0  # never −0
        return table_of(shape.title, {"x1": x1, "x2": x2, "class": labels.astype(float)})
    assert shape.curve
    x = np.round(random.uniform(0, 10, recipe.size), max(1, int(math.log10(recipe.size))))
    y = shape.curve(recipe, x) + recipe.noise * random.standard_normal(recipe.size)
    spread = (10 * (abs(recipe.slope) if "slope" in shape.fields else 1) + 4 * recipe.noise) or 1.0
    y[: recipe.outliers] += (
        spread * random.uniform(0.6, 1.2, recipe.outliers) * random.choice([-1, 1], recipe.outliers)
    )
    if recipe.noise:
        y = np.round(y, _decimals(recipe.noise))
    return table_of("Generated data", {"x": x, "y": y})


def _class_count(recipe: Recipe) -> int:
    return recipe.classes if "classes" in SHAPES[recipe.shape].fields else 2


def _decimals(noise: float) -> int:
    return max(2, 2 - math.floor(math.log10(max(noise, 1e-50))))
