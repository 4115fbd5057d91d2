"""Arrays that see the memory behind a pointer, in Python and in compiled code."""

from typing import Any

import numpy as np

from ferrule._public import public


@public("ferrule")
def carray(ptr: Any, shape: Any, dtype: Any = None) -> np.ndarray[Any, Any]:
    """See the memory at `ptr` as an array in C order. A pointer without a type needs `dtype`."""
    return _array_at(ptr, shape, dtype, "C")


@public("ferrule")
def farray(ptr: Any, shape: Any, dtype: Any = None) -> np.ndarray[Any, Any]:
    """Like `carray`, in Fortran order."""
    return _array_at(ptr, shape, dtype, "F")


def _item_dtype(pointer: Any, dtype: np.dtype[Any] | None) -> np.dtype[Any]:
    """Give the items' dtype, from the pointer's type and the one that was asked for."""
    if pointer._native.kind != "address" and pointer.name not in ("int64", "uint64"):
        raise TypeError(f"expected a pointer, not {pointer}")
    own = getattr(getattr(pointer, "dtype", None), "__numpy_dtype__", None)
    if own is not None and dtype is not None and own != dtype:
        raise TypeError(f"mismatching dtype '{dtype}' for the pointer {pointer}")
    found = dtype if own is None else own
    if found is None:
        raise TypeError(f"an explicit dtype is required for {pointer}")
    return found


def _array_at(pointer: Any, shape: Any, dtype: Any, order: Any) -> np.ndarray[Any, Any]:
    import ctypes

    from ferrule import types
    from ferrule._foreign import objects as foreign

    pointer = getattr(pointer, "_as_parameter_", pointer)
    try:
        typ = types.typeof(pointer)
    except ValueError:
        raise TypeError(f"expected a pointer, not {pointer!r}") from None
    item = _item_dtype(typ, None if dtype is None else np.dtype(dtype))
    size = np.broadcast_to(np.empty((), item), shape).nbytes
    memory: Any = (ctypes.c_char * size).from_address(foreign.address_of(pointer))
    memory.pointer = pointer  # It may own the memory.
    return np.ndarray(shape, item, memory, order=order)
