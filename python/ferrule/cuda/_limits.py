"""What a device allows a launch."""

from typing import NamedTuple

Dim3 = tuple[int, ...]

WARP_SIZE = 32


class Limits(NamedTuple):
    """The defaults hold for every supported GPU."""

    block_threads: int = 1024
    block: Dim3 = (1024, 1024, 64)
    grid: Dim3 = (2**31 - 1, 65535, 65535)
    static_shared_bytes: int = 48 << 10
    shared_bytes: int = 48 << 10  # static and dynamic together
    block_registers: int = 64 << 10


def require(name: str, count: int, what: str, limit: int, owner: str = "the device's") -> None:
    if count > limit:
        raise ValueError(
            f"{name}() is launched with {count} {what}, "
            f"{count - limit} more than {owner} limit of {limit}"
        )


def round_up(amount: int, unit: int) -> int:
    return -(-amount // unit) * unit
