"""How large a dataset may be."""

from runner.errors import UserError

MAX_VALUES = 500_000_000  # 4 GB as float64
MAX_BYTES = 8_000_000_000


def check_values(count: int, what: str = "it") -> None:
    if count > MAX_VALUES:
        raise UserError(
            f"{what} holds more than the limit of {MAX_VALUES:,} values (rows times columns). "
            "Save fewer rows or columns."
        )


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise UserError(
            f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB of uncompressed text. "
            "Save fewer rows or columns."
        )
