"""The types of `bytes`, `bytearray`, `memoryview` and `array.array` arguments."""

from functools import cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule._public import public
from ferrule._types.defined import Defined
from ferrule.errors import TypingError


@public("ferrule.types")
class Buffer(Defined):
    """It is held as a 1-d array on the object's own memory."""

    _array: Any

    def __new__(cls, python_class: type, array: types.Array) -> Any:
        name = f"{python_class.__name__}({array.dtype})"
        made = cls._define(name, (array,), python_class, array)
        made._python_class, made._array = python_class, array
        return made

    @property
    def dtype(self) -> Any:
        return self._array.dtype

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        return fields[0].tobytes() if self._python_class is bytes else super()._to_python(fields)

    def _from_python(self, value: Any) -> tuple[Any, ...]:
        return (np.asarray(memoryview(value)),)


# There are few, and nothing else need keep one alive.
buffer_type: Any = cache(Buffer)


def type_of_buffer(value: Any) -> Buffer:
    try:
        array = types.typeof(np.asarray(memoryview(value)))
    except ValueError as error:
        raise TypingError(str(error)) from None
    if array.ndim != 1 or not isinstance(array.dtype, types.Number | types.Boolean):
        raise TypingError("a buffer must have one dimension of numbers; pass np.asarray(...) of it")
    return buffer_type(type(value), array)
