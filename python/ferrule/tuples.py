"""What Numba has in its ``unsafe`` modules for building tuples in compiled code."""

from ferrule._language.tuples import build_full_slice_tuple, to_fixed_tuple, tuple_setitem
from ferrule._public import publish as _publish

__all__ = ["build_full_slice_tuple", "to_fixed_tuple", "tuple_setitem"]

_publish(globals())
