"""A diagnosis in full."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialogButtonBox, QFrame, QTextBrowser, QWidget

from descent_lab.engine.base.numerals import with_powers
from descent_lab.engine.diagnosis.diagnose import Diagnosis
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.widgets.basic import explain, paragraphs


class FindingsDialog(Dialog):
    """Each finding, with a button for each cure."""

    def __init__(
        self, diagnosis: Diagnosis, apply_cure: Callable[[Cure], None], parent: QWidget
    ) -> None:
        super().__init__("Why?", parent, asks=False)
        self.text = QTextBrowser()
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.document().setDocumentMargin(0)
        explain(self.text, "Findings")
        self.text.setHtml(
            "".join(
                paragraphs(with_powers(found.detail), with_powers(found.headline))
                for found in diagnosis.findings
            )
        )
        cures = {found.cure.label: found.cure for found in diagnosis.findings if found.cure}
        for label, cure in cures.items():
            offer = self.buttons.addButton(
                with_powers(label).replace("&", "&&"), QDialogButtonBox.ButtonRole.ActionRole
            )
            offer.clicked.connect(self.accept)
            offer.clicked.connect(partial(lambda cure, *_: apply_cure(cure), cure))
        self.arrange(self.text, lines=(38, 20))
