"""What typing functions ask about their arguments, and two helpers for compiled code."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, TypeAlias

import numpy as np

from ferrule import _core, types
from ferrule._intrinsics import cast
from ferrule._types.containers import yielded_type
from ferrule._types.numpy_support import as_dtype, is_nonelike
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable

Function: TypeAlias = Callable[..., Any]
Impl: TypeAlias = Function | None

BOOL, INT8, INT32, INT64, UINT8, UINT32, UINT64 = map(
    np.dtype, ["?", "i1", "i4", "i8", "u1", "u4", "u8"]
)
FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = map(np.dtype, ["f4", "f8", "c8", "c16"])
INTEGRAL, REAL, NUMERIC = "biu", "biuf", "biufc"
IN_MEMORY = "VSU"  # the items that are copied from memory, not held in registers
ANY_ITEM = f"biufcmM{IN_MEMORY}"

absent = is_nonelike


def is_array(argument: Any) -> bool:
    return isinstance(argument, types.Array)


def is_list(argument: Any) -> bool:
    return isinstance(argument, types.List | types.ListType)


def is_scalar(argument: Any, kinds: str = NUMERIC) -> bool:
    return hasattr(argument, "__numpy_dtype__") and dtype_of(argument).kind in kinds


def are_scalars(kinds: str, *arguments: Any) -> bool:
    return all(is_scalar(argument, kinds) for argument in arguments)


def are_operands(*arguments: Any) -> bool:
    return all(is_array(argument) or is_scalar(argument, ANY_ITEM) for argument in arguments)


def rank_of(operand: Any) -> int:
    return operand.ndim if is_array(operand) else 0


def dtype_of(operand: Any) -> np.dtype:
    """Give the dtype of a scalar type, or of an array type's items."""
    return as_dtype(operand.dtype if is_array(operand) else operand)


def is_flat(argument: Any) -> bool:
    """Whether it is the `flat` of an array."""
    return isinstance(argument, types.IterableType) and argument.name.startswith("flat(")


def item_types(container: Any) -> tuple[Any, ...] | None:
    """Give the types that iterating over a tuple, list, range or array can yield."""
    if isinstance(container, types.BaseTuple):
        return tuple(container.types)
    if is_list(container) or isinstance(container, types.RangeType | types.Generator):
        return (container.dtype,)
    if is_flat(container):
        return (types._wrap(container._native.item)[-1].dtype,)
    if is_array(container) and container.ndim > 0:
        rank = container.ndim - 1
        return (container.copy(ndim=rank) if rank else container.dtype,)
    if (item := yielded_type(container)) is not None:
        return (item,)
    return None


def scalar_items(container: Any, kinds: str = NUMERIC) -> tuple[Any, ...] | None:
    """Give `item_types` if they are all scalars of these kinds."""
    items = item_types(container)
    return items if items is not None and are_scalars(kinds, *items) else None


def nested_dtype(value: Any) -> np.dtype | None:
    """Give the dtype that np.array finds for a value; None if it takes no such value."""
    if are_operands(value):
        return dtype_of(value)
    if isinstance(value, types.IntEnumMember):
        return INT64
    items = item_types(value)
    if items is None or yielded_type(value) is not None:  # NumPy takes a set for one object.
        return None
    found = {nested_dtype(item) for item in items} or {FLOAT64}
    known = [dtype for dtype in found if dtype is not None]
    return np.result_type(*known) if len(known) == len(found) else None


def nested_rank(value: Any) -> int:
    """Give the rank that np.array finds for a value."""
    if is_array(value):
        return value.ndim
    if is_scalar(value, ANY_ITEM) or isinstance(value, types.IntEnumMember):
        return 0
    ranks = {nested_rank(item) for item in item_types(value) or ()} or {0}
    if len(ranks) > 1:
        raise TypingError(f"the items of {value} differ in their number of dimensions")
    return 1 + ranks.pop()


def promote(*operands: Any) -> np.dtype:
    """Give the type in which scalars combine. Integers never become floats."""
    dtypes = [dtype_of(operand) for operand in operands]
    if any(dtype.kind in "fc" for dtype in dtypes):
        # In Numba's arithmetic a uint16 widens a float32.
        return np.result_type(*(UINT32 if dtype == np.uint16 else dtype for dtype in dtypes))
    return UINT64 if all(dtype.kind == "u" for dtype in dtypes) else INT64


