"""The dtypes of generated programs, and the pairs that promote as they do in NumPy."""

from functools import cache
from itertools import product

import numpy as np

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float32", "float64")
ALL = ("bool", *INTEGERS, *FLOATS)


@cache
def promoted(left: str, right: str, is_weak: bool) -> str | None:
    """Give NumPy's common dtype, or None where the compiled language has another."""
    result, pair = np.result_type(left, right).name, {left, right}
    if result == "float64" and "float64" not in pair:
        return result if is_weak and "float32" in pair else None
    return result


@cache
def pairs_giving(result: str, among: tuple[str, ...], is_weak: bool) -> list[tuple[str, str]]:
    pairs = product(dict.fromkeys((result, *among)), repeat=2)
    return [pair for pair in pairs if promoted(*pair, is_weak) == result]


def sum_of(dtype: str) -> str:
    return dtype if dtype in FLOATS else "uint64" if dtype in UNSIGNED else "int64"
