"""Elementary functions of a complex128, with C's branch cuts and signed zeros.

The inverse functions use Kahan's formulas, which do not cancel near the cuts.
"""

from math import inf, log, nan, pi
from typing import Any

from ferrule._intrinsics import math, select
from ferrule.prelude.common import jitable

_LN2, _LN10 = log(2), log(10)
# Outside these, a square overflows or vanishes.
_HUGE, _TINY = 1e150, 1e-150
_LARGEST_EXPONENT = 709.0


@jitable
def _times(a: float, b: float) -> float:
    """Multiply, with zero winning over inf and nan."""
    zero = math("copysign", 0.0, a) * math("copysign", 1.0, b)
    return select((a == 0) | (b == 0), zero, a * b)


@jitable
def _turned(z: complex) -> complex:
    return complex(-z.imag, z.real)


@jitable
def _turned_back(z: complex) -> complex:
    return complex(z.imag, -z.real)


@jitable
def _is_huge(z: complex) -> bool:
    return (abs(z.real) > _HUGE) | (abs(z.imag) > _HUGE)


@jitable
def _ellipse(a: float, b: float, angle: float) -> complex:
    """Give a cos(angle) + i b sin(angle). What is infinite stays so at any angle."""
    real = select((abs(a) == inf) & (not abs(angle) < inf), a, _times(a, math("cos", angle)))
    return complex(real, _times(b, math("sin", angle)))


@jitable
def _split_exponent(x: float) -> tuple[float, float]:
    """Give y and a factor whose product with exp(|y|) is exp(|x|), neither overflowing early."""
    is_large = abs(x) > _LARGEST_EXPONENT
    return select(is_large, x / 2, x), math("exp", select(is_large, abs(x) / 2, 0.0))


@jitable
def _scaled(z: complex, factor: float) -> complex:
    return complex(_times(z.real, factor), _times(z.imag, factor))


def rect(r: float, phi: float) -> complex:
    return _ellipse(r, r, phi)


@jitable
def sqrt(z: complex) -> complex:
    is_tiny = (abs(z.real) < _TINY) & (abs(z.imag) < _TINY)
    root_scale = select(_is_huge(z), 0.5, select(is_tiny, 2.0**54, 1.0))
    x, y = abs(z.real) * root_scale * root_scale, z.imag * root_scale * root_scale
    large = math("sqrt", (x + math("hypot", x, y)) / 2) / root_scale
    small = select(large == 0, 0.0, abs(z.imag) / (2 * large))
    large, small = select(abs(y) == inf, (inf, inf), (large, small))
    real, imag = select(z.real >= 0, (large, small), (small, large))
    return complex(real, math("copysign", imag, z.imag))


@jitable
def exp(z: complex) -> complex:
    is_large = z.real > _LARGEST_EXPONENT
    radius = math("exp", select(is_large, z.real / 2, z.real))
    return _scaled(_ellipse(radius, radius, z.imag), select(is_large, radius, 1.0))


def exp2(z: complex) -> complex:
    return exp(complex(z.real * _LN2, z.imag * _LN2))


def expm1(z: complex) -> complex:
    half_sine = math("sin", z.imag / 2)
    real = math("expm1", z.real) * math("cos", z.imag) - 2 * half_sine * half_sine
    return complex(real, math("exp", z.real) * math("sin", z.imag))


@jitable
def _log_abs(z: complex) -> float:
    large, small = select(abs(z.real) < abs(z.imag), (z.imag, z.real), (z.real, z.imag))
    if 0.7 < abs(large) < 1.5:
        return math("log1p", (large - 1) * (large + 1) + small * small) / 2
    scale = select(_is_huge(z), 0.5, select(abs(large) < _TINY, 2.0**54, 1.0))
    return math("log", math("hypot", large * scale, small * scale)) - math("log", scale)


@jitable
def natural_log(z: complex) -> complex:
    return complex(_log_abs(z), math("atan2", z.imag, z.real))


