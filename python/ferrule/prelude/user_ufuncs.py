"""Calls from compiled code to what `vectorize` and `guvectorize` make."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._compiler.generating import generate, indented, listed
from ferrule._intrinsics import allocate, elementwise, require
from ferrule.errors import TypingError
from ferrule.prelude.common import (
    Function,
    Impl,
    absent,
    are_operands,
    caster,
    chosen_dtype,
    dtype_of,
    is_array,
    nested_dtype,
    nested_rank,
)
from ferrule.ufuncs._base import Vectorized
from ferrule.ufuncs._choice import is_safe, is_safe_if_mixed
from ferrule.ufuncs._loops import Loop

_MISMATCH = "operand {} has a mismatch in a core dimension: {} instead of {}"
_NO_FIT = "operand {} is written, so its outer shape {} cannot become {}"


def _select(ufunc: Vectorized, operands: tuple[Any, ...], dtype: Any) -> Loop:
    dtypes: list[Any] = list(map(nested_dtype, operands))
    for operand, own in zip(operands, dtypes):
        if own is None:
            raise TypingError(f"{ufunc.__name__}() takes arrays and scalars, not {operand}")
    is_mixed = any(own.kind in "fc" for own in dtypes[: ufunc.nin])
    wanted = None if absent(dtype) else type(chosen_dtype(dtype))
    try:
        return ufunc._select(
            dtypes,
            [None] * ufunc.nin + [wanted] * ufunc.nout,
            [is_safe_if_mixed if is_mixed else is_safe],
        )
    except TypeError as error:
        raise TypingError(str(error)) from None


def _check_output(ufunc: Vectorized, out: Any, result: np.dtype) -> None:
    if not is_array(out) or not out.mutable:
        raise TypingError(f"{ufunc.__name__}() needs an array that it can write to, not {out}")
    if not np.can_cast(result, dtype_of(out), "same_kind"):
        raise TypingError(f"cannot cast the result of {ufunc.__name__}() from {result} to {out}")


def _items(loop: Loop, k: int, operand: Any) -> str:
    """Give an expression for an input in the loop's dtype, which fuses."""
    given = f"x{k}" if are_operands(operand) else f"np.asarray(x{k})"
    return given if nested_dtype(operand) == loop.dtypes[k] else f"elementwise(to{k}, {given})"


def _mapping_lines(ufunc: Vectorized, operands: tuple[Any, ...], loop: Loop) -> list[str]:
    inputs = listed(_items(loop, k, operand) for k, operand in enumerate(operands[: ufunc.nin]))
    if len(operands) == ufunc.nin:
        return [f"return elementwise(body, {inputs})"]
    _check_output(ufunc, operands[-1], loop.dtypes[-1])
    return [f"x{ufunc.nin}[...] = elementwise(body, {inputs})", f"return x{ufunc.nin}"]


def _preparation(ufunc: Vectorized, loop: Loop, k: int, operand: Any) -> tuple[str, str]:
    """Give an expression for the operand in the loop's dtype, and its letter in the pattern."""
    if k in ufunc._written:
        _check_output(ufunc, operand, loop.dtypes[k])
    if nested_rank(operand) < len(loop.layout.cores[k]):
        raise TypingError(f"operand {k + 1} of {ufunc.__name__}() lacks core axes: it is {operand}")
    if not is_array(operand):
        is_whole = are_operands(operand) and loop.params[k].kind != "array"
        return (
            (_items(loop, k, operand), "W") if is_whole else (f"np.asarray(x{k}, dtypes[{k}])", "C")
        )
    if dtype_of(operand) == loop.dtypes[k] and operand.mutable and operand.aligned:
        return f"x{k}", "C" if operand.layout == "C" else "A"
    return f"np.ascontiguousarray(x{k}.astype(dtypes[{k}])).reshape(x{k}.shape)", "C"


