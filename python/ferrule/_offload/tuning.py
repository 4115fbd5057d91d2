"""Times an offloaded function with other sizes and versions, one choice at a time."""

import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ferrule import _core
from ferrule._devices.arrays import DeviceArray
from ferrule._offload import tuning_file
from ferrule._offload.dispatcher import OffloadDispatcher, Offloaded
from ferrule._offload.tuning_file import Sizes
from ferrule.errors import NumbaWarning

_RUNS = 3
_WORTHWHILE = 0.95  # A smaller gain may be noise.
_GROUP_SIZES = (32, 64, 128, 256, 512, 1024)
_LEAST, _MOST = -1, 2**63 - 1


def _arrays_in(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _arrays_in(value)
        elif isinstance(value, (DeviceArray, np.ndarray)) and type(value) is not _core.Shadow:
            yield value


def _ladder(start: int, end: int) -> Iterator[int]:
    """Go from a threshold towards an extreme, in steps that grow."""
    while start != end:
        start = min(max(4 * start, 1), end) if end > start else start // 4 if start > 0 else end
        yield start


class _Tuner:
    def __init__(self, made: Offloaded, values: tuple[Any, ...], arrays: list[Any]) -> None:
        self._made, self._values = made, values
        self._device = _core.Device(str(made.device))
        self._backups = [(array, array.copy()) for array in arrays if array.flags.writeable]
        tunables = _core.tunables(made.native)
        self.best: Sizes = {name: initial for name, _, initial, _, _ in tunables}
        self._limits = {name: limit for name, _, _, _, limit in tunables}

    def apply(self, changes: Mapping[str, int]) -> None:
        for name, value in (self.best | dict(changes)).items():
            _core.set_tunable(self._made.native, name, value)

    def _run(self, changes: Mapping[str, int]) -> float:
        self.apply(changes)
        try:
            self._device.synchronize()
            began = time.perf_counter()
            _core.call_placed(self._made.native, self._values)
            self._device.synchronize()
            return time.perf_counter() - began
        finally:
            for array, backup in self._backups:
                array[...] = backup

    def launched(self, changes: Mapping[str, int]) -> frozenset[str]:
        before = _core.launches(self._made.native)
        self._run(changes)
        return frozenset(name for name, _ in set(_core.launches(self._made.native)) - set(before))

    def time(self, changes: Mapping[str, int]) -> float:
        self._run(changes)  # It may compile a kernel.
        return min(self._run(changes) for _ in range(_RUNS))

    def _crossings(self, base: Sizes, name: str) -> list[Sizes]:
        """Move a threshold each way, no further than it takes to run other kernels."""
        usual, found = self.launched(base), []
        for extreme in (_LEAST, _MOST):
            if self.launched(base | {name: extreme}) != usual:
                steps = (base | {name: value} for value in _ladder(self.best[name], extreme))
                found.append(next((s for s in steps if self.launched(s) != usual), base))
        return found

    def choices(self, name: str) -> list[Sizes]:
        operation, _, kind = name.rpartition(".")
        now, limit = self.best[name], self._limits[name]
        if kind == "group_size":
            return [{name: size} for size in _GROUP_SIZES if now != size <= limit]
        if kind == "groups":
            counts = {min(max(int(now * factor), 1), limit) for factor in (0.25, 4, 16)}
            return [{name: count} for count in sorted(counts - {now})]
        found, other = self._crossings({}, name), f"{operation}.many_rows"
        if kind == "short_row" and other in self.best:
            # The second threshold has a say only once the first has passed the work on.
            found += [both for first in found for both in self._crossings(first, other)]
        return found

    def improve(self, name: str) -> float:
        times = [(self.time(choice), choice) for choice in self.choices(name)]
        seconds, choice = min(times, key=lambda timed: timed[0], default=(float("inf"), {}))
        usual = self.time({})
        if seconds >= _WORTHWHILE * usual:
            return usual
        self.best |= choice
        return seconds


def _report(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def tune(function: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Sizes:
    if not isinstance(function, OffloadDispatcher):
        raise TypeError(f"tune() takes a function made by dpjit, not {function!r}")
    made, values, arrays = function._prepare(args, kwargs)
    if made is None:
        raise ValueError("tune() needs an array on a device; see ferrule.to_device()")
    tuner = _Tuner(made, values, [*arrays, *_arrays_in(values)])
    _report(f"tuning {made.title(function.py_func)}")
    try:
        used = {kernel.rpartition(".")[0] for kernel in tuner.launched({})}
        names = [name for name in tuner.best if name.rpartition(".")[0] in used]
        names.sort(key=lambda name: not name.endswith(("short_row", "many_rows")))
        _report(f"  default sizes: {tuner.time({}) * 1e3:.3f} ms")
        for step, name in enumerate(names, 1):
            seconds = tuner.improve(name)
            _report(f"  [{step}/{len(names)}] {name} = {tuner.best[name]}: {seconds * 1e3:.3f} ms")
    finally:
        tuner.apply({})
    try:
        _report(f"saved in {tuning_file.save(function.py_func, made, tuner.best)}")
    except (ValueError, OSError) as error:
        advice = "the sizes are not saved, and hold only until this process ends"
        warnings.warn(NumbaWarning(f"{error}; {advice}"), stacklevel=3)
    return dict(tuner.best)
