"""A structured format is parsed by its library, or refused by name."""

import csv
import gzip
import io
import json
import pickle
import zipfile
from itertools import product

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_matrix

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_file, read_text
from descent_lab.engine.data.reading.structured import structured_tables

X, Y = [1.125, 2.25, 4.375], [3, 5, 9]
ROWS = [list(row) for row in zip(X, Y, strict=True)]
RECORDS = [{"a": a, "b": b} for a, b in ROWS]
ARFF = (
    "% 1,2\n@RELATION flats\n@attribute town {Zürich,'New York'}\n@attribute a numeric\n"
    "@attribute b {3,5,9}\n\n@data\n'New York',1.125,3\nZürich,2.25,5\n% 7,7,7\n?,4.375,9\n"
)


def written(save, *arguments, **keywords):
    save(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def zipped(file, name):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, "1,2\n")


def read(folder, data, **keywords):
    (folder / "data.txt").write_bytes(data.encode() if isinstance(data, str) else data)
    return read_file(folder / "data.txt", **keywords)


READ = {
    "ARFF": ARFF,
    "ARFF from Windows": ARFF.replace("\n", "\r\n").encode("utf-8-sig"),
    "ARFF with strings, tabs, ranges and spaces": (
        "@relation my flats\n@attribute\t'the name' STRING\n@attribute a\tinteger [1,5]\n"
        "@attribute b REAL % price\n@data\n'Al, jr', 1.125, 3\n\"7\",2.25,5\n8,4.375,9\n"
    ),
    "sparse ARFF": (
        "@relation r\n@attribute a real\n@attribute zero real\n@attribute b real\n@data\n"
        "{0 1.125, 2 3}\n{0 2.25, 2 5}\n{0 4.375, 2 9}\n"
    ),
    "JSON nested records": json.dumps([{"size": {"a": a}, "b": b} for a, b in ROWS]),
    "npy of two rows": written(np.save, np.array([X, Y])),
    "npz with a row per feature": written(np.savez, X=np.array([X, [1, 1, 1]]), y=Y),
    "MATLAB sparse": written(savemat, {"X": csc_matrix(np.array([X]).T), "y": Y}),
    "MATLAB struct array": written(savemat, {"s": np.rec.fromarrays([X, Y], names="a,b")}),
    "JSON records": json.dumps(RECORDS),
    "JSON records in an object": json.dumps({"count": 3, "results": RECORDS}, indent=1),
    "JSON from a page": f"```json\n// flats\n{json.dumps(RECORDS, indent=1)}\n```\n",
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON columns": json.dumps({"title": "flats", "a": X, "b": Y}),
    "JSON rows": json.dumps(ROWS),
    "JSON rows under names": json.dumps([["a", "b"], *ROWS]),
    "JSON by column": json.dumps({"a": dict(enumerate(X)), "b": dict(enumerate(Y))}),
    "JSON by row": json.dumps(dict(enumerate(RECORDS))),
    "JSON split": json.dumps({"columns": ["a", "b"], "index": [0, 1, 2], "data": ROWS}),
    "JSON with gaps and text": json.dumps([*RECORDS[:2], {"a": None}, {"a": 4.375, "b": "9"}]),
    "npy": written(np.save, np.array(ROWS)),
    "npy with fields": written(np.save, np.rec.fromarrays([X, Y], names="a,b")),
    "npz": written(np.savez, y=Y, X=np.array([X]).T, scale=2),
    "MATLAB": written(savemat, {"X": np.array([X]).T, "y": Y, "label": "flats"}),
    "MATLAB struct": written(savemat, {"s": {"a": X, "b": Y}}, do_compression=True),
}


@pytest.mark.parametrize("data", READ.values(), ids=READ)
def test_the_same_numbers_are_read(tmp_path, data):
    limit = csv.field_size_limit()
    found = select(read(tmp_path, data).table)
    assert (found.x[:, 0].tolist(), found.y.tolist()) == (X, Y)
    assert csv.field_size_limit() == limit


def test_arff_keeps_its_text_dates_and_gaps():
    assert read_text(ARFF, "t").table.columns[0].texts == {0: "New York", 1: "Zürich"}
    text = '@relation r\n@attribute d date "yyyy-MM-dd"\n@attribute v real\n@data\n1970-01-03,?\n'
    day, value = read_text(text, "t").table.columns
    assert (day.kind, day.values[0], np.isnan(value.values[0])) == ("date", 2, True)


def test_arff_labels_are_text_whatever_they_look_like():
    text = "@relation r\n@attribute s string\n@attribute n {5kg,9kg}\n@data\n7,5kg\n8,9kg\n"
    columns = read_text(text, "t").table.columns
    assert [(c.kind, c.texts[1]) for c in columns] == [("text", "8"), ("text", "9kg")]


