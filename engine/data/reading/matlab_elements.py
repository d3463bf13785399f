"""Finds the damage to a MATLAB file on which SciPy would crash the whole process."""

import math
import struct
import zlib
from typing import Any

from descent_lab.engine.data.reading.limits import MAX_BYTES, check_bytes

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}  # of numbers and of text
# By a matrix's class, its elements: flags, shape, name and values, and two more if it is sparse.
_PARTS = {**dict.fromkeys(range(4, 16), 4), 5: 6}
_CONTAINERS = (1, 2, 3)  # the classes cell, struct and object
_COMPLEX = 0x800


def check_elements(data: bytes) -> None:
    """Raises ValueError if it is damaged, and InputError if it unpacks to too much."""
    order, unpacked = "<" if data[_HEADER - 2 : _HEADER] == b"IM" else ">", 0

    def types_in(body: memoryview) -> list[int]:
        nonlocal unpacked
        found, at = [], 0
        while at + 8 <= len(body):
            kind, size = struct.unpack_from(f"{order}II", body, at)
            if kind >> 16:  # four bytes or fewer, which share the tag
                kind, size = kind & 0xFFFF, 0
            inside = body[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
            if kind == _COMPRESSED:
                whole = zlib.decompressobj().decompress(inside, MAX_BYTES + 1)
                unpacked += len(whole)
                check_bytes(unpacked, " once unpacked")
                types_in(memoryview(whole))
            elif kind == _MATRIX and size:
                check_matrix(inside)
            _require(kind in (*_TYPES, _MATRIX, _COMPRESSED))
            found.append(kind)
        return found

    def check_matrix(body: memoryview) -> None:
        flags, _, shape_type, shape_bytes = struct.unpack_from(f"{order}4I", body, 8)
        kind, parts = flags & 0xFF, types_in(body)
        if kind in _CONTAINERS:
            shape = struct.unpack_from(f"{order}{shape_bytes // 4}I", body, 24)
            _require(math.prod(shape) <= len(body))
        elif kind in _PARTS:
            _require(shape_type in _TYPES and shape_bytes >= 8 and _TYPES.issuperset(parts))
            _require(len(parts) >= _PARTS[kind] + bool(flags & _COMPLEX))

    types_in(memoryview(data)[_HEADER:])


def check_indices(sparse: Any) -> None:
    sparse.check_format()
    _require(bool((sparse.indptr[:-1] <= sparse.indptr[1:]).all()))  # it skips this if all are 0


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError("it is damaged")
