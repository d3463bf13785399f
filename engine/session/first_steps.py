"""How an experiment begins, for a picture of it."""

from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.session.experiment import Experiment


def first_steps(experiment: Experiment, count: int) -> dict[int, Steps]:
    """Of each of its runs, by colour, with the current run last."""
    runs = {pin.colour: Run(pin.settings) for pin in experiment.pins}
    runs[experiment.colour] = Run(experiment.settings)
    return {colour: run.steps(0, run.advance(0, count)[0]) for colour, run in runs.items()}