def weak_result(*values: Any) -> np.dtype:
    """Promote as NumPy does, with each scalar counting only by its kind, as Python's numbers do."""
    kinds = [dtype_of(x).type().item() if is_scalar(x) else nested_dtype(x) for x in values]
    if any(kind is None for kind in kinds):
        raise TypingError(f"expected arrays or numbers, not {', '.join(map(str, values))}")
    return np.result_type(*kinds)


def widened(dtype: np.dtype) -> np.dtype:
    return {"b": INT64, "i": INT64, "u": UINT64}.get(dtype.kind, dtype)


def inexact(dtype: np.dtype) -> np.dtype:
    return dtype if dtype.kind in "fc" else FLOAT64


def real_part(dtype: np.dtype) -> np.dtype:
    return np.dtype(dtype.char.lower()) if dtype.kind == "c" else dtype


def constant(argument: Any, name: str) -> Any:
    """Give the value of a literal or omitted argument."""
    if isinstance(argument, types.Literal):
        return argument.literal_value
    if absent(argument):
        return None
    if isinstance(argument, types.Type):
        raise TypingError(f"'{name}' must be a constant")
    return argument


def chosen_dtype(argument: Any, default: Any = None) -> np.dtype:
    """Read a `dtype` argument: a scalar class, a dtype, a Python type or a constant string."""
    if absent(argument) and default is not None:
        return default
    if isinstance(argument, types.DTypeSpec):
        return as_dtype(argument)
    if isinstance(argument, types.StringLiteral):
        spelling = argument.literal_value
    else:
        spelling = getattr(argument, "typing_key", argument)
    try:
        dtype = np.dtype(spelling) if isinstance(spelling, str | type) else None
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    if dtype is None or _core.typeof(dtype).kind != "dtype":
        raise TypingError(f"{spelling} is not a supported dtype")
    return dtype


def chosen_layout(order: Any, like: Any = None) -> Any:
    """Read an `order` argument. "K" and "A" follow the array type `like`."""
    letter = constant(order, "order")
    if letter in ("C", "F"):
        return letter
    if like is not None and letter in ("K", "A", None):
        return "F" if is_array(like) and like.layout == "F" else "C"
    raise TypingError(f"order must be 'C' or 'F', not {letter!r}")


def function_and_method(*functions: Any, **options: Any) -> Callable[[Function], Function]:
    """Register NumPy functions, and the array method that is named as the first of them."""

    def register(typer: Function) -> Function:
        for function in functions:
            overload(function, **options)(typer)
        overload_method(types.Array, functions[0].__name__, **options)(typer)
        return typer

    return register


def implements(
    function: Any, is_method: bool = False, **options: Any
) -> Callable[[Function], Function]:
    """Register a body that serves every call of a function, with no typing function of its own."""

    def register(body: Function) -> Function:
        define = function_and_method if is_method else overload
        define(function, **options)(lambda *args, **keywords: body)
        return body

    return register


def jitable(function: Function) -> Function:
    """Let compiled code call `function`. Tables put this off until an entry is needed."""
    is_plain = isinstance(function, FunctionType) and not hasattr(function, "_ferrule_template")
    return register_jitable(function) if is_plain else function


@cache
def caster(dtype: np.dtype) -> Function:
    return register_jitable(lambda x: cast(x, dtype))


@register_jitable
def like(value: Any, model: Any) -> Any:
    """Cast `value` to the type of `model`, so that a constant does not widen a float32."""
    return cast(value, model.dtype)


def refuse(reason: str) -> None:
    """Refuse to compile, if this call is not pruned."""


@overload(refuse, prefer_literal=True)
def _refuse(reason: Any) -> Impl:
    raise TypingError(constant(reason, "reason"))


def as_shape(extents: Any) -> Any:
    """Give a tuple of int64 for an integer or a tuple of integers."""


@overload(as_shape)
def _as_shape(extents: Any) -> Impl:
    if is_scalar(extents, "iu"):
        return lambda extents: (cast(extents, INT64),)
    if not isinstance(extents, types.BaseTuple) or not are_scalars("iu", *extents.types):
        raise TypingError(f"a shape is an integer or a tuple of integers, not {extents}")
    if all(item == types.int64 for item in extents.types):
        return lambda extents: extents
    return lambda extents: as_shape(extents[0]) + as_shape(extents[1:])
