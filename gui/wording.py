"""The reader's messages name command-line options. The window has controls for those."""

import re

_OPTION = re.compile(r"--(sheet|separator|decimal|dates|header|encoding)(?: ([\w-]*\w))?")


def in_the_preview(message: str) -> str:
    """For the dialog that has a box for each option."""
    return _OPTION.sub(
        lambda m: f"{m[1].capitalize()}: {m[2]}" if m[2] else f"the {m[1].capitalize()} box",
        message,
    )


def in_the_window(message: str) -> str:
    """For anywhere else, so it also says where those boxes are."""
    worded = in_the_preview(message)
    return worded if worded == message else f"{worded} See File ▸ Reread with options."
