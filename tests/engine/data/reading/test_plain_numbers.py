import random

import numpy as np
import pytest

from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.plain_numbers import plain_numbers
from descent_lab.engine.data.reading.reader import read_text


def test_every_bit_is_as_float_gives_it():
    draw = random.Random(0)

    def cell():
        digits = "".join(draw.choices("0123456789", k=draw.randint(1, 15)))
        at = draw.randint(0, len(digits))
        return draw.choice(["", "-"]) + digits[:at] + draw.choice([".", ".", ""]) + digits[at:]

    rows = [["-0.0", "-0", "0"], *([cell(), cell(), cell()] for _ in range(5000))]
    values = plain_numbers("\n".join(map(",".join, rows)), ",", ".", 3)
    assert values.T.tobytes() == np.array([[*map(float, row)] for row in rows]).tobytes()


@pytest.mark.parametrize(
    "line",
    ["1", "1,2,3", "1\n2", "1,2,3\n4", "1-2,3", "--1,2", "-,2", ".,2", "1.2.3,4", "1 2,3", "1e3,2",
     "1234567890123456,1", "1,٢", "1,?", ""],
)  # fmt: skip
def test_anything_else_is_left_to_the_general_reader(line):
    assert plain_numbers(f"1.5,2.5\n{line}\n3.5,4.5", ",", ".", 2) is None


def test_empty_cells_far_down_a_file_are_gaps_and_empty_rows_are_not_rows():
    lines = [f"{row},5;{2 * row},25" for row in range(9000)]
    lines[7000], lines[8000] = ";3,5", ";"
    data = select(read_text("x;y\n" + "\n".join(lines), "t").table)
    assert data.describe_skipped() == '1 row skipped: no number for "x" on line 7002 (empty).'
    assert len(data.y) == 8998 and (data.y == 2 * data.x[:, 0] - 0.75).all()
