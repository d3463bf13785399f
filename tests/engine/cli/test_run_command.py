import json
import os
import re
import subprocess
import sys

import pytest

from descent_lab import main
from descent_lab.engine.files.experiment_file import load_experiment
from tests.engine.examples import AREA, PRICE, design, exact_fit


@pytest.fixture
def houses(tmp_path):
    rows = "".join(f"{area},{price}\n" for area, price in zip(AREA, PRICE, strict=True))
    (path := tmp_path / "houses.csv").write_text(f"área,price\n{rows}700,\n", "utf-8")
    return path


@pytest.fixture
def report(capsys):
    def run(*words):
        assert main.main(["run", *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def in_a_process(*words, **environment):
    command = [sys.executable, "-X", "importtime", main.__file__, "run", *map(str, words)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def test_a_file_alone_reaches_the_best_fit_and_says_what_was_chosen(report, houses):
    facts, best = report(houses), pytest.approx(exact_fit(design(AREA), PRICE))
    assert (facts["theta"], facts["exact"]["theta"], facts["converged"]) == (best, best, True)
    assert (facts["rows_used"], facts["rows_skipped"], facts["findings"]) == (7, 1, [])
    assert facts["chosen"] == ["features standardised", f"rate {facts['rate']}"]


def test_with_a_rate_nothing_is_scaled(report, houses):
    facts = report(houses, "--rate", "1e-6", "--steps", 1, "--x", " ÁREA", "--y", 2)
    slope = sum(x * y for x, y in zip(AREA, PRICE, strict=True))
    assert facts["theta"] == pytest.approx([1e-6 * sum(PRICE) / 7, 1e-6 * slope / 7])
    assert (facts["scale"], facts["chosen"], facts["status"]) == ("none", [], "step-limit")


def test_values_may_begin_with_a_minus(report):
    facts = report("--formula", "-x^2+x^4+y^2", "--start", "-1.2,1")
    assert facts["theta"] == pytest.approx([-(0.5**0.5), 0], abs=1e-8)


def test_settings_override_a_lesson(report):
    facts = report(
        "--lesson", "houses", "--degree", 2, "--optimizer", "adam", "--beta1", 0, "--steps", 0
    )
    assert (facts["theta"], facts["optimizer"], facts["rate"]) == ([0, 0, 0], "adam", 1e-6)


@pytest.mark.parametrize(("until", "step"), [("x > 1", 7), ("loss > 0", 0)])
def test_until_stops_at_the_first_such_step(report, until, step):
    facts = report("--formula", "(x-2)^2/2", "--start", 0, "--rate", 0.1, "--until", until)
    assert (facts["status"], facts["steps"]) == ("breakpoint", step)


@pytest.mark.parametrize("optimizer", ["gd", "nesterov", "adam", "newton", "line-search"])
@pytest.mark.parametrize("rate", ["1e308", "5e-324"])
@pytest.mark.parametrize(
    "source",
    [
        ["--lesson", "houses"],
        ["--formula", "sin(x)+|y|", "--start", "1e300,-1e308"],
        ["--formula", "x^4"],
    ],
)
def test_extreme_settings_still_give_a_strict_report(report, source, rate, optimizer):
    facts = report(*source, "--rate", rate, "--optimizer", optimizer, "--steps", 20)
    assert None not in [*facts["theta"], facts["loss"]]
    assert not re.search(r"\b(nan|inf)\b", json.dumps(facts, ensure_ascii=False))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "one source"),
        ("--lesson bowl --formula x", "one source"),
        ("--lesson nothing", "houses"),
        ("absent.descent", "absent.descent"),
        ("--lesson bowl --rate 0", "above 0"),
        ("--lesson bowl --rate inf", "must be a number"),
        ("--lesson bowl --steps 1.5", "whole number"),
        ("--lesson bowl --start 1", "needs 2 numbers"),
        ("--lesson bowl --stop loss", "loss-change=1e-8"),
        ("--lesson bowl --beta 0.5", "no hyperparameter"),
        ("--lesson bowl --batch 2", "for data"),
        ("--lesson bowl --sheet 2", "need a data file"),
        ("--lesson bowl --until z>1", "no “z”"),
        ("--lesson bowl --save a.txt", ".descent"),
        ("--lesson bowl --animation a.png", ".gif"),
        ("--lesson bowl --history absent/a.csv", "no such folder"),
        ("--lesson bowl --history a --script a", "same file"),
        ("--lesson bowl --every 0", "at least 1"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(capsys, monkeypatch, tmp_path, words, complaint):
    monkeypatch.chdir(tmp_path)
    assert main.main(["run", *words.split()]) == 2
    printed = capsys.readouterr()
    assert complaint in printed.err
    assert not printed.out


@pytest.mark.parametrize("option", ["--history", "--script"])
def test_no_export_overwrites_the_input(capsys, houses, option):
    before, roundabout = (
        houses.read_bytes(),
        houses.parent / ".." / houses.parent.name / houses.name,
    )
    assert main.main(["run", str(houses), option, str(roundabout)]) == 2
    assert "input file" in capsys.readouterr().err
    assert houses.read_bytes() == before


def test_a_saved_experiment_needs_no_data_file(report, houses, tmp_path):
    saved, history = tmp_path / "saved.descent", tmp_path / "history.csv"
    first = report(
        houses, "--batch", 2, "--steps", 30, "--save", saved, "--history", history, "--every", 10
    )
    houses.unlink()
    assert report(saved) == first
    assert load_experiment(saved).step == 30
    assert len(history.read_text("utf-8").splitlines()) == 5


@pytest.mark.parametrize(("encoding", "name"), [("ascii", "area"), ("cp1252", "área")])
def test_a_plain_console_gets_readable_text_and_no_qt_is_loaded(houses, encoding, name):
    done = in_a_process(houses, "--degree", 2, PYTHONIOENCODING=encoding)
    text = done.stdout.decode(encoding)
    assert done.returncode == 0
    assert f"price against {name}" in text
    assert "Converged" in text
    assert "?" not in text
    assert b"PySide6" not in done.stderr


def test_a_refusal_has_no_traceback():
    done = in_a_process("--formula", "θ +", PYTHONIOENCODING="ascii")
    assert done.returncode == 2
    assert b"ends too soon" in done.stderr
    assert b"Traceback" not in done.stderr
