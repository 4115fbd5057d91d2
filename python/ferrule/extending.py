"""Ways to give compiled code more functions, methods and attributes."""

from ferrule._functions.extending import (
    get_cython_function_address,
    intrinsic,
    is_jitted,
    overload,
    overload_attribute,
    overload_method,
    register_jitable,
)
from ferrule._public import publish as _publish
from ferrule._types.annotated import as_numba_type

__all__ = [
    "as_numba_type",
    "get_cython_function_address",
    "intrinsic",
    "is_jitted",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
]

_publish(globals())