def log2(z: complex) -> complex:
    return _scaled(natural_log(z), 1 / _LN2)


def log10(z: complex) -> complex:
    return _scaled(natural_log(z), 1 / _LN10)


def log1p(z: complex) -> complex:
    return natural_log(complex(z.real + 1, z.imag))


@jitable
def sinh(z: complex) -> complex:
    x, factor = _split_exponent(z.real)
    return _scaled(_ellipse(math("sinh", x), math("cosh", x), z.imag), factor)


@jitable
def cosh(z: complex) -> complex:
    x, factor = _split_exponent(z.real)
    return _scaled(_ellipse(math("cosh", x), math("sinh", x), z.imag), factor)


@jitable
def tanh(z: complex) -> complex:
    x, y = z.real, z.imag
    if (abs(x) > 22) & ((abs(y) < inf) | (abs(x) == inf)):
        imag = _times(4 * math("sin", y) * math("cos", y), math("exp", -2 * abs(x)))
        return complex(math("copysign", 1.0, x), imag)
    tangent, sine = math("tan", y), math("sinh", x)
    secant_squared = 1 + tangent * tangent
    scale = 1 + secant_squared * sine * sine
    real = secant_squared * math("sqrt", 1 + sine * sine) * sine / scale
    return complex(select(x == 0, x, real), select(y == 0, y, tangent / scale))


@jitable
def asinh(z: complex) -> complex:
    x, y = z.real, z.imag
    if _is_huge(z):
        return complex(math("copysign", _log_abs(z) + _LN2, x), math("atan2", y, abs(x)))
    a, b = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    imag = math("atan2", y, a.real * b.real - a.imag * b.imag)
    return complex(math("asinh", a.real * b.imag - b.real * a.imag), select(y == 0, y, imag))


@jitable
def acosh(z: complex) -> complex:
    x, y = z.real, z.imag
    if _is_huge(z):
        return complex(_log_abs(z) + _LN2, math("atan2", y, x))
    a, b = sqrt(complex(x - 1, y)), sqrt(complex(x + 1, y))
    imag = select(x == 0, math("copysign", pi / 2, y), 2 * math("atan2", a.imag, b.real))
    return complex(math("asinh", a.real * b.real + a.imag * b.imag), imag)


@jitable
def atanh(z: complex) -> complex:
    x, y = abs(z.real), z.imag
    if _is_huge(z):
        half = math("hypot", x / 2, y / 2)
        real = select(half == inf, 0.0, x / 4 / half / half)
        imag = select((y != y) | (half != half), nan, math("copysign", pi / 2, y))
    elif (x == 1) & (abs(y) < _TINY):
        real = (_LN2 - math("log", abs(y))) / 2
        imag = select(y == 0, y, math("copysign", pi / 4, y))
    else:
        real = select(x == 0, x, math("log1p", 4 * x / ((1 - x) * (1 - x) + y * y)) / 4)
        imag = math("atan2", 2 * y, (1 - x) * (1 + x) - y * y) / 2
    return complex(math("copysign", real, z.real), imag)


def acos(z: complex) -> complex:
    w = acosh(z)
    return complex(abs(w.imag), -math("copysign", w.real, z.imag))


# By the name of the real function in FR_MATH.
FUNCTIONS: dict[str, Any] = {
    "sqrt": sqrt,
    "exp": exp,
    "exp2": exp2,
    "expm1": expm1,
    "log": natural_log,
    "log2": log2,
    "log10": log10,
    "log1p": log1p,
    "sinh": sinh,
    "cosh": cosh,
    "tanh": tanh,
    "asinh": asinh,
    "acosh": acosh,
    "atanh": atanh,
    "sin": lambda z: _turned_back(sinh(_turned(z))),
    "cos": lambda z: cosh(_turned(z)),
    "tan": lambda z: _turned_back(tanh(_turned(z))),
    "asin": lambda z: _turned_back(asinh(_turned(z))),
    "acos": acos,
    "atan": lambda z: _turned_back(atanh(_turned(z))),
}
