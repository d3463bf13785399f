"""Gives the settings of a file in format 3 or earlier the run that they had when it was saved."""

from dataclasses import replace

from descent_lab.engine.settings.settings import Settings


def from_format_3(settings: Settings) -> Settings:
    """Newton's step always came from a pivoting solver, and jitter went on to the step limit."""
    stop = tuple(test for test in settings.resolved.stop if test != "jitter")
    return settings.but(resolved=replace(settings.resolved, stop=stop, solver="pivoting"))
