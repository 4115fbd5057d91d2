"""What a device offers, and which one is in use."""

import contextlib
import functools
import math
import os
import sys
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from ferrule import _core, config
from ferrule._devices.arrays import Array, DeviceArray
from ferrule.cuda import _toolkit
from ferrule.cuda._errors import CudaSupportError
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import WARP_SIZE, Dim3, Limits, require
from ferrule.errors import NumbaPerformanceWarning

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class MemoryInfo(NamedTuple):
    free: int
    total: int


class Device(ABC):
    """A GPU, or the CPU in the place of one. Inside `with device:` it is the current device.

    A stream is whatever `_streams.handle_of` takes; an event is a handle.
    """

    id: int
    name: str
    compute_capability: tuple[int, int]
    _is_gpu: bool
    _limits: Limits
    _dlpack_device: tuple[int, int]

    WARP_SIZE = WARP_SIZE
    MAX_THREADS_PER_BLOCK = property(lambda self: self._limits.block_threads)
    MAX_BLOCK_DIM_X = property(lambda self: self._limits.block[0])
    MAX_BLOCK_DIM_Y = property(lambda self: self._limits.block[1])
    MAX_BLOCK_DIM_Z = property(lambda self: self._limits.block[2])
    MAX_GRID_DIM_X = property(lambda self: self._limits.grid[0])
    MAX_GRID_DIM_Y = property(lambda self: self._limits.grid[1])
    MAX_GRID_DIM_Z = property(lambda self: self._limits.grid[2])
    MAX_SHARED_MEMORY_PER_BLOCK = property(lambda self: self._limits.static_shared_bytes)
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = property(lambda self: self._limits.shared_bytes)
    MAX_REGISTERS_PER_BLOCK = property(lambda self: self._limits.block_registers)

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} '{self.name}'>"

    def __str__(self) -> str:
        return f"cuda:{self.id}"

    def __enter__(self) -> Self:
        _thread.outer += (_thread.device,)
        _thread.device = self
        return self

    def __exit__(self, *exception: object) -> None:
        _thread.device, _thread.outer = _thread.outer[-1], _thread.outer[:-1]

    @property
    def device(self) -> Self:
        """A device serves as its own context."""
        return self

    def _admit(self, kernel: CompiledKernel, grid: Dim3, block: Dim3, shared_bytes: int) -> None:
        """Get ready for a launch that is within `limits`, or raise if it still cannot run."""
        if kernel.native.syncs_grid:
            most = self._max_cooperative_blocks(kernel, math.prod(block), shared_bytes)
            require(kernel.name, math.prod(grid), "blocks that synchronise with each other", most)

    @abstractmethod
    def _launch(
        self,
        kernel: CompiledKernel,
        grid: Dim3,
        block: Dim3,
        stream: Any,
        shared_bytes: int,
        args: tuple[Any, ...],
    ) -> None:
        """Run a launch that was admitted. `args` come from `_arrays.staged`."""

    @abstractmethod
    def _max_cooperative_blocks(
        self, kernel: CompiledKernel, threads: int, shared_bytes: int
    ) -> int:
        """How large a grid may be if the kernel synchronises it."""

    @abstractmethod
    def synchronize(self) -> None: ...
    @abstractmethod
    def get_memory_info(self) -> MemoryInfo: ...

    @abstractmethod
    def _allocate(self, nbytes: int) -> Array: ...
    @abstractmethod
    def _allocate_pinned(self, nbytes: int, write_combined: bool = False) -> Array:
        """Give host memory that kernels, too, can reach at its address."""

    @abstractmethod
    def _allocate_managed(self, nbytes: int, is_global: bool) -> Array: ...

    @contextlib.contextmanager
    def defer_cleanup(self) -> Iterator[None]:
        yield

    @abstractmethod
    def _pin(self, array: Array) -> None: ...
    @abstractmethod
    def _unpin(self, array: Array) -> None: ...
    @abstractmethod
    def _check_foreign(self, array: DeviceArray) -> None:
        """Raise unless kernels can reach this array, which another library made."""

    @abstractmethod
    def _write(self, to: DeviceArray, source: Array, stream: Any) -> None: ...
    @abstractmethod
    def _read(self, to: Array, source: DeviceArray, stream: Any) -> None: ...
    @abstractmethod
    def _copy(self, to: DeviceArray, source: DeviceArray, stream: Any) -> None: ...

    @abstractmethod
    def _create_stream(self, owner: object) -> int:
        """Give the handle of a stream that lasts as long as `owner`."""

    @abstractmethod
    def _wait_for(self, stream: Any) -> None: ...
    @abstractmethod
    def _is_idle(self, stream: Any) -> bool: ...
    @abstractmethod
    def _hand_over(self, stream: Any, consumer: int | None) -> None:
        """Make the stream that a DLPack consumer names wait for the work now on `stream`."""

    @abstractmethod
    def _create_event(self, owner: object, timing: bool) -> int: ...
    @abstractmethod
    def _record(self, event: int, stream: Any) -> None: ...
    @abstractmethod
    def _has_happened(self, event: int) -> bool: ...
    @abstractmethod
    def _wait_for_event(self, event: int) -> None: ...
    @abstractmethod
    def _follow_event(self, stream: Any, event: int) -> None: ...
    @abstractmethod
    def _milliseconds_between(self, start: int, end: int) -> float: ...


