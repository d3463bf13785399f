import numpy as np
import pytest

from descent_lab.engine.data.reading.reader import read_file
from descent_lab.engine.data.table import Column, Table
from descent_lab.engine.files.data_file import write_table


def test_a_table_is_saved_exactly_and_its_text_stays_text(tmp_path):
    columns = (
        Column("=1+1", np.array([0.1 + 0.2, -2])),
        Column("day", np.array([19_000.5, np.nan]), "date"),
        Column("a, b", np.full(2, np.nan), "text", {0: "@cmd", 1: "-"}),
    )
    write_table(tmp_path / "data.csv", Table("data", columns, np.arange(2)))
    assert (tmp_path / "data.csv").read_text("utf-8").splitlines() == [
        '\'=1+1,day,"a, b"',
        "0.30000000000000004,2022-01-08 12:00:00,'@cmd",
        "-2,,-",
    ]


@pytest.mark.parametrize("text", ["-log p", "=A1", "+ions", "@home", "'-x", "-f'", "Zürich", "o'"])
def test_names_and_text_come_back_as_they_were(tmp_path, text):
    for name in (text, "plain"):
        columns = (
            Column(name, np.array([1.0, 2])),
            Column("who", np.full(2, np.nan), "text", {0: text, 1: "Al"}),
            Column("v", np.array([-3.0, 4])),
        )
        write_table(tmp_path / "data.csv", Table("data", columns, np.arange(2)))
        assert (tmp_path / "data.csv").read_bytes().startswith(b"\xef\xbb\xbf") != text.isascii()
        table = read_file(tmp_path / "data.csv").table
        assert (table.names, table.columns[1].texts[0]) == ((name, "who", "v"), text)
