"""Earlier settings and data, to go back to."""

from descent_lab.engine.settings.settings import Settings

_MOST_STEPS = 200
_MOST_CELLS = 20_000_000  # an edit copies columns, so large tables get a shorter memory


class UndoStack:
    """The settings before and after those in force."""

    def __init__(self) -> None:
        self.earlier: list[Settings] = []
        self.later: list[Settings] = []

    def record(self, replaced: Settings) -> None:
        if replaced not in self.earlier[-1:]:
            self.earlier.append(replaced)
        self.later.clear()
        cells = len(replaced.table) * len(replaced.table.columns) if replaced.table else 0
        del self.earlier[: -min(_MOST_STEPS, max(3, _MOST_CELLS // (cells + 1)))]

    def went_back(self, replaced: Settings) -> None:
        self.earlier.pop()
        self.later.append(replaced)

    def went_forward(self, replaced: Settings) -> None:
        self.later.pop()
        self.earlier.append(replaced)
