"""Launch configurations, and their check against the device."""

import math
import operator
import warnings
from typing import TYPE_CHECKING, Any

from ferrule import config
from ferrule.cuda import _device
from ferrule.cuda._arrays import staged
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import require
from ferrule.errors import NumbaPerformanceWarning

if TYPE_CHECKING:
    from ferrule.cuda._dispatcher import CUDADispatcher

_FEW_BLOCKS = 128


def _integer(value: Any, what: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {value!r}") from None


def _three_sizes(sizes: Any, what: str) -> tuple[int, ...]:
    given = sizes if isinstance(sizes, (tuple, list)) else (sizes,)
    if not 1 <= len(given) <= 3:
        raise ValueError(f"the {what} must have 1, 2 or 3 dimensions, not {len(given)}")
    whole = tuple(_integer(size, f"each size of the {what}") for size in given)
    if min(whole) < 1:
        raise ValueError(f"each size of the {what} must be at least 1, not {sizes!r}")
    return whole + (1,) * (3 - len(whole))


class Launch:
    """A kernel with its grid, block, stream and dynamic shared memory. Call it to run it."""

    def __init__(
        self, dispatcher: "CUDADispatcher", grid: Any, block: Any, stream: Any, shared_bytes: Any
    ) -> None:
        self.dispatcher, self.stream = dispatcher, stream
        self.griddim, self.blockdim = _three_sizes(grid, "grid"), _three_sizes(block, "block")
        self.sharedmem = _integer(shared_bytes, "the size of dynamic shared memory")
        if self.sharedmem < 0:
            raise ValueError(f"the size of dynamic shared memory is negative: {self.sharedmem}")
        self._checked: tuple[Any, Any] = None, None

    def __call__(self, *args: Any) -> None:
        device, stream = _device.current(), self.stream
        with staged(args, stream) as values:
            kernel, values = self.dispatcher._kernel_for(tuple(values))
            if self._checked != (kernel, device):
                self._check(kernel, device._limits)
                device._admit(kernel, self.griddim, self.blockdim, self.sharedmem)
                self._checked = kernel, device
            device._launch(kernel, self.griddim, self.blockdim, stream, self.sharedmem, values)

    def _check(self, kernel: CompiledKernel, limits: Any) -> None:
        name, needs, threads = kernel.name, kernel.native, math.prod(self.blockdim)
        require(name, threads, "threads in a block", limits.block_threads)
        if needs.max_block_threads:
            require(name, threads, "threads in a block", needs.max_block_threads, "launch_bounds'")
        for axis, size, limit in zip("xyz", self.blockdim, limits.block, strict=True):
            require(name, size, f"threads along {axis} of a block", limit)
        for axis, size, limit in zip("xyz", self.griddim, limits.grid, strict=True):
            require(name, size, f"blocks along {axis} of the grid", limit)
        shared_bytes = needs.static_shared_bytes + self.sharedmem
        require(name, shared_bytes, "bytes of shared memory", limits.shared_bytes)
        static_bytes = needs.static_shared_bytes
        require(name, static_bytes, "bytes of static shared memory", limits.static_shared_bytes)

    def _warn_of_low_occupancy(self) -> None:
        blocks = math.prod(self.griddim)
        if blocks < _FEW_BLOCKS and config.CUDA_LOW_OCCUPANCY_WARNINGS:
            message = (
                f"Grid size {blocks} will likely result in GPU under-utilization "
                "due to low occupancy."
            )
            warnings.warn(message, NumbaPerformanceWarning, stacklevel=3)
