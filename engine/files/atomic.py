"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from descent_lab.engine.base.errors import InputError


def refuse_to_overwrite(path: Path, inputs: Iterable[Path | None]) -> None:
    for source in inputs:
        with suppress(OSError):
            if source and path.samefile(source):
                raise InputError(f"{path.name} is the input file. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if all goes well."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{os.urandom(6).hex()}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Can't write {path}: it is not an ordinary file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Can't write {path}: it is read-only.")
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file
