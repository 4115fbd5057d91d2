"""A GPU, through the CUDA driver."""

import contextlib
import functools
import os
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ferrule import _core
from ferrule._compiler.template import compiling
from ferrule._devices.arrays import Array, DeviceArray, address_of, shadow_at
from ferrule.cuda._device import Device, MemoryInfo
from ferrule.cuda._errors import CudaAPIError, CudaSupportError, OutOfMemoryError
from ferrule.cuda._gpu_copies import in_memory_order, rows_of
from ferrule.cuda._gpu_kernel import LoadedKernel
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import Dim3, Limits
from ferrule.cuda._streams import LEGACY, handle_of
from ferrule.cuda._targets import Target, target_for

# CUdevice_attribute, without the prefix.
_ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": 1,
    "MAX_BLOCK_DIM_X": 2,
    "MAX_BLOCK_DIM_Y": 3,
    "MAX_BLOCK_DIM_Z": 4,
    "MAX_GRID_DIM_X": 5,
    "MAX_GRID_DIM_Y": 6,
    "MAX_GRID_DIM_Z": 7,
    "MAX_SHARED_MEMORY_PER_BLOCK": 8,
    "TOTAL_CONSTANT_MEMORY": 9,
    "MAX_PITCH": 11,
    "MAX_REGISTERS_PER_BLOCK": 12,
    "CLOCK_RATE": 13,
    "MULTIPROCESSOR_COUNT": 16,
    "PCI_BUS_ID": 33,
    "PCI_DEVICE_ID": 34,
    "MEMORY_CLOCK_RATE": 36,
    "GLOBAL_MEMORY_BUS_WIDTH": 37,
    "L2_CACHE_SIZE": 38,
    "MAX_THREADS_PER_MULTIPROCESSOR": 39,
    "COMPUTE_CAPABILITY_MAJOR": 75,
    "COMPUTE_CAPABILITY_MINOR": 76,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 81,
    "MAX_REGISTERS_PER_MULTIPROCESSOR": 82,
    "PAGEABLE_MEMORY_ACCESS": 88,
    "COOPERATIVE_LAUNCH": 95,
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 97,
}
_PORTABLE_AND_MAPPED, _WRITE_COMBINED = 1 | 2, 4
_ATTACHED_GLOBALLY, _ATTACHED_TO_HOST = 1, 2
_WITHOUT_TIMING = 2
_DLPACK_CUDA, _DLPACK_NO_WAIT = 2, -1


def find_gpus(library: str) -> tuple[Device, ...]:
    try:
        first = Gpu(library, 0)
        return (first, *(Gpu(library, i) for i in range(1, first._call("cuDeviceGetCount"))))
    except OSError as error:
        raise CudaSupportError(f"there is no usable CUDA driver ({error})") from None
    except CudaAPIError as error:
        raise CudaSupportError(f"the CUDA driver finds no GPU ({error.msg})") from None


class _Owner:
    """Something of the driver is released with this."""


