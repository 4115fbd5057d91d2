"""Device arrays."""

from ferrule._public import publish as _publish
from ferrule.cuda._arrays import (
    DeviceNDArray,
    MappedNDArray,
    is_cuda_ndarray,
    require_cuda_ndarray,
)

__all__ = ["DeviceNDArray", "MappedNDArray", "is_cuda_ndarray", "require_cuda_ndarray"]

_publish(globals())
