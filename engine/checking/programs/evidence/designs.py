"""Builds textbook references from the data that a step reads."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.measurements import Column, Measurements
from descent_lab.engine.checking.programs.evidence.references import Standard
from descent_lab.engine.checking.programs.probe.syntax import Span, called_name, span
from descent_lab.engine.checking.programs.source import Script, last_name

_EXPONENTIAL = re.compile(r"(?i)\bexp\b|softmax|cross_?entropy")
_MOST_GUESSES, _MOST_TARGETS = 60, 8
_READS = (ast.Name, ast.Subscript, ast.Attribute)


def _same(a: Floats, b: Floats) -> bool:
    if len(a) > 1000 and np.abs(a[:100] - b[:100]).max() > 1e-3 * np.abs(b[:1000]).max() + 1e-6:
        return False  # told apart at once, as nearly all are
    return bool(np.abs(a - b).max() <= 1e-6 * np.abs(b).max())


def _summary(values: Floats) -> bytes:
    """Stands for an array, and is short however long that is."""
    return values[:: len(values) // 2000 + 1].tobytes() + np.array([values.sum()]).tobytes()


def _distinct(columns: list[Floats]) -> list[Floats]:
    return list({_summary(each): each for each in columns}.values())


def standard_references(
    program: Script, measured: Measurements, used: set[Span], own_sizes: set[int]
) -> list[Standard]:
    """The likeliest first. `used` are the expressions that the update depends on.

    `own_sizes` are those of the parameters' arrays, which are easily taken for data.
    """
    data = _data_by_sizes(program, measured, used)
    reads = {sizes: [c for c in data[sizes] if _is_read(program, c, measured)] for sizes in data}
    reads = {sizes: read for sizes, read in reads.items() if _may_be_rows(read)}
    scores = sorted(
        (each for each in measured.columns.values() if each.is_affine),
        key=lambda column: column.key not in used,
    )
    found: list[Standard] = []
    for sizes, read in reads.items():
        if alike := [each for each in scores if each.sizes == sizes]:
            features = _distinct([np.ones(sum(sizes)), *(each.values for each in data[sizes])])
            bases = _distinct([each.values for each in read])[:4]
            features += [
                x**power for x in bases for power in range(2, min(6, len(measured.followed) + 2))
            ]
            for design, is_whole in _designs(program, alike, features, sizes[0] in own_sizes):
                found += _with_targets(design, read, not is_whole)
    if all(each.is_guessed or each.sizes[0] in own_sizes for each in found):
        for sizes, read in reads.items():
            for design in () if sizes[0] in own_sizes else _guesses(read, measured):
                found += _with_targets(design, read, True)
    if _EXPONENTIAL.search(program.text):
        found += [each for score in scores for each in _softmaxes(score, measured, data)]
    found.sort(key=lambda each: (each.is_guessed, not each.classes, each.sizes[0] == 1))
    distinct: dict[object, Standard] = {}
    for each in found:
        distinct.setdefault((_summary(each.design), _summary(each.y), each.classes), each)
    return [variant for each in distinct.values() for variant in _with_losses(each, program)]


def _data_by_sizes(
    program: Script, measured: Measurements, used: set[Span]
) -> dict[tuple[int, ...], list[Column]]:
    """Columns of one length are of one table. Those that the update reads come first."""
    counters = _counters(program)
    data: dict[tuple[int, ...], list[Column]] = defaultdict(list)
    for column in sorted(measured.data(), key=lambda c: (c.key not in used, bool(c.table))):
        is_number = measured.traces[0][column.key].ndim == 1
        is_counter = is_number and getattr(program.nodes.get(column.key), "id", "") in counters
        if not column.is_constant and not is_counter and np.isfinite(column.values).all():
            data[column.sizes].append(column)
    return dict(
        sorted(data.items(), key=lambda g: -sum(c.key in used and not c.table for c in g[1]))
    )


def _may_be_rows(read: list[Column]) -> bool:
    """They could be features and a target, and are not just the parts of some small array."""
    if len(_distinct([each.values for each in read])) < 2:
        return False
    sizes = read[0].sizes
    is_too_short = sizes[0] < 3 and all(map(_repeats, read))
    return not is_too_short and not (min(sizes) < 5 and all(each.table for each in read))


def _with_targets(design: Floats, read: list[Column], is_guessed: bool) -> list[Standard]:
    targets = _distinct([each.values for each in read])
    others = [y for y in targets if not any(_same(y, x) or _same(y, -x) for x in design.T)]
    references = (Standard(design, y, read[0].sizes, is_guessed=is_guessed) for y in others)
    return [*map(_shared_rows, islice(references, _MOST_TARGETS))]


def _repeats(column: Column) -> bool:
    return bool(
        (column.values == np.resize(column.values[: column.sizes[0]], len(column.values))).all()
    )


def _is_read(program: Script, column: Column, measured: Measurements) -> bool:
    """It is a variable or an item of one, or is what a prediction is compared with."""
    node = program.nodes.get(column.key)
    parent = program.parent(node) if node else None
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Sub):
        whole = measured.columns.get(span(parent))
        return isinstance(node, _READS) or bool(whole and whole.slopes is not None)
    return isinstance(node, _READS)


def _counters(program: Script) -> set[str]:
    """Variables that change from step to step, as a batch of one row does, but are no data."""
    names = set()
    for node in ast.walk(program.tree):
        if isinstance(node, ast.For | ast.comprehension):
            if called_name(node.iter) in ("range", "enumerate", "count"):
                names.add(last_name(getattr(node.target, "elts", [node.target])[0]))
        elif isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant):
            names.add(last_name(node.target))
    return names - {""}


def _designs(
    program: Script, scores: list[Column], features: list[Floats], is_doubtful: bool
) -> list[tuple[Floats, bool]]:
    """Each with whether it is just as the program has it. Those that are come first."""
    found: list[tuple[Floats, bool]] = []
    for score in scores:
        node = program.nodes.get(score.key)
        is_compared = any(
            isinstance(getattr(each, "op", 0), ast.Sub) and isinstance(each, ast.BinOp)
            for each in (node, program.parent(node))
        )
        is_compared |= "loss" in called_name(program.parent(node) or ast.Pass()).lower()
        for design, is_whole in _from_score(score, features, is_compared and not is_doubtful):
            # An error times x, or over the number of rows, is on its way to being a gradient.
            if not any(whole and _is_rescaled(design, each) for each, whole in found):
                found.append((design, is_whole))
    return sorted(found, key=lambda each: not each[1])


def _is_rescaled(design: Floats, other: Floats) -> bool:
    factors = (design * other).sum(axis=1) / np.maximum((other**2).sum(axis=1), 1e-300)
    return _same(factors[:, None] * other, design)


def _snapped(values: Floats, features: list[Floats]) -> Floats | None:
    """The data's own numbers, free of the error that nudging leaves."""
    signed = ((1, values), (-1, -values))
    near = (sign * each for each in features for sign, own in signed if _same(own, each))
    return next(near, None if values.any() else values)


