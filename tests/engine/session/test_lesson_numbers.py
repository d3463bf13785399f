import pytest
from pytest import approx

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import table_of
from descent_lab.engine.session.answers import Guess, mark
from descent_lab.engine.session.experiment import Choice, Experiment, Question, Rival, Stage
from descent_lab.engine.session.lesson_numbers import StageNumbers
from descent_lab.engine.session.proofreading import proofread
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings

HALVING = Settings(formula="x^2", start=(8.0,), rate=0.25, steps=10, stop=())
STAGE = Stage(settings=HALVING, rivals=(Rival("very slow", HALVING.but(rate=0.125)),))


def filled(text, stage=STAGE, when=1, snapshot=None):
    return "".join(piece.text for piece in StageNumbers(stage).fill(text, when, snapshot))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x is {x}, the slope {gx}.", "x is 4, the slope 8."),
        ("{x at 2 - x at 0} {loss at 0/loss}", "−6 4"),
        ("{step at end}: {x at end:2}, {x at 99}", "10: 0.0078, 0.00781"),
        ("{x of 'very slow'} {x at 2 of 'very slow'}", "6 4.5"),
        ("{best_x} {best_loss} {rate_limit} {steps} {converged}", "0 0 1 10 0"),
        ("{1234.56} {1234567*x}", "1235 4,938,268"),
        ("{{x}} and {{{x}}}, { alone", "{x} and {4}, { alone"),
        ("{x/(x - 4)} {sqrt(-x)}", "overflow undefined"),
    ],
)
def test_numbers_in_a_text(text, expected):
    assert filled(text) == expected


def test_now_is_what_is_on_screen():
    session = Session(Experiment(HALVING.but(start=(80.0,)), step=3))
    assert filled("{x now} {x} {ended now}", snapshot=session.snapshot()) == "10 4 0"


def test_the_names_of_a_fit():
    table = table_of("t", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]})
    stage = Stage(settings=Settings(table=table, batch=2, rate=0.1, optimizer="momentum"))
    assert filled("{best_b} {best_w} {rows} {epoch_steps} {beta}", stage) == "1 2 4 2 0.9"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{lsos}", "lsos"),
        ("{x of fast}", "fast"),
        ("{x +}", "ends too soon"),
        ("{x at noon}", "“at”"),
        ("{__import__('os')}", "Can't read"),
        ("{}", "empty"),
    ],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        filled(text)
    assert cause in proofread(Stage(settings=HALVING, explanation=text))


def test_marking():
    def is_right(question, *values, span=()):
        return mark(question, Guess(values, span), StageNumbers(STAGE)).is_right

    assert is_right(Question("", "x", 2), 2.005) and not is_right(Question("", "x", 2), 2.1)
    assert is_right(Question("", "x", 2, within=0.1), 2.1)
    choices = Choice("up", "x > x at 0"), Choice("down", "x < x at 0"), Choice("no")
    assert [is_right(Question("", choices=choices), at) for at in range(3)] == [False, True, False]
    click = Question("", "x", 1, plot="landscape", up="loss")
    assert is_right(click, 4.5, 20, span=(10, 100)) and not is_right(click, 4, 30, span=(10, 100))
    assert mark(click, Guess((0, 0), (1, 1)), StageNumbers(STAGE)).answer == approx((4, 16))
