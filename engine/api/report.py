"""What `descent-lab run` prints."""

import math
from collections.abc import Iterator
from typing import Any

from descent_lab.engine.base.numerals import counted, show, show_grouped
from descent_lab.engine.base.types import Floats
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.formulas.display import display
from descent_lab.engine.optimizers.typed import TYPED
from descent_lab.engine.problems.build import loss_name, model_name
from descent_lab.engine.problems.equation import equation, predicted_name, python_equation
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.summary import choices_made, run_name

_DIGITS = 10


def report(run: Run, step: int, hit: Condition | None) -> dict[str, Any]:
    plan, problem, here = run.plan, run.problem, run.steps(step, step)
    diagnosis, exact = diagnose(run, step), problem.exact(plan.start)
    if hit or not run.ending:
        status, reason = "breakpoint", f"{hit.text if hit else 'a breakpoint'} became true"
    else:
        status, reason = run.ending.status, run.ending.reason
    facts = {
        "status": status,
        "reason": reason,
        "converged": diagnosis.converged,
        "verdict": diagnosis.verdict,
        "steps": step,
        "parameters": list(problem.names),
        "theta": here.theta[0].tolist(),
        "loss": float(here.loss[0]),
        "exact": None,
        "optimizer": run.settings.optimizer,
        "rule": run.settings.rule_as_typed if run.settings.optimizer == TYPED else None,
        "rate": plan.first_rate,
        "scale": plan.scale,
        "chosen": choices_made(plan),
        "start": plan.start_theta.tolist(),
        "stable_rate_limit": plan.stable_limit,
        "formula": display(problem.tree) if problem.tree else None,
        "equation": None,
        "rows_used": None,
        "rows_skipped": None,
        "findings": [{"id": found.id, "message": found.message} for found in diagnosis.findings],
    }
    if exact is not None:
        facts["exact"] = {"theta": exact.tolist(), "loss": problem.lowest_loss(plan.start)}
    if fit := problem.fit:
        point, held_out = here.points[0], fit.data.validation
        facts |= {
            "formula": display(fit.model.tree) if fit.model.tree else None,
            "model": model_name(run.settings),
            "cost": loss_name(run.settings),
            "classes": list(fit.data.classes) or None,
            "accuracy": fit.classifier.accuracy(point) if fit.classifier else None,
            "rows_validation": len(held_out.y) if held_out else None,
            "validation_loss": float(here.validation_loss[0]) if held_out else None,
            "equation": None if len(fit.data.classes) > 2 else python_equation(fit, point),
            "x": list(fit.data.x_names),
            "y": fit.data.y_name,
            "rows_used": fit.rows,
            "rows_skipped": fit.data.rows_skipped,
            "skipped": fit.data.describe_skipped(),
            "r_squared": None if fit.classifier else fit.r_squared(point),
            "rmse": None if fit.classifier else fit.rmse(point),
        }
    return facts


def strict(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(run: Run, facts: dict[str, Any]) -> str:
    problem, lines = run.problem, run.problem.understood
    labels: tuple[str, ...] = problem.names
    if fit := problem.fit:
        labels, data = problem.term_names, fit.data
        model = f"{data.y_name} against {', '.join(data.x_names)}"
        if facts["model"] != "linear" and not fit.model.tree:
            model += f" by {fit.model.link.full_title.lower()}"
        lines.append(f"{data.table.name}: {model}, {counted(fit.rows, 'row')}")
        lines += filter(None, [facts["skipped"], data.date_note])
    limit = facts["stable_rate_limit"]
    lines.append(
        f"Run with {run_name(run.plan)}" + (f" (stable below {show(limit, 4)})" if limit else "")
    )
    if facts["chosen"]:
        lines.append(f"Chosen for you: {'; '.join(facts['chosen'])}")
    columns = [["", *labels, "loss"], [f"step {facts['steps']:,}", *_shown(facts)]]
    if facts["exact"]:
        columns.append(["exact", *_shown(facts["exact"])])
    widths = [max(map(len, column)) for column in columns]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    lines += ["", *table, ""]
    if fit:
        point = run.steps(facts["steps"], facts["steps"]).points[0]
        lines += [*_quality(fit, point, facts), ""]
    if facts["status"] == "breakpoint":
        lines.append(f"Breakpoint: {facts['reason']}.")
    lines.append(facts["verdict"])
    lines += [f"\n[{finding['id']}] {finding['message']}" for finding in facts["findings"]]
    return "\n".join(lines)


def _quality(fit: Fit, point: Floats, facts: dict[str, Any]) -> Iterator[str]:
    data, held_out = fit.data, fit.data.validation
    if len(data.classes) <= 2:
        yield f"{predicted_name(fit)} = {equation(fit, point)}"
    if not fit.model.theta_suffices:
        yield "Predict with this equation: the table's terms cancel each other's digits."
    if classifier := fit.classifier:
        for name, part in (("Accuracy", data), ("Validation accuracy", held_out)):
            if part:
                right = int(classifier.confusion(part, point).trace())
                yield f"{name} {right / len(part.y):.1%}: {right:,} of {len(part.y):,} right"
    else:
        yield f"R² = {show(facts['r_squared'])}, RMSE = {show_grouped(facts['rmse'])}"
    if held_out:
        loss = show_grouped(facts["validation_loss"])
        yield f"Validation loss {loss}, on {counted(len(held_out.y), 'row')} held out"


def _shown(values: dict[str, Any]) -> list[str]:
    return [show(value, _DIGITS).replace("−", "-") for value in (*values["theta"], values["loss"])]