def _is_among(values: Floats, features: list[Floats]) -> bool:
    alike = (each for each in features if each[-1] == values[-1])
    return bool(values.any()) and any(np.array_equal(values, each) for each in alike)


def _from_score(
    score: Column, features: list[Floats], is_compared: bool
) -> Iterator[tuple[Floats, bool]]:
    """The score's slopes are the design. Features made on the way count if it meets the target."""
    assert score.slopes is not None
    snapped = [_snapped(each, features) for each in score.slopes.T]
    if not is_compared and any(each is None for each in snapped):
        return
    pairs = zip(snapped, score.slopes.T, strict=True)
    design = np.column_stack([slopes if each is None else each for each, slopes in pairs])
    negated, kept = ([_is_among(sign * x, features) for x in design.T] for sign in (-1, 1))
    if (
        any(negated)
        and not any(k and not n for k, n in zip(kept, negated, strict=True))
        and not all(kept)
    ):
        design, negated = -design, [False]  # y − prediction
    missing = ~design.any(axis=0)
    if missing.sum() == 1 and not (design == 1).all(axis=0).any():
        design = design + missing  # the model leaves out its intercept
    elif missing.any():
        return
    if len(_distinct([*design.T.copy()])) == design.shape[1]:
        yield design, not missing.any()
        if any(negated):
            yield design * np.where(negated, -1, 1), False


