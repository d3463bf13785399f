import os

import pytest

# No windows pop up, and no display is needed.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path_factory):
    """No test, nor any process that it starts, touches the user's own folders."""
    folder = tmp_path_factory.getbasetemp() / "homes" / os.urandom(8).hex()
    monkeypatch.setenv("DESCENT_LAB_HOME", str(folder))
    return folder
