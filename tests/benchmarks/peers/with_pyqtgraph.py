"""One empty plot: the least that any pyqtgraph program can take to start."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pyqtgraph

application = pyqtgraph.mkQApp()
plot = pyqtgraph.PlotWidget()
plot.show()
while not plot.windowHandle().isExposed():
    application.processEvents()
plot.repaint()
os._exit(0)
