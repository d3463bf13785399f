"""Bytes to text."""

from engine.errors import InputError

NOT_TEXT = "It is a binary file, not text or a workbook. Save the data as CSV or xlsx."

# What spreadsheets and editors save. A table has too few words to tell rarer ones apart.
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"),
]


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except ValueError:
            raise InputError(f"It is not written in {encoding}.", "encoding") from None

    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{NOT_TEXT} If it is text, name its encoding with --encoding.")
    return str(match), match.encoding
