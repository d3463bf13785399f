"""A run as a GIF."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from descent_lab.engine.files.atomic import write_bytes
from descent_lab.engine.session.session import Session
from descent_lab.gui.files.figure import Figure

_MOST_FRAMES = 64
_FRAME_MS, _FIRST_MS, _LAST_MS = 120, 700, 2000


def frame_steps(last: int) -> list[int]:
    """Every step of a short run. A long one speeds up as it goes, since most happens early."""
    if last < _MOST_FRAMES:
        return list(range(last + 1))
    single = _MOST_FRAMES // 3
    rest = np.geomspace(single, last, _MOST_FRAMES - single).round().astype(int)
    return sorted({*range(single), *rest.tolist()})


class Animation:
    """Frames of one figure, whose axes are those of the last step throughout."""

    def __init__(self, figure: Figure, session: Session, last: int) -> None:
        """`session` has been computed as far as `last`, and its cursor is ours to move."""
        self._figure, self._session, self._steps = figure, session, frame_steps(last)
        self._frames: list[Image.Image] = []

    def draw(self) -> Iterator[float]:
        """One frame at a time, yielding the share done."""
        try:
            self._session.advance(self._steps[-1])
            self._figure.present(self._session.snapshot())
            self._figure.hold_still()
            for done, step in enumerate(self._steps, 1):
                self._session.advance(step)
                self._figure.present(self._session.snapshot())
                image = self._figure.image(scale=1)
                size = image.width(), image.height()
                frame = Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "BGRX")
                self._frames.append(frame)
                yield done / len(self._steps)
        finally:
            self._figure.close()

    def save(self, path: Path) -> None:
        # A palette for each frame: mapping onto a shared one turns white slightly grey.
        first, *rest = (frame.quantize(255, Image.Quantize.MEDIANCUT) for frame in self._frames)
        durations = [_FIRST_MS, *[_FRAME_MS] * len(rest)]
        durations[-1] = _LAST_MS
        with BytesIO() as contents:
            first.save(
                contents,
                "GIF",
                save_all=True,
                append_images=rest,
                duration=durations if rest else _LAST_MS,
                loop=0,
                optimize=False,
            )
            write_bytes(path, contents.getvalue())
