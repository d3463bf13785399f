"""Gives the settings of a file in format 4 or earlier the terms that they had when it was saved."""

from dataclasses import replace

from descent_lab.engine.settings.settings import Settings


def from_format_4(settings: Settings) -> Settings:
    """Products of text columns alone began again once they ran out, so that terms came twice."""
    if not (settings.table and settings.interactions and settings.x):
        return settings
    texts = {column.name for column in settings.table.columns if column.kind == "text"}
    if not texts.issuperset(settings.x):
        return settings
    return settings.but(resolved=replace(settings.resolved, repeats_terms=True))
