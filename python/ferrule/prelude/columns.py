"""An array, or a tuple of arrays that stands for an array of tuples. Its columns are the arrays."""

from typing import Any

from ferrule import types
from ferrule._intrinsics import allocate, cast, each, fold, require
from ferrule._offload.dispatcher import stream_of_call
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, Impl, absent, dtype_of, is_array, is_scalar, jitable
from ferrule.prelude.strided import detached


def column_types(a: Any) -> tuple[Any, ...]:
    return tuple(a.types) if isinstance(a, types.BaseTuple) else (a,)


def check_columns(a: Any, name: str, rank: int | None = None) -> int:
    """Give the rank that the columns share."""
    found = column_types(a)
    if not found or not all(map(is_array, found)):
        raise TypingError(f"'{name}' must be an array or a tuple of arrays, not {a}")
    wanted = rank or found[0].ndim
    if wanted == 0:
        raise TypingError(f"'{name}' must have at least one dimension")
    for column in found:
        if column.ndim != wanted:
            raise TypingError(f"'{name}' must be {wanted}-dimensional, not {column.ndim}-d")
    return int(wanted)


def check_out(out: Any, a: Any) -> None:
    """Check that `out`, if it is given, could hold the items of `a`."""
    if absent(out):
        return
    check_columns(out, "out", column_types(a)[0].ndim)
    wanted, given = (", ".join(str(dtype_of(c)) for c in column_types(x)) for x in (a, out))
    if wanted != given:
        raise TypingError(f"'out' must hold {wanted}, not {given}")


def check_stream(stream: Any) -> None:
    """A call that is given a stream runs on it as a whole, so a primitive has nothing more to do."""
    is_default = absent(stream) or getattr(stream, "literal_value", None) == 0
    if not is_default and getattr(stream, "typing_key", None) is not stream_of_call:
        raise TypingError(f"'stream' must be a stream that was passed to dpjit code, not {stream}")


def check_integers(array: Any, name: str) -> None:
    if not is_array(array) or array.ndim != 1 or dtype_of(array).kind not in "iu":
        raise TypingError(f"'{name}' must be a 1-dimensional array of integers, not {array}")


def as_tuple(value: Any) -> Any:
    """Give a tuple as a plain one, and anything else as a tuple of one."""


@overload(as_tuple)
def _as_tuple(value: Any) -> Impl:
    return (
        (lambda value: value[:]) if isinstance(value, types.BaseTuple) else lambda value: (value,)
    )


def shaped_as(model: Any, values: tuple[Any, ...]) -> Any:
    """Undo what `as_tuple` did to `model`."""


@overload(shaped_as)
def _shaped_as(model: Any, values: Any) -> Impl:
    if isinstance(model, types.BaseTuple):
        return lambda model, values: values
    return lambda model, values: values[0]


@register_jitable
def _check_shape(shape: Any, array: Any) -> None:
    message = "the arrays must match, but their shapes are {} and {}"
    require(array.shape == shape, ValueError, message, shape, array.shape)


@register_jitable
def _check_out_shape(shape: Any, out: Any) -> None:
    require(out.shape == shape, ValueError, "'out' must have shape {}, not {}", shape, out.shape)


@register_jitable
def columns_of(a: Any) -> Any:
    columns = as_tuple(a)
    each(_check_shape, (columns[0].shape,), columns[1:])
    return columns


new_like = jitable(lambda shape, model: allocate(shape, model.dtype, "C", False))


@register_jitable
def destinations(out: Any, models: Any, shape: Any) -> Any:
    """Give the columns of `out`, or else new ones with the models' dtypes."""
    if out is None:
        return each(new_like, (shape,), models)
    each(_check_out_shape, (shape,), as_tuple(out))
    return as_tuple(out)


@register_jitable
def assign(target: Any, source: Any) -> None:
    target[...] = source


@register_jitable
def store(at: Any, target: Any, value: Any) -> None:
    target[at] = value


load = jitable(lambda at, column: column[at])
_detached_from = jitable(lambda array, target: detached(target, array))
safe_from = jitable(lambda targets, array: fold(_detached_from, array, targets))


@register_jitable
def checked_index(index: Any, length: int) -> int:
    message = "index {} is out of range for {} items"
    require((index >= 0) & (index < length), IndexError, message, index, length)
    return cast(index, INT64)


def _neutral(value: Any, column: Any) -> Any: ...


@overload(_neutral)
def _neutral_for(value: Any, column: Any) -> Impl:
    dtype = dtype_of(column)
    kinds = {"f": "biuf", "c": "biufc", "m": "m", "M": "M"}.get(dtype.kind, "biu")
    if not is_scalar(value, kinds):
        raise TypingError(f"the identity for items of {dtype} cannot be {value}")
    is_integral, message = dtype.kind in "biu", f"the identity {{}} does not fit {dtype}"

    def neutral(value: Any, column: Any) -> Any:
        if is_integral:
            require(cast(value, dtype) == value, ValueError, message, value)
        return cast(value, dtype)

    return neutral


def check_identity(identity: Any, a: Any) -> None:
    count = len(column_types(a))
    if len(column_types(identity)) != count:
        raise TypingError(f"the identity must have {count} value(s), one for each array")


identity_for = jitable(lambda identity, columns: each(_neutral, (), as_tuple(identity), columns))
