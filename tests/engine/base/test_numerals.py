import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from descent_lab.engine.base import numerals
from descent_lab.engine.base.errors import InputError


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        *(
            (numerals.parse_number, text, 0.01)
            for text in ("1e-2", " .01", "0,01", "0,010", "1E−2")
        ),
        (numerals.parse_number, "1,234.5", 1234.5),
        *((numerals.parse_count, text, 500_000) for text in ("500,000", "5e5", "500 000")),
        *((numerals.parse_numbers, text, (-0.5, 2)) for text in ("-.5,2", "(−0.5, 2)", "-0,5; 2")),
    ],
)
def test_numbers_are_read_as_typed(read, text, expected):
    assert read(text, "value") == expected


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1_0", "0x1", "1,500", "1..2", "٣"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="rate"):
        numerals.parse_number(text, "rate")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_exact_text_reads_back(value):
    assert numerals.parse_number(numerals.exact_text(value), "value") == value


@given(st.floats(5e-324, 1.7e308))
def test_rounding_down_stays_within_a_factor_of_two(value):
    assert value / 2.001 <= numerals.round_down(value) <= value * (1 + 1e-11)


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (numerals.show, -0.0, "0"),
        (numerals.show, -1.5e-7, "−1.5e-7"),
        (numerals.show, 45891441.14, "45891441"),
        (numerals.show, math.nan, "undefined"),
        (numerals.show, -math.inf, "overflow"),
        (numerals.show_grouped, 465235.56, "465,236"),
        (numerals.show_estimate, 17_654_321, "18 million"),
    ],
)
def test_numbers_are_shown_for_people(show, value, text):
    assert show(value) == text
