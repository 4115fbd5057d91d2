"""The built-in pow with a modulus."""

from typing import Any

from ferrule._intrinsics import cast, require, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INTEGRAL, UINT64, Impl, are_scalars, promote

# These helpers take and give uint64 residues of `m`, and never overflow.


@register_jitable
def _plus(x: Any, y: Any, m: Any) -> Any:
    return select(x >= m - y, x - (m - y), x + y)


@register_jitable
def _negated(x: Any, m: Any) -> Any:
    return select(x == 0, x, m - x)


@register_jitable
def _times(x: Any, y: Any, m: Any) -> Any:
    if m <= 1 << 32:
        return x * y % m
    product = cast(0, UINT64)
    while y:
        product = select(y & 1, _plus(product, x, m), product)
        x, y = _plus(x, x, m), y >> 1
    return product


@register_jitable
def _inverse(x: Any, m: Any) -> Any:
    remainder, factor, next_factor = m, cast(0, UINT64), cast(1, UINT64) % m
    while x:
        step = _negated(_times(next_factor, remainder // x, m), m)
        factor, next_factor = next_factor, _plus(factor, step, m)
        remainder, x = x, remainder % x
    require(remainder == 1, ValueError, "base is not invertible for the given modulus")
    return factor


@register_jitable
def _magnitude(n: Any) -> Any:
    bits = cast(n, UINT64)
    return select(n < 0, cast(~bits + 1, UINT64), bits)


@overload(pow)
def _pow(base: Any, exp: Any, mod: Any = None) -> Impl:
    if not are_scalars(INTEGRAL, base, exp, mod):
        return None
    dtype = promote(mod)

    def power(base: Any, exp: Any, mod: Any = None) -> Any:
        require(mod != 0, ValueError, "pow() 3rd argument cannot be 0")
        m, count = _magnitude(mod), _magnitude(exp)
        x, result = _magnitude(base) % m, cast(1, UINT64) % m
        x = _negated(x, m) if base < 0 else x
        x = _inverse(x, m) if exp < 0 else x
        while count:
            result = _times(result, x, m) if count & 1 else result
            x, count = _times(x, x, m), count >> 1
        return cast(result - m if mod < 0 and result else result, dtype)

    return power
