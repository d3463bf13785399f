"""An empty window: the least that any program with Qt and numpy can take to start."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy  # noqa: F401
from PySide6.QtWidgets import QApplication, QWidget

application = QApplication([])
window = QWidget()
window.show()
while not window.windowHandle().isExposed():
    application.processEvents()
window.repaint()
os._exit(0)
