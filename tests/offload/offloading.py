"""Runs a function under `dpjit`, with the undecorated one on host arrays as the oracle."""

import copy

import numpy as np
from support import assert_same, plain

import ferrule
from ferrule import _core
from ferrule._devices.arrays import DeviceArray
from ferrule.cuda import _toolkit
from ferrule.cuda._resources import assemble
from ferrule.cuda._targets import target_for


def moved(value, device):
    if isinstance(value, tuple):
        return tuple(moved(item, device) for item in value)
    return ferrule.to_device(value, device) if isinstance(value, np.ndarray) else value


def fetched(value, device):
    """Every array must be on the device."""
    if isinstance(value, (tuple, list)):
        return type(value)(fetched(item, device) for item in value)
    assert not isinstance(value, np.ndarray), "the result is on the host"
    if not isinstance(value, DeviceArray):
        return value
    assert str(value.device) == device
    return value.copy_to_host()


def assemble_kernels(f, args):
    """ptxas must accept every version of every kernel."""
    target = target_for((7, 5))
    native = f._prepare(args, {})[0].native
    for text in _core.planned_ptx(native, target.sm, target.ptx_version, _toolkit.libdevice()):
        assemble(text, target)


def check(function, device, *args, rtol=0.0):
    """The result, and the arguments afterwards, match NumPy's. Gives the compiled function."""
    f = function if ferrule.extending.is_jitted(function) else ferrule.dpjit(function)
    theirs, ours = copy.deepcopy(args), moved(args, device)
    if device.startswith("cuda") and f is not function:
        assemble_kernels(f, ours)
    assert_same(fetched(f(*ours), device), plain(f)(*theirs), rtol)
    assert_same(fetched(ours, device), theirs, rtol)
    return f


def counts(f):
    """Give how many kernels have been launched, and how many transfers made."""
    [made] = f._offloaded.values()
    launches = sum(count for _, count in _core.launches(made.native))
    return launches, sum(_core.transfers(made.native))


def notes(f, kind):
    return [note for each in f.explain() for note in each.notes if note.kind == kind]