def warn(message: str) -> None:
    """Give a performance warning at the user's line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, NumbaPerformanceWarning, stacklevel=level)


class _Thread(threading.local):
    device: Device | None = None
    outer: tuple[Device | None, ...] = ()


_thread = _Thread()


def _choice() -> str:
    choice = os.environ.get("FERRULE_CUDA_DEVICE", "").strip().lower()
    if choice not in ("", "cpu", "gpu"):
        raise ValueError(f"FERRULE_CUDA_DEVICE must be 'cpu' or 'gpu', not {choice!r}")
    return choice or ("cpu" if config.ENABLE_CUDASIM else "")


def _library() -> str:
    return os.environ.get("FERRULE_CUDA_DRIVER") or "libcuda.so.1"


def _search() -> tuple[tuple[Device, ...], str]:
    """Give the devices, and the reason if they are not what the user can be taken to want."""
    from ferrule.cuda._cpu import Cpu

    choice = _choice()
    if choice == "cpu":
        return (Cpu(),), ""
    from ferrule.cuda._gpu import find_gpus

    try:
        return find_gpus(_library()), ""
    except CudaSupportError as error:
        return () if choice == "gpu" else (Cpu(excuse=str(error)),), str(error)


_searching = threading.RLock()
os.register_at_fork(after_in_child=_searching._at_fork_reinit)  # type: ignore[attr-defined]


@functools.cache
def _search_once() -> tuple[tuple[Device, ...], str]:
    """Tell compiled host code too what "cuda:N" means."""
    devices, problem = _search()
    if devices and devices[0]._is_gpu:
        _core.choose_cuda(_library(), _toolkit.libdevice())
    elif devices:
        _core.choose_cuda(None, None)
    return devices, problem


def _found() -> tuple[tuple[Device, ...], str]:
    with _searching:
        return _search_once()


def _devices() -> tuple[Device, ...]:
    devices, problem = _found()
    if not devices:
        raise CudaSupportError(f"FERRULE_CUDA_DEVICE=gpu, but {problem}")
    return devices


def current() -> Device:
    """Give the device that this thread uses."""
    return _thread.device or select_device(0)


def current_gpu() -> Any:
    """Give the current device if it is a GPU, and otherwise None."""
    device = _thread.device or (current() if is_available() else None)
    return device if device and device._is_gpu else None


def select_device(device_id: int) -> Device:
    """Make a device the one that this thread uses."""
    devices = _devices()
    if not 0 <= device_id < len(devices):
        raise IndexError(f"there is no device {device_id}; the last is {len(devices) - 1}")
    _thread.device = devices[device_id]
    return devices[device_id]


def is_available() -> bool:
    """Say whether there is a GPU, or the CPU was chosen in place of one."""
    return not _found()[1]


def synchronize() -> None:
    """Wait for all work on the current device, and raise what a kernel raised."""
    current().synchronize()


def defer_cleanup() -> contextlib.AbstractContextManager[None]:
    """Free nothing until the block ends, since freeing waits for the device."""
    return current().defer_cleanup()


def close() -> None:
    """Wait for this thread's device, and forget which it was. Arrays last until they are dropped."""
    device, _thread.device = _thread.device, None
    if device:
        device.synchronize()


def detect() -> bool:
    """Print the devices, and say whether any is available."""
    print(f"Found {len(gpus)} CUDA devices")
    for device in gpus:
        major, minor = device.compute_capability
        print(f"id {device.id}    {device.name}    Compute Capability: {major}.{minor}")
    if not is_available():
        print(f"No GPU is in use: {_found()[1]}")
    return is_available()


class _DeviceList:
    """The available devices. Nothing is looked for until it is used."""

    def _all(self) -> tuple[Device, ...]:
        return _devices() if is_available() else ()

    def __len__(self) -> int:
        return len(self._all())

    def __iter__(self) -> Iterator[Device]:
        return iter(self._all())

    def __getitem__(self, index: int) -> Device:
        return _devices()[index]

    def __repr__(self) -> str:
        return repr([*self])

    @property
    def current(self) -> Device:
        return current()


gpus = _DeviceList()


def list_devices() -> _DeviceList:
    return gpus
