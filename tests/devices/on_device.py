"""Runs a function of the kernel language on a device by name."""

import numpy as np

import ferrule
from ferrule import _core
from ferrule._devices.lookup import find

OPENCL = "opencl:0"


def _three(sizes):
    return (*np.atleast_1d(sizes).tolist(), 1, 1)[:3]


def shadows(args):
    return tuple(getattr(arg, "_shadow", arg) for arg in args)


def native_kernel(kernel, args):
    return kernel._kernel_for(shadows(args))[0].native


def opencl_source(kernel, *args):
    return find(OPENCL)._native.opencl_source(native_kernel(kernel, args))


def load(kernel, device, args):
    """Gives a function that launches the kernel for arguments of these types."""
    find(device)
    program = _core.DeviceProgram(native_kernel(kernel, args), _core.Device(device))

    def launch(grid, block, *args, shared_bytes=0):
        program.launch(_three(grid), _three(block), shared_bytes, shadows(args))

    return launch


def run(kernel, device, grid, block, *args, shared_bytes=0):
    """Copies the host's arrays there and back."""
    moved = [ferrule.to_device(a, device) if isinstance(a, np.ndarray) else a for a in args]
    load(kernel, device, moved)(grid, block, *moved, shared_bytes=shared_bytes)
    for host, copy in zip(args, moved, strict=True):
        if copy is not host:
            copy.copy_to_host(host)
