"""Bytes to text."""

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.formats import NOT_TEXT

# A table has too few words to judge an encoding by: left to itself, charset-normalizer takes
# UTF-8 prices for Cyrillic or for noise. So it chooses from these, by which can decode the bytes.
# ASCII is left to UTF-8, since the library would copy a large file twice more to confirm it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "cp1252", "latin_1"]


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
