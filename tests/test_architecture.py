"""What import-linter can't see."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
VIEWS = ("dialogs", "maths", "panels", "plots", "tabs", "widgets")


def nodes(*folders):
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        yield from ((path.name, node) for node in ast.walk(ast.parse(path.read_text("utf-8"))))


def test_no_view_reaches_the_session():
    views = nodes(*(f"gui/{name}" for name in VIEWS))
    assert [file for file, node in views if getattr(node, "attr", "") == "session"] == []


def test_the_wheel_has_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    files = (path for top in ("engine", "gui") for path in (ROOT / top).rglob("*.py"))
    found = {".".join(["descent_lab", *path.parent.relative_to(ROOT).parts]) for path in files}
    assert found <= set(listed["packages"])
