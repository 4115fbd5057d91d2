"""The path at which Numba has `Dict`."""

from ferrule._public import publish as _publish
from ferrule.typed._dict import Dict

__all__ = ["Dict"]

_publish(globals())
