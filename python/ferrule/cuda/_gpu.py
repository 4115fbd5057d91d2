from ferrule.cuda._device import Device
from ferrule.cuda._errors import CudaSupportError


def find_gpus(library: str) -> tuple[Device, ...]:
    raise CudaSupportError("this build cannot drive a GPU")
