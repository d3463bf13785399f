"""Installs a build as a student would, uses it, and uninstalls it.

python packaging/try_build.py dist/DOWNLOAD

It needs a display and the standard library alone. On Windows the installation is a real one, so
it refuses to run where Descent Lab is already installed.
"""

import json
import math
import os
import plistlib
import shlex
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WRONG_PROGRAM = """\
import csv, decimal, random, sqlite3, statistics
import numpy as np
x, y = np.loadtxt("größe 面积.csv", delimiter=",", skiprows=1, encoding="utf-8").T
w = b = 0.0
for step in range(200):
    error = w * x + b - y
    loss = np.mean(error**2) / 2
    dw = np.mean(error)
    db = np.mean(error)
    w = w - 0.1 * dw
    b = b - 0.1 * db
exit()
"""
PARALLEL_PROGRAM = """\
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(abs, [-3]), file=open("parallel.txt", "w"), flush=True)
"""
TELLING_PROGRAM = """\
import ctypes, json, os, sys
seen, folder = dict(os.environ), ctypes.create_unicode_buffer(1000)
if sys.platform == "win32":
    ctypes.windll.kernel32.GetDllDirectoryW(1000, folder)
with open("seen.json", "w") as file:
    json.dump(seen | {"libraries": folder.value}, file)
"""
MATLAB_FILE = (  # which is read by SciPy, of which a build has only a part
    b"MATLAB 5.0 MAT-file".ljust(124)
    + b"\0\1IM"
    + struct.pack("<6I", 14, 96, 6, 8, 6, 0)  # a matrix of doubles
    + struct.pack("<4I2H4s", 5, 8, 3, 2, 1, 1, b"a")  # 3 by 2, named a
    + struct.pack("<2I6d", 9, 48, 1, 2, 4, 3, 5, 9)
)


@dataclass(frozen=True)
class App:
    """An installed app."""

    command: Path
    notices: Path
    opening: Callable[[Path], list[str]]  # the words that a double-click on a file runs


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def eventually(holds: Callable[[], object], seconds: float = 90) -> bool:
    end = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > end:
            return False
        time.sleep(0.2)
    return True


def registry(key: str, name: str = "") -> str:
    if sys.platform == "win32":
        import winreg

        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return str(winreg.QueryValueEx(opened, name)[0])
    return ""


@contextmanager
def on_windows(installer: Path, scratch: Path) -> Iterator[App]:
    listed = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\DescentLab"
    expect(not registry(listed, "InstallLocation"), "it is not installed already")
    path = registry("Environment", "Path")
    shortcut = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Descent Lab.lnk")
    subprocess.run([installer, "/S"], check=True)
    folder = Path(registry(listed, "InstallLocation"))
    own = folder / "saved here.descent"
    try:
        expect(folder.is_relative_to(os.environ["LOCALAPPDATA"]), "it installs for this user")
        expect(shortcut.exists(), "the Start menu has it")
        expect(str(folder) in registry("Environment", "Path").split(";"), "it is on the PATH")
        kind = registry(r"Software\Classes\.descent")
        line = registry(rf"Software\Classes\{kind}\shell\open\command")
        words = [word.strip('"') for word in shlex.split(line, posix=False)]
        image = Path(words[0]).read_bytes()
        subsystem = image[int.from_bytes(image[60:64], "little") + 92]
        expect(subsystem == 2, "the window's executable has no console")
        own.touch()
        yield App(
            folder / "descent-lab.exe",
            folder / "NOTICES.txt",
            lambda file: [word.replace("%1", str(file)) for word in words],
        )
    finally:
        subprocess.run(registry(listed, "QuietUninstallString"), check=True)
        eventually(lambda: not registry(listed, "InstallLocation"))  # it carries on from a copy
    expect([*folder.iterdir()] == [own], "uninstalling leaves the user's file, and nothing else")
    expect(registry("Environment", "Path") == path, "the PATH is as it was")
    expect(not shortcut.exists() and not registry(r"Software\Classes\.descent"), "so is the rest")
    own.unlink()
    folder.rmdir()


