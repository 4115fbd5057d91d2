"""A reduction of a whole array on the device."""

from collections.abc import Callable
from typing import Any

from ferrule.cuda._arrays import device_array
from ferrule.cuda._dispatcher import jit
from ferrule.cuda._language import blockIdx, gridDim, shared, syncthreads, threadIdx

_THREADS = 256
_MOST_BLOCKS = 1024


def _kernel_for(combine: Any) -> Any:
    @jit
    def reduce_blocks(items: Any, results: Any, init: Any, takes_init: bool) -> None:
        """Each block takes a run of the items, which is never empty: there is no identity."""
        partials = shared.array(_THREADS, results.dtype)
        t = threadIdx.x
        start = len(items) * blockIdx.x // gridDim.x
        stop = len(items) * (blockIdx.x + 1) // gridDim.x
        if start + t < stop:
            partials[t] = items[start + t]
            for i in range(start + t + _THREADS, stop, _THREADS):
                partials[t] = combine(partials[t], items[i])
        half = _THREADS // 2
        while half > 0:
            syncthreads()
            if t < half and start + t + half < stop:
                partials[t] = combine(partials[t], partials[t + half])
            half //= 2
        if t == 0:
            results[blockIdx.x] = combine(partials[0], init) if takes_init else partials[0]

    return reduce_blocks


class Reduce:
    """Turns an associative and commutative function of two items into a reduction of arrays."""

    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        self._kernel = _kernel_for(jit(functor, device=True))

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        """Combine `init` with the first `size` items. Give the result, or store it in `res[0]`."""
        if arr.ndim != 1:
            raise TypeError(f"only support 1D array, not {arr.ndim}D")
        items = arr if size is None else arr[:size]
        init = arr.dtype.type(init)
        if len(items) == 0:
            if res is None:
                return init
            res[0] = init
            return None
        blocks = min(-(-len(items) // _THREADS), _MOST_BLOCKS)
        partials = device_array(blocks + 1, arr.dtype, stream=stream)
        total = partials[blocks:]
        self._kernel.configure(blocks, _THREADS, stream)(items, partials, init, False)
        self._kernel.configure(1, _THREADS, stream)(partials[:blocks], total, init, True)
        if res is None:
            return total[0]
        res[:1].copy_to_device(total, stream=stream)
        return None
