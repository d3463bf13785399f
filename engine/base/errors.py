"""The errors that are the user's to see."""


class InputError(Exception):
    """Bad input, with a message that names the cause.

    `field` is the setting at fault, so that the window can flag the right control.
    """

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Cancelled(Exception):
    """Raised by a progress callback to abandon a long job."""


def describe(error: OSError) -> str:
    """What the system refused, as a sentence."""
    cause = str(error.strerror or error).rstrip(".")
    return f"Can't use {error.filename}: {cause}." if error.filename else f"{cause}."
