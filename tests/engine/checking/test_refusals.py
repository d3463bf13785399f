import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.checking.check import check
from descent_lab.engine.checking.lines import MAX_CHARACTERS, MAX_LINES
from descent_lab.engine.checking.trace_file import read_trace
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import as_csv, descend, towns

PROBLEMS = [
    towns(steps=50),
    towns(steps=50, rate=None, scale="standard"),
    towns(steps=50, batch=4, optimizer="adam"),
    Settings(formula="x^4 - ln(x)", rate=0.1, steps=50),
    Settings(formula="x^2 + 3y^2", rate=0.1, steps=50),
]
PIECES = [
    *("step", "epoch", "w", "b", "theta", "θ₁", "x", "y", "x1", "loss", "grad", "after", "initial"),
    *(
        "0",
        "1",
        "2",
        "10",
        "0.5",
        "-1.25",
        "1,5",
        "1e308",
        "1e999",
        "1e-999",
        "0e999",
        "nan",
        "-inf",
    ),
    *("\n", "\n", "\n", " ", ",", ";", "=", ":", "[", "]", "(", ")", "/", "\t", "٣", "\0"),
]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no parameters or losses"),
        ("It does not work", "no parameters or losses"),
        ("learning rate = 0.01", "no parameters or losses"),
        ("step 1\nstep 2", "neither a loss nor 2 parameters"),
        ("step 99999999999999999999 w=1 b=2", "past step 2,000,000"),
        pytest.param("1\n" * (MAX_LINES + 1), "too long", id="lines"),
        pytest.param("1" * (MAX_CHARACTERS + 1), "too long", id="characters"),
        pytest.param("½" * (MAX_CHARACTERS // 2), "too long", id="once spelt out"),
    ],
)
def test_refuses_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        check(towns(), text)
    assert refusal.value.field == "trace"


def test_the_text_is_never_run(tmp_path):
    made = tmp_path / "made"
    text = f"open({str(made)!r}, 'w')\n" + as_csv(descend(3))
    assert check(towns(), text).verdict == "match"
    assert not made.exists()


def gives_a_sound_answer(problem, text):
    try:
        checked = check(problem, text)
    except InputError as refusal:
        return refusal.field == "trace"
    json.dumps(checked.as_json(), allow_nan=False)
    return (
        (checked.verdict in ("match", "insufficient")) == (checked.first_mismatch is None)
        and (checked.verdict == "mistake") == bool(checked.fits)
        and len(checked.rows) <= len(checked.steps) == len(checked.theta) == len(checked.loss)
        and not np.isinf(checked.theta).any()
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(PROBLEMS), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_a_result_or_a_refusal(problem, pieces):
    assert gives_a_sound_answer(problem, " ".join(pieces))


@pytest.mark.parametrize(
    "text",
    [
        "a " * 50_000 + "\n" + "\n".join("1 " * width for width in range(2, 30)),
        "loss(" + "a" * 100_000,
        "f(" * 50_000,
        "[1\n" * 5_000,
        " 1" + ",000" * 50_000 + ".5",
        "step 1 w=1e" + "9" * 300 + " b=0." + "0" * 390 + "1",
        "step 1 w=İnf b=0.5",
        "w b\n2 iterations 0.1 0.2",
        "[1x] [2x] [3x] [4x] [5] [6] [7] [8] [9x]",
    ],
    ids=["header", "word", "calls", "brackets", "groups", "exponents", "İ", "count", "units"],
)
def test_odd_texts(text):
    assert gives_a_sound_answer(PROBLEMS[0], text)


def test_progress_only_rises_and_can_cancel():
    text, seen = as_csv(descend(20, "squared-error")), []
    check(towns(), text, seen.append)
    assert len(seen) > 10
    assert seen == sorted(seen)
    assert seen[0] >= 0
    assert seen[-1] <= 1

    def cancel(fraction):
        if fraction > seen[len(seen) // 2]:
            raise Cancelled

    with pytest.raises(Cancelled):
        check(towns(), text, cancel)


def test_reports():
    right, wrong = descend(2), descend(2, "missing-x")
    checked = check(towns(), as_csv(wrong))
    report = json.loads(json.dumps(checked.as_json(), allow_nan=False))
    assert (report["verdict"], report["mistake"]) == ("mistake", "missing-x")
    assert report["first_difference"] == [
        {"name": "θ₁", "printed": f"{wrong[1][1]:.6f}", "expected": pytest.approx(right[1][1])}
    ]
    assert checked.as_text().split("\n\n") == [checked.headline, checked.detail, checked.reading]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_a_file(tmp_path, encoding):
    text = as_csv(descend(3), header="step,θ₀,θ₁")
    (tmp_path / "out.txt").write_bytes(text.encode(encoding))
    assert read_trace(tmp_path / "out.txt") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "Cannot read"), (bytes(range(256)) * 9, "not text"), (b"1" * 11_000_000, "too long")],
    ids=["missing", "binary", "huge"],
)
def test_refuses_a_file(tmp_path, content, cause):
    if content:
        (tmp_path / "out.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_trace(tmp_path / "out.txt")
