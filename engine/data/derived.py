"""A column that is a formula of others, such as log(TV)."""

import re

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import Column, Table
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import variables


def derived_column(table: Table, text: str) -> Column | None:
    """None if the text names no column. A row where the formula has no value is a gap."""
    from descent_lab.engine.formulas.parse import parse_expression  # lark is slow to load

    named = {c.name.casefold(): c for c in table.columns if re.search(r"[^\d\s.,]", c.name)}
    names = "|".join(map(re.escape, sorted(named, key=len, reverse=True)))
    used: dict[str, Column] = {}

    def stand_in(match: re.Match[str]) -> str:
        """Names may hold spaces and signs, which the grammar must not see."""
        if match["number"]:
            return match[0]
        used[name := f"column{len(used)}"] = named[match[0]]
        return f" {name} "

    # The e of 1e-3 is not a column of that name.
    pattern = rf"(?<![^\W\d])(?:{names})(?![^\W²³]|\()|(?P<number>\d\.?e[-+]?\d)"
    plain = re.sub(pattern, stand_in, text.casefold()) if named else text
    if not used or not re.search(r"[-+*/^(|√²³×·÷−]", plain):
        return None
    try:
        tree = parse_expression(plain)
    except InputError as error:
        cause = str(error).partition(": ")[2].partition("\n")[0]
        raise InputError(
            f"“{text[:60]}” is not a column, nor a formula of them: {cause}", "x"
        ) from None
    if variables(tree) - used.keys():
        return None
    for column in used.values():
        if column.doubt or column.kind == "text":
            cause = f"“{column.name}” holds text, so it can't be used in a formula."
            raise InputError(column.doubt or cause, "x")
    with np.errstate(all="ignore"):
        (values,) = evaluator([tree], [*used], ARRAY)(*(column.values for column in used.values()))
    return Column(text.strip(), np.where(np.isfinite(values), values, np.nan))
