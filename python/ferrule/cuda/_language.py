"""The names that mean something only in a kernel. The compiler knows each by its qualified name."""

from typing import Any

import numpy as np


def _kernel_only() -> RuntimeError:
    return RuntimeError("this works only in a kernel: decorate the function with @cuda.jit")


def _coordinate(name: str) -> Any:
    """Give an object that a kernel reads as an int32."""
    return type(name, (), {"__module__": __name__, "__qualname__": name})


class threadIdx:
    """The thread's position in its block."""

    x, y, z = map(_coordinate, ("threadIdx.x", "threadIdx.y", "threadIdx.z"))


class blockIdx:
    """The block's position in the grid."""

    x, y, z = map(_coordinate, ("blockIdx.x", "blockIdx.y", "blockIdx.z"))


class blockDim:
    """The number of threads along each axis of a block."""

    x, y, z = map(_coordinate, ("blockDim.x", "blockDim.y", "blockDim.z"))


class gridDim:
    """The number of blocks along each axis of the grid."""

    x, y, z = map(_coordinate, ("gridDim.x", "gridDim.y", "gridDim.z"))


laneid = _coordinate("laneid")
warpsize = np.int32(32)


def grid(ndim: int) -> Any:
    """Give the thread's position in the whole grid: an int64, or a tuple for 2 or 3 dimensions."""
    raise _kernel_only()


def gridsize(ndim: int) -> Any:
    """Give the number of threads along each axis of the whole grid."""
    raise _kernel_only()


# Memories


class shared:
    """Memory that the threads of a block share."""

    @staticmethod
    def array(shape: Any, dtype: Any, alignment: int | None = None) -> Any:
        """Declare an array of constant shape. A shape of 0 gives the launch's dynamic memory."""
        raise _kernel_only()


class local:
    """Memory of one thread."""

    @staticmethod
    def array(shape: Any, dtype: Any, alignment: int | None = None) -> Any:
        """Declare an array of constant shape."""
        raise _kernel_only()


class const:
    """Memory that is fixed when the kernel is compiled."""

    @staticmethod
    def array_like(array: Any) -> Any:
        """Give a read-only copy of a global array."""
        raise _kernel_only()


