"""The path at which Numba has `List`."""

from ferrule._public import publish as _publish
from ferrule.typed._list import List
from ferrule.types import ListType

__all__ = ["List", "ListType"]

_publish(globals())