@contextmanager
def on_linux(archive: Path, scratch: Path) -> Iterator[App]:
    with tarfile.open(archive) as file:
        file.extractall(scratch, filter="tar")
    home = scratch / "home é"
    data = home / ".local" / "share"
    environment = os.environ | {"HOME": str(home), "XDG_DATA_HOME": str(data)}
    subprocess.run([scratch / "descent-lab" / "install"], env=environment, check=True)
    (scratch / "descent-lab").rename(scratch / "no longer needed")
    entry, folder = data / "applications" / "descent-lab.desktop", data / "descent-lab"
    words = shlex.split(entry.read_text("utf-8").partition("\nExec=")[2])
    (own := folder / "saved here.descent").touch()
    yield App(
        home / ".local" / "bin" / "descent-lab",
        folder / "NOTICES.txt",
        lambda file: [word.replace("%F", str(file)) for word in words],
    )
    subprocess.run([folder / "install", "--remove"], env=environment, check=True)
    expect([*home.rglob("*descent-lab*")] == [folder], "uninstalling removes the menu entry")
    expect([*folder.iterdir()] == [own], "it leaves the user's file, and nothing else")


@contextmanager
def on_macos(image: Path, scratch: Path) -> Iterator[App]:
    volume, app = scratch / "volume", scratch / "Descent Lab.app"
    subprocess.run(["hdiutil", "attach", "-nobrowse", "-mountpoint", volume, image], check=True)
    try:
        subprocess.run(["ditto", volume / app.name, app], check=True)
        about = plistlib.loads((app / "Contents" / "Info.plist").read_bytes())
        window = app / "Contents" / "MacOS" / about["CFBundleExecutable"]
        home = f"DESCENT_LAB_HOME={scratch / 'settings'}"
        yield App(
            window.with_name("descent-lab"),
            volume / "NOTICES.txt",
            lambda file: ["/usr/bin/open", "-n", "-W", "--env", home, "-a", str(app), str(file)],
        )
    finally:
        subprocess.run(["hdiutil", "detach", volume], check=True)


