"""The CPU in the place of a GPU. Its memory is the host's, and all work is done when asked for."""

import itertools
import os
import time
import weakref
from typing import Any

import numpy as np

from ferrule import _core
from ferrule._devices.arrays import Array, DeviceArray
from ferrule.cuda import _limits
from ferrule.cuda._device import Device, MemoryInfo, warn
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import Dim3, Limits
from ferrule.cuda._streams import handle_of

_ALIGNMENT = 256  # as on a GPU
_MAX_RESIDENT_THREADS = 1 << 20


class Cpu(Device):
    id = 0
    name = "CPU"
    compute_capability = (7, 5)
    _is_gpu = False
    _limits = Limits()
    _dlpack_device = (1, 0)

    MULTIPROCESSOR_COUNT = property(lambda self: _core.num_threads())
    MAX_THREADS_PER_MULTIPROCESSOR = MAX_THREADS_PER_MULTI_PROCESSOR = 1024

    def __init__(self, excuse: str = "") -> None:
        self._excuse = excuse  # why there is no GPU, until the user has been told
        self._handles = itertools.count(3)  # after those of the default streams
        self._times: dict[int, float] = {}

    def _launch(
        self,
        kernel: CompiledKernel,
        grid: Dim3,
        block: Dim3,
        stream: Any,
        shared_bytes: int,
        args: tuple[Any, ...],
    ) -> None:
        handle_of(stream, self)
        if self._excuse:
            excuse, self._excuse = self._excuse, ""
            warn(
                f"CUDA kernels are running on the CPU, because {excuse}. "
                "Set FERRULE_CUDA_DEVICE=cpu to choose that, or =gpu to make it an error."
            )
        kernel.launch_on_cpu(grid, block, shared_bytes, args)

    def _max_cooperative_blocks(
        self, kernel: CompiledKernel, threads: int, shared_bytes: int
    ) -> int:
        return _MAX_RESIDENT_THREADS // _limits.round_up(threads, _limits.WARP_SIZE)

    def synchronize(self) -> None:
        """Nothing is ever pending."""

    def get_memory_info(self) -> MemoryInfo:
        page = os.sysconf("SC_PAGE_SIZE")
        return MemoryInfo(os.sysconf("SC_AVPHYS_PAGES") * page, os.sysconf("SC_PHYS_PAGES") * page)

    def _allocate(self, nbytes: int) -> Array:
        room = np.empty(nbytes + _ALIGNMENT, np.uint8)
        return room[-room.__array_interface__["data"][0] % _ALIGNMENT :][:nbytes]

    def _allocate_pinned(self, nbytes: int, write_combined: bool = False) -> Array:
        return self._allocate(nbytes)

    def _allocate_managed(self, nbytes: int, is_global: bool) -> Array:
        return self._allocate(nbytes)

    def _pin(self, array: Array) -> None:
        """Kernels reach all of the host's memory."""

    def _unpin(self, array: Array) -> None:
        """Nothing was pinned."""

    def _check_foreign(self, array: DeviceArray) -> None:
        # The system reports an address that it cannot read, where a load would crash.
        first = array[(*[0] * array.ndim, ...)]._shadow.reshape(-1).view(np.uint8)
        reader, writer = os.pipe()
        try:
            os.write(writer, first[:1].data)
        except OSError:
            raise ValueError("this array is in memory that the CPU cannot reach") from None
        finally:
            os.close(reader)
            os.close(writer)

    def _write(self, to: DeviceArray, source: Array, stream: Any) -> None:
        handle_of(stream, self)
        to._shadow[...] = source

    def _read(self, to: Array, source: DeviceArray, stream: Any) -> None:
        handle_of(stream, self)
        to[...] = source._shadow

    def _copy(self, to: DeviceArray, source: DeviceArray, stream: Any) -> None:
        self._write(to, source._shadow, stream)

    def _create_stream(self, owner: object) -> int:
        return next(self._handles)

    def _wait_for(self, stream: Any) -> None:
        handle_of(stream, self)

    def _is_idle(self, stream: Any) -> bool:
        return True

    def _hand_over(self, stream: Any, consumer: int | None) -> None:
        """The data is ready."""

    def _create_event(self, owner: object, timing: bool) -> int:
        event = next(self._handles)
        weakref.finalize(owner, self._times.pop, event, None)
        return event

    def _record(self, event: int, stream: Any) -> None:
        handle_of(stream, self)
        self._times[event] = time.perf_counter()

    def _has_happened(self, event: int) -> bool:
        return True

    def _wait_for_event(self, event: int) -> None:
        """It has happened."""

    def _follow_event(self, stream: Any, event: int) -> None:
        handle_of(stream, self)

    def _milliseconds_between(self, start: int, end: int) -> float:
        return 1000 * (self._times[end] - self._times[start])
