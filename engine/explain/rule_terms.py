"""An update rule in symbols, and the whole loop as pseudocode."""

from functools import lru_cache

from descent_lab.engine.explain import fit_terms
from descent_lab.engine.explain.fit_terms import ERROR, PREDICTION, equation
from descent_lab.engine.explain.lines import Line, in_symbols, remark
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.terms import (
    ATOM,
    Term,
    brackets,
    fraction,
    joined,
    letter,
    numeral,
    prose,
    row,
    word,
)
from descent_lab.engine.runs.plan import Plan

NOISE = word("noise")


def slope(symbols: Symbols, index: int) -> Term:
    """∂J/∂θ₀."""
    d = "∂" if len(symbols.point) > 1 else "d"
    stacked = fraction(*(row(letter(d), letter(x)) for x in (symbols.loss, symbols.point[index])))
    return stacked._replace(strength=ATOM).of("gradient")


def spells_out_slope(plan: Plan) -> bool:
    """A longer rule reads better with g, and with noise g is not the slope."""
    return len(plan.rule.equations) == 1 and not (plan.rule.search or plan.settings.noise)


def rule_names(plan: Plan, symbols: Symbols, index: int | None = None) -> dict[str, Term]:
    """How each name in the rule is written, for one parameter or for all."""
    mark = ""
    is_alone = plan.problem.size == 1 and not plan.problem.fit  # a fit's m counts its rows
    if index is not None and (not is_alone or symbols.theta[0] in plan.equations.names):
        name = symbols.theta[index]
        mark = name[1:] if name[0] == "θ" and name[1:].isdigit() else f"[{name}]"
    names = {
        name: _letter(name, "" if name in plan.equations.shared else mark)
        for name in sorted(plan.equations.names | {"g"})
    }
    names |= {name: letter(hyper.symbol) for name, hyper in plan.rule.hyper.items()}
    names |= {"rate": letter("α"), "g": names["g"].of("gradient")}
    if (fit := plan.problem.fit) and fit.lasso:
        share = f"m*(1 - {plan.rule.inertia})" if plan.settings.inertia else "m"
        strength = equation(
            f"s/({share})",
            **(names | {"m": letter("m"), "s": letter(fit_terms.lasso_strength(fit))}),
        )
        is_weight = index is None or fit.lasso_weights[index]
        names["_l1"] = strength if is_weight else numeral("0")
    if index is None:
        return names | {"theta": symbols.vector.of("model")}
    if spells_out_slope(plan):
        names["g"] = slope(symbols, index)
    return names | {"theta": letter(symbols.point[index]).of("model")}


@lru_cache(maxsize=512)
def _letter(name: str, mark: str) -> Term:
    hat = "\u0302" if name.endswith("_hat") else ""
    stem = name.removesuffix("_hat")
    return letter((stem if mark else symbol(stem)) + hat + mark)


def pseudocode(plan: Plan, symbols: Symbols) -> list[tuple[str, Line]]:
    """The loop's body, each line with its phase."""
    names, loss = rule_names(plan, symbols), letter(symbols.loss).of("loss")
    if fit := plan.problem.fit:
        is_batch, weight = plan.batches is not None, "w" if symbols.as_weights else "θ"
        z = row(letter(weight).of("model"), Term("times", "·", mark="·"), letter("x"))
        if symbols.as_weights and not fit.model.is_weight.all():
            z = joined("+", z, letter("b").of("model"))
        link = built_in("softmax(z)") if len(fit.data.classes) > 2 else fit.row_loss.prediction
        steps = [
            (
                "predict",
                PREDICTION,
                in_symbols(fit.model.tree or link, {} if fit.model.tree else {"z": z}),
            ),
            ("errors", ERROR, equation("p - y", p=PREDICTION)),
            ("loss", loss, fit_terms.loss_rule(fit, weight, is_batch)),
            ("gradient", names["g"], fit_terms.gradient_rule(fit, None, weight, is_batch)),
        ]
    else:
        at = names["theta"] if plan.problem.size > 1 else brackets(names["theta"])
        gradient = row(letter(f"∇{symbols.loss}"), at)
        steps = [
            ("loss", prose("loss").of("loss"), row(loss, at)),
            ("gradient", names["g"], joined("+", gradient, NOISE) if plan.is_noisy else gradient),
        ]
    if search := plan.rule.search:
        how = prose(search.function.__name__.replace("_", " "))
        steps.append(("update", names[search.name], how))
    steps += [("update", names[n], in_symbols(tree, names)) for n, tree in plan.equations.lines]
    lines = [(phase, Line(subject, rule, sign="←")) for phase, subject, rule in steps]
    return [*lines, ("stop", remark("stop?"))]
