"""Conversions between NumPy's dtypes and the types of compiled code."""

from typing import Any

import numpy as np

from ferrule import _core, types
from ferrule._public import public
from ferrule.errors import NumbaNotImplementedError, TypingError


@public("ferrule")
def from_dtype(dtype: Any) -> Any:
    """Give the type of the scalars of a dtype, or of anything that `np.dtype` takes."""
    try:
        return types._wrap(_core.typeof(np.empty(0, dtype)).item)
    except TypingError as error:
        raise NumbaNotImplementedError(str(error)) from None


def as_dtype(typ: types.Type) -> np.dtype[Any]:
    """Give the dtype of a scalar type, or the one that a `DType` or `NumberClass` stands for."""
    scalar = typ.dtype if isinstance(typ, types.DTypeSpec) else typ
    if not hasattr(scalar, "__numpy_dtype__"):
        raise NumbaNotImplementedError(f"{typ} has no NumPy dtype")
    return scalar.__numpy_dtype__


def is_nonelike(typ: object) -> bool:
    """Say whether an overload's argument is None, whether it was passed or left out."""
    return typ is None or isinstance(typ, (types.NoneType, types.Omitted))
