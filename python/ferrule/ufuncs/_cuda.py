"""Ufuncs that run as kernels, with a thread for each point of the outer axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import cuda
from ferrule._compiler.generating import indented
from ferrule._compiler.template import compiling
from ferrule._devices.arrays import address_of, shadow_at
from ferrule.cuda._arrays import DeviceNDArray
from ferrule.ufuncs._base import Vectorized
from ferrule.ufuncs._choice import operand_of
from ferrule.ufuncs._loops import Loop

_THREADS = 256
_MOST_BLOCKS = 1 << 20

Shape = tuple[int, ...]


def _is_on_device(operand: Any) -> bool:
    return isinstance(operand, DeviceNDArray)


def _as_operand(value: Any) -> Any:
    if cuda.is_cuda_array(value):
        return cuda.as_cuda_array(value)
    return value if _is_on_device(value) or np.isscalar(value) else np.asarray(value)


def _split(operand: Any, core: Sequence[str]) -> tuple[Shape, Shape]:
    """Give the outer and the core extents."""
    shape = getattr(operand, "shape", ())
    rank = len(shape) - len(core)
    if rank < 0:
        raise ValueError(f"an operand of shape {shape} lacks the core axes ({','.join(core)})")
    return shape[:rank], shape[rank:]


def _outer_strides(array: DeviceNDArray, core: Sequence[str], outer: Shape) -> list[int]:
    own = _split(array, core)[0]
    strides = [0 if extent == 1 else step for extent, step in zip(own, array.strides, strict=False)]
    return [0] * (len(outer) - len(own)) + strides


def _merged(outer: Shape, strides: list[list[int]]) -> tuple[list[int], list[list[int]]]:
    """Join the axes that every array steps through evenly, to spare threads their divisions."""
    shape: list[int] = []
    columns: list[list[int]] = []
    for extent, *steps in zip(outer, *strides, strict=True):
        if columns and columns[-1] == [step * extent for step in steps]:
            shape[-1] *= extent
            columns[-1] = steps
        elif extent != 1:
            shape.append(extent)
            columns.append(steps)
    return shape or [1], [list(row) for row in zip(*columns or [[0] * len(strides)], strict=True)]


def _kernel_lines(loop: Loop, pattern: str, rank: int) -> list[str]:
    shape = f"a{next(k for k, letter in enumerate(pattern) if letter != 'W')}.shape"
    count = " * ".join(f"{shape}[{axis}]" for axis in range(rank))
    point = [f"i0, i{axis} = divmod(i0, {shape}[{axis}])" for axis in range(rank - 1, 0, -1)]
    header = f"for i0 in range(cuda.grid(1), {count}, cuda.gridsize(1)):"
    return [header, *indented(point + loop.step(pattern, rank))]


class CUDAUFunc(Vectorized):
    """The results are on the device if any operand is, and otherwise on the host."""

    def __init__(self, py_func: Any, layout: str | None = None, **options: Any) -> None:
        super().__init__(py_func, layout, **options)
        self._kernels: dict[Any, Any] = {}

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0, **others: Any) -> Any:
        if others:
            raise TypeError(f"on a device a ufunc takes 'out' and 'stream', not {min(others)!r}")
        named = () if out is None else out if isinstance(out, (tuple, list)) else (out,)
        outputs = (*args[self.nin :], *named)
        if len(args) < self.nin or len(outputs) not in (0, self.nout):
            raise TypeError(f"{self.__name__}() takes {self.nin} inputs and {self.nout} outputs")
        if not all(isinstance(x, np.ndarray) or cuda.is_cuda_array(x) for x in outputs):
            raise TypeError(f"the outputs of {self.__name__}() must be arrays")
        given = list(map(_as_operand, (*args[: self.nin], *outputs)))
        loop = self._select(list(map(operand_of, given[: self.nin] if self._maps_items else given)))
        outer, sizes = self._measure(given)
        operands = [self._staged(loop, k, operand, stream) for k, operand in enumerate(given)]
        for dtype, core in list(zip(loop.dtypes, self._layout.cores, strict=True))[len(given) :]:
            shape = outer + tuple(sizes[name] for name in core)
            operands.append(cuda.device_array(shape, dtype, stream=stream))
        if math.prod(outer):
            self._launch(loop, operands, outer, stream)
        results = self._results(given, operands, stream)
        return results[0] if self.nout == 1 else tuple(results)

    def _measure(self, given: Sequence[Any]) -> tuple[Shape, dict[str, int]]:
        """Give the outer shape and the size of each core dimension."""
        parts = list(map(_split, given, self._layout.cores))
        outer = np.broadcast_shapes(*(own for own, _ in parts))
        sizes = self._layout.fixed_sizes
        for k, ((own, extents), core) in enumerate(zip(parts, self._layout.cores, strict=False)):
            if k in self._written and math.prod(own) != math.prod(outer):
                raise ValueError(f"operand {k + 1} is written, so {own} cannot become {outer}")
            for name, extent in zip(core, extents, strict=True):
                size = sizes.setdefault(name, extent)
                if size != extent:
                    raise ValueError(
                        f"operand {k + 1} has a mismatch in its core dimension {name}: "
                        f"{extent} instead of {size}"
                    )
        return outer, sizes

    def _staged(self, loop: Loop, k: int, operand: Any, stream: Any) -> Any:
        """Give a device array or a scalar."""
        dtype, is_written = loop.dtypes[k], k in self._written
        takes_array = k < len(loop.params) and loop.params[k].kind == "array"
        if is_written and not np.can_cast(dtype, operand.dtype, "same_kind"):
            raise TypeError(f"cannot cast the result of {self.__name__}() to {operand.dtype}")
        if is_written and not operand.flags.writeable:
            raise ValueError(f"operand {k + 1} of {self.__name__}() is read-only")
        if _is_on_device(operand):
            if takes_array and operand.dtype != dtype:
                raise TypeError(
                    f"operand {k + 1} is a device array of {operand.dtype}, not {dtype}"
                )
            return operand
        array = np.asarray(operand, dtype, order="C")
        if array.ndim == 0 and not takes_array and not is_written and dtype.kind != "V":
            return array[()]
        return cuda.to_device(array, stream)

    def _launch(self, loop: Loop, operands: list[Any], outer: Shape, stream: Any) -> None:
        cores = self._layout.cores
        if not any(map(_is_on_device, operands)):
            operands[0] = cuda.to_device(np.asarray(operands[0]), stream)
        arrays = {k: operand for k, operand in enumerate(operands) if _is_on_device(operand)}
        shape, strides = _merged(
            outer, [_outer_strides(x, cores[k], outer) for k, x in arrays.items()]
        )
        arguments, pattern = list(operands), ["W"] * len(operands)
        for (k, array), steps in zip(arrays.items(), strides, strict=True):
            rank = array.ndim - len(cores[k])
            whole = (*shape, *array.shape[rank:]), (*steps, *array.strides[rank:])
            shadow = shadow_at(address_of(array._shadow), *whole, array.dtype, array)
            arguments[k] = array._view(shadow)
            pattern[k] = "C" if shadow[(0,) * len(shape) + (...,)].flags.c_contiguous else "A"
        key = loop, "".join(pattern), len(shape)
        with compiling:
            if key not in self._kernels:
                function = loop.function(_kernel_lines(*key), cuda=cuda)
                self._kernels[key] = cuda.jit(function, cache=self.targetoptions.get("cache"))
        blocks = min(-(-math.prod(shape) // _THREADS), _MOST_BLOCKS)
        self._kernels[key].configure(blocks, _THREADS, stream)(*arguments)

    def _results(self, given: list[Any], operands: list[Any], stream: Any) -> list[Any]:
        results = operands[: len(given)]
        for k, operand in enumerate(given):
            if k in self._written and not _is_on_device(operand):
                operand[...] = operands[k].copy_to_host(stream=stream)
                results[k] = operand
        stays = any(map(_is_on_device, given))
        for made in operands[len(given) :]:
            results.append(made if stays else made.copy_to_host(stream=stream)[()])
        return results[self.nin :]

    def reduce(self, array: Any, stream: Any = 0) -> Any:
        """Combine the items of a 1-d array pairwise, in order. The function must be associative."""
        items = _as_operand(array)
        if np.ndim(items) != 1:
            raise ValueError(f"a reduction on a device takes a 1-d array, not {np.ndim(items)}-d")
        dtype = self._reduction_dtype(items.dtype, None)
        if len(items) == 0:
            if self.identity is None:
                raise ValueError(
                    f"zero-size array to {self.__name__}.reduce, which has no identity"
                )
            return dtype.type(self.identity)
        items, spare = cuda.to_device(items, stream), []
        while len(items) > 1:
            even = len(items) & ~1
            spare += [items[even:]] * (even < len(items))
            items = self(items[0:even:2], items[1:even:2], stream=stream)
        for last in reversed(spare):
            items = self(items, last, stream=stream)
        return items.copy_to_host(stream=stream).astype(dtype)[0]
