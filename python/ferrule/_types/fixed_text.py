"""The types of the items of arrays of strings and of bytes."""

import operator
from typing import Any, ClassVar

import numpy as np

from ferrule import types
from ferrule._public import public


class _FixedText(types.Type):
    _code: ClassVar[str]

    def __new__(cls, count: int) -> Any:
        if operator.index(count) < 1:
            raise ValueError(f"{cls.__name__} takes a positive length, not {count}")
        return types._number(f"{cls._code}{count:d}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.count,)

    @property
    def count(self) -> int:
        return self.__numpy_dtype__.itemsize // np.dtype(f"{self._code}1").itemsize

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        return self._native.object


@public("ferrule.types")
class CharSeq(_FixedText):
    """An item of an array whose dtype is `S` and `count`."""

    _code = "S"


@public("ferrule.types")
class UnicodeCharSeq(_FixedText):
    """An item of an array whose dtype is `U` and `count`. It serves as a string."""

    _code = "U"
