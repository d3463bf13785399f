"""The parts of a built app that can be tested without building one."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from descent_lab.engine.checking.programs.running import interpreters
from descent_lab.engine.checking.programs.source import read_program
from descent_lab.engine.checking.programs.verdicts import errors

PACKAGING = Path(__file__).parents[1] / "packaging"
edited = runpy.run_path(str(PACKAGING / "user_path.py"))["edited"]


@pytest.mark.parametrize("path", ["", r"%USERPROFILE%\bin;", "C:\\a;;" + "D:\\long;" * 500 + "E:"])
def test_the_path_gains_one_entry_and_is_then_as_it_was(path):
    added = edited(path, r"C:\Descent Lab", True)
    assert added.startswith(path) and added.split(";")[-1] == r"C:\Descent Lab"
    assert edited(added, "c:\\descent lab\\", True) == added
    assert edited(added, r"C:\Descent Lab", False) == path


@pytest.fixture
def built(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path / "_internal"), raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "descent-lab-window.exe"))
    return tmp_path


def test_a_students_python_inherits_nothing_of_a_built_app(built, monkeypatch):
    own = str(built / "_internal")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.pathsep.join([own, "mine"]))
    monkeypatch.setenv("QT_PLUGIN_PATH", own + "/plugins")
    monkeypatch.setenv("_PYI_PARENT_PROCESS_LEVEL", "1")
    monkeypatch.setenv("COURSE", "a:b;c")
    given = interpreters.environment()
    assert (given["LD_LIBRARY_PATH"], given["COURSE"]) == ("mine", "a:b;c")
    assert not {"QT_PLUGIN_PATH", "_PYI_PARENT_PROCESS_LEVEL"} & given.keys()


def test_a_built_app_is_the_last_python_and_says_what_it_lacks(built, monkeypatch):
    (built / "fit.py").write_text("import math, numpy, scipy.optimize, torch\n")
    program = read_program(built / "fit.py")
    own = str(built / "descent-lab.exe")
    assert [*interpreters._candidates(program)][-1] == own
    assert interpreters._missing(own, interpreters.imports(program)) == ["scipy", "torch"]
    error = {"kind": "ModuleNotFoundError", "message": "No module named 'scipy'"}
    detail = errors.raised(program, own, error | {"line": 1, "shapes": {}}).detail
    assert "only numpy" in detail and "numpy, scipy, torch" in detail


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("θ₀ = 2·α − 3×10⁻¹², x² → ∞", "theta0 = 2*alpha - 3x10^-12, x^2 -> inf"),
        ("цена, größe, 面积, θερμοκρασία", "цена, größe, 面积, θερμοκρασία"),
    ],
    ids=["maths", "names"],
)
def test_redirected_output_on_windows_is_ascii_but_for_the_users_words(text, written):
    code = (
        "from descent_lab.engine.cli.console import make_output_safe, say;"
        f"make_output_safe('win32'); say({text!a})"
    )
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONIOENCODING"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert printed.decode("utf-8").strip() == written
