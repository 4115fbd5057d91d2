import numpy as np
import pytest

import ferrule
from ferrule import _algorithms
from ferrule.extending import is_jitted


class Place:
    """Runs a primitive on copies of its arrays that are on a device, and brings back the result."""

    def __init__(self, device=None):
        self.device = device

    def there(self, value):
        if isinstance(value, tuple):
            return tuple(map(self.there, value))
        is_moved = self.device and isinstance(value, np.ndarray)
        return ferrule.to_device(value, self.device) if is_moved else value

    def back(self, value):
        if isinstance(value, tuple):
            return tuple(map(self.back, value))
        assert not (self.device and isinstance(value, np.ndarray)), "the result is on the host"
        return value.copy_to_host() if hasattr(value, "copy_to_host") else value

    def run(self, primitive, *args, **options):
        options = {name: self.there(value) for name, value in options.items()}
        return self.back(primitive(*self.there(args), **options))


@pytest.fixture
def host():
    return Place()


@pytest.fixture(params=[None, "opencl:0", "cuda:0"])
def on(request):
    yield Place(request.param)
    # A compiled kernel holds device memory, which would look like a leak.
    scans = [_algorithms._scan(flag, flag) for flag in (False, True)]
    for entry in [*vars(_algorithms).values(), *scans]:
        if request.param and is_jitted(entry):
            entry._offloaded.clear()
