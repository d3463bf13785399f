"""Writes a file whole or not at all."""

import os
import shutil
import stat
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from descent_lab.engine.base.errors import InputError


def full_name(path: Path) -> str:
    """The same for every path to one file, which need not exist yet."""
    name = os.path.realpath(path)
    # Windows and macOS do not tell "É" from "é".
    return name if sys.platform == "linux" else unicodedata.normalize("NFC", name).lower()


def same_file(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return full_name(one) == full_name(other)


def refuse_to_overwrite(path: Path, inputs: Iterable[Path | None]) -> None:
    for source in inputs:
        with suppress(OSError):
            if source and path.samefile(source):
                raise InputError(f"{path.name} is the input file. Choose another name.")


def check_writable(path: Path) -> None:
    """Raise now what writing would raise later, but for running out of room."""
    with _scratch_beside(path):
        pass


@contextmanager
def _scratch_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """A new empty file, and the file that `path` leads to. An OSError becomes a message."""
    scratch = None
    try:
        target = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise InputError(f"Can't write {path}: it is not an ordinary file.")
            if not os.access(target, os.W_OK):
                raise InputError(f"Can't write {path}: it is read-only.")
        if not target.parent.is_dir():
            raise InputError(f"Can't write {path}: there is no such folder.")
        scratch = target.parent / f".{os.urandom(6).hex()}.tmp"
        scratch.touch(exist_ok=False)
        yield scratch, target
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            if scratch:
                scratch.unlink()


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if all goes well."""
    with _scratch_beside(path) as (scratch, target):
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # there may be no old file, and some disks have no permissions
            shutil.copymode(target, scratch)
        scratch.replace(target)


def write_bytes(path: Path, contents: bytes) -> None:
    """Libraries draw into memory, not a file: some say nothing when the disk is full."""
    with _replacing(path) as scratch:
        scratch.write_bytes(contents)


@contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with (
        _replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file
