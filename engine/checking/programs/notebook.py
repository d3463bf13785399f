"""A notebook's code cells, as plain Python in which every line keeps its number."""

import json
import re

from descent_lab.engine.base.errors import InputError

_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")
_TIMED = re.compile(r"( *(?:\w+(?:, *\w+)* *= *)?)% ?time +(?=\S)")
_SKIPPED = re.compile(
    r"([ \t]*)("
    r"(?:[%!?]|(?:pip3?|conda) install |\w+ *= *[%!])(?:.*\\\n)*.*"  # magic and shell lines
    r"|[\w.]+\?\?? *$"  # help
    r"|from __future__ import (?!annotations)[\w, ]+$"  # which Python allows only at the top
    r")",
    re.MULTILINE,
)
# What decides where a statement ends. A string that is not closed runs as far as it can.
_PARTS = re.compile(
    r"""("{3}|'{3})(?:\\[\s\S]|[\s\S])*?(?:\1|\Z)"""
    r"""|(["'])(?:\\[\s\S]|.)*?(?:\2|$)"""
    r"|#.*|\\\n|[()\[\]{}\n]",
    re.MULTILINE,
)


def code_cells(data: bytes, name: str) -> list[str]:
    try:
        cells = json.loads(data)["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"{name} is not a notebook, or is damaged or very old. Open it in Jupyter and save it."
        ) from None
    return [re.sub(r"\r\n?", "\n", text) for text in texts]


def as_python(cell: str) -> str:
    """Shell and magic lines become comments."""
    first = "".join(cell.split(maxsplit=1)[:1])
    if first.startswith("%%") and first not in _PYTHON_CELLS:
        return _commented(cell)
    parts, at = [], 0
    while at < len(cell):
        if timed := _TIMED.match(cell, at):
            parts.append(timed[1])
            at = timed.end()
        if skipped := _SKIPPED.match(cell, at):
            indent, at = skipped[1], skipped.end()
            parts.append(f"{indent}{'pass  ' if indent else ''}{_commented(skipped[2])}")
        end = _statement_end(cell, at)
        parts.append(cell[at:end])
        at = end
    return "".join(parts)


def _commented(text: str) -> str:
    return "# " + text.replace("\n", "\n# ")


def _statement_end(cell: str, start: int) -> int:
    """Within brackets or a string, a line that begins with % or != is Python."""
    depth = 0
    for part in _PARTS.finditer(cell, start):
        depth += (part[0] in ("(", "[", "{")) - (part[0] in (")", "]", "}"))
        if part[0] == "\n" and depth <= 0:
            return part.end()
    return len(cell)
