"""The options of `cuda.jit`, checked and put as the compiler takes them."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from ferrule._compiler.options import _flag, _refuse_name, compiler_options
from ferrule.errors import UnsupportedError

_AS_FOR_NJIT = ("boundscheck", "cache", "fastmath", "forceinline", "inline", "locals", "promotion")
_OF_KERNELS = ("debug", "device", "launch_bounds", "lineinfo", "link", "max_registers")
# No value of these can change a result.
_WITHOUT_EFFECT = ("lto", "opt")


def _count(value: Any, name: str, most: int) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not 1 <= int(value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {value}")
    return int(value)


def _launch_bounds(bounds: Any) -> tuple[int, int]:
    if bounds is None:
        return 0, 0
    threads, *rest = bounds if isinstance(bounds, tuple) and bounds else (bounds,)
    if len(rest) > 1:
        raise UnsupportedError("launch_bounds takes threads and blocks; there are no clusters")
    blocks = _count(rest[0], "launch_bounds' number of blocks", 1024) if rest else 0
    return _count(threads, "launch_bounds' number of threads", 1024), blocks


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the options of the template, and the keyword arguments of `_core.Kernel`."""
    known = _AS_FOR_NJIT + _OF_KERNELS + _WITHOUT_EFFECT
    for name in options:
        if name not in known:
            raise _refuse_name(name, known)
    if options.get("link"):
        raise UnsupportedError("link= is not supported: a kernel calls only Python functions")
    _flag(options, "device")
    for_typing = {name: options[name] for name in _AS_FOR_NJIT if name in options}
    for_typing["error_model"] = "numpy"
    if _flag(options, "debug"):
        for_typing["boundscheck"] = True
    compiler_options(for_typing)

    threads, blocks = _launch_bounds(options.get("launch_bounds"))
    registers = options.get("max_registers")
    return for_typing, {
        "debug": _flag(options, "debug"),
        "lineinfo": _flag(options, "lineinfo"),
        "max_registers": _count(registers, "max_registers", 255) if registers else 0,
        "max_block_threads": threads,
        "min_blocks_per_sm": blocks,
    }
