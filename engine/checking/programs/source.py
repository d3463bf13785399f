"""A student's script or notebook as one text, with its syntax tree."""

import ast
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate
from pathlib import Path
from typing import Any

from descent_lab.engine.base.errors import InputError, describe
from descent_lab.engine.checking.programs.notebook import as_python, code_cells
from descent_lab.engine.checking.programs.probe.syntax import FUNCTIONS, Span, loops, span

SUFFIXES = (".py", ".pyw", ".ipynb")
MOST_BYTES = 50_000_000  # a notebook holds its pictures
MOST_CHARACTERS = 500_000


def is_program(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Script:
    """Lines count from 1 through the whole text, in which a notebook's code cells are joined."""

    path: Path
    text: str
    cells: tuple[int, ...] = ()  # the first line of each code cell

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def place(self, line: int) -> tuple[int | None, int]:
        """The cell that a line is in, and its number there."""
        if not self.cells:
            return None, line
        cell = bisect_right(self.cells, line)
        return cell, line - self.cells[cell - 1] + 1

    def where(self, line: int) -> str:
        """Such as "line 4", or "line 4 of cell 2"."""
        cell, number = self.place(line)
        return f"line {number}" + (f" of cell {cell}" if cell else "")

    @cached_property
    def tree(self) -> ast.Module:
        """Empty if this Python can't parse it, which the student's own then reports."""
        try:
            return ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.Module([], [])

    @cached_property
    def loops(self) -> list[Any]:
        return loops(self.tree)

    @cached_property
    def nodes(self) -> dict[Span, Any]:
        kinds = (ast.expr, ast.AugAssign)
        return {span(node): node for node in ast.walk(self.tree) if isinstance(node, kinds)}

    @cached_property
    def functions(self) -> dict[str, list[Any]]:
        """What the program defines, by name."""
        found: dict[str, list[Any]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.FunctionDef):
                found.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                found.setdefault(last_name(node.targets[0]), []).append(node.value)
        return found

    @cached_property
    def numbers(self) -> list[float]:
        """Those that are written in it, with no repeats."""
        values = (getattr(node, "value", None) for node in ast.walk(self.tree))
        return sorted({float(v) for v in values if type(v) in (int, float) and abs(v) < 1e15})  # type: ignore[arg-type]

    @cached_property
    def _parents(self) -> dict[ast.AST, Any]:
        return {part: node for node in ast.walk(self.tree) for part in ast.iter_child_nodes(node)}

    def parent(self, node: Any) -> Any:
        return self._parents.get(node)

    def above(self, node: ast.AST) -> Iterator[Any]:
        while node := self.parent(node):
            yield node

    def statement(self, node: ast.AST) -> Any:
        return next(each for each in (node, *self.above(node)) if isinstance(each, ast.stmt))

    def function(self, node: Any) -> Any:
        return next((each for each in self.above(node) if isinstance(each, FUNCTIONS)), None)

    def block(self, statement: ast.AST) -> list[Any]:
        """The statement and those beside it."""
        fields = (value for _, value in ast.iter_fields(self.parent(statement)))
        return next(value for value in fields if isinstance(value, list) and statement in value)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def offset(self, line: int, byte: int = 0) -> int:
        before = self.lines[line - 1].encode()[:byte].decode(errors="ignore") if byte else ""
        return self._line_starts[line - 1] + len(before)

    def extent(self, node: Any) -> tuple[int, int]:
        """Where a node is in the text."""
        first, start, last, end = span(node)
        return self.offset(first, start), self.offset(last, end)

    def written(self, node: Any) -> str:
        return self.text[slice(*self.extent(node))]

    def changed(self, text: str) -> "Script":
        return Script(self.path, text, self.cells)


def last_name(node: Any) -> str:
    """What a variable is called: w for `w`, `self.w`, `w[j]`, `w.data` and `p["w"]`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Starred):
        key = getattr(getattr(node, "slice", None), "value", None)
        if isinstance(key, str):
            return key
        if isinstance(node, ast.Attribute) and node.attr not in ("T", "data", "values", "iloc"):
            return node.attr
        node = node.value
    return str(getattr(node, "id", ""))


def is_stored(node: Any) -> bool:
    """It is assigned to, and not read."""
    return isinstance(getattr(node, "ctx", None), ast.Store)


def stored_in(statements: Iterable[Any]) -> set[str]:
    return {last_name(node) for each in statements for node in ast.walk(each) if is_stored(node)}


def read_program(path: Path) -> Script:
    """Reads it, and runs nothing."""
    if not is_program(path):
        raise InputError(f"{path.name} is not a Python program (.py) or a notebook (.ipynb).")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path.name} is not a file.")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is larger than {MOST_BYTES // 10**6} MB.")
        data = path.read_bytes()
        is_notebook = path.suffix.lower() == ".ipynb"
        cells = code_cells(data, path.name) if is_notebook else [decode_source(data)]
        "".join(cells).encode()  # JSON can hold half of a character
    except OSError as error:
        raise InputError(describe(error)) from None
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"Python can't read {path.name}. Save it as UTF-8. ({error})") from None
    if sum(len(cell) + 1 for cell in cells) - 1 > MOST_CHARACTERS:
        raise InputError(f"{path.name} has more than {MOST_CHARACTERS:,} characters of code.")
    starts = [*accumulate((cell.count("\n") + 1 for cell in cells), initial=1)][:-1]
    text = "\n".join(map(as_python, cells)) if is_notebook else cells[0]
    return Script(path.resolve(), text.rstrip("\n") + "\n", tuple(starts) if is_notebook else ())
