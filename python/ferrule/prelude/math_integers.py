"""`math` on integers. Counts that do not fit in int64 raise OverflowError."""

import math as module
from typing import Any

from ferrule._intrinsics import cast, math, require, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    UINT64,
    Function,
    Impl,
    absent,
    are_scalars,
    promote,
)

_LARGEST = 2**63 - 1
_LARGEST_ROOT = 2**32 - 1


@register_jitable
def _magnitude(n: Any) -> Any:
    return select(n < 0, -cast(n, UINT64), cast(n, UINT64))


@register_jitable
def _gcd(a: Any, b: Any) -> Any:
    if (a == 0) | (b == 0):
        return a | b
    twos = math("trailing_zeros", a | b) & 63
    a >>= math("trailing_zeros", a) & 63
    while b:
        b >>= math("trailing_zeros", b) & 63
        a, b = min(a, b), max(a, b) - min(a, b)
    return a << twos


@register_jitable
def _lcm(a: Any, b: Any) -> Any:
    return a // _gcd(a, b) * b


def _define_divisors(function: Function, kernel: Function) -> None:
    @overload(function)
    def typer(a: Any, b: Any) -> Impl:
        if not are_scalars(INTEGRAL, a, b):
            return None
        dtype = promote(a, b)
        return lambda a, b: cast(kernel(_magnitude(a), _magnitude(b)), dtype)


_define_divisors(module.gcd, _gcd)
_define_divisors(module.lcm, _lcm)


@overload(module.isqrt)
def _isqrt(n: Any) -> Impl:
    def isqrt(n: Any) -> int:
        require(n >= 0, ValueError, "isqrt() argument must be nonnegative")
        root = cast(min(math("sqrt", cast(n, FLOAT64)), _LARGEST_ROOT), UINT64)
        return cast(root, INT64) - (root * root > n)

    return isqrt if are_scalars(INTEGRAL, n) else None


@register_jitable
def _times(a: int, b: int) -> int:
    require(a <= _LARGEST // b, OverflowError, "the result does not fit in int64")
    return a * b


@register_jitable
def _counts(n: Any, k: Any) -> tuple[int, int]:
    require((n >= 0) & (k >= 0), ValueError, "arguments must be non-negative integers")
    require((n <= _LARGEST) & (k <= _LARGEST), OverflowError, "an argument does not fit in int64")
    return cast(n, INT64), cast(k, INT64)


def _perm_of(n: Any, k: Any = None) -> int:
    total, chosen = _counts(n, k)
    if chosen > total:
        return 0
    ways = 1
    for i in range(chosen):
        ways = _times(ways, total - i)
    return ways


def _comb_of(n: Any, k: Any) -> int:
    total, chosen = _counts(n, k)
    if chosen > total:
        return 0
    ways = 1
    for i in range(min(chosen, total - chosen)):
        # Dividing first keeps each step within the size of the result.
        shared = module.gcd(ways, i + 1)
        ways = _times(ways // shared, (total - i) // ((i + 1) // shared))
    return ways


@overload(module.perm)
def _perm(n: Any, k: Any = None) -> Impl:
    if absent(k):
        return (lambda n, k=None: module.perm(n, n)) if are_scalars(INTEGRAL, n) else None
    return _perm_of if are_scalars(INTEGRAL, n, k) else None


@overload(module.comb)
def _comb(n: Any, k: Any) -> Impl:
    return _comb_of if are_scalars(INTEGRAL, n, k) else None


@overload(module.factorial)
def _factorial(n: Any) -> Impl:
    return (lambda n: module.perm(n, n)) if are_scalars(INTEGRAL, n) else None
