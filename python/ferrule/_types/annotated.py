"""The compiled type that a Python annotation stands for."""

import typing
from types import NoneType, UnionType
from typing import Any

from ferrule import types
from ferrule.errors import TypingError

_PLAIN = {
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    complex: types.complex128,
    str: types.unicode_type,
    NoneType: types.none,
}
_GENERIC = {list: "ListType", dict: "DictType", set: "Set"}


def as_numba_type(py_type: Any) -> Any:
    """Give the type for `int`, `list[float]`, `tuple[int, str] | None`, a compiled class and so on."""
    if isinstance(py_type, types.Type):
        return py_type
    if isinstance(py_type, type) and (py_type in _PLAIN or hasattr(py_type, "class_type")):
        return _PLAIN.get(py_type) or py_type.class_type.instance_type  # type: ignore[attr-defined]
    origin, items = typing.get_origin(py_type), typing.get_args(py_type)
    if origin in _GENERIC:
        return getattr(types, _GENERIC[origin])(*map(as_numba_type, items))
    if origin is tuple and ... not in items:
        return types.Tuple(map(as_numba_type, items))
    if origin in (typing.Union, UnionType) and len(items) == 2 and NoneType in items:
        return types.Optional(as_numba_type(items[items[0] is NoneType]))
    raise TypingError(f"no compiled type stands for the annotation {py_type!r}")
