"""Discrete Fourier transforms, by NumPy's own loops."""

from typing import Any

import numpy as np
from numpy.fft import _pocketfft_umath as pocketfft  # type: ignore[attr-defined]

from ferrule import types
from ferrule._intrinsics import indices, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    COMPLEX64,
    Impl,
    absent,
    constant,
    dtype_of,
    inexact,
    is_array,
    rank_of,
    real_part,
)
from ferrule.prelude.gufuncs import blank, operand, runner


def _define_transform(function: Any, takes_real: bool = False, gives_real: bool = False) -> None:
    name = function.__name__
    scaled = "backward" if name.startswith("i") else "forward"

    @overload(function, prefer_literal=True)
    def typer(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Impl:
        if rank_of(a) == 0 or dtype_of(a).kind not in ("biuf" if takes_real else "biufc"):
            raise TypingError(f"np.fft.{name} does not take {a}")
        if (mode := constant(norm, "norm") or "backward") not in ("backward", "ortho", "forward"):
            raise TypingError("norm must be 'backward', 'ortho' or 'forward'")
        real = real_part(inexact(dtype_of(a)))
        spectral = np.result_type(real, COMPLEX64)
        source, result = real if takes_real else spectral, real if gives_real else spectral
        loops = ("rfft_n_even", "rfft_n_odd") if takes_real else (name, name)
        even, odd = (runner(getattr(pocketfft, loop), source, real) for loop in loops)

        def transform(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
            signal = np.swapaxes(operand(a, source), axis, -1)
            given = signal.shape[-1]
            size = (2 * (given - 1) if gives_real else given) if n is None else n
            require(size > 0, ValueError, "Invalid number of FFT data points ({}) specified.", size)
            length = size // 2 + 1 if takes_real else size
            out = blank(_with_extent(a.shape, axis % a.ndim, length), result)
            divisor = real.type(size if mode == scaled else 1)
            scale = np.full(
                (), 1 / (np.sqrt(real.type(size)) if mode == "ortho" else divisor), real
            )
            if takes_real and size % 2:
                odd(signal, scale, np.swapaxes(out, axis, -1))
            else:
                even(signal, scale, np.swapaxes(out, axis, -1))
            return out

        return transform


@register_jitable
def _with_extent(shape: tuple[int, ...], axis: int, extent: int) -> tuple[int, ...]:
    if len(shape) == 0:
        return ()
    return (extent if axis == 0 else shape[0], *_with_extent(shape[1:], axis - 1, extent))


_define_transform(np.fft.fft)
_define_transform(np.fft.ifft)
_define_transform(np.fft.rfft, takes_real=True)
_define_transform(np.fft.irfft, gives_real=True)


@register_jitable(prefer_literal=True)
def _along_each(transform: Any, a: Any, sizes: Any, axes: Any, norm: Any) -> Any:
    if len(axes) == 0:
        return a
    done = transform(a, sizes[-1], axes[-1], norm)
    return _along_each(transform, done, sizes[:-1], axes[:-1], norm)


def _define_multiple(function: Any, last: Any, others: Any) -> None:
    is_plane, ends_real = function.__name__.endswith("2"), last is np.fft.irfft

    @overload(function, prefer_literal=True)
    def typer(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Impl:
        given = [each for each in (axes, s) if not absent(each)]
        if not is_array(a) or not all(isinstance(each, types.BaseTuple) for each in given):
            raise TypingError("expected an array, with 's' and 'axes' as tuples")
        count = 2 if is_plane and absent(axes) else len(given[0]) if given else a.ndim
        if count == 0 or any(len(each) != count for each in given):
            raise TypingError("'s' and 'axes' must have the same length, of 1 or more")
        usual_axes, usual_sizes = tuple(range(-count, 0)), (None,) * count

        def transform(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
            sizes, along = usual_sizes if s is None else s, usual_axes if axes is None else axes
            if ends_real:
                rest = _along_each(others, a, sizes[-2::-1], along[-2::-1], norm)
                return last(rest, sizes[-1], along[-1], norm)
            first = last(a, sizes[-1], along[-1], norm)
            return _along_each(others, first, sizes[:-1], along[:-1], norm)

        return transform


for _last, _others in (("fft", "fft"), ("ifft", "ifft"), ("rfft", "fft"), ("irfft", "ifft")):
    for _suffix in "2n":
        _define_multiple(*(getattr(np.fft, name) for name in (_last + _suffix, _last, _others)))


@overload(np.fft.fftfreq)
def _fftfreq(n: Any, d: Any = 1.0) -> Impl:
    def fftfreq(n: int, d: Any = 1.0) -> Any:
        require(n >= 0, ValueError, "negative dimensions are not allowed")
        steps = indices(n)
        return np.where(steps < (n + 1) // 2, steps, steps - n) * (1.0 / (n * d))

    return fftfreq


@overload(np.fft.rfftfreq)
def _rfftfreq(n: Any, d: Any = 1.0) -> Impl:
    return lambda n, d=1.0: indices(n // 2 + 1) * (1.0 / (n * d))


@register_jitable
def _halves(shape: tuple[int, ...], axes: Any, sign: int) -> tuple[int, ...]:
    if len(axes) == 0:
        return ()
    return (shape[axes[0]] // 2 * sign, *_halves(shape, axes[1:], sign))


def _define_shift(function: Any, sign: int) -> None:
    @overload(function)
    def typer(x: Any, axes: Any = None) -> Impl:
        every, is_single = tuple(range(rank_of(x))), isinstance(axes, types.Integer)

        def shift(x: Any, axes: Any = None) -> Any:
            along = every if axes is None else (axes,) if is_single else axes
            return np.roll(x, _halves(x.shape, along, sign), along)

        return shift


_define_shift(np.fft.fftshift, 1)
_define_shift(np.fft.ifftshift, -1)
