"""The ufuncs that `vectorize` and `guvectorize` make."""

from ferrule._threads import get_num_threads, get_thread_id, set_num_threads, threading_layer
from ferrule.decorators import guvectorize, vectorize
from ferrule.ufuncs._host import DUFunc, GUFunc

__all__ = [
    "DUFunc",
    "GUFunc",
    "get_num_threads",
    "get_thread_id",
    "guvectorize",
    "set_num_threads",
    "threading_layer",
    "vectorize",
]
