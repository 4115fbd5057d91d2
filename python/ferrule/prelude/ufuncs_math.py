"""Ufuncs for the elementary functions."""

import math as module
from typing import Any

from ferrule._intrinsics import cast, math, select
from ferrule.extending import overload
from ferrule.prelude.common import COMPLEX128, Function, Impl, jitable, like
from ferrule.prelude.ufunc import define, floating

_LN2 = module.log(2)


def _complex_function(name: str, z: Any) -> Any:
    """Apply the complex form of the literal `name`, whose module real programs never load."""


@overload(_complex_function, prefer_literal=True)
def _load_complex_function(name: Any, z: Any) -> Impl:
    from ferrule.prelude.complex_math import FUNCTIONS

    function = jitable(FUNCTIONS[name.literal_value])
    return lambda name, z: function(cast(z, COMPLEX128))


def _elementary(name: str) -> dict[str, Function]:
    return {"f": lambda x: math(name, x), "c": lambda z: _complex_function(name, z)}


def _logaddexp(x: Any, y: Any) -> Any:
    gap = select(x == y, like(0, x), -abs(x - y))
    return math("maximum", x, y) + math("log1p", math("exp", gap))


def _logaddexp2(x: Any, y: Any) -> Any:
    gap = select(x == y, like(0, x), -abs(x - y))
    return math("maximum", x, y) + math("log1p", math("exp2", gap)) / like(_LN2, x)


for _name in ["sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]:
    define(_name, _elementary(_name), floating)
for _name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]:
    define(_name, _elementary(_name), floating)
    define(f"arc{_name}", _elementary(f"a{_name}"), floating)
for _name, _kernel in (
    ("cbrt", lambda x: math("cbrt", x)),
    ("arctan2", lambda y, x: math("atan2", y, x)),
    ("hypot", lambda x, y: math("hypot", x, y)),
    ("logaddexp", _logaddexp),
    ("logaddexp2", _logaddexp2),
    ("degrees", module.degrees),
    ("rad2deg", module.degrees),
    ("radians", module.radians),
    ("deg2rad", module.radians),
):
    define(_name, {"f": _kernel}, floating)
