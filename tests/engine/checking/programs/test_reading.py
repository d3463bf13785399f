"""A script or a notebook becomes plain Python, or is refused in plain words."""

import json

import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.programs.source import read_program


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('a = ("step %d"\n     %(3))', "step 3"),
        ("a = (1\n!= 2)", True),
        ("a = 7 \\\n%4", 3),
        ('a = """\nWhy?\n!x \\"""\n"""', '\nWhy?\n!x """\n'),
        ("a = '(' # (\n!ls (\n%matplotlib inline", "("),
        ("% matplotlib inline\na = 1", 1),
        ("!pip install numpy \\\n  pandas\nconda install scipy\na = 1", 1),
        ("for a in [1]:\n    !echo it's\nlen?\nfiles = !ls", 1),
        ("%%time\n%time b = 2\na = %time max(b,\n 1)", 2),
        ("from __future__ import division, print_function\r\na = 1 / 2", 0.5),
    ],
)
def test_only_what_jupyter_takes_for_magic_is_skipped(tmp_path, cell, value):
    cells = [{"cell_type": "code", "source": each} for each in ("import os", cell, "last = 0")]
    (path := tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}), "utf-8")
    program, names = read_program(path), {}
    exec(program.text, names)
    assert names["a"] == value
    assert program.place(program.tree.body[-1].lineno) == (3, 1)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.ipynb", b"[1]", "not a notebook"),
        ("a.ipynb", b"{", "not a notebook"),
        ("a.py", b"a = '\xe9\xff'", "UTF-8"),
        ("a.py", b"#" * 600_000, "characters"),
        ("a.py", b"# coding: rot13\n", "UTF-8"),
        ("a.ipynb", rb'{"cells": [{"cell_type": "code", "source": "\ud800"}]}', "UTF-8"),
        ("a.csv", b"1,2", "not a Python program"),
    ],
    ids=range(7),
)
def test_what_is_no_program_is_refused(tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=words):
        read_program(tmp_path / name)
