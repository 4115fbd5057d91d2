"""Structs that are passed by reference, and whose fields take their types from their values."""

from ferrule._public import publish as _publish
from ferrule.experimental._structref import (
    StructRefProxy,
    define_attributes,
    define_boxing,
    define_constructor,
    define_proxy,
    new,
    register,
)

__all__ = [
    "StructRefProxy",
    "define_attributes",
    "define_boxing",
    "define_constructor",
    "define_proxy",
    "new",
    "register",
]

_publish(globals())
