"""The list that Python and compiled code share."""

import operator
import sys
from collections.abc import Callable, Iterable, MutableSequence
from typing import Any, Self

import numpy as np

from ferrule import _core, _stored, types
from ferrule._intrinsics import empty_list_of, from_later_use, require, share, splice
from ferrule._types.numpy_support import from_dtype
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.types import ListType


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, object], bool]:
    def method(self: Any, other: object) -> bool:
        if not isinstance(other, List | list):
            return NotImplemented
        return compare(list(self), list(other))

    return method


class List(_core.SharedList, MutableSequence[Any]):
    """A list whose items have one type: that of the first one, unless `empty_list` made it."""

    def __init__(self, iterable: Iterable[Any] = (), /, *, lsttype: ListType | None = None) -> None:
        if lsttype is not None:
            self._begin(types._native_of(lsttype))
        if isinstance(iterable, np.ndarray) and iterable.ndim == 0:
            iterable = (iterable[()],)
        self.extend(iterable)

    @staticmethod
    def empty_list(item_type: Any, allocated: int = 0) -> "List":
        """Make an empty list for this type. In compiled code it has room for `allocated` items."""
        if operator.index(allocated) < 0:
            raise ValueError("allocated cannot be negative")
        if isinstance(item_type, np.dtype | type):
            item_type = from_dtype(np.dtype(item_type))
        return List(lsttype=ListType(item_type))

    @property
    def _typed(self) -> bool:
        return self._native_type is not None

    @property
    def _numba_type_(self) -> ListType:
        if not self._typed:
            raise TypeError("the list has no item type yet")
        return types._wrap(self._native_type)

    _list_type = _numba_type_

    @property
    def _dtype(self) -> types.Type:
        return self._list_type.dtype

    def _take_type_from(self, first: object) -> None:
        item = _core.typeof(first)
        if item.is_open:
            raise TypingError("an empty Python list does not tell the item type; use empty_list()")
        self._begin(_core.shared_list_type(item))

    def _converted(self, values: Iterable[Any]) -> "List":
        """Converting may fail, and `values` may be this list, so they are copied first."""
        new = self[:0]
        new.extend(values)
        if new._typed and not self._typed:
            self._begin(new._native_type)
        return new

    def _replace(self, start: int, stop: int, new: "List") -> None:
        if self._typed:
            self._splice(start, stop, new)

    def _keep(self, positions: Iterable[int]) -> None:
        if self._typed:
            self._splice(0, len(self), self._take(list(positions)))

    def _set_slice(self, part: slice, values: Iterable[Any]) -> None:
        new = self._converted(values)
        places = range(len(self))[part]
        if places.step == 1:
            self._replace(places.start, places.stop, new)
            return
        if len(new) != len(places):
            raise ValueError(
                f"attempt to assign sequence of size {len(new)} "
                f"to extended slice of size {len(places)}"
            )
        for place, item in zip(places, new, strict=True):
            self[place] = item

    def _delete_slice(self, part: slice) -> None:
        doomed = range(len(self))[part]
        if doomed.step == 1:
            self._replace(doomed.start, doomed.stop, self[:0])
        else:
            self._keep(i for i in range(len(self)) if i not in doomed)

    def extend(self, values: Iterable[Any]) -> None:
        # Another object may stand for this very list.
        for value in values[:] if isinstance(values, List) else values:
            self.append(value)

    def insert(self, index: int, value: Any) -> None:
        self._replace(index, index, self._converted((value,)))

    def pop(self, index: int = -1) -> Any:
        if not -len(self) <= index < len(self):
            raise IndexError("pop index out of range" if self else "pop from empty list")
        return super().pop(index)

    def index(self, value: Any, start: int | None = 0, stop: int | None = None) -> int:
        try:
            return super().index(value, start or 0, sys.maxsize if stop is None else stop)
        except ValueError as error:
            raise error if error.args else ValueError(f"{value!r} is not in list") from None

    def clear(self) -> None:
        del self[:]

    def reverse(self) -> None:
        self._replace(0, len(self), self[::-1])

    def sort(self, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        keys = list(self if key is None else map(key, self))
        self._keep(sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse))

    def copy(self) -> Self:
        return self[:]

    __copy__ = copy

    def getitem_unchecked(self, index: int) -> Any:
        """Give an item. In compiled code nothing checks that `0 <= index < len(self)`."""
        return self[index]

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"[{', '.join(map(str, self))}]"

    def __repr__(self) -> str:
        return f"{self._list_type if self._typed else 'ListType[Undefined]'}({self})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.call(_restored, self._list_type, list(self)) if self._typed else (List, ())


def _restored(list_type: ListType, items: list[Any]) -> List:
    # A copy of an array may be writable or dense where the original was not, which converts.
    return List(items, lsttype=list_type)


# The constructors in compiled code. The methods are those of every list, in the prelude.


@register_jitable
def _empty(item_type: Any) -> Any:
    return share(empty_list_of(item_type))


def _with_room(item_type: Any, allocated: Any) -> Any:
    require(allocated >= 0, ValueError, "allocated cannot be negative")
    items = _empty(item_type)
    splice(items, 0, 0, allocated)
    splice(items, 0, allocated, 0)
    return items


@overload(List.empty_list)
def _empty_list(item_type: Any, allocated: Any = None) -> Callable[..., Any]:
    if not isinstance(item_type, types.DTypeSpec | types.TypeRef):
        raise TypingError(f"empty_list() takes a type such as ferrule.float64, not {item_type}")
    return (lambda item_type: _empty(item_type)) if allocated is None else _with_room


@overload(ListType)
def _list_type(itemty: Any) -> Callable[..., Any] | None:
    if not isinstance(itemty, types.DTypeSpec | types.TypeRef):
        return None
    made = ListType(types._wrap(itemty._native.item))
    return lambda itemty: made


@overload(List)
def _new_list(iterable: Any = None, /) -> Callable[..., Any]:
    if iterable is None:
        return lambda: from_later_use(_empty, 1)
    if isinstance(iterable, types.Array) and iterable.ndim == 0:
        return lambda iterable: share([iterable[()]])
    return lambda iterable: share(list(iterable))
