"""What Numba has in ``numba.np.numpy_support``: conversions between dtypes and types."""

from ferrule._public import publish as _publish
from ferrule._types.numpy_support import as_dtype, from_dtype, is_nonelike

__all__ = ["as_dtype", "from_dtype", "is_nonelike"]

_publish(globals())
