"""The types of datetime64, timedelta64, structured values and the items of string arrays."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ferrule import _core
from ferrule.errors import TypingError

_LARGEST_ALIGNMENT = 8


def _is_supported_field(dtype: np.dtype[Any]) -> bool:
    return _core.typeof(dtype.base).kind == "dtype"


def _alignment(dtype: np.dtype[Any]) -> int:
    """Give what every field is aligned to, up to its own needs, in an aligned array."""
    return min(dtype.alignment, _LARGEST_ALIGNMENT) if dtype.isalignedstruct else 1


@cache  # This also keeps the dtype alive for as long as its type.
def _record(dtype: np.dtype[Any], alignment: int) -> tuple[np.dtype[Any], str, int] | None:
    known: Any = dtype.fields
    fields: list[Any] = [(name, *known[name][:2]) for name in dtype.names or ()]
    if not fields or not all(_is_supported_field(field) for _, field, _ in fields):
        return None
    import_module("ferrule.prelude.records").define_fields(dtype.names)
    listed = ",".join(f"{name}[type={field};offset={offset}]" for name, field, offset in fields)
    return dtype, f"Record({listed};{dtype.itemsize};{alignment > 1})", alignment


@cache  # As for `_record`.
def _fixed_text(dtype: np.dtype[Any]) -> tuple[np.dtype[Any], str, int]:
    import_module("ferrule.prelude.fixed_text")
    character = "unichr" if dtype.kind == "U" else "char"
    return dtype, f"[{character} x {dtype.itemsize // dtype.alignment}]", dtype.alignment


def _item_type(
    dtype: np.dtype[Any], is_readonly: bool = False, is_unaligned: bool = False
) -> _core.NativeType | None:
    if dtype.kind == "V":
        record = _record(dtype, _alignment(dtype))
        return record and _core.record_type(*record, is_readonly, is_unaligned)
    if not dtype.isnative:
        return None
    if dtype.kind in "SU":
        return _core.record_type(*_fixed_text(dtype), False, False) if dtype.itemsize else None
    import_module("ferrule.prelude.time_operations")
    return _core.time_type(dtype.kind == "M", dtype.str.partition("[")[2].rstrip("]"))


def type_of_value(value: Any, dtype: np.dtype[Any]) -> _core.NativeType | None:
    """Give the type of a scalar or of a dtype; None if it is not supported."""
    if isinstance(value, np.void):
        return _item_type(dtype, not value.flags.writeable, not np.asarray(value).flags.aligned)
    if isinstance(value, bytes):
        if value.endswith(b"\0"):
            raise TypingError("bytes that end in NUL are not supported; use a uint8 array")
        return _item_type(np.dtype(f"S{len(value) or 1}"))
    item = _item_type(dtype)
    return item and (_core.dtype_type(item) if value is dtype else item)
