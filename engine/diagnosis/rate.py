"""Findings about the rate."""

import math

from engine.diagnosis.evidence import Evidence
from engine.diagnosis.finding import Cure, Finding
from engine.numerals import round_down, show, show_estimate, show_grouped

_CRAWL = 0.02  # of the way to the bottom, per step, in the steepest direction


def rate_too_large(facts: Evidence) -> Finding | None:
    if facts.converged or facts.falls_forever:
        return None
    plan, limit, rate = facts.plan, facts.plan.stable_limit, facts.rate
    if facts.ending and facts.ending.status == "diverged":
        rate = float(facts.path.rate.max())
    if limit and rate >= limit * (1 - 1e-12):
        at_limit = rate <= limit * (1 + 1e-12)
        outcome = "as far out as it began" if at_limit else "further out than it began"
        return Finding(
            "rate-too-large",
            f"The rate {show(rate)} is too large: it must be below {show(limit, 4)}.",
            f"Each step jumps across the valley and lands {outcome}. The limit is "
            f"{show(plan.stable_product or 2, 4)} divided by the largest curvature, "
            f"{show_grouped(facts.steepest)}.",
            facts.rate_cure(larger=False),
        )
    if limit:
        return None
    if facts.exploded and (plan.rule.rate_is != "share" or rate >= 2):
        return Finding(
            "rate-too-large",
            f"The rate {show(rate)} is too large: the steps overshoot and the loss grows.",
            f"The loss began at {show_grouped(facts.first_loss)} and is now "
            f"{show_grouped(facts.loss)}.{_local_limit(facts, at_start=True)}",
            facts.rate_cure(larger=False),
        )
    bouncing = facts.stalled and facts.reversals > len(facts.recent) / 3
    if plan.stable_product and (bouncing or _mirrored(facts)):
        return Finding(
            "rate-too-large",
            f"The rate {show(rate)} is too large to settle: the point keeps jumping across.",
            f"The loss has stopped falling, at about {show_grouped(facts.loss, 4)}."
            f"{_local_limit(facts, at_start=False)}",
            facts.rate_cure(larger=False),
        )
    return None


def _mirrored(facts: Evidence) -> bool:
    """The last step crossed the valley to the same height, and so fooled the stop rule."""
    fooled = facts.ending and facts.ending.rule == "loss-change" and len(facts.recent) > 1
    return bool(fooled and facts.recent.gradient[-1] @ facts.recent.gradient[-2] < 0)


def _local_limit(facts: Evidence, at_start: bool) -> str:
    steepest = facts.problem.curvatures(facts.plan.start if at_start else facts.point)[0]
    if (
        not facts.plan.stable_product
        or not 0 < (limit := facts.plan.stable_product / steepest) < facts.rate
    ):
        return ""
    return (
        f" The curvature {'at the start' if at_start else 'here'} allows at most {show(limit, 3)}."
    )


def overshot_domain(facts: Evidence) -> Finding | None:
    if not facts.ending or "domain" not in facts.ending.reason:
        return None
    return Finding(
        "left-domain",
        "The next step lands where the function has no value.",
        "A root or logarithm of a negative number, or a division by zero, is what gives NaN in a "
        "program. A smaller rate helps if the step jumped over the minimum. If the function falls "
        "all the way to the edge of its domain, no rate will.",
        facts.rate_cure(larger=False),
    )


def oscillating(facts: Evidence) -> Finding | None:
    plan = facts.plan
    if plan.batches or facts.step == 0 or facts.exploded or facts.falls_forever:
        return None
    if plan.rule.rate_is == "distance":
        return _hovering(facts)
    if not plan.stable_product or (facts.stalled and not facts.converged):
        return None
    product = facts.rate * facts.steepest
    if plan.rule.momentum:
        return _swinging(facts) if product < plan.stable_product else None
    seen = facts.problem.bowl or facts.converged or facts.reversals > len(facts.recent) / 2
    if not seen or not 1 + 1e-9 < product < 2 * (1 - 1e-12):
        return None
    smooth = round_down(1 / facts.steepest)
    return Finding(
        "oscillating",
        "Each step overshoots the valley floor, but by less each time, so the run still converges.",
        f"The rate {show(facts.rate)} is between {show(1 / facts.steepest, 4)}, above which steps "
        f"overshoot, and the stable limit {show(2 / facts.steepest, 4)}. Each swing is "
        f"{show(product - 1, 3)} of the one before.",
        Cure(f"Use rate {show(smooth)}", {"rate": smooth}),
    )


