"""Telling a file's format from its contents, so that only plain tables reach the text reader."""

import io
import re
import zipfile
from typing import Literal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.limits import check_bytes

Format = Literal["workbook", "MATLAB", "numpy", "ARFF", "JSON", "text"]

_SAVE = "Save the data as CSV or xlsx."
NOT_TEXT = f"It is a binary file, not text or a workbook. {_SAVE}"

_REFUSED_BINARY = {
    "a PDF document": rb"%PDF-",
    "an Excel 2, 3 or 4 worksheet": rb"\x09[\x00\x02\x04][\x04\x06]\x00",
    "a Python pickle": rb"\x80[\x02-\x05][\x95(\]}cX]|\([dl]p0\r?\n|c[\w.]+\r?\n\w+\r?\np0\r?\n",
    "a MATLAB 7.3 or HDF5 file": rb"MATLAB 7\.3 MAT-file|\x89HDF",
    "a Parquet or Feather file": rb"PAR1\x15|ARROW1\0",
    "an SQLite database": rb"SQLite format 3\0",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>",
    "an R data file": rb"RD[AX][23]\n",
    "compressed (gzip, bzip2, xz, 7z or RAR)": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a",
}
_REFUSED_TEXT = {
    "a rich-text document": r"\A\{\\rtf",
    # A header such as <DATE>,<OPEN> has no closing tag, and no tag on a line of its own.
    "a web page or XML": r"(?i)\A<(?:[?!][-\w]|html|table|\w[^<>]*+>\s*\n\s*+<|(?s:.*)</\S+>\Z)",
    "LaTeX": r"(?m)^[ \t]*+\\(?:documentclass|begin\{|hline|toprule)|&[^&\n]*\\\\[ \t]*\r?$",
    "YAML": r"(?m)^ *+- \w++: \S++\r?\n +\w++: \S++\r?\n(?: ++\w++: .*+\n)*+ *+- \w++: ",
    "a sparse LIBSVM or Matrix Market file": (
        r"\A%%MatrixMarket|\A[-+.\d]++(?: \d++:[-+.\de]++)*? \d++:(?!\d\d\b)[-.\d]"
    ),
    "an Octave file of several variables": r"(?m)^# name: .*+\n# type: (?s:.*?)^# name: ",
    "a SYLK or DIF spreadsheet": r"\AID;P[A-Z;]*+\r?\n[A-Z];|\ATABLE\r?\n0,1\r?\n",
}
_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
# Comments and a code fence, around JSON that was copied from a page.
JSON_WRAPPING = re.compile(r"(?:\s*+(?://|```).*+)*+\s*+")
_JSON = re.compile(JSON_WRAPPING.pattern + r"""(?:\{\s*+["']|\[\s*+[\[{])""")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_OPENING = 4096


def binary_format(data: bytes) -> Format:
    """The format that these bytes begin; "text" if they are to be decoded."""
    for name, signature in _REFUSED_BINARY.items():
        if re.match(signature, data[:200]):
            raise _refusal(name)
    if data.startswith(b"PK\x03\x04"):
        return _zip_format(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if data.startswith(b"MATLAB 5.0 MAT-file"):
        return "MATLAB"
    return "numpy" if data.startswith(b"\x93NUMPY") else "text"


def text_format(text: str) -> Format:
    opening = text[:_OPENING]
    if len(_CONTROL.findall(opening)) > len(opening) / 50 or opening.count("\0") > len(opening) / 2:
        raise InputError(NOT_TEXT)
    if _ARFF.match(text):
        return "ARFF"
    if _JSON.match(opening):
        return "JSON"
    ends = opening + text[max(_OPENING, len(text) - 100) :]
    for name, pattern in _REFUSED_TEXT.items():
        if re.search(pattern, ends.strip()):
            raise _refusal(name)
    return "text"


def _zip_format(data: bytes) -> Format:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return "workbook"  # whose reader reports the damage
    check_bytes(sum(member.file_size for member in members), " once unpacked")
    names = [member.filename for member in members]
    if all(name.endswith(".npy") for name in names):
        return "numpy"
    if "content.xml" in names or any(name.lower().startswith("xl") for name in names):
        return "workbook"
    if "word/document.xml" in names:
        raise _refusal("a Word document")
    if any(name.endswith(".iwa") for name in names):
        raise _refusal("an Apple Numbers document")
    raise InputError("It is a zip archive. Unpack it, and open the data file that is inside.")


def _refusal(name: str) -> InputError:
    return InputError(f"It is {name}, which is not read. {_SAVE}")
