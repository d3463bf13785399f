"""What `descent-lab debug` prints."""

from typing import Any

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.checking.programs.result import Debugged

_MOST_SHOWN = 12


def explanation(result: Debugged) -> str:
    """The detail, with the line."""
    if not result.line:
        return result.detail
    where = result.program.where(result.line).capitalize()
    end = "" if result.detail.endswith((".", "?")) or not result.detail else "."
    return f"{result.detail}{end} {where}{': ' if result.note else ''}{result.note}.".strip()


def fix_text(result: Debugged) -> str | None:
    if not (fix := result.fix):
        return None
    lines = [f"- {text}" for _, text in fix.removed] + [f"+ {text}" for _, text in fix.added]
    return "\n".join(lines)


def as_json(result: Debugged) -> dict[str, Any]:
    cell, line = result.program.place(result.line) if result.line else (None, None)
    return {
        "verdict": result.verdict,
        "line": line,
        "cell": cell,
        "parameters": list(result.parameters),
        "theta": list(result.theta),
        "steps": result.steps,
        "findings": [{"id": each.id, "message": each.message} for each in result.findings],
        "headline": result.headline,
        "detail": explanation(result),
        "fix": fix_text(result),
        "python": result.python,
    }


def as_text(result: Debugged) -> str:
    program, lines = result.program, [f"{result.headline}.", explanation(result)]
    if result.line:
        lines += [
            "",
            f"  {program.place(result.line)[1]} | {program.lines[result.line - 1].strip()}",
        ]
    if fix := fix_text(result):
        lines += ["", "This change was tried, and works:", fix]
    for finding in result.findings:
        if finding is not result.findings[0]:
            lines += ["", finding.message]
        if finding.cure:
            lines.append(f"Tried, and it converges: {finding.cure.label}.")
    if result.theta:
        pairs = list(zip(result.parameters, result.theta, strict=True))
        values = ", ".join(f"{name} = {show(value)}" for name, value in pairs[:_MOST_SHOWN])
        more = ", …" if len(pairs) > _MOST_SHOWN else ""
        lines += ["", f"After {counted(result.steps, 'step')}: {values}{more}"]
    return "\n".join(lines)
