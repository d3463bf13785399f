"""x and y in two files, whose columns are put side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Ints, Progress, no_progress
from descent_lab.engine.data.reading.limits import check_columns
from descent_lab.engine.data.reading.names import name_key, unique_names
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import Reading, read_file
from descent_lab.engine.data.table import Column, Table


def read_files(
    paths: Sequence[Path],
    options: ReadOptions,
    progress: Progress = no_progress,
    wanted: Sequence[str] = (),
) -> Reading:
    """One file or two. The options apply to both."""
    if len(paths) == 1:
        return read_file(paths[0], options, progress, wanted)
    if len(paths) > 2:
        raise InputError(f"Open one file, or two that hold x and y, not {len(paths)}.")
    one = _read_half(paths[0], options, lambda done: progress(done / 2))
    two = _read_half(paths[1], options, lambda done: progress((1 + done) / 2))
    tables = one.table, two.table
    notes = [f"{table.name}: {note}" for table in tables for note in table.notes]
    notes += _check_rows_match(one, two)
    columns, target = _side_by_side(*tables)
    check_columns(len(columns))
    # Only the first file's lines are kept, so a gap in the second could be looked for in vain.
    in_second = (np.isnan(c.values).any() for c in two.table.columns if c.kind != "text")
    if (one.table.lines != two.table.lines).any() and any(in_second):
        notes.append(f"Lines are counted in {one.table.name}.")
    name, totals = " + ".join(table.name for table in tables), one.table.totals | two.table.totals
    agreed = {key: value for key, value in vars(one.used).items() if value == vars(two.used)[key]}
    return Reading(
        Table(name, columns, one.table.lines, totals, tuple(notes)),
        ReadOptions(**agreed),
        plain=False,
        sheets=tuple(sheet for sheet in one.sheets if sheet in two.sheets),
        ignored=tuple(option for option in one.ignored if option in two.ignored),
        target=target,
    )


def _read_half(path: Path, options: ReadOptions, progress: Progress) -> Reading:
    """A file that may hold a single variable, down the page or along one line."""
    reading = read_file(path, options, progress, labels_alone=True)
    table, columns = reading.table, reading.table.columns
    unnamed = all(not c.named and c.kind == "number" and not c.doubt for c in columns)
    if unnamed and len(table) == 1:
        column = Column("x", np.concatenate([c.values for c in columns]), named=False)
        lines = np.arange(1, len(columns) + 1)
        return replace(reading, table=replace(table, columns=(column,), lines=lines))
    is_cut = len(columns) == 2 and reading.used.separator == "comma" and not options.separator
    if is_cut and unnamed and not any((c.values % 1 > 0).any() for c in columns):
        if options.decimal == "comma":
            return read_file(path, replace(options, separator="semicolon"), progress)
        if not options.decimal and not (columns[1].values < 0).any():
            raise InputError(
                f"{table.name} is ambiguous: its commas could separate two columns or be decimal "
                "marks. Say which with --decimal point or --decimal comma.",
                "decimal",
            )
    return reading


def _passed_over(reading: Reading) -> Ints:
    """For each row, the line before it if that was passed over, and otherwise 0."""
    lines = reading.table.lines
    steps = np.diff(lines, prepend=reading.used.header or lines[0] - 1)
    usual = steps[1:].min() if len(lines) > 1 else 1  # some files are double-spaced
    return np.where(steps > usual, lines - usual, 0)


def _check_rows_match(first: Reading, second: Reading) -> list[str]:
    """A line that was passed over may stand for a missing value. Returns a note if so."""
    one, two, gaps = first.table, second.table, [_passed_over(first), _passed_over(second)]
    passed_over = [
        f"line {lines[lines > 0][0]} of {table.name}"
        for table, lines in zip((one, two), gaps, strict=True)
        if lines.any()
    ]
    said = f"There is no row on {' or on '.join(passed_over)}."
    advice = f" {said} If a value is missing there, write NA." if passed_over else ""
    if len(one) != len(two):
        raise InputError(
            f"{one.name} has {counted(len(one), 'row')} and {two.name} has {len(two):,}, on lines "
            f"{one.lines[0]} to {one.lines[-1]} and {two.lines[0]} to {two.lines[-1]}. Two files "
            f"are read side by side, so they need as many rows as each other.{advice}"
        )
    if ((gaps[0] > 0) == (gaps[1] > 0)).all():
        return []
    if len(passed_over) == 2:
        raise InputError(
            f"The rows of {one.name} and {two.name} do not line up.{advice} Otherwise, delete "
            "the lines that hold no row."
        )
    return [f"{said} The rows after it moved up to meet those of the other file."]


def _side_by_side(one: Table, two: Table) -> tuple[tuple[Column, ...], str | None]:
    """The columns, and the name of the one to predict if a file holds only one."""
    groups = [list(one.columns), list(two.columns)]
    if len(one.columns) > 1 and len(two.columns) > 1 and _share_a_key(one, two):
        del groups[1][0]
    own = [len(groups[0]) - (len(groups[1]) < len(two.columns)), len(groups[1])]
    y_place = 0 if own[0] == 1 < own[1] else 1
    stems = [Path(table.name).stem for table in (one, two)]
    roles = "xy" if y_place else "yx"
    if name_key(stems[0]) == name_key(stems[1]):
        stems = list(roles)
    clashes = set.intersection(*({name_key(c.name) for c in g if c.named} for g in groups))
    columns = []
    for group, stem, role in zip(groups, stems, roles, strict=True):
        headed = any(column.named for column in group)
        for number, column in enumerate(group, 1):
            if not headed:
                suffix = str(number) if len(group) > 1 else ""
                column = replace(column, name=stem + suffix, aliases=(role + suffix,), named=True)
            elif name_key(column.name) in clashes:
                column = replace(column, name=f"{column.name} ({stem})")
            columns.append(column)
    names = unique_names([column.name for column in columns])
    target = names[-1 if y_place else len(groups[0]) - 1] if own[y_place] == 1 else None
    return tuple(replace(c, name=name) for c, name in zip(columns, names, strict=True)), target


def _share_a_key(one: Table, two: Table) -> bool:
    """Whether both begin with the same column, such as an id. Its order must then agree."""
    first, second = one.columns[0], two.columns[0]
    if name_key(first.name) != name_key(second.name):
        return False
    here, there = (
        np.array([text for _, text in c.texts.items()]) if c.kind == "text" else c.values
        for c in (first, second)
    )
    if first.kind != second.kind or not np.array_equal(np.sort(here), np.sort(there)):
        return False
    if not np.array_equal(here, there):
        raise InputError(
            f"{one.name} and {two.name} list “{first.name}” in different orders. Two files are "
            "read side by side, so sort them the same way."
        )
    return True
