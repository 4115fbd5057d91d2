"""The ufuncs that `vectorize` and `guvectorize` make."""

from ferrule._decorators import guvectorize, vectorize
from ferrule._language.threads import (
    get_num_threads,
    get_thread_id,
    set_num_threads,
    threading_layer,
)
from ferrule._public import publish as _publish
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

_publish(globals())
