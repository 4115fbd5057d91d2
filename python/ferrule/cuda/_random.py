"""The xoroshiro128+ generator, written in the compiled subset."""

import math
import operator
from typing import Any

import numpy as np

from ferrule._decorators import njit
from ferrule._types.numpy_support import from_dtype
from ferrule.cuda._arrays import to_device

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = from_dtype(xoroshiro128p_dtype)

_JUMP = np.uint64(0xBEAC0467EBA5FACB), np.uint64(0xD86B048B86AA9922)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_TURN = 2 * math.pi


@njit
def _rotated(x: Any, count: int) -> Any:
    return x << np.uint64(count) | x >> np.uint64(64 - count)


@njit
def _following(s0: Any, s1: Any) -> tuple[Any, Any]:
    s1 ^= s0
    return _rotated(s0, 55) ^ s1 ^ s1 << np.uint64(14), _rotated(s1, 36)


@njit
def init_xoroshiro128p_state(states: Any, index: int, seed: int) -> None:
    """Seed one state, through SplitMix64."""
    z = np.uint64(seed) + _GOLDEN_RATIO
    z = (z ^ z >> np.uint64(30)) * _MIXERS[0]
    z = (z ^ z >> np.uint64(27)) * _MIXERS[1]
    states[index]["s0"] = states[index]["s1"] = z ^ z >> np.uint64(31)


@njit
def xoroshiro128p_next(states: Any, index: int) -> Any:
    """Give the next uint64."""
    state = states[index]
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = _following(s0, s1)
    return s0 + s1


@njit
def xoroshiro128p_jump(states: Any, index: int) -> None:
    """Skip 2**64 numbers."""
    state = states[index]
    s0, s1 = state["s0"], state["s1"]
    sum0 = sum1 = np.uint64(0)
    for word in _JUMP:
        for bit in range(64):
            if word >> np.uint64(bit) & np.uint64(1):
                sum0 ^= s0
                sum1 ^= s1
            s0, s1 = _following(s0, s1)
    state["s0"], state["s1"] = sum0, sum1


@njit
def xoroshiro128p_uniform_float64(states: Any, index: int) -> Any:
    """Give a float64 in [0, 1)."""
    return np.int64(xoroshiro128p_next(states, index) >> np.uint64(11)) * 2.0**-53


@njit
def xoroshiro128p_uniform_float32(states: Any, index: int) -> Any:
    """Give that float64 rounded to float32, so that 1 is possible."""
    return np.float32(xoroshiro128p_uniform_float64(states, index))


@njit
def xoroshiro128p_normal_float32(states: Any, index: int) -> Any:
    """Give a float32 from the standard normal distribution. This takes two numbers."""
    u = xoroshiro128p_uniform_float32(states, index)
    v = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(np.float32(-2) * math.log(u)) * math.cos(np.float32(_TURN) * v)


@njit
def xoroshiro128p_normal_float64(states: Any, index: int) -> Any:
    """Give a float64 from the standard normal distribution, made from two float32 numbers."""
    u = xoroshiro128p_uniform_float32(states, index)
    v = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(-2.0 * math.log(u)) * math.cos(_TURN * v)


@njit
def _seed_all(states: Any, seed: Any, first: int) -> None:
    for index in range(len(states)):
        if index == 0:
            init_xoroshiro128p_state(states, 0, seed)
        else:
            states[index] = states[index - 1]
        for _ in range(1 if index else first):
            xoroshiro128p_jump(states, index)


def _host_states(n: int, seed: int, subsequence_start: int) -> Any:
    if operator.index(subsequence_start) < 0:
        raise ValueError(f"subsequence_start must not be negative, but is {subsequence_start}")
    states = np.empty(n, xoroshiro128p_dtype)
    _seed_all(states, np.uint64(operator.index(seed) % 2**64), int(subsequence_start))
    return states


def init_xoroshiro128p_states(
    states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> None:
    """Seed a device array. State `i` starts `(subsequence_start + i) * 2**64` numbers in."""
    states.copy_to_device(_host_states(states.shape, seed, subsequence_start), stream=stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> Any:
    """Give a device array of `n` states, seeded as by `init_xoroshiro128p_states`."""
    return to_device(_host_states(n, seed, subsequence_start), stream=stream)
