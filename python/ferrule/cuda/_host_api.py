"""The names of `ferrule.cuda` that host code uses."""

from ferrule import config
from ferrule.cuda import cudadrv
from ferrule.cuda._arrays import (
    as_cuda_array,
    device_array,
    device_array_like,
    from_cuda_array_interface,
    from_dlpack,
    is_cuda_array,
    managed_array,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
    to_device,
)
from ferrule.cuda._device import (
    close,
    current as current_context,
    current as get_current_device,
    defer_cleanup,
    detect,
    gpus,
    is_available,
    list_devices,
    select_device,
    synchronize,
)
from ferrule.cuda._errors import CudaSupportError
from ferrule.cuda._inspection import compile_ptx, compile_ptx_for_current_device
from ferrule.cuda._streams import (
    default_stream,
    event,
    event_elapsed_time,
    external_stream,
    legacy_default_stream,
    per_thread_default_stream,
    stream,
)
from ferrule.cuda.cudadrv import devicearray, driver

__all__ = [
    "CudaSupportError",
    "as_cuda_array",
    "close",
    "compile_ptx",
    "compile_ptx_for_current_device",
    "config",
    "cudadrv",
    "current_context",
    "default_stream",
    "defer_cleanup",
    "detect",
    "device_array",
    "device_array_like",
    "devicearray",
    "driver",
    "event",
    "event_elapsed_time",
    "external_stream",
    "from_cuda_array_interface",
    "from_dlpack",
    "get_current_device",
    "gpus",
    "is_available",
    "is_cuda_array",
    "legacy_default_stream",
    "list_devices",
    "managed_array",
    "mapped_array",
    "mapped_array_like",
    "per_thread_default_stream",
    "pinned",
    "pinned_array",
    "pinned_array_like",
    "select_device",
    "stream",
    "synchronize",
    "to_device",
]
