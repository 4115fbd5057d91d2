"""The class of what `njit` gives, which Numba has in ``numba.core.dispatcher``."""

from ferrule._functions.dispatcher import Dispatcher
from ferrule._public import publish as _publish

CPUDispatcher = Dispatcher

__all__ = ["CPUDispatcher", "Dispatcher"]

_publish(globals())
