"""What np.random's functions and a Generator's methods share.

Their implementations take an `owner` first: `()` for np.random, or a tuple of the Generator.
"""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, call_c, each, require
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import (
    INT64,
    REAL,
    Function,
    Impl,
    absent,
    as_shape,
    is_scalar,
    nested_dtype,
)
from ferrule.prelude.strided import joint_shape, spread, walk


def _define(register: Function, signature: str, owner: str, implement: Function) -> None:
    """Register a function with NumPy's `signature`. `implement` is given the types of its arguments,
    and what it returns is given the owner and their values, all by position."""
    names = ", ".join(part.partition("=")[0] for part in signature.split(", ") if part != "self")

    def with_signature(body: str, **namespace: Any) -> Function:
        return eval(f"lambda {signature}: {body}", {"__name__": __name__, **namespace})

    def forward(*arguments: Any) -> Function:
        given = (types.float64 if isinstance(x, float) else x for x in arguments)  # Defaults.
        target = register_jitable(implement(*given), prefer_literal=True)
        return with_signature(f"target({owner}, {names})", target=target)

    register(with_signature(f"forward({names})", forward=forward))


def define_function(name: str, signature: str, implement: Function) -> None:
    register = overload(getattr(np.random, name), prefer_literal="dtype" in signature)
    _define(register, signature, "()", implement)


def define_method(name: str, signature: str, implement: Function) -> None:
    register = overload_method(types.npy_rng, name, prefer_literal="dtype" in signature)
    _define(register, f"self, {signature}", "(self,)", implement)


@register_jitable
def source_of(owner: Any) -> Any:
    """Give what the C routines take as a bitgen_t."""
    return call_c("fr_legacy_source", INT64) if len(owner) == 0 else owner[0]


@register_jitable
def shape_for(size: Any) -> Any:
    return () if size is None else as_shape(size)


def check_parameters(parameters: Any, kinds: str = REAL) -> None:
    for parameter in parameters:
        dtype = nested_dtype(parameter)
        if dtype is None or dtype.kind not in kinds:
            wanted = "real numbers" if "f" in kinds else "integers"
            raise TypingError(f"expected {wanted} as parameters, not {parameter}")


def sample(draw: Any, check: Any, dtype: Any, owner: Any, size: Any, parameters: Any) -> Any:
    """Give `draw(owner, parameters)`, or an array of such if there is a size or an array."""


@register_jitable
def fill(out: Any, draw: Any, owner: Any, parameters: Any) -> Any:
    items = out.ravel()
    for i in range(items.size):
        items[i] = draw(owner, parameters)
    return out


@register_jitable
def _item_at(point: Any, column: Any) -> Any:
    return column[point]


@register_jitable
def _check_at(point: Any, check: Any, columns: Any) -> None:
    check(*each(_item_at, (point,), columns))


@register_jitable
def _draw_at(point: Any, out: Any, draw: Any, owner: Any, columns: Any) -> None:
    out[point] = draw(owner, each(_item_at, (point,), columns))


def _one(draw: Any, check: Any, dtype: Any, owner: Any, size: Any, parameters: Any) -> Any:
    check(*parameters)
    return draw(owner, parameters)


def _many(draw: Any, check: Any, dtype: Any, owner: Any, size: Any, parameters: Any) -> Any:
    check(*parameters)
    return fill(allocate(as_shape(size), dtype, "C", False), draw, owner, parameters)


def _broadcast(draw: Any, check: Any, dtype: Any, owner: Any, size: Any, parameters: Any) -> Any:
    arrays = each(np.asarray, (), parameters)
    joint = joint_shape(each(np.shape, (), arrays), ValueError)
    walk(_check_at, (check, each(spread, (joint,), arrays)), joint)
    out = allocate(joint if size is None else as_shape(size), dtype, "C", False)
    require(len(joint) <= out.ndim, ValueError, "size {} has too few dimensions", out.shape)
    walk(_draw_at, (out, draw, owner, each(spread, (out.shape,), arrays)), out.shape)
    return out[()] if size is None and out.ndim == 0 else out


@overload(sample)
def _sample(draw: Any, check: Any, dtype: Any, owner: Any, size: Any, parameters: Any) -> Impl:
    if not all(map(is_scalar, parameters)):
        return _broadcast
    return _one if absent(size) else _many
