"""How much data is read before a file is refused."""

from descent_lab.engine.base.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000


def check_bytes(count: int, state: str = "") -> None:
    if count > MAX_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_BYTES // 10**6} MB{state}.")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"It has more rows than the limit of {MAX_ROWS // 10**6} million.")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"It has more columns than the limit of {MAX_COLUMNS:,}.")
