"""DLPack for device arrays. NumPy makes and takes the capsules; here they change their device."""

import ctypes
from typing import Any

import numpy as np

from ferrule._core import Shadow
from ferrule._devices.arrays import Array, DeviceArray, address_of, shadow_at

HOST, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# Where the DLTensor starts. Its device follows its data pointer.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
_VERSION = (1, 0)


def _device_field(capsule: object) -> Any:
    name = _name_of(capsule)
    if name not in _TENSOR_OFFSETS:
        raise BufferError("this is not an unused DLPack capsule")
    start = _pointer_of(capsule, name)
    if _TENSOR_OFFSETS[name] and ctypes.c_uint32.from_address(start).value != _VERSION[0]:
        raise BufferError(f"only version {_VERSION[0]} of DLPack is supported")
    return (ctypes.c_int32 * 2).from_address(start + _TENSOR_OFFSETS[name] + 8)


def export(array: DeviceArray, stream: Any, max_version: Any, dl_device: Any, copy: Any) -> object:
    own = array.__dlpack_device__()
    wanted = own if dl_device is None else tuple(dl_device)
    if wanted == own:
        array = array.copy() if copy else array
        array.device._hand_over(array.stream, stream)
        source = array._shadow
    elif wanted == (HOST, 0) and copy is not False:
        source = array.copy_to_host()
    else:
        raise BufferError(f"an array on {array.device} cannot be given to DLPack device {wanted}")
    is_versioned = max_version is not None and np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    capsule = source.__dlpack__(**({"max_version": max_version} if is_versioned else {}))
    _device_field(capsule)[:] = wanted
    return capsule


class _Producer:
    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **ignored: object) -> object:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return HOST, 0


def _request(source: Any, stream: int | None) -> object:
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        try:
            return source.__dlpack__(stream=stream, max_version=_VERSION)
        except TypeError:  # a producer from before DLPack had versions
            pass
    return source.__dlpack__(stream=stream)


def shadow_of(source: Any, stream: int | None) -> Array:
    """Share the memory of `source`, whose producer makes it ready for work on `stream`."""
    capsule = _request(source, stream)
    device, is_versioned = _device_field(capsule), _name_of(capsule) != b"dltensor"
    true_device, device[:] = device[:], (HOST, 0)
    try:
        held = np.from_dlpack(_Producer(capsule)).view(Shadow)  # type: ignore[arg-type]
    finally:
        device[:] = true_device  # the producer's deleter may look
    # An old capsule cannot say that it is read-only, and NumPy takes them all to be.
    readonly = is_versioned and not held.flags.writeable
    return shadow_at(address_of(held), held.shape, held.strides, held.dtype, held, readonly)
