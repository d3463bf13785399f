"""Starts the program, opens a file if given one, and leaves when the plots have been painted.

Prints the seconds from Open to that picture, and the peak memory in MiB.
"""

import gc
import os
import re
import sys
from pathlib import Path
from time import perf_counter

from descent_lab import main

# What main does first. Here Qt and numpy load before it gets the chance.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)


def spin(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def measure(application):
    (window,) = (each for each in application.topLevelWidgets() if each.inherits("QMainWindow"))
    while not window.windowHandle().isExposed():
        application.processEvents()
    if sys.argv[1:]:  # the peer's time leaves out its loading too
        spin(1000)
    began = perf_counter()
    for name in sys.argv[1:]:
        window.opener.open_file(Path(name))
        while window.controller.jobs.running:
            application.processEvents(application_waits)
    window.repaint()
    # ru_maxrss would count the memory of the process that started this one.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(perf_counter() - began, int(peak) / 1024, flush=True)
    os._exit(0)


if __name__ == "__main__":
    from PySide6.QtCore import QEventLoop, QTimer

    from descent_lab.gui.launch import start_qt

    application_waits = QEventLoop.ProcessEventsFlag.WaitForMoreEvents
    application = start_qt()
    QTimer.singleShot(0, lambda: measure(application))
    main.main([])
