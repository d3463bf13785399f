"""The update rules, as on the lecture slide. To add an optimizer, add a Rule here.

Each rule's equations become the loop that runs, the arithmetic in the inspector and the exported
script. They apply to every parameter at once, and may use

    theta   the parameter          rate   the learning rate
    g       its gradient           t      the number of this step, from 1

and the rule's own hyperparameters. A name that is read before it is set, like `v`, is remembered
from the last step and starts at 0. Conventions and defaults are those of torch.optim.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.formulas.tree import Statement
from descent_lab.engine.optimizers.equations import Equations, parse_equations
from descent_lab.engine.optimizers.searches import (
    Search,
    backtrack,
    damped_direction,
    newton_direction,
)


@dataclass(frozen=True)
class Hyper:
    """A hyperparameter, which runs from 0 up to but not including `below`."""

    default: float
    symbol: str
    meaning: str
    below: float = math.inf
    zero_allowed: bool = True
    any_sign: bool = False  # a typed rule's constant may be any number

    def allows(self, value: float) -> bool:
        if self.any_sign:
            return math.isfinite(value)
        return 0 <= value < self.below and (value != 0 or self.zero_allowed)

    def check(self, name: str, value: float) -> None:
        if not self.allows(value):
            low = "finite" if self.any_sign else "at least 0" if self.zero_allowed else "above 0"
            high = f" and below {self.below:g}" if self.below < math.inf else ""
            raise InputError(f"{name} must be {low}{high}.", name)


@dataclass(frozen=True)
class Rule:
    """An update rule. Its equations are checked as it is defined."""

    title: str
    equations: tuple[str | Statement, ...]  # typed text is never given here, only its trees
    hyper: dict[str, Hyper] = field(default_factory=dict)
    # The rate is a multiple of the gradient, a distance, or a share of a step found by search.
    # Where it is none of those, or the rule was typed, nothing may be assumed of the steps.
    rate_is: Literal["multiple", "distance", "share", "unknown"] = "multiple"
    # On a quadratic, the rule converges while rate × largest curvature is below this.
    stable_below: str = ""
    search: Search | None = None
    momentum: str = ""  # the remembered name that carries earlier gradients forward
    inertia: str = ""  # the hyperparameter β, if steady steps grow to 1/(1 − β) times their size
    slows_itself: bool = False  # its steps shrink as the run goes on, with no schedule
    usual_rate: float | None = None  # to be used if it is stable for plain descent
    decays_weights: str = ""  # the hyperparameter that pulls theta towards 0
    parsed: Equations = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parsed", parse_equations(self.equations, self.hyper, self.search))

    @property
    def is_second_order(self) -> bool:
        """Its search finds a whole step from the curvature, so that the natural rate is 1."""
        return self.search is not None and self.search.per_parameter

    @property
    def uses_hessian(self) -> bool:
        return self.search is not None and self.search.function is newton_direction


_MOMENTUM = {"beta": Hyper(0.9, "β", "Momentum: the share of the last velocity that is kept", 1)}


def _eps(default: float) -> Hyper:
    return Hyper(default, "ε", "Keeps the divisor above zero", zero_allowed=False)


_MOMENTS = (
    "m = beta1*m + (1 - beta1)*g",
    "v = beta2*v + (1 - beta2)*g^2",
    "m_hat = m/(1 - beta1^t)",
    "v_hat = v/(1 - beta2^t)",
)
_ADAM = {
    "beta1": Hyper(0.9, "β₁", "Memory of the average gradient", 1),
    "beta2": Hyper(0.999, "β₂", "Memory of the average squared gradient", 1),
    "eps": _eps(1e-8),
}

RULES = {
    # Cauchy, 1847
    "gd": Rule("Gradient descent", ("theta = theta - rate*g",), stable_below="2"),
    # Polyak, 1964
    "momentum": Rule(
        "Momentum",
        (
            "v = beta*v + g",
            "theta = theta - rate*v",
        ),
        _MOMENTUM,
        stable_below="2*(1 + beta)",
        momentum="v",
        inertia="beta",
    ),
    # Nesterov, 1983, in the form of Sutskever et al., 2013
    "nesterov": Rule(
        "Nesterov",
        (
            "v = beta*v + g",
            "theta = theta - rate*(g + beta*v)",
        ),
        _MOMENTUM,
        stable_below="2*(1 + beta)/(1 + 2*beta)",
        momentum="v",
        inertia="beta",
    ),
    # Duchi, Hazan and Singer, 2011
    "adagrad": Rule(
        "AdaGrad",
        (
            "s = s + g^2",
            "theta = theta - rate*g/(sqrt(s) + eps)",
        ),
        {"eps": _eps(1e-10)},
        rate_is="distance",
        slows_itself=True,
    ),
    # Tieleman and Hinton, 2012
    "rmsprop": Rule(
        "RMSProp",
        (
            "s = rho*s + (1 - rho)*g^2",
            "theta = theta - rate*g/(sqrt(s) + eps)",
        ),
        {
            "rho": Hyper(0.99, "ρ", "Memory of the average squared gradient (torch's alpha)", 1),
            "eps": _eps(1e-8),
        },
        rate_is="distance",
    ),
    # Zeiler, 2012
    "adadelta": Rule(
        "Adadelta",
        (
            "s = rho*s + (1 - rho)*g^2",
            "d = sqrt(u + eps)/sqrt(s + eps)*g",
            "u = rho*u + (1 - rho)*d^2",
            "theta = theta - rate*d",
        ),
        {
            "rho": Hyper(0.9, "ρ", "Memory of the average squared gradient and step", 1),
            "eps": Hyper(1e-6, "ε", "Sets the size of the first steps", zero_allowed=False),
        },
        rate_is="unknown",
        usual_rate=1.0,
    ),
    # Kingma and Ba, 2015
    "adam": Rule(
        "Adam",
        (*_MOMENTS, "theta = theta - rate*m_hat/(sqrt(v_hat) + eps)"),
        _ADAM,
        rate_is="distance",
        momentum="m",
    ),
    # Loshchilov and Hutter, 2019
    "adamw": Rule(
        "AdamW",
        (*_MOMENTS, "theta = (1 - rate*weight_decay)*theta - rate*m_hat/(sqrt(v_hat) + eps)"),
        _ADAM | {"weight_decay": Hyper(0.01, "λ", "Weight decay: each step shrinks θ by αλθ")},
        rate_is="distance",
        momentum="m",
        decays_weights="weight_decay",
    ),
    "newton": Rule(
        "Newton",
        ("theta = theta - rate*d",),
        rate_is="share",
        search=Search("d", newton_direction, "the solution of H·d = g", per_parameter=True),
    ),
    # Levenberg, 1944, and Marquardt, 1963
    "gauss-newton": Rule(
        "Gauss-Newton",
        ("theta = theta - rate*d",),
        rate_is="share",
        search=Search(
            "d",
            damped_direction,
            "the solution of (JᵀJ + μ·diag JᵀJ)·d = g, with the damping μ that does best",
            per_parameter=True,
        ),
    ),
    # Armijo, 1966
    "line-search": Rule(
        "Line search",
        ("theta = theta - gamma*g",),
        {
            "shrink": Hyper(0.5, "τ", "What a failed trial rate is multiplied by", 1, False),
            "armijo": Hyper(0.25, "c", "The share of the promised drop that must be had", 1, False),
        },
        rate_is="share",
        search=Search(
            "gamma",  # not a, which a typed model so often has
            backtrack,
            "the first of α, τα, τ²α, … that lowers J by at least c·γ·|g|²",
            per_parameter=False,
        ),
    ),
}


def all_hyperparameters() -> dict[str, Hyper]:
    return {name: hyper for rule in RULES.values() for name, hyper in rule.hyper.items()}
