"""The program acts once, and whatever it does ends cleanly."""

import socket
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.checking.programs.debugger import Debugger
from descent_lab.engine.checking.programs.running.interpreters import choose_python, imports
from descent_lab.engine.checking.programs.source import read_program
from tests.engine.checking.programs.students import BOWL, DATA, LINE, WRONG, changed, debug, write

WRITERS = {
    "append": ("", "with open('log', 'a') as f: f.write('x\\n')"),
    "left open": ("f = open('log', 'w')", "f.write('x\\n')"),
    "print": ("f = open('log', 'w')", "print('x', file=f, flush=True)"),
    "csv": ("import csv; out = csv.writer(open('log', 'w', newline=''))", "out.writerow(['x'])"),
    "descriptor": (
        "import os; f = os.open('log', os.O_CREAT | os.O_WRONLY)",
        "os.write(f, b'x\\n')",
    ),
    "pathlib": ("from pathlib import Path", "Path('log').open('a').write('x\\n')"),
    "logging": ("import logging; logging.basicConfig(filename='log')", "logging.error('x')"),
    "shell": ("import os", "os.system('echo x >> log')"),
    "process": ("import subprocess", "subprocess.run('echo x >> log', shell=True)"),
}


@pytest.mark.parametrize(("before", "each_step"), WRITERS.values(), ids=WRITERS)
def test_replays_write_nothing_a_second_time(tmp_path, before, each_step):
    result = debug(tmp_path, f"{before}\n{WRONG}    {each_step}\n")
    assert (result.verdict, result.line) == ("mistake", 11) and result.fix
    assert len((tmp_path / "log").read_text("utf-8").split()) == 20


def test_replays_remove_nothing_and_leave_the_last_file_as_it_was(tmp_path):
    each_step = "    np.savetxt('now', [step])\n    os.mkdir(f'd{step}')\n"
    result = debug(
        tmp_path, f"import os\n{WRONG}{each_step}for k in range(20): os.rmdir(f'd{{k}}')\n"
    )
    assert result.verdict == "mistake" and np.loadtxt(tmp_path / "now") == 19
    assert {each.name for each in tmp_path.iterdir()} == {"now", "program.py"}


@pytest.mark.parametrize("is_kept_open", [True, False])
def test_replays_send_nothing(tmp_path, is_kept_open):
    with socket.create_server(("127.0.0.1", 0), backlog=100) as server:
        connect = f"s = socket.create_connection({server.getsockname()})\n"
        before, each_step = (connect, "") if is_kept_open else ("", f"    {connect}")
        result = debug(tmp_path, f"import socket\n{before}{WRONG}{each_step}    s.sendall(b'x')\n")
        server.settimeout(0.3)
        received = b""
        with pytest.raises(TimeoutError):
            while True:
                with server.accept()[0] as connection:
                    received += connection.recv(1000)
    assert received == b"x" * 20 and result.verdict == "mistake"


def test_plots_are_drawn_only_by_the_real_run(tmp_path):
    (tmp_path / "matplotlib").mkdir()
    write(tmp_path / "matplotlib", "", "__init__.py")
    drawing = "calls = []\ndef plot(*_):\n    calls.append(1)\n    assert len(calls) <= 20\n"
    write(tmp_path / "matplotlib", drawing, "pyplot.py")
    result = debug(
        tmp_path, f"import matplotlib.pyplot as plt\n{WRONG}    plt.plot(x, w * x + b)\n"
    )
    assert result.verdict == "mistake" and result.fix


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a = 1\nrate = float(input('Rate? '))\n", 2, "waits for input"),
        ("import no_such_thing\n", 1, "No module named 'no_such_thing'"),
        ("a = 1\nif a\n", 2, "can't read"),
        ("open('absent.csv')\n", 1, "own folder"),
        (DATA + "def f(a):\n    return a @ y[:5]\nf(x)\n", 6, "a has shape (8,), y has shape (8,)"),
        ("def f():\n    f()\nf()\n", 2, "RecursionError"),
        ("import os\nos._exit(3)\n", None, "status 3"),
    ],
)
def test_a_failure_gets_a_plain_message(tmp_path, text, line, words):
    result = debug(tmp_path, text)
    assert (result.verdict, result.line) == ("error", line)
    assert words in f"{result.headline} {result.detail} {result.note}"


def test_a_flood_of_output_is_cut_and_exit_is_no_error(tmp_path):
    result = debug(tmp_path, LINE + "    print('θ' * 5000)\nprint('end')\nraise SystemExit\n")
    assert result.verdict == "correct" and len(result.output) < 30_000
    assert result.output.split()[-1] == "end"


def test_endless_loops_are_stopped(tmp_path):
    never, line = changed(BOWL, "abs(f(u, v) - before) < 1e-12", "f(u, v) < -100")
    result = debug(tmp_path, never, limit=0.3)
    assert (result.headline, result.line) == ("The loop never ends", line)
    stubborn = "while True:\n    try:\n        sum(range(50))\n    except:\n        pass\n"
    assert debug(tmp_path, stubborn, limit=0.3).headline == "It did not finish"


def test_closing_ends_the_program_and_what_it_started(tmp_path):
    text = """\
        import os, subprocess, sys, time
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        with open("ids.part", "w") as f: print(os.getpid(), child.pid, file=f)
        os.rename("ids.part", "ids")
        time.sleep(60)
    """
    debugger, started = Debugger(read_program(write(tmp_path, text)), sys.executable), []

    def cancel():
        while not (tmp_path / "ids").exists():
            time.sleep(0.02)
        started.extend(
            psutil.Process(int(each)) for each in (tmp_path / "ids").read_text("utf-8").split()
        )
        debugger.close()

    threading.Thread(target=cancel, daemon=True).start()
    with pytest.raises(Cancelled):
        debugger.run()
    _, alive = psutil.wait_procs(started, 5)
    assert len(started) == 2 and all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_files_named_like_the_standard_library_do_not_break_the_probe(tmp_path):
    write(tmp_path, "raise SystemExit('not this one')", "queue.py")
    write(tmp_path, "RATE = 0.1", "constants.py")
    text = "from constants import RATE\n" + BOWL.replace("0.1", "RATE")
    assert debug(tmp_path, text).verdict == "correct"


def test_the_python_is_one_that_has_the_imports(tmp_path, monkeypatch):
    write(tmp_path, "", "mine.py")
    text = "import os, mine, descent_lab\nfrom lark.x import y\ntry:\n import odd\nexcept: pass\n"
    program = read_program(write(tmp_path, text))
    assert imports(program) == ["lark"]
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    assert choose_python(program) == sys.executable
    with pytest.raises(InputError, match="no Python at"):
        choose_python(program, str(tmp_path / "absent"))
