"""Devices, streams, events and their errors."""

from ferrule._public import publish as _publish
from ferrule.cuda._device import Device
from ferrule.cuda._errors import CudaAPIError, CudaDriverError, CudaSupportError
from ferrule.cuda._streams import Event, Stream

__all__ = [
    "CudaAPIError",
    "CudaDriverError",
    "CudaSupportError",
    "Device",
    "Event",
    "Stream",
]

_publish(globals())
