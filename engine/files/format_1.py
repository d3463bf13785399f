"""Gives the settings of a format 1 file the meaning that they had when it was saved.

Such a file holds nothing that was resolved. Its automatic rate, scaling and start are still found
by today's code. If that is changed, a test fails until the old choice is made here instead.
"""

import re

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import choose_columns
from descent_lab.engine.formulas.display import display
from descent_lab.engine.settings.settings import Resolved, Settings

_INDEXED = re.compile(r"(?<=[A-Za-zα-ω])(?=[\[({（]+ *[0-9₀-₉]+ *[\])}）])")
_DENOMINATOR = re.compile(r"([/÷][\s(\[{+−-]*[0-9]+)(?![0-9.eE])")


def from_format_1(settings: Settings) -> Settings:
    """Powers were always centred, and a run that cycled went on to its limit."""
    if settings.formula is not None:
        settings = settings.but(formula=_with_old_meaning(settings.formula))
    if settings.table is not None:
        x, y = choose_columns(settings.table, settings.x, settings.y, by_position=True)
        settings = settings.but(x=tuple(column.name for column in x), y=y.name)
    return settings.but(resolved=Resolved(basis="centred", stop=("settled",)))


def _with_old_meaning(text: str) -> str:
    """w[0] and e^2x were products, as they still are with a space. x^(2/3) needed x above 0."""
    from descent_lab.engine.formulas.parse import TwoReadings, parse_formula  # lark is slow to load

    while True:
        try:
            for pattern, replacement in ((_INDEXED, " "), (_DENOMINATOR, r"\1.0")):
                changed = pattern.sub(replacement, text)
                if display(parse_formula(text)) != display(parse_formula(changed)):
                    text = changed
            return text
        except InputError as error:
            if not isinstance(fault := error.__cause__, TwoReadings):
                return text
            text = f"{text[: fault.position]} {text[fault.position :]}"
