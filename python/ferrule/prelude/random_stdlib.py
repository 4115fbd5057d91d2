"""The random module. `src/random/stdlib.c` draws the numbers."""

import random
from typing import Any

from ferrule._intrinsics import call_c, cast, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    REAL,
    UINT64,
    Function,
    Impl,
    absent,
    are_scalars,
    is_scalar,
)
from ferrule.prelude.random_words import take_53_bits, take_word


def _are(kinds: str, *arguments: Any) -> bool:
    """Omitted arguments pass."""
    return are_scalars(kinds, *(x for x in arguments if not isinstance(x, int | float | None)))


@register_jitable
def _source() -> int:
    return call_c("fr_stdlib_source", INT64)


@overload(random.seed)
def _seed(a: Any = None) -> Impl:
    if absent(a):
        return lambda a=None: call_c("fr_stdlib_unseed", None, _source())
    if not is_scalar(a, INTEGRAL):
        raise TypingError(f"the seed must be an integer or None, not {a}")

    def seed(a: Any = None) -> None:
        bits = cast(a, UINT64)
        call_c("fr_stdlib_seed", None, _source(), select(a < 0, cast(0, UINT64) - bits, bits))

    return seed


def _real() -> float:
    source = call_c("fr_stdlib_source", INT64)
    bits = take_53_bits(source)
    return bits * 2.0**-53 if bits >= 0 else call_c("fr_stdlib_random", FLOAT64, source)


overload(random.random)(lambda: _real)


@overload(random.getrandbits)
def _getrandbits(k: Any) -> Impl:
    def getrandbits(k: Any) -> Any:
        require(k >= 0, ValueError, "number of bits must be non-negative")
        require(k <= 64, OverflowError, "getrandbits() is limited to 64 bits")
        if (k > 0) & (k <= 32) and (word := take_word(_source())) >= 0:
            return cast(word >> 32 - k, UINT64)
        return call_c("fr_stdlib_getrandbits", UINT64, _source(), cast(k, UINT64))

    return getrandbits if _are(INTEGRAL, k) else None


@register_jitable
def _up_to(last: Any) -> int:
    return call_c("fr_stdlib_up_to", INT64, _source(), cast(last, UINT64))


@overload(random.randrange)
def _randrange(start: Any, stop: Any = None, step: Any = 1) -> Impl:
    if absent(stop):
        if isinstance(step, int) and _are(INTEGRAL, start):
            return lambda start, stop=None, step=1: random.randrange(0, start)
        return None

    def randrange(start: Any, stop: Any = None, step: Any = 1) -> int:
        require(step != 0, ValueError, "zero step for randrange()")
        first, end, stride = cast(start, INT64), cast(stop, INT64), cast(step, INT64)
        is_filled = select(stride > 0, start < stop, start > stop)
        require(is_filled, ValueError, "empty range in randrange({}, {})", start, stop)
        width = cast(select(stride > 0, end - first, first - end) - 1, UINT64)
        return first + stride * _up_to(width // cast(abs(stride), UINT64))

    return randrange if _are(INTEGRAL, start, stop, step) else None


@overload(random.randint)
def _randint(a: Any, b: Any) -> Impl:
    def randint(a: Any, b: Any) -> int:
        require(a <= b, ValueError, "empty range in randint({}, {})", a, b)
        return cast(a, INT64) + _up_to(cast(b, INT64) - cast(a, INT64))

    return randint if _are(INTEGRAL, a, b) else None


@overload(random.choice)
def _choice(seq: Any) -> Impl:
    def choice(seq: Any) -> Any:
        require(len(seq) > 0, IndexError, "Cannot choose from an empty sequence")
        return seq[_up_to(len(seq) - 1)]

    return choice


@overload(random.shuffle)
def _shuffle(x: Any) -> Impl:
    from ferrule.prelude.random_shuffles import shuffle_along

    return lambda x: shuffle_along(0, x, 0)


@register_jitable(prefer_literal=True)
def _draw(symbol: str, first: Any, second: Any) -> float:
    return call_c(symbol, FLOAT64, _source(), float(first), float(second))


@register_jitable
def _divisor(x: Any) -> float:
    require(x != 0, ZeroDivisionError, "float division by zero")
    return float(x)


@register_jitable
def _positive(x: Any) -> float:
    require(not x <= 0, ValueError, "gammavariate: alpha and beta must be > 0.0")
    return float(x)


@register_jitable
def _triangular(low: float, high: float, mode: Any) -> float:
    peak = 0.5 if mode is None else (mode - low) / (high - low)
    return call_c("fr_stdlib_triangular", FLOAT64, _source(), low, high, peak)


_DISTRIBUTIONS: dict[str, Function] = {
    "uniform": lambda a, b: _draw("fr_stdlib_uniform", a, b),
    "triangular": lambda low=0.0, high=1.0, mode=None: _triangular(float(low), float(high), mode),
    "gauss": lambda mu=0.0, sigma=1.0: _draw("fr_stdlib_gauss", mu, sigma),
    "normalvariate": lambda mu=0.0, sigma=1.0: _draw("fr_stdlib_normalvariate", mu, sigma),
    "lognormvariate": lambda mu, sigma: _draw("fr_stdlib_lognormvariate", mu, sigma),
    "vonmisesvariate": lambda mu, kappa: _draw("fr_stdlib_vonmisesvariate", mu, kappa),
    "expovariate": lambda lambd=1.0: call_c(
        "fr_stdlib_expovariate", FLOAT64, _source(), _divisor(lambd)
    ),
    "paretovariate": lambda alpha: call_c(
        "fr_stdlib_paretovariate", FLOAT64, _source(), _divisor(alpha)
    ),
    "weibullvariate": lambda alpha, beta: _draw("fr_stdlib_weibullvariate", alpha, _divisor(beta)),
    "gammavariate": lambda alpha, beta: _draw(
        "fr_stdlib_gammavariate", _positive(alpha), _positive(beta)
    ),
    "betavariate": lambda alpha, beta: _draw(
        "fr_stdlib_betavariate", _positive(alpha), _positive(beta)
    ),
}


def _define(name: str, draw: Function) -> None:
    @overload(getattr(random, name))
    def typer(*arguments: Any, **named: Any) -> Impl:
        given = [x for x in (*arguments, *named.values()) if not absent(x)]
        return draw if are_scalars(REAL, *given) else None


for _name, _function in _DISTRIBUTIONS.items():
    _define(_name, _function)