class Trial:
    """Uses the app in a folder with an awkward name, with no Python on the path."""

    def __init__(self, app: App, scratch: Path) -> None:
        self.app, self.settings = app, scratch / "settings"
        self.folder = scratch / "Übung 作业" / "week 1"
        self.folder.mkdir(parents=True)
        self.data = self.folder / "größe 面积.csv"
        self.data.write_text("größe,цена\n1,3\n2,5\n4,9\n", "utf-8")
        hidden = ("PYTHON", "VIRTUAL_ENV", "CONDA", "QT_", "LD_LIBRARY_PATH", "_PYI_")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        system = Path(os.environ.get("SYSTEMROOT", scratch), "System32")
        self.environment |= {"PATH": str(system), "DESCENT_LAB_HOME": str(self.settings)}

    def run(self, *words: object) -> str:
        done = subprocess.run(
            [self.app.command, *map(str, words)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=300,
        )
        if done.returncode:
            sys.exit(f"FAILED: {words}\n{done.stderr.decode(errors='replace')}")
        return done.stdout.decode("utf-8")

    def facts(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--json"))

    def debug(self, text: str, python: Path | str) -> Any:
        (self.folder / "my fit.py").write_text(text, "utf-8")
        return self.facts("debug", "my fit.py", *(["--python", python] if python else []))

    def command_line(self) -> None:
        def is_the_line(theta: list[float]) -> bool:
            return math.dist(theta, (1, 2)) < 1e-3

        expect(self.facts("run", "--lesson", "bowl")["steps"] == 62, "a lesson runs")
        expect(is_the_line(self.facts("run", self.data)["theta"]), "a non-ASCII path is read")
        expect("цена against größe" in self.run("run", self.data), "redirected output is readable")
        (self.folder / "points.mat").write_bytes(MATLAB_FILE)
        expect(is_the_line(self.facts("run", "points.mat")["theta"]), "a MATLAB file is read")
        checked = self.run("check", "--lesson", "find-the-bug", "--json")
        expect("sequential-update" in checked, "Check finds a mistake")

        starts = {"é.png": b"\x89PNG", "é.svg": b"<?xml", "é.pdf": b"%PDF"}
        for name, start in starts.items():
            self.run("run", "--lesson", "bowl", "--steps", 3, "--picture", name)
            expect((self.folder / name).read_bytes().startswith(start), f"{name[2:]} is exported")
        exports = ("--animation", "é.gif", "--history", "é.csv", "--save", "é.descent")
        self.run("run", self.data, "--steps", 3, *exports)
        expect((self.folder / "é.gif").read_bytes().startswith(b"GIF"), "gif is exported")
        expect(len((self.folder / "é.csv").read_bytes().splitlines()) == 5, "so is the history")
        for optimizer in ("adam", "newton", "line-search"):
            how = ("--lesson", "bowl", "--optimizer", optimizer, "--steps", 3)
            theta = self.facts("run", *how, "--script", "é.py")["theta"]
            printed = self.run("-c", "import runpy; runpy.run_path('é.py', None, '__main__')")
            same = math.dist(json.loads(printed.splitlines()[-1]), theta) < 1e-9
            expect(same, f"the script for {optimizer} gives the same numbers")

    def debugger(self) -> None:
        found = self.debug(WRONG_PROGRAM, "")
        expect((found["verdict"], found["line"]) == ("mistake", 8), "a program is debugged")
        print(f"    with {found['python']}")
        own = self.app.command.resolve()
        found = self.debug(WRONG_PROGRAM, own)
        expect(found["line"] == 8 and found["fix"], "the app's own Python can do that")
        detail = self.debug("import scipy.optimize, pandas\n", own)["detail"]
        expect("only numpy" in detail and "pandas, scipy" in detail, "what it lacks is said")
        self.debug(PARALLEL_PROGRAM, own)
        expect((self.folder / "parallel.txt").read_text() == "[3]\n", "it can start workers")
        if Path(sys.executable).stem == "descent-lab":
            print("not tried: a student's own Python, as there is none here")
            return
        self.debug(TELLING_PROGRAM, sys.executable)
        seen = json.loads((self.folder / "seen.json").read_text())
        leaked = [k for k, v in seen.items() if k.startswith("_PYI") or str(own.parent) in v]
        expect(not leaked, f"a student's Python inherits nothing of the app's {leaked or ''}")

    def window(self) -> None:
        """An open window keeps a record of its file, for recovery."""
        file = self.folder / "é.descent"

        def is_open() -> bool:
            records = self.settings.glob("windows/*/state.json")
            return any(json.loads(each.read_bytes())["origin"]["path"] for each in records)

        process = subprocess.Popen(self.app.opening(file), env=self.environment)
        try:
            opened = eventually(lambda: process.poll() is not None or is_open())
            expect(opened and process.poll() is None, "a double-click opens a .descent file")
        finally:
            for lock in self.settings.glob("windows/*.lock") if sys.platform == "darwin" else ():
                os.kill(int(lock.read_text().split()[0]), 15)  # the app is no child of `open`
            process.kill()
            process.wait()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    install = {"win32": on_windows, "darwin": on_macos}.get(sys.platform, on_linux)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        with install(Path(sys.argv[1]).absolute(), scratch) as app:
            notices = app.notices.read_text("utf-8")
            wanted = ("GNU LESSER GENERAL PUBLIC LICENSE", "SIL OPEN FONT LICENSE", "numpy ")
            expect(all(each in notices for each in wanted), "the notices are there")
            trial = Trial(app, scratch)
            trial.command_line()
            trial.debugger()
            trial.window()
    print("The build works.")


if __name__ == "__main__":
    main()
