"""Several actions together, after which the work must be as it was."""

import shutil

from PySide6.QtWidgets import QApplication

from descent_lab.gui.preferences import windows_folder
from tests.gui.walk.work import differences, parts_in


def _rest(walker):
    """Returns the work, with what was being typed applied. None if a dialog is in the way."""
    app = walker.app
    app.controller.jobs.cancel(*app.controller.jobs.running.keys() - {"settings"})
    app.controller.commit_and_pause()
    _wait(app)
    walker.record.after()
    is_free = not (
        QApplication.activeModalWidget() or app.session.blank or app.window.programs.path
    )
    return parts_in(app.session) if is_free else None


def _wait(app):
    for key in ("write", "open", "settings"):
        app.controller.jobs.wait_for(key)


def _assert_kept(walker, work, after):
    lost = differences(work, now := parts_in(walker.app.session))
    pairs = "\n".join(f"{work[name]}\n{now[name]}" for name in lost)
    assert not lost, f"lost after {after}: {sorted(lost)}\n{pairs}"


def undo_and_redo(walker):
    if (work := _rest(walker)) and walker.app.controller.snapshot.can_undo:
        walker.record.before("command undo")
        for name in ("undo", "redo"):
            walker.app.menu(name)
            _wait(walker.app)
        _assert_kept(walker, work | {"pins": parts_in(walker.app.session)["pins"]}, "Undo and Redo")


def save_and_reopen(walker):
    if work := _rest(walker):
        path = walker.folder / "written" / "round trip.descent"
        path.unlink(missing_ok=True)
        for name in ("save as", "open"):
            walker.system.next_path, session = path, walker.app.session
            walker.app.menu(name)
            _wait(walker.app)
        assert walker.app.session is not session, "what was just saved did not open"
        if session.stage is not None and walker.app.session.is_as_staged:
            return  # a lesson that holds no work opens at the stage that was last done
        _assert_kept(walker, work, "saving and reopening")


def crash_and_recover(walker):
    if not ((work := _rest(walker)) and walker.app.window.document.has_unsaved_work()):
        return
    autosave, kept = walker.app.window.autosave, walker.folder / "at the crash"
    for _ in range(2):  # the first may find an earlier copy still being written
        autosave._timer.timeout.emit()
        autosave._jobs.wait_for("")
    shutil.copytree(windows_folder(), kept, ignore=shutil.ignore_patterns("*.lock"))
    walker.close()
    shutil.rmtree(windows_folder())
    kept.rename(windows_folder())
    walker.answers = ["Open"]
    walker.launch()
    assert not walker.answers, "lost: no recovery was offered"
    walker.record.recovered()
    if not (work["lesson"]["stages"] and walker.app.session.is_as_staged):
        _assert_kept(walker, work, "recovery")