def _swinging(facts: Evidence) -> Finding | None:
    """Some overshoot is how momentum works. It is a fault when it is what keeps the run going."""
    beta = facts.settings.hyperparameters["beta"]
    if facts.converged or beta <= 0.9 or not facts.rises:
        return None
    return Finding(
        "oscillating",
        "Momentum carries the point past the minimum and back.",
        f"With β = {show(beta)}, the swings take about {show_estimate(2 * math.log(2) / -math.log(beta))} "
        "steps to halve.",
        Cure("Use β = 0.9", {"hyper": (("beta", 0.9),)}),
    )


def _hovering(facts: Evidence) -> Finding | None:
    if facts.converged or not facts.stalled or facts.reversals < len(facts.recent) / 3:
        return None
    return Finding(
        "oscillating",
        f"{facts.plan.rule.title} keeps hopping to and fro instead of settling.",
        f"It divides by the size of the gradient, so its steps stay near the rate, "
        f"{show(facts.rate)}, however close it gets. A falling rate lets it land.",
        _decay_cure(facts),
    )


def _decay_cure(facts: Evidence) -> Cure | None:
    if facts.settings.schedule != "constant":
        return None
    return Cure("Let the rate decay", {"schedule": "inverse"})


def noisy(facts: Evidence) -> Finding | None:
    batches = facts.plan.batches
    if not batches or not facts.ending or facts.converged or facts.exploded or not facts.stalled:
        return None
    return Finding(
        "noisy",
        "The point jitters around the minimum, because each batch pulls a slightly different way.",
        f"This is noise, not divergence. Batches larger than {batches.size:,}, or a rate that "
        "falls, make it smaller.",
        _decay_cure(facts) or Cure("Use all rows", {"batch": None}),
    )


def rate_too_small(facts: Evidence) -> Finding | None:
    plan, rate = facts.plan, facts.rate
    if facts.converged or facts.terrain != "slope" or facts.falls_forever or facts.rises:
        return None
    if plan.rule.rate_is == "multiple":
        push = rate / (1 - facts.settings.hyperparameters.get("beta", 0))
        timid = 0 < push * facts.steepest < _CRAWL or push == 0
    elif plan.rule.rate_is == "share":
        timid = (
            rate * (1 if plan.rule.search and plan.rule.search.per_parameter else facts.steepest)
            < _CRAWL
        )
    else:
        timid = facts.needed * rate > 0 and facts.needed > 1000 and not facts.reversals
    unknown = math.isnan(facts.needed) and bool(facts.ending) and plan.rule.rate_is == "multiple"
    if not timid or not (facts.too_slow or facts.needed > 2000 or unknown):
        return None
    if facts.ending and facts.ending.status in ("diverged", "undefined"):
        return None
    wait = "it barely moves the point"
    if math.isfinite(facts.needed):
        wait = f"about {show_estimate(facts.needed)} more steps are needed"
    if rate < plan.base_rate(facts.step) / 10:
        return Finding(
            "rate-too-small",
            f"The schedule has cut the rate to {show(rate, 3)} too soon: {wait}.",
            f"It began at {show(plan.base_rate(facts.step))}, and it is still falling.",
            Cure("Keep the rate constant", {"schedule": "constant"}),
        )
    room = f"Rates up to {show(plan.stable_limit, 4)} are stable." if plan.stable_limit else ""
    return Finding(
        "rate-too-small",
        f"The rate {show(rate)} is too small: {wait}.",
        f"Each step goes the right way, but only a sliver of the distance. {room}".strip(),
        facts.rate_cure(larger=True),
    )
