"""A classifier's confusion tables, and the threshold between two classes."""

from PySide6.QtCore import QSignalBlocker

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.classifiers.confusion import ConfusionPlot
from descent_lab.gui.plots.drawing.legend import class_name
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import Label, OneLine, column, explain, holding, row
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.sliders import MarkedSlider


class MistakesTab(Follower):
    """While it is open, the data plot rings each row that is classified wrongly."""

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self.plot, self.threshold, self.rule = ConfusionPlot(theme), MarkedSlider(), OneLine()
        self.threshold.setRange(1, 99)
        explain(
            self.threshold, "Threshold", "The probability from which the second class is chosen"
        )
        self.threshold.valueChanged.connect(lambda at: controller.set_view(threshold=at / 100))
        line = row(Label("Threshold"), self.threshold, self.rule, margin=8, gap=10)
        line.setStretchFactor(self.threshold, 4)
        line.setStretchFactor(self.rule, 5)
        self._choice = holding(line)
        self.setLayout(column(self._choice, self.plot, grow=self.plot, margin=2))

    def refresh(self, snapshot: Snapshot) -> None:
        if not (fit := snapshot.problem.fit) or not fit.classifier:
            return
        threshold, classes = snapshot.view.threshold, fit.data.classes
        self._choice.setVisible(len(classes) == 2)
        with QSignalBlocker(self.threshold):
            self.threshold.setValue(round(100 * threshold))
        self.rule.say(f"p ≥ {threshold:g} means {class_name(classes[1])}")
        self.plot.present(snapshot)
