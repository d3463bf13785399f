"""For a long walk: WALK_ACTIONS=100000 uv run pytest tests/gui/test_random_walk.py -k agree -s"""

import gc
import os
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from descent_lab.engine.files.experiment_file import save_experiment
from descent_lab.gui.launch import keep_responsive
from tests.gui.walk import controls, round_trips
from tests.gui.walk.report import Report
from tests.gui.walk.walker import Walker

ACTIONS = int(os.environ.get("WALK_ACTIONS", "500"))
SEED = int(os.environ.get("WALK_SEED", "0"))


@pytest.fixture
def walker(qapp, tmp_path, monkeypatch):
    """With the interpreter set up as a launch sets it."""
    threads, interval, limits = (
        threading.active_count(),
        sys.getswitchinterval(),
        gc.get_threshold(),
    )
    with (
        (tmp_path / "actions.log").open("w", encoding="utf-8") as log,
        Walker(tmp_path, Report(SEED, log), monkeypatch) as walker,
    ):
        keep_responsive()
        yield walker
    gc.unfreeze()
    gc.set_threshold(*limits)
    sys.setswitchinterval(interval)
    assert threading.active_count() == threads


def test_the_views_agree_with_the_engine_and_no_edit_is_lost(walker):
    report = walker.report
    try:
        for done in range(0, ACTIONS, 1000):
            while report.counts.total() < min(done + 1000, ACTIONS):
                walker.step()
            print(report.progress(), flush=True)
    finally:
        print(report.summary())
    assert not report.failures, "\n\n".join(report.failures.values())


def _nothing(*_, **__):
    return None


def _save_without_the_trace(path, experiment, progress):
    save_experiment(path, replace(experiment, trace=""), progress)


_OPEN_ANOTHER = "command", "formula"
_RESET = "command", "reset"
# What is broken, what takes its place, the action that then loses work, and what the walk says.
BROKEN = [
    ("gui.control.editor.Editor.change", _nothing, _RESET, "in field seed"),
    ("engine.session.undo.UndoStack.record", _nothing, _RESET, "Undo lacks"),
    ("engine.session.session.Session.reset", lambda s: setattr(s, "trace", ""), _RESET, "trace ch"),
    ("gui.files.document.Document.has_unsaved_work", _nothing, _OPEN_ANOTHER, "without asking"),
    (
        "gui.files.document.save_experiment",
        _save_without_the_trace,
        ("round_trip", round_trips.save_and_reopen),
        "lost",
    ),
    (
        "gui.files.window_record.save_experiment",
        _save_without_the_trace,
        ("round_trip", round_trips.crash_and_recover),
        "after recovery",
    ),
]


@pytest.mark.parametrize(("part", "broken", "action", "said"), BROKEN, ids=[b[0] for b in BROKEN])
def test_the_walk_notices_an_edit_that_is_lost(walker, monkeypatch, part, broken, action, said):
    monkeypatch.setattr(f"descent_lab.{part}", broken)
    texts = iter(["1 2", "3", "4"])
    monkeypatch.setattr(controls, "texts_for", lambda label: [next(texts)])
    app, (way, what) = walker.app, action
    app.menu("lesson")
    seed = app.field("seed").control
    typing = [partial(walker.work, each) for each in (app.tab(app.tabs.check).text, seed)]
    move = partial(walker.command, "step")
    for each in (*typing, move, typing[1], move, partial(getattr(walker, way), what)):
        if not walker.report.failures:
            walker.step(each)
    (failure,) = walker.report.failures
    assert "lost" in failure and said in failure


CLOSE_SOON = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from descent_lab import main
from descent_lab.gui.launch import start_qt

def act():
    (window,) = (each for each in application.topLevelWidgets() if each.inherits("QMainWindow"))
    {action}
    QTimer.singleShot(30, window.close)

application = start_qt()
QTimer.singleShot(0, act)
sys.exit(main.main(["--lesson", "rosenbrock", "--steps", "1e9", "--stop", "none"]))
"""


@pytest.mark.parametrize(
    "action", ["window.controller.transport.to_end()", "window.opener.open_file(Path(sys.argv[1]))"]
)
def test_closing_while_running_or_loading_exits_cleanly(tmp_path, action):
    (tmp_path / "big.csv").write_text("1.5,2.5\n3.5,4\n" * 500_000, "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", CLOSE_SOON.format(action=action), tmp_path / "big.csv"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0
    assert [line for line in done.stderr.splitlines() if "This plugin" not in line] == []