def test_weights_saved_beside_a_matrix_do_not_turn_it(tmp_path):
    data = written(np.savez, X=np.array(ROWS), theta=[1, 2])
    assert select(read(tmp_path, data).table).y.tolist() == Y


def test_variables_of_each_length_are_a_sheet(tmp_path):
    data = written(savemat, {"X": np.ones((3, 2)), "y": Y, "Xval": [1, 2, 3, 4], "yval": [5] * 4})
    reading = read(tmp_path, data)
    assert (reading.table.names, reading.sheets) == (("X1", "X2", "y"), ("X, y", "Xval, yval"))
    assert len(read(tmp_path, data, wanted=["yval"]).table) == 4
    assert len(read(tmp_path, data, options=ReadOptions(sheet="2")).table) == 4


def test_a_matlab_file_with_any_one_byte_damaged_is_read_or_refused():
    texts = np.array(["a", "b"], object)
    sound = written(savemat, {"s": {"t": texts}, "p": csc_matrix(np.eye(2)), "y": [1.0, 2.0]})
    refused = 0
    for place, value in product(range(128, len(sound)), (0, 8, 255)):
        try:
            structured_tables("MATLAB", sound[:place] + bytes([value]) + sound[place + 1 :], int)
        except InputError:
            refused += 1
    assert 0 < refused < 3 * (len(sound) - 128)


WIDE = [f"@attribute c{n} real" for n in range(900)]
REFUSED = [
    ("LaTeX", "% table 1\n\\begin{tabular}{cc}\n1 & 2.5\n\\end{tabular}\n"),
    ("LaTeX", "1 & 2.5 & 10 \\\\\n2 & 4.4 & 12 \\\\\n"),
    ("XML", "<Document>\n<Cell> 1 2 </Cell>\n<Cell> 3 4"),
    ("XML", '<rows n="2">1 2\n3 4\n' + "5 6\n" * 5000 + "</rows>\n"),
    ("web page", "<!DOCTYPE html>\n1 2\n"),
    ("YAML", "points:\n  - x: 1\n    y: 2\n  - x: 3\n    y: 4\n"),
    ("LIBSVM", "1 1:0.5 3:2\n-1 2:0.25\n"),
    ("Matrix Market", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n"),
    ("Octave", "# name: a\n# type: matrix\n 1 2\n\n# name: b\n# type: matrix\n 3 4\n"),
    ("PDF", b"%PDF-1.7\n1 0 obj\n2 0 obj\n\xff\xfe"),
    ("Excel 2", b"\x09\x00\x04\x00\x00\x00\x10\x00"),
    *(("pickle", pickle.dumps({"a": X}, protocol)) for protocol in (0, 2, 5)),
    ("compressed", gzip.compress(b"1,2\n")),
    ("zip archive", written(zipped, "data.csv")),
    ("Word", written(zipped, "word/document.xml")),
    ("MATLAB 7.3", b"MATLAB 7.3 MAT-file"),
    ("MATLAB format", READ["MATLAB"][:150]),
    ("numpy format.*Object arrays", written(np.save, np.array([{}, {}]))),
    ("ARFF format.*line 5", "@relation r\n@attribute a real\n@attribute b real\n@data\n1,2,3\n"),
    ("limit of 500 MB", written(savemat, {"X": csc_matrix((100_000, 900))})),
    ("limit of 5 million", "@relation r\n@attribute a real\n@data\n" + "1\n" * 5_000_010),
    # Cut short, so that only a count made before parsing can name the limit.
    *(
        ("500 MB once", end.join(["@relation r", *WIDE, "@data", "?", *["{0 1}"] * 70_000]))
        for end in ("\n", "\r")
    ),
    ("rows than the limit", "[" + "[1]," * 5_000_001),
    ("more rows", '{"x": [' + "1," * 5_000_000 + "1], "),
    ("limit of 1,000", written(np.save, np.ones((3, 1001)))),
    ("JSON format", "[[1, 2], [3]]"),
    ("JSON format", "[" * 100_000),
    ("JSON format, but holds no table", '{"a": 1}'),
]


@pytest.mark.parametrize(("name", "data"), REFUSED, ids=[name for name, _ in REFUSED])
def test_other_formats_are_refused_by_name(tmp_path, name, data):
    with pytest.raises(InputError, match=name):
        read(tmp_path, data)


@pytest.mark.parametrize(
    "text",
    [
        "<DATE>\t<OPEN>\n1\t2\n3\t5\n",
        "<v>,<E>\n1,2\n3,5\n",
        "R&D,\\alpha\n1,2\n3,5\n",
        "1 2:00\n3 5:00\n",
        "1 2:00.0\n3 5:00.0\n",
        "[1, 2]\n[3, 5]\n",
        "ID;P\n1;2\n3;5\n",
    ],
)
def test_a_table_that_resembles_another_format_is_read(text):
    assert select(read_text(text, "t").table).y.tolist() == [2, 5]
