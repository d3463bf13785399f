"""Bytes to text."""

from descent_lab.engine.base.errors import InputError

NOT_TEXT = "It is a binary file, not text or a workbook. Save the data as CSV or xlsx."

# A table has too few words to judge an encoding by: given the whole file and every encoding,
# charset-normalizer takes UTF-8 prices for Cyrillic or for noise. So it gets next to nothing to
# judge, and a short list in which the one that can decode the bytes is nearly always right.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "gb2312", "cp1252", "latin_1"]


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except ValueError:
            raise InputError(f"It is not written in {encoding}.", "encoding") from None

    from charset_normalizer import from_bytes

    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(NOT_TEXT)
    return str(match), match.encoding
