"""Ferrule compiles numerical Python to machine code."""

from ferrule import config, errors, extending, types
from ferrule._threads import get_num_threads, get_thread_id, prange, set_num_threads
from ferrule.decorators import jit, njit
from ferrule.errors import (
    NumbaDeprecationWarning,
    NumbaError,
    NumbaPendingDeprecationWarning,
    NumbaPerformanceWarning,
    NumbaWarning,
    TypingError,
)
from ferrule.numpy_support import from_dtype
from ferrule.types import *
from ferrule.types import typeof

__version__ = "0.1.0"

__all__ = [
    "NumbaDeprecationWarning",
    "NumbaError",
    "NumbaPendingDeprecationWarning",
    "NumbaPerformanceWarning",
    "NumbaWarning",
    "TypingError",
    "config",
    "errors",
    "extending",
    "from_dtype",
    "get_num_threads",
    "get_thread_id",
    "jit",
    "njit",
    "prange",
    "set_num_threads",
    "typeof",
    "types",
]
__all__ += types.__all__