def _measuring_lines(loop: Loop, ranks: dict[int, int]) -> tuple[list[str], dict[str, str]]:
    """Give lines that check the arrays' shapes and set `outer`, and each dimension's size."""
    lines: list[str] = []
    sizes = {name: str(size) for name, size in loop.layout.fixed_sizes.items()}
    for k, rank in ranks.items():
        for axis, name in enumerate(loop.layout.cores[k], rank):
            extent = f"a{k}.shape[{axis}]"
            size = sizes.setdefault(name, extent)
            if size != extent:
                lines.append(
                    f"require({extent} == {size}, ValueError, MISMATCH, {k + 1}, {extent}, {size})"
                )
    shapes = listed(f"a{k}.shape[:{rank}]" for k, rank in ranks.items() if rank)
    lines.append(f"outer = joint_shape(({shapes}), ValueError)" if shapes else "outer = ()")
    for k in ranks.keys() & loop.written if shapes else ():
        own = f"a{k}.shape[:{ranks[k]}]"
        lines.append(
            f"require(product({own}) == product(outer), ValueError, NO_FIT, {k + 1}, {own}, outer)"
        )
    return lines, sizes


def _general_lines(ufunc: Vectorized, operands: tuple[Any, ...], loop: Loop) -> list[str]:
    cores = loop.layout.cores
    prepared = [_preparation(ufunc, loop, k, operand) for k, operand in enumerate(operands)]
    pattern = "".join(letter for _, letter in prepared).ljust(len(cores), "C")
    ranks = {k: nested_rank(x) - len(cores[k]) for k, x in enumerate(operands) if pattern[k] != "W"}
    rank = max(ranks.values(), default=0)
    checks, sizes = _measuring_lines(loop, ranks)
    lines = [f"a{k} = b{k} = {text}" for k, (text, _) in enumerate(prepared)] + checks
    results = [f"x{k}" for k in range(ufunc.nin, len(operands))]
    for k in range(len(operands), len(cores)):
        core = listed(sizes[name] for name in cores[k])
        lines.append(f"a{k} = allocate(outer + ({core}), dtypes[{k}], 'C', False)")
        results.append(f"a{k}" if rank or core else f"a{k}[()]")
    if rank:
        lines += [f"a{k} = spread(outer + a{k}.shape[{own}:], a{k})" for k, own in ranks.items()]
    nest = loop.step(pattern, rank)
    for axis in reversed(range(rank)):
        nest = [f"for i{axis} in range(outer[{axis}]):", *indented(nest)]
    copied = [k for k in ufunc._written if k < len(operands) and prepared[k][0] != f"x{k}"]
    copies = [f"x{k}[...] = elementwise(casters[{k}], b{k})" for k in copied]
    return [*lines, *nest, *copies, f"return ({', '.join(results)})"]


def _helpers(loop: Loop, operands: tuple[Any, ...]) -> dict[str, Any]:
    names = {f"to{k}": caster(dtype) for k, dtype in enumerate(loop.dtypes)}
    if loop.maps_items:
        return {"elementwise": elementwise, **names}
    from ferrule.prelude.strided import joint_shape, product, spread

    return {
        **names,
        "dtypes": loop.dtypes,
        "casters": tuple(caster(nested_dtype(operand)) for operand in operands),
        "MISMATCH": _MISMATCH,
        "NO_FIT": _NO_FIT,
        **{f.__name__: f for f in (allocate, elementwise, require, joint_shape, product, spread)},
    }


def typer_of(ufunc: Vectorized) -> Function:
    def typer(*args: Any, out: Any = None, dtype: Any = None) -> Impl:
        names = [f"x{k}" for k in range(len(args))]
        outputs = [*zip(names[ufunc.nin :], args[ufunc.nin :]), ("out", out)]
        if isinstance(out, types.BaseTuple):
            outputs[-1:] = [(f"out[{k}]", x) for k, x in enumerate(out.types)]
        outputs = [(name, x) for name, x in outputs if not absent(x)]
        if len(args) < ufunc.nin or len(outputs) not in (0, ufunc.nout):
            raise TypingError(
                f"{ufunc.__name__}() takes {ufunc.nin} inputs and {ufunc.nout} outputs"
            )
        operands = (*args[: ufunc.nin], *(x for _, x in outputs))
        loop = _select(ufunc, args[: ufunc.nin] if ufunc._maps_items else operands, dtype)
        lines = [f"x{k} = {name}" for k, (name, _) in enumerate(outputs, ufunc.nin)]
        lines += (_mapping_lines if loop.maps_items else _general_lines)(ufunc, operands, loop)
        parameters = f"{listed(names)}*, out=None, dtype=None"
        return generate(ufunc.__name__, parameters, lines, **loop.names, **_helpers(loop, operands))

    return typer