def _guesses(read: list[Column], measured: Measurements) -> list[Floats]:
    """Designs for a program whose own model can't be seen, or is not linear."""
    size = measured.points.shape[1]
    if not read:
        return []
    ones, found = np.ones(len(read[0].values)), []
    tables: dict[object, list[Floats]] = defaultdict(list)
    for column in measured.data():
        if column.table and column.sizes == read[0].sizes:
            tables[column.key, column.table[0]].append(column.values)
    for columns in tables.values():
        options = (columns, [*columns, ones], [ones, *columns])
        found += [np.column_stack(each) for each in options if len(each) == size]
    plain = _distinct([each.values for each in read])[:5]
    if size <= 4:
        for pool in ([ones, *plain], *([x**power for power in range(size)] for x in plain)):
            orders = permutations(pool, size)
            has_ones = (o for o in orders if size == 1 or any((x == 1).all() for x in o))
            found += map(np.column_stack, islice(has_ones, _MOST_GUESSES))
    return _distinct(found)[:_MOST_GUESSES]


def _softmaxes(
    score: Column, measured: Measurements, data: dict[tuple[int, ...], list[Column]]
) -> Iterator[Standard]:
    """For a table of scores, with a row or a column for each class."""
    shape = [length for length in measured.traces[0][score.key].shape if length > 1]
    if not score.is_affine or score.slopes is None or len(shape) != 2:
        return
    classes = min(shape)
    if any(size % classes for size in score.sizes) or not score.slopes.any(axis=0).all():
        return
    parts = np.split(np.arange(len(score.values)), score.ends[:-1] + 1)
    by_row = np.concatenate(
        [p if shape[1] == classes else p.reshape(classes, -1).T.ravel() for p in parts]
    )
    labels = data.get(tuple(size // classes for size in score.sizes), [])
    options = [each.values[by_row] for each in data.get(score.sizes, [])]
    options += [(each.values[:, None] == np.arange(classes)).ravel() * 1.0 for each in labels]
    for y in options:
        touched = score.slopes[by_row].reshape(-1, classes, score.slopes.shape[1]).any(axis=0)
        if (
            (touched.sum(axis=0) == 1).all()
            and np.isin(y, (0, 1)).all()
            and (y.reshape(-1, classes).sum(axis=1) == 1).all()
        ):
            design = score.slopes[by_row]
            yield _shared_rows(
                Standard(design, y, score.sizes, "softmax", "cross-entropy", classes=classes)
            )


def _shared_rows(reference: Standard) -> Standard:
    """One batch, if every step has the same rows."""
    sizes, rows = reference.sizes, np.column_stack([reference.design, reference.y])
    if len(set(sizes)) > 1:
        return reference
    steps = rows.reshape(len(sizes), sizes[0], -1)
    if not np.allclose(steps[:2], steps[0], 1e-5, 0):
        return reference
    first = slice(sizes[0])
    return reference.but(design=reference.design[first], y=reference.y[first], sizes=sizes[:1])


def _with_losses(reference: Standard, program: Script) -> Iterator[Standard]:
    words = {getattr(n, "id", None) or getattr(n, "attr", None) for n in program.nodes.values()}
    if reference.classes:
        yield reference
        return
    labels = set(np.unique(reference.y[:5000]).tolist())
    if len(labels) <= 2:
        y = (reference.y + 1) / 2 if labels == {-1, 1} else reference.y
        for each in _distinct([y, reference.y]):
            yield reference.but(model="logistic", cost="cross-entropy", y=each)
        yield reference.but(model="logistic")
    yield reference
    if "exp" in words and len(labels) > 2 and min(labels) >= 0 and not (reference.y % 1).any():
        yield reference.but(cost="poisson")
    if words & {"sign", "copysign", "abs", "where", "clip"}:
        yield reference.but(cost="mae")
        for delta in [each for each in program.numbers if 0.01 <= each <= 100][:8]:
            yield reference.but(cost="huber", delta=delta)
