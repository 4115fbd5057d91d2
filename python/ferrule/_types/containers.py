"""The types of what has items: arrays, tuples, lists, dicts, sets and generators."""

from collections import abc
from typing import Any

from ferrule import _core
from ferrule._public import public
from ferrule._types.base import IterableType, Sequence, Type, _native_of, _WithItem, _wrap


@public("ferrule.types")
class Array(_WithItem, IterableType):
    """An array whose `layout` is "C" or "F" if it is dense in that order, or "A" for any."""

    def __new__(
        cls, dtype: Type, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> Any:
        return _wrap(_core.array_type(_native_of(dtype), ndim, layout, readonly, not aligned))

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (self.dtype, self.ndim, self.layout, not self.mutable, self.aligned)

    def __repr__(self) -> str:
        return "Array({}, {}, {!r}, {}, aligned={})".format(*self.__reduce__()[1])

    @property
    def ndim(self) -> int:
        return self._native.ndim

    @property
    def layout(self) -> str:
        return self._native.layout

    @property
    def mutable(self) -> bool:
        return not self._native.is_readonly

    @property
    def aligned(self) -> bool:
        return not self._native.is_unaligned

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C"

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.layout == "C" and self.ndim <= 1)

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> "Array":
        """Give this type with some of its properties changed."""
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            self.layout if layout is None else layout,
            not self.mutable if readonly is None else readonly,
            self.aligned,
        )


@public("ferrule.types")
class BaseTuple(Type):
    """Any tuple. One whose items have a single type is a `UniTuple` or a `NamedUniTuple`."""

    @classmethod
    def from_types(cls, tys: abc.Iterable[Type], pyclass: type | None = None) -> Any:
        items = tuple(map(_native_of, tys))
        if pyclass is None or pyclass is tuple:
            return _wrap(_core.tuple_type(items))
        return _wrap(_core.tuple_type(items, _core.typeof(pyclass)))

    def __reduce__(self) -> tuple[Any, ...]:
        return BaseTuple.from_types, (self.types, self._native.object)

    @property
    def types(self) -> tuple[Any, ...]:
        return tuple(map(_wrap, self._native.items))

    @property
    def count(self) -> int:
        return len(self._native.items)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> abc.Iterator[Any]:
        return iter(self.types)

    def __getitem__(self, index: Any) -> Any:
        return self.types[index]


class _UniformTuple(BaseTuple, Sequence):
    @property
    def dtype(self) -> Any:
        return _wrap(self._native.items[0])


@public("ferrule.types")
class BaseAnonymousTuple(BaseTuple): ...


@public("ferrule.types")
class Tuple(BaseAnonymousTuple):
    def __new__(cls, types: abc.Iterable[Type]) -> Any:
        return cls.from_types(types)

    def __repr__(self) -> str:
        return f"Tuple({self.types})"


@public("ferrule.types")
class UniTuple(BaseAnonymousTuple, _UniformTuple):
    def __new__(cls, dtype: Type, count: int) -> Any:
        if count < 0:
            raise ValueError(f"a tuple cannot have {count} items")
        return cls.from_types([dtype] * count)

    def __repr__(self) -> str:
        return f"UniTuple({self.dtype!r}, {self.count})"


@public("ferrule.types")
class BaseNamedTuple(BaseTuple):
    @property
    def instance_class(self) -> Any:
        return self._native.object

    @property
    def fields(self) -> tuple[str, ...]:
        return self.instance_class._fields


@public("ferrule.types")
class NamedTuple(BaseNamedTuple):
    def __new__(klass, types: abc.Iterable[Type], cls: type) -> Any:
        return klass.from_types(types, cls)


@public("ferrule.types")
class NamedUniTuple(BaseNamedTuple, _UniformTuple):
    def __new__(klass, dtype: Type, count: int, cls: type) -> Any:
        return klass.from_types([dtype] * count, cls)


@public("ferrule.types")
class List(_WithItem, Sequence):
    """A list. Its `dtype` is `Undefined` until something has shown its items' type."""

    def __new__(cls, dtype: Type, reflected: bool = False) -> Any:
        # Any list that comes from Python is reflected, so one type serves for both.
        return _wrap(_core.list_type(_native_of(dtype)))

    def __reduce__(self) -> tuple[Any, ...]:
        return List, (self.dtype,)


@public("ferrule.types")
class ListType(_WithItem, Sequence):
    """A list that Python and compiled code share."""

    def __new__(cls, itemty: Type) -> Any:
        return _wrap(_core.shared_list_type(_native_of(itemty)))

    def __reduce__(self) -> tuple[Any, ...]:
        return ListType, (self.dtype,)

    item_type = _WithItem.dtype


@public("ferrule.types")
class DictType(IterableType):
    """A dict, which Python and compiled code share."""

    def __new__(cls, keyty: Type, valty: Type) -> Any:
        return _wrap(_core.table_type(_native_of(keyty), _native_of(valty)))

    def __reduce__(self) -> tuple[Any, ...]:
        return DictType, (self.key_type, self.value_type)

    @property
    def keyvalue_type(self) -> Any:
        return _wrap(self._native.item)

    @property
    def key_type(self) -> Any:
        return self.keyvalue_type[0]

    @property
    def value_type(self) -> Any:
        return self.keyvalue_type[1]


@public("ferrule.types")
class Set(_WithItem, IterableType):
    """A set. Every set that comes from Python is reflected, so `reflected` makes no other type."""

    def __new__(cls, dtype: Type, reflected: bool = False) -> Any:
        return _wrap(_core.table_type(_native_of(dtype)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Set, (self.dtype,)


@public("ferrule.types")
class Undefined(Type):
    """An item type of an empty container, while later use has yet to decide it."""


@public("ferrule.types")
class Generator(_WithItem, IterableType):
    yield_type = _WithItem.dtype


def yielded_type(iterable: Any) -> Any:
    """Give the type of the items of a dict, a view of one or a set; None for anything else."""
    if isinstance(iterable, Set):
        return iterable.dtype
    if isinstance(iterable, DictType):
        return iterable.key_type
    view = iterable._native.text if isinstance(iterable, IterableType) else None
    if view not in ("dict_keys", "dict_values", "dict_items"):
        return None
    pair = _wrap(iterable._native.item)[0].keyvalue_type
    return pair if view == "dict_items" else pair[view == "dict_values"]


_CLASSES: dict[str, type[Type]] = {
    "array": Array,
    "list": List,
    "dict": DictType,
    "set": Set,
    "open": Undefined,
    "iterator": IterableType,
    "generator": Generator,
}


def class_of(native: _core.NativeType) -> type[Type]:
    if native.kind == "tuple":
        is_uniform = len(set(native.items)) == 1
        if native.object is None:
            return UniTuple if is_uniform else Tuple
        return NamedUniTuple if is_uniform else NamedTuple
    return ListType if native.kind == "list" and native.is_shared else _CLASSES[native.kind]
