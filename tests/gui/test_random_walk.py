"""For a long walk: WALK_ACTIONS=100000 uv run pytest tests/gui/test_random_walk.py -k agree -rP"""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from tests.gui.walker import Walker

ACTIONS = int(os.environ.get("WALK_ACTIONS", "500"))
SEED = int(os.environ.get("WALK_SEED", "0"))


def test_the_views_agree_with_the_engine_after_every_action(app, tmp_path):
    walker = Walker(app, tmp_path, SEED)
    for done in range(1, ACTIONS + 1):
        walker.act()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if done % 5000 == 0:
            print(f"{done:,} actions, {psutil.Process().memory_info().rss / 2**20:.0f} MiB")
    assert app.window.isVisible()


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
