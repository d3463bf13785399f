"""What the user can say about how a file is written."""

from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError

SEPARATORS = ("comma", "semicolon", "tab", "pipe", "spaces")
DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None gets worked out from the file."""

    sheet: str | None = None  # a name, or a number from 1
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None  # the line of the column names, from 1; 0 when there is none
    dates: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        choices = {"separator": SEPARATORS, "decimal": DECIMALS, "dates": DATE_ORDERS}
        for field, allowed in choices.items():
            value = getattr(self, field)
            if value is not None and value not in allowed:
                raise InputError(
                    f"--{field} must be one of {', '.join(allowed)}, not {value!r}.", field
                )
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise InputError(
                f"--header must be a line number, or 0 for no header, not {self.header!r}.",
                "header",
            )
        if self.sheet is not None and not isinstance(self.sheet, str):
            raise InputError(f"--sheet must be given as text, not {self.sheet!r}.", "sheet")
        if self.encoding is not None:
            try:
                "x".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"--encoding must name an encoding, such as utf-8 or cp1252, "
                    f"not {self.encoding!r}.",
                    "encoding",
                ) from None