class atomic:
    """Indivisible updates of `array[index]`. Each gives the value that was there before."""

    @staticmethod
    def add(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def sub(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def and_(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def or_(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def xor(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def min(array: Any, index: Any, value: Any, /) -> Any:
        """A NaN in the array stays, and a NaN value changes nothing. So too with `max`."""
        raise _kernel_only()

    @staticmethod
    def max(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def nanmin(array: Any, index: Any, value: Any, /) -> Any:
        """A NaN loses on either side. So too with `nanmax`."""
        raise _kernel_only()

    @staticmethod
    def nanmax(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def inc(array: Any, index: Any, limit: Any, /) -> Any:
        """Store `0 if old >= limit else old + 1`."""
        raise _kernel_only()

    @staticmethod
    def dec(array: Any, index: Any, limit: Any, /) -> Any:
        """Store `limit if old == 0 or old > limit else old - 1`."""
        raise _kernel_only()

    @staticmethod
    def exch(array: Any, index: Any, value: Any, /) -> Any:
        raise _kernel_only()

    @staticmethod
    def cas(array: Any, index: Any, expected: Any, value: Any, /) -> Any:
        """Store `value` if the item is `expected`."""
        raise _kernel_only()

    @staticmethod
    def compare_and_swap(array: Any, expected: Any, value: Any, /) -> Any:
        """Do as `cas` on the first item."""
        raise _kernel_only()


def threadfence_block() -> None:
    """Keep this thread's accesses to memory in order, as its block sees them."""
    raise _kernel_only()


def threadfence() -> None:
    """Keep this thread's accesses to memory in order, as the device sees them."""
    raise _kernel_only()


def threadfence_system() -> None:
    """Keep this thread's accesses to memory in order, as the host and all devices see them."""
    raise _kernel_only()


def nanosleep(ns: int, /) -> None:
    """Pause this thread for up to twice that many nanoseconds. On the CPU it does not pause."""
    raise _kernel_only()


# Barriers


def syncthreads() -> None:
    """Wait for every thread of the block that has not returned."""
    raise _kernel_only()


def syncthreads_count(predicate: Any, /) -> int:
    """Wait as `syncthreads` does, and count the threads whose predicate is true."""
    raise _kernel_only()


def syncthreads_and(predicate: Any, /) -> int:
    """Wait as `syncthreads` does, and give 1 if every thread's predicate is true."""
    raise _kernel_only()


def syncthreads_or(predicate: Any, /) -> int:
    """Wait as `syncthreads` does, and give 1 if any thread's predicate is true."""
    raise _kernel_only()


class cg:
    """Cooperative groups."""

    class GridGroup:
        @staticmethod
        def sync() -> None:
            """Wait for every thread of the grid."""
            raise _kernel_only()

    @staticmethod
    def this_grid() -> Any:
        """Give the group of all the launch's threads."""
        raise _kernel_only()


# Warps. `mask` has a bit for each lane that takes part.


def syncwarp(mask: int = 0xFFFFFFFF, /) -> None:
    """Wait for the lanes in `mask`."""
    raise _kernel_only()


def activemask() -> int:
    """Give the lanes that are running this call together."""
    raise _kernel_only()


def lanemask_lt() -> int:
    """Give the lanes below this one."""
    raise _kernel_only()


def shfl_sync(mask: int, value: Any, lane: int, /) -> Any:
    """Give the value that `lane` has."""
    raise _kernel_only()


def shfl_up_sync(mask: int, value: Any, delta: int, /) -> Any:
    """Give the value of the lane `delta` below, or this lane's if there is none."""
    raise _kernel_only()


def shfl_down_sync(mask: int, value: Any, delta: int, /) -> Any:
    """Give the value of the lane `delta` above, or this lane's if there is none."""
    raise _kernel_only()


def shfl_xor_sync(mask: int, value: Any, bits: int, /) -> Any:
    """Give the value of the lane `laneid ^ bits`."""
    raise _kernel_only()


def all_sync(mask: int, predicate: Any, /) -> bool:
    """Tell whether the predicate is true in every lane."""
    raise _kernel_only()


def any_sync(mask: int, predicate: Any, /) -> bool:
    """Tell whether the predicate is true in any lane."""
    raise _kernel_only()


def eq_sync(mask: int, predicate: Any, /) -> bool:
    """Tell whether the predicate is the same in every lane."""
    raise _kernel_only()


def ballot_sync(mask: int, predicate: Any, /) -> int:
    """Give the lanes whose predicate is true."""
    raise _kernel_only()


def match_any_sync(mask: int, value: Any, /) -> int:
    """Give the lanes that have this lane's value."""
    raise _kernel_only()


def match_all_sync(mask: int, value: Any, /) -> tuple[int, bool]:
    """Give `(mask, True)` if all lanes have one value, and otherwise `(0, False)`."""
    raise _kernel_only()


# Arithmetic


def popc(x: int) -> int:
    """Count the bits that are set."""
    raise _kernel_only()


def clz(x: int) -> int:
    """Count the leading zero bits."""
    raise _kernel_only()


def ffs(x: int) -> int:
    """Give the position of the lowest set bit, counted from 1; or 0 if there is none."""
    raise _kernel_only()


def brev(x: int) -> int:
    """Reverse the order of the bits."""
    raise _kernel_only()


def fma(a: float, b: float, c: float) -> float:
    """Give `a * b + c`, rounded once."""
    raise _kernel_only()


def cbrt(x: float) -> float:
    """Give the cube root."""
    raise _kernel_only()


def selp(predicate: Any, a: Any, b: Any) -> Any:
    """Give `a if predicate else b`, without a branch."""
    raise _kernel_only()
