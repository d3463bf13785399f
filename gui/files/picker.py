"""Asks for file names."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from descent_lab.gui.files.question import Answer, ask


def pick_to_open(parent: QWidget, title: str, folder: Path) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(folder))[0]]


def pick_to_save(
    parent: QWidget,
    title: str,
    suggested: Path,
    kinds: Mapping[str, str],
    check: Callable[[Path], None],
) -> Path | None:
    """`kinds` names each ending. `check` may refuse a name before any question is asked of it."""
    while path := _pick_name(parent, title, suggested, kinds):
        check(path)
        if not os.path.lexists(path):
            return path
        question = f"“{path.name}” already exists. Replace it?"
        if ask(parent, question, {Answer.Yes: "Replace", Answer.No: ""}, Answer.No) == Answer.Yes:
            return path
        suggested = path
    return None


def _pick_name(
    parent: QWidget, title: str, suggested: Path, kinds: Mapping[str, str]
) -> Path | None:
    """Always with one of the endings. To the dialog, "rate 0.01" has one already."""
    suffixes = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(parent, title, str(suggested.parent), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # it lacks the final name
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.selectFile(suggested.name)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    if path and path.suffix.lower() not in kinds:
        suffix = suffixes.get(dialog.selectedNameFilter(), next(iter(kinds)))
        path = path.with_name(path.name.removesuffix(".") + suffix)
    dialog.deleteLater()
    return path