class Gpu(Device):
    _is_gpu = True

    def __init__(self, library: str, ordinal: int) -> None:
        self._driver = _core.CudaDriver(os.fsencode(library), ordinal)
        self._call = self._driver.call
        self.id, self.name = ordinal, self._call("cuDeviceGetName")
        self._dlpack_device = _DLPACK_CUDA, ordinal
        self.compute_capability = self.COMPUTE_CAPABILITY_MAJOR, self.COMPUTE_CAPABILITY_MINOR
        self._limits = Limits(
            block_threads=self._attribute("MAX_THREADS_PER_BLOCK"),
            block=tuple(self._attribute(f"MAX_BLOCK_DIM_{axis}") for axis in "XYZ"),
            grid=tuple(self._attribute(f"MAX_GRID_DIM_{axis}") for axis in "XYZ"),
            static_shared_bytes=self._attribute("MAX_SHARED_MEMORY_PER_BLOCK"),
            shared_bytes=self._attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            block_registers=self._attribute("MAX_REGISTERS_PER_BLOCK"),
        )
        self._max_pitch = self.MAX_PITCH
        self._process = os.getpid()
        self._pinned: dict[int, int] = {}  # end by start
        self._unchecked: dict[tuple[LoadedKernel, int], None] = {}  # kernels that may yet fail
        self._release_errors: set[int] = set()
        self._deferrals: list[None] = []  # one for each open defer_cleanup()
        self._deferred: list[tuple[str, int, bool]] = []

    def _attribute(self, name: str) -> int:
        return self._call("cuDeviceGetAttribute", _ATTRIBUTES[name])

    def __getattr__(self, name: str) -> int:
        spelling = name.replace("MULTI_PROCESSOR", "MULTIPROCESSOR")
        if spelling not in _ATTRIBUTES:
            raise AttributeError(f"a device has no attribute {name!r}", name=name, obj=self)
        return self._attribute(spelling)

    @functools.cached_property
    def _target(self) -> Target:
        return target_for(self.compute_capability, self._call("cuDriverGetVersion"))

    def _release_with(self, owner: object, call: str, handle: int, when_idle: bool = False) -> None:
        # At exit the driver frees everything itself.
        weakref.finalize(owner, self._discard, call, handle, when_idle).atexit = False

    def _discard(self, call: str, handle: int, when_idle: bool) -> None:
        if self._deferrals:
            self._deferred.append((call, handle, when_idle))
        else:
            self._release(call, handle, when_idle)

    @contextlib.contextmanager
    def defer_cleanup(self) -> Iterator[None]:
        self._deferrals.append(None)
        try:
            yield
        finally:
            self._deferrals.pop()
            waiting, self._deferred = self._deferred, []
            for release in waiting:
                self._discard(*release)

    def _release(self, call: str, handle: int, when_idle: bool) -> None:
        if os.getpid() != self._process:  # A forked child cannot use the driver.
            return
        self._pinned.pop(handle, None)
        try:
            if when_idle:
                self._call("cuCtxSynchronize")
            self._call(call, handle)
        except CudaAPIError as error:
            # After a kernel crashes every call fails alike. Python prints this, and goes on.
            if error.code not in self._release_errors:
                self._release_errors.add(error.code)
                raise

    # Kernels

    def _loaded(self, kernel: CompiledKernel) -> LoadedKernel:
        if self not in kernel.on_gpus:
            with compiling:
                if self not in kernel.on_gpus:
                    kernel.on_gpus[self] = LoadedKernel(kernel, self)
        return kernel.on_gpus[self]

    def _admit(self, kernel: CompiledKernel, grid: Dim3, block: Dim3, shared_bytes: int) -> None:
        self._loaded(kernel).admit(block[0] * block[1] * block[2], shared_bytes)
        super()._admit(kernel, grid, block, shared_bytes)

    def _max_cooperative_blocks(
        self, kernel: CompiledKernel, threads: int, shared_bytes: int
    ) -> int:
        if not self.COOPERATIVE_LAUNCH:
            raise CudaSupportError(f"{self} cannot run a kernel that synchronises its grid")
        resident = self._loaded(kernel).blocks_per_multiprocessor(threads, shared_bytes)
        return resident * self.MULTIPROCESSOR_COUNT

    def _launch(
        self,
        kernel: CompiledKernel,
        grid: Dim3,
        block: Dim3,
        stream: Any,
        shared_bytes: int,
        args: tuple[Any, ...],
    ) -> None:
        loaded, handle = kernel.on_gpus[self], handle_of(stream, self)
        loaded.launch(grid, block, handle, shared_bytes, args)
        if loaded.can_fail:
            self._unchecked[loaded, handle] = None

    def _wait(self, call: str, *handle: int, finishes: Any) -> None:
        """Raise any kernel's failure. `finishes` says whether the call outlasts a stream's work."""
        launches = list(self._unchecked)
        # Forgotten beforehand, so that a launch from another thread meanwhile is not lost.
        for launch in launches:
            if finishes(launch[1]):
                self._unchecked.pop(launch, None)
        try:
            self._call(call, *handle)
        finally:
            failed = [launch for launch in launches if launch[0].has_failed()]
            self._unchecked.update(dict.fromkeys(failed))  # One is raised at a time.
        for loaded, _ in failed:
            loaded.raise_failure()

    def synchronize(self) -> None:
        self._wait("cuCtxSynchronize", finishes=lambda stream: True)

    # Memory

    def get_memory_info(self) -> MemoryInfo:
        return MemoryInfo(*self._call("cuMemGetInfo"))

    def _allocate_with(self, allocate: str, free: str, nbytes: int, *flags: int) -> Array:
        try:
            address = self._call(allocate, nbytes, *flags)
        except OutOfMemoryError as error:
            if _core.trim_devices():
                return self._allocate_with(allocate, free, nbytes, *flags)
            message = f"cannot allocate {nbytes} bytes. {error.msg}"
            raise OutOfMemoryError(error.code, message) from None
        owner = _Owner()
        self._release_with(owner, free, address, when_idle=True)
        return shadow_at(address, (nbytes,), None, np.dtype(np.uint8), owner)

    def _allocate(self, nbytes: int) -> Array:
        return self._allocate_with("cuMemAlloc", "cuMemFree", nbytes)

    def _allocate_pinned(self, nbytes: int, write_combined: bool = False) -> Array:
        flags = _PORTABLE_AND_MAPPED | (_WRITE_COMBINED if write_combined else 0)
        array = np.asarray(self._allocate_with("cuMemHostAlloc", "cuMemFreeHost", nbytes, flags))
        start, end = byte_bounds(array)
        self._pinned[start] = end
        return array

    def _allocate_managed(self, nbytes: int, is_global: bool) -> Array:
        flags = _ATTACHED_GLOBALLY if is_global else _ATTACHED_TO_HOST
        return np.asarray(self._allocate_with("cuMemAllocManaged", "cuMemFree", nbytes, flags))

    def _pin(self, array: Array) -> None:
        start, end = byte_bounds(array)
        self._call("cuMemHostRegister", start, end - start, _PORTABLE_AND_MAPPED)
        self._pinned[start] = end

    def _unpin(self, array: Array) -> None:
        self._release("cuMemHostUnregister", byte_bounds(array)[0], when_idle=True)

    def _is_pinned(self, array: Array) -> bool:
        address = address_of(array)
        return any(start <= address < end for start, end in list(self._pinned.items()))

    def _check_foreign(self, array: DeviceArray) -> None:
        is_known = self._call("cuPointerGetAttributes", address_of(array._shadow))
        if not is_known and not self.PAGEABLE_MEMORY_ACCESS:
            raise ValueError(f"this array is in memory that {self} cannot reach")

    def _transfer(self, array: DeviceArray, host: Array, stream: int, is_to_host: bool) -> None:
        on_device, on_host = address_of(array._shadow), address_of(host)
        for rows in rows_of(array, self._max_pitch):
            sides = [
                (on_device + rows.device_offset, rows.device_pitch),
                (on_host + rows.host_offset, rows.host_pitch),
            ]
            to, source = reversed(sides) if is_to_host else sides
            if rows.height == 1:
                self._call("cuMemcpyAsync", to[0], source[0], rows.width, stream)
            else:
                self._call("cuMemcpy2DAsync", *to, *source, rows.width, rows.height, stream)

    def _finish_transfer(self, host: Array, stream: Any) -> None:
        """Only pinned memory is sure to outlive a copy that is left running."""
        if not (stream and self._is_pinned(host)):
            self._wait_for(stream)

    def _write(self, to: DeviceArray, source: Array, stream: Any) -> None:
        handle = handle_of(stream, self)
        if to.size:
            to, source = in_memory_order(to, source)
            dense = np.asarray(source, order="C")
            self._transfer(to, dense, handle, is_to_host=False)
            self._finish_transfer(dense, stream)

    def _read(self, to: Array, source: DeviceArray, stream: Any) -> None:
        handle = handle_of(stream, self)
        if source.size:
            source, to = in_memory_order(source, to)
            dense = to if to.flags.c_contiguous else np.empty(to.shape, to.dtype)
            self._transfer(source, dense, handle, is_to_host=True)
            self._finish_transfer(dense, stream)
            if dense is not to:
                to[...] = dense

    def _copy(self, to: DeviceArray, source: DeviceArray, stream: Any) -> None:
        addresses = address_of(to._shadow), address_of(source._shadow)
        is_dense = any(to.flags[order] and source.flags[order] for order in "CF")
        if to.size and is_dense and abs(addresses[0] - addresses[1]) >= to.nbytes:
            self._call("cuMemcpyAsync", *addresses, to.nbytes, handle_of(stream, self))
        else:  # Within a device, the driver may refuse pitches that it did not choose.
            self._write(to, source.copy_to_host(stream=stream), stream)

    # Streams and events

    def _create_stream(self, owner: object) -> int:
        handle = self._call("cuStreamCreate", 0)
        self._release_with(owner, "cuStreamDestroy", handle)
        return handle

    def _wait_for(self, stream: Any) -> None:
        handle = handle_of(stream, self)
        self._wait("cuStreamSynchronize", handle, finishes=handle.__eq__)

    def _is_idle(self, stream: Any) -> bool:
        return self._call("cuStreamQuery", handle_of(stream, self))

    def _hand_over(self, stream: Any, consumer: int | None) -> None:
        producer, consumer = handle_of(stream, self) or LEGACY, int(consumer or LEGACY)
        if consumer not in (producer, _DLPACK_NO_WAIT):
            owner = _Owner()
            event = self._create_event(owner, False)
            self._call("cuEventRecord", event, producer)
            self._call("cuStreamWaitEvent", consumer, event)

    def _create_event(self, owner: object, timing: bool) -> int:
        handle = self._call("cuEventCreate", 0 if timing else _WITHOUT_TIMING)
        self._release_with(owner, "cuEventDestroy", handle)
        return handle

    def _record(self, event: int, stream: Any) -> None:
        self._call("cuEventRecord", event, handle_of(stream, self))

    def _has_happened(self, event: int) -> bool:
        return self._call("cuEventQuery", event)

    def _wait_for_event(self, event: int) -> None:
        self._wait("cuEventSynchronize", event, finishes=lambda stream: False)

    def _follow_event(self, stream: Any, event: int) -> None:
        self._call("cuStreamWaitEvent", handle_of(stream, self), event)

    def _milliseconds_between(self, start: int, end: int) -> float:
        return self._call("cuEventElapsedTime", start, end)
