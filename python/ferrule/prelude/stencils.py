"""Stencils. The kernel is an ordinary function, given arrays that add a point to each index."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._compiler.generating import generate, indented, listed
from ferrule._compiler.template import compiling
from ferrule._decorators import stencil
from ferrule._functions.dispatcher import Dispatcher
from ferrule._functions.stencils import Neighborhood, Stencil
from ferrule._intrinsics import allocate, cast, fields_of, require, wrap
from ferrule._language.threads import prange
from ferrule._types.defined import Defined
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, register_jitable
from ferrule.prelude.common import (
    INT64,
    UINT64,
    Function,
    Impl,
    absent,
    dtype_of,
    is_array,
    is_scalar,
)
from ferrule.prelude.type_expressions import evaluating

overload(stencil, prefer_literal=True)(evaluating(stencil))

_TOO_SMALL = "a stencil's array of shape {} is smaller than its first, of shape {}"


class _Reach:
    """The offsets that a kernel uses. Unless they are given, typing its indices finds them."""

    def __init__(self, given: Neighborhood | None, rank: int) -> None:
        if given is not None and len(given) != rank:
            raise TypingError(
                f"{len(given)} dimensional neighborhood specified for {rank} dimensional input array"
            )
        self.is_given = given is not None
        self.before = [max(-least, 0) for least, _ in given or [(0, 0)] * rank]
        self.after = [max(most, 0) for _, most in given or [(0, 0)] * rank]

    def admit(self, axis: int, index: Any) -> None:
        if not isinstance(index, types.IntegerLiteral):
            if not self.is_given:
                raise TypingError(
                    "stencil kernel index is not constant, 'neighborhood' option required"
                )
            return
        offset = index.literal_value
        self.before[axis] = max(self.before[axis], -offset)
        self.after[axis] = max(self.after[axis], offset)


class Relative(Defined):
    """An array and a point in it."""

    def __new__(cls, array: Any, reach: _Reach) -> Any:
        point = types.UniTuple(types.int64, array.ndim)
        return cls._define(f"relative {array}", (array, point), array, reach)


@register_jitable
def _shifted(index: Any, position: int) -> Any:
    """An omitted bound is the edge of the array."""
    start = 0 if index.start is None else position + index.start
    stop = 1 << 62 if index.stop is None else position + index.stop
    if index.step is None:
        return slice(start, stop)
    require(index.step > 0, ValueError, "a slice in a stencil kernel must have a positive step")
    return slice(start, stop, index.step)


@overload(operator.getitem, prefer_literal=True)
def _getitem(relative: Any, index: Any) -> Impl:
    if not isinstance(relative, Relative):
        return None
    array, reach = relative._parameters
    is_tuple = isinstance(index, types.BaseTuple)
    items = index.types if is_tuple else (index,)
    if len(items) != array.ndim:
        raise TypingError(f"a stencil's {array.ndim}-d array takes {array.ndim} relative indices")
    texts = []
    for axis, item in enumerate(items):
        if not is_scalar(item, "iu") and not isinstance(item, types.SliceType):
            raise TypingError(f"a relative index is an integer or a slice, not {item}")
        reach.admit(axis, item)
        own = f"index[{axis}]" if is_tuple else "index"
        # Unsigned, an index is not tested for being negative.
        whole = f"cast(point[{axis}] + cast({own}, INT64), UINT64)"
        texts.append(whole if is_scalar(item) else f"_shifted({own}, point[{axis}])")
    lines = ["array, point = fields_of(relative)", f"return array[{listed(texts)}]"]
    return generate("getitem", "relative, index", lines, **_NAMES)


@overload(operator.setitem)
def _setitem(relative: Any, index: Any, value: Any) -> Impl:
    if isinstance(relative, Relative):
        raise TypingError("a stencil kernel cannot assign to an array with relative indices")
    return None


@overload(len)
def _len(relative: Any) -> Impl:
    return (lambda relative: relative.shape[0]) if isinstance(relative, Relative) else None


def _forward(name: str) -> None:
    function = generate(name, "relative", [f"return fields_of(relative)[0].{name}"], **_NAMES)
    overload_attribute(Relative, name)(lambda relative: function)


@register_jitable
def _require_cover(array: Any, shape: Any) -> None:
    for axis in range(len(shape)):
        require(array.shape[axis] >= shape[axis], ValueError, _TOO_SMALL, array.shape, shape)


def _border_lines(reach: _Reach, point: str) -> list[str]:
    """Give the end of a nest that fills, in each row, what the stencil leaves out."""
    last = len(reach.before) - 1
    inner = [f"{reach.before[k]} <= i{k} < shape[{k}] - {reach.after[k]}" for k in range(last)]
    lines = [
        f"gap = shape[{last}] - {reach.before[last] + reach.after[last]}",
        f"gap = gap if {' and '.join([*inner, 'gap > 0'])} else 0",
        f"for place in range(shape[{last}] - gap):",
        f"    i{last} = place if place < {reach.before[last]} else place + gap",
        f"    result[{point}] = border",
    ]
    for axis in reversed(range(last)):
        lines = [f"for i{axis} in range(shape[{axis}]):", *indented(lines)]
    return lines


def _interior_lines(reach: _Reach, statement: str) -> list[str]:
    lines = [statement]
    for axis in reversed(range(len(reach.before))):
        bounds = f"{reach.before[axis]}, shape[{axis}] - {reach.after[axis]}"
        lines = [f"for i{axis} in {'range' if axis else 'prange'}({bounds}):", *indented(lines)]
    return lines


def _parameter_types(stencil: Stencil, args: tuple[Any, ...]) -> tuple[list[Any], _Reach]:
    if not args or not is_array(args[0]) or args[0].ndim == 0:
        raise TypingError(
            f"the first argument of the stencil {stencil.__name__}() must be an array"
        )
    reach, params = _Reach(stencil.neighborhood, args[0].ndim), list(args)
    for k, (name, arg) in enumerate(zip(stencil._names, args, strict=False)):
        if is_array(arg) and name not in stencil.standard_indexing:
            if arg.ndim != args[0].ndim:
                raise TypingError(
                    f"'{name}' is {arg.ndim}-d, unlike the stencil's first array; "
                    "name it in standard_indexing if its indices are not relative"
                )
            params[k] = Relative(arg, reach)
    return params, reach


def _result_dtype(kernel: Dispatcher, params: list[Any], reach: _Reach) -> np.dtype:
    """Type the kernel, which also completes `reach`."""
    natives = tuple(map(types._native_of, params))
    promised = reach.before + reach.after
    with compiling:
        typed = kernel._template.target(kernel.__name__, natives, ())[0]
        typed.infer()
    if reach.is_given and reach.before + reach.after != promised:
        raise TypingError(f"{kernel.__name__}() has an index outside the stencil's neighborhood")
    result = types._wrap(typed.result.plain)
    if not is_scalar(result, "biufcmM"):
        raise TypingError(f"a stencil kernel must return a scalar, not {result}")
    return dtype_of(result)


def _border(stencil: Stencil, dtype: np.dtype) -> Any:
    value = np.asarray(np.zeros((), dtype) if stencil.cval is None else stencil.cval)
    kinds = {"c": "biufc", "m": "im", "M": "M"}.get(dtype.kind, "biuf")
    is_lost = dtype.kind in "iu" and value.dtype.kind == "f" and not np.isfinite(value).all()
    if value.ndim or value.dtype.kind not in kinds or is_lost:
        raise TypingError(f"cval type does not match stencil return type: {value} is no {dtype}")
    return value.astype(dtype)[()]


def typer_of(stencil: Stencil) -> Function:
    def typer(*args: Any, out: Any = None) -> Impl:
        params, reach = _parameter_types(stencil, args)
        kernel = Dispatcher(stencil.py_func, {"forceinline": True, "error_model": "numpy"})
        dtype, rank = _result_dtype(kernel, params, reach), args[0].ndim
        if not absent(out) and not (is_array(out) and out.ndim == rank):
            raise TypingError(f"the output of a stencil must be a {rank}-d array, not {out}")
        relatives = {f"type{k}": p for k, p in enumerate(params) if isinstance(p, Relative)}
        point = listed(f"i{axis}" for axis in range(rank))
        arguments = listed(
            f"wrap(type{k}, (x{k}, ({point})))" if f"type{k}" in relatives else f"x{k}"
            for k in range(len(args))
        )
        covers = [f"x{name[4:]}" for name in relatives][1:] + ["out"] * (not absent(out))
        lines = ["shape = x0.shape", *(f"_require_cover({name}, shape)" for name in covers)]
        lines.append(
            "result = allocate(shape, dtype, 'C', False)" if absent(out) else "result = out"
        )
        lines += _interior_lines(reach, f"result[{point}] = kernel({arguments})")
        if absent(out) or stencil.cval is not None:
            lines += _border_lines(reach, point)
        border = _border(stencil, dtype if absent(out) else dtype_of(out))
        parameters = f"{listed(f'x{k}' for k in range(len(args)))}*, out=None"
        names = {"kernel": kernel, "dtype": dtype, "border": border, **relatives, **_NAMES}
        return generate(stencil.__name__, parameters, [*lines, "return result"], **names)

    return typer


_NAMES: dict[str, Any] = {
    "INT64": INT64,
    "UINT64": UINT64,
    **{f.__name__: f for f in (allocate, cast, fields_of, prange, wrap, _shifted, _require_cover)},
}

for _name in ("shape", "ndim", "size", "dtype"):
    _forward(_name)
