"""A class's marks as CSV."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.marking import COLUMNS, Marks, is_gradebook
from descent_lab.engine.files.atomic import check_writable, refuse_to_overwrite, writing
from descent_lab.engine.files.data_file import as_spreadsheet_text

_ENDING = re.compile(r"\.[^\W\d]\w*$")


def check_gradebook(path: Path, marked: Path, sources: Iterable[Path | None] = ()) -> None:
    """Refuses a name that can't be written, or that is a student's file."""
    refuse_to_overwrite(path, sources)
    check_writable(path)
    if path.exists() and path.resolve().is_relative_to(marked.resolve()) and not is_gradebook(path):
        raise InputError(f"{path.name} is one of the files to mark. Choose another name.")


def write_gradebook(path: Path, marks: Marks) -> None:
    tally = marks.tally()
    with writing(path, "utf-8-sig") as file:  # without the mark, Excel garbles θ
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        for mark in marks:
            # With no ending, a name such as 0071 or 3-4 would become a number or a date.
            name = mark.name if _ENDING.search(mark.name) else f"./{mark.name}"
            texts = {"file": name, "feedback": mark.feedback.replace("\n", " ")}
            cells = {title: as_spreadsheet_text(text) for title, text in texts.items()}
            writer.writerow(mark.report | cells | {"same_result": tally[mark.result]})
