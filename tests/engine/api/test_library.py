import base64
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import descent_lab
from tests.engine.examples import AREA, PRICE, textbook

HOUSES = {"area": AREA, "price": PRICE}
BEST = np.polyfit(AREA, PRICE, 1)[::-1]
ROOT = Path(__file__).parents[3]


def test_a_mapping_a_frame_and_a_file_give_the_best_fit(tmp_path):
    frame = pd.DataFrame(HOUSES)
    frame.to_csv(path := tmp_path / "houses.csv", index=False)
    for source in (HOUSES, frame, path, str(path)):
        result = descent_lab.run(source)
        assert (result.converged, result.x, result.y) == (True, ["area"], "price")
        assert result.theta == pytest.approx(BEST)
        assert result.exact.theta == pytest.approx(BEST)
        assert result.exact["loss"] == pytest.approx(result.loss)


def test_a_frame_may_have_gaps_dates_and_text():
    frame = pd.DataFrame(
        {
            "town": pd.Categorical(["a", "b", "a", "c", None]),
            "day": pd.to_datetime(["1970-01-02", "1970-01-03", "1970-01-05", None, "1970-01-09"]),
            "sold": pd.array([3, 5, 9, 1, None], dtype="Int64"),
            "kind": pd.array(["u", None, "v", "w", "x"], dtype="string"),
        }
    )
    result = descent_lab.run(frame)
    assert (result.rows_used, result.rows_skipped) == (3, 2)
    assert result.theta == pytest.approx([1, 2])


def test_keywords_are_the_options_and_the_history_is_arrays():
    result = descent_lab.run(
        formula="x^2 + 3y^2",
        start=np.array([-1.5, 2]),
        optimizer="momentum",
        beta=0.5,
        rate=0.1,
        steps=1e3,
        stop={"gradient": 1e-3},
    )
    path = textbook("momentum", lambda p, _: [2, 6] * p, [-1.5, 2], [0.1] * result.steps, beta=0.5)
    history = result.history
    assert history.theta == pytest.approx(path)
    assert history.loss == pytest.approx(path**2 @ [1, 3])
    assert history.gradient == pytest.approx(path * [2, 6])
    assert (np.hypot(*history.gradient.T) < 1e-3).tolist() == [False] * result.steps + [True]
    assert result.formula == "x² + 3y²"
    assert descent_lab.run(lesson="parabola").steps == 84


@pytest.mark.parametrize(
    ("source", "keywords", "cause"),
    [
        (HOUSES, {"optimiser": "adam"}, "Did you mean optimizer"),
        (HOUSES, {"intercept": False}, "Did you mean no_intercept"),
        (HOUSES, {"rate": -1}, "above 0"),
        (HOUSES, {"formula": "x^2"}, "one source"),
        ({"x": [1, 2, 3], "y": [1, 2]}, {}, "differ in length"),
        (np.ones((3, 2)), {}, "columns by name"),
        (None, {}, "one source"),
    ],
)
def test_bad_input_names_its_cause(source, keywords, cause):
    with pytest.raises(descent_lab.InputError, match=cause):
        descent_lab.run(source, **keywords)


def test_a_notebook_gets_the_verdict_and_the_plots():
    result = descent_lab.run({"<b>x</b>": AREA, "y": PRICE}, until="step = 3")
    html = result._repr_html_()
    assert result.verdict in html
    assert "<b>x</b>" not in html
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', html)[1])))
    assert len(picture.getcolors(10**6)) > 100


def python(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_library_loads_no_qt_and_changes_nothing_global(tmp_path):
    for name in ("engine", "gui", "main"):  # a student's own
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    program = """
import gc, os, sys, threading, warnings
import numpy as np
def state():
    return (gc.get_threshold(), gc.isenabled(), gc.get_freeze_count(), dict(os.environ),
        sys.path[:], sys.getswitchinterval(), np.geterr(), np.random.get_state()[2],
        threading.active_count(), sys.stdout.errors, warnings.filters[:])
before = state()
import descent_lab
descent_lab.run(lesson="batches", steps=50, picture="run.png")._repr_html_()
print(state() == before, any("PySide6" in name for name in sys.modules))
"""
    assert python(tmp_path, "-c", program).split() == ["True", "False"]
    assert Image.open(io.BytesIO((tmp_path / "run.png").read_bytes())).width > 500
    assert "84" in python(tmp_path, "-m", "descent_lab", "run", "--lesson", "parabola")


def test_show_returns_at_once_and_its_window_holds_the_run(tmp_path, monkeypatch):
    """The window is the real one, with a timer added that reports what it shows and quits."""
    (tmp_path / "probe.py").write_text(
        f"""
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from descent_lab import main
from descent_lab.gui import launch
def look():
    (window,) = (w for w in QApplication.topLevelWidgets() if w.inherits("QMainWindow"))
    if window.controller.snapshot.step:
        open({str(tmp_path / "seen")!r}, "w").write(repr(window.controller.snapshot.step))
        QApplication.exit(0)
    QTimer.singleShot(20, look)
launch.keep_responsive = lambda: QTimer.singleShot(20, look)
sys.exit(main.main())
""",
        "utf-8",
    )
    monkeypatch.setattr("descent_lab.engine.api.other_process._MAIN", tmp_path / "probe.py")
    result = descent_lab.run(HOUSES, until="step = 7")
    window = descent_lab.show(result)
    assert window.poll() is None
    assert window.wait(60) == 0
    assert (tmp_path / "seen").read_text("utf-8") == "7"
