"""Shows Orange's Gradient Descent widget on some rows that are already loaded.

Prints the seconds from handing them over to the picture, and the peak memory in MiB.
"""

import os
import resource
import sys
from time import perf_counter

import numpy as np
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, Domain, Table
from orangecontrib.educational.widgets.owgradientdescent import OWGradientDescent

application = QApplication([])
widget = OWGradientDescent()
widget.show()
x, noise = np.random.default_rng(0).normal(size=(2, int(sys.argv[1])))
table = Table.from_numpy(
    Domain([ContinuousVariable("x")], ContinuousVariable("y")), x[:, None], 2 * x + noise
)
began = perf_counter()
widget.set_data(table)
application.processEvents()
widget.repaint()
print(perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, flush=True)
os._exit(0)
