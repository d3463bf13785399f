"""The progress of a long job, with its Cancel button."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QWidget

from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.widgets.basic import button, explain, row

_POLL_MS = 120  # so a job shorter than this never shows


class JobBar(QWidget):
    """Shows the latest job that is running."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.label, self.bar = QLabel(), QProgressBar()
        self.bar.setFixedWidth(100)
        self.bar.setTextVisible(False)
        explain(self.bar, "Progress")
        self.cancel = button(
            "Cancel", "Stop this job", lambda: jobs.abandon(*list(jobs.running)[-1:])
        )
        self.setLayout(row(self.label, self.bar, self.cancel, gap=8))
        self.hide()
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._show_progress)
        jobs.changed.connect(self._jobs_changed)

    def _jobs_changed(self) -> None:
        if not self._jobs.running:
            self._poll.stop()
            self.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        for job in list(self._jobs.running.values())[-1:]:
            self.label.setText(f"{job.label}…")
            self.bar.setValue(round(100 * job.fraction))
            self.show()
