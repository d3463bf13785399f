import csv
import json

import pytest

from descent_lab import main
from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.checking import marking
from descent_lab.engine.checking.check import check
from tests.engine.checking.students import X, Y, as_csv, descend, towns

HANDED_IN = {
    "ana.txt": "",
    "=1+1.txt": "wrong-sign",
    "0071": "wrong-sign",
    "Zoë, late/output.txt": "sequential-update",
    "dan.csv": "squared-error",
}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "class" / "Zoë, late").mkdir(parents=True)
    for name, bug in HANDED_IN.items():
        (folder.parent / name).write_text(as_csv(descend(5, bug)), "utf-8")
    (folder.parent / "photo.png").write_bytes(bytes(range(256)) * 9)
    (folder.parent / "empty.txt").touch()
    (folder.parent / ".DS_Store").write_bytes(b"\0")
    (folder.parent / "eve.py").write_text(
        f"w = 0.1\nb = 0.2\nopen({str(tmp_path / 'ran')!r}, 'w')", "utf-8"
    )
    (folder.parent / "towns.csv").write_text(
        "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True)), "utf-8"
    )
    return folder.parent


def mark_with(folder, *words):
    given = ["check", folder / "towns.csv", "--rate", 0.01, "--trace", folder, *words]
    return main.main([*map(str, given)])


def test_a_gradebook_has_a_row_for_each_file(folder, capsys):
    for _ in range(2):  # the second time, the gradebook is among the files
        assert mark_with(folder, "--gradebook", folder / "marks.csv") == 0
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert {name: (row["verdict"], row["mistake"]) for name, row in rows.items()} == {
        "ana.txt": ("match", ""),
        "'=1+1.txt": ("mistake", "wrong-sign"),
        "./0071": ("mistake", "wrong-sign"),
        "Zoë, late/output.txt": ("mistake", "sequential-update"),
        "dan.csv": ("unknown", ""),
        "photo.png": ("unreadable", ""),
        "empty.txt": ("unreadable", ""),
        "eve.py": ("unreadable", ""),
    }
    assert rows["./0071"]["same_result"] == "2"
    assert "θ₁ is worked out after θ₀" in rows["Zoë, late/output.txt"]["feedback"]
    assert "is a program" in rows["eve.py"]["feedback"]
    assert "    2  wrong-sign" in capsys.readouterr().out
    assert not (folder.parent / "ran").exists()


def test_each_file_gets_the_result_that_it_gets_alone(folder, capsys):
    assert mark_with(folder, "--json") == 0
    report = json.loads(capsys.readouterr().out)
    files = {each.pop("file"): each for each in report["files"]}
    for name, bug in HANDED_IN.items():
        alone = check(towns(), as_csv(descend(5, bug))).as_json()
        assert files[name] == json.loads(json.dumps(alone))
    assert [*report["tally"].items()][:2] == [("unreadable", 3), ("wrong-sign", 2)]


@pytest.mark.parametrize("name", ["dan.csv", "towns.csv"])
def test_a_gradebook_never_replaces_an_input(folder, capsys, name):
    before = (folder / name).read_bytes()
    assert mark_with(folder, "--gradebook", folder / name) != 0
    assert "Choose another name" in capsys.readouterr().err
    assert (folder / name).read_bytes() == before


def test_refusals_and_cancelling(folder, monkeypatch):
    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        marking.mark(towns(), folder, progress=cancel)
    with pytest.raises(InputError, match="no files"):
        marking.mark(towns(), folder, leave_out=lambda path: True)
    with pytest.raises(InputError, match="no such"):
        marking.mark(towns(), folder / "missing")
    monkeypatch.setattr(marking, "MAX_FILES", 3)
    with pytest.raises(InputError, match="more than 3 files"):
        marking.mark(towns(), folder)
