"""A kernel that is loaded on a GPU."""

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from ferrule._devices.arrays import address_of
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import Dim3, require
from ferrule.cuda._resources import Resources
from ferrule.cuda._targets import registers_per_block

if TYPE_CHECKING:
    from ferrule.cuda._gpu import Gpu

_MAX_THREADS, _SHARED_BYTES, _CONSTANT_BYTES, _LOCAL_BYTES, _REGISTERS = range(5)
_MAX_DYNAMIC_SHARED_BYTES = 8


class LoadedKernel:
    def __init__(self, kernel: CompiledKernel, gpu: "Gpu") -> None:
        self._name, self._gpu = kernel.name, gpu
        self._ptx = gpu._target.compile(kernel.native)
        module = gpu._call("cuModuleLoadDataEx", self._ptx.text.encode())
        gpu._release_with(self, "cuModuleUnload", module, when_idle=True)
        self._function = gpu._call("cuModuleGetFunction", module, self._ptx.symbol.encode())
        wanted = _REGISTERS, _SHARED_BYTES, _LOCAL_BYTES, _CONSTANT_BYTES, _MAX_THREADS
        self.resources = Resources(*(self._attribute(each) for each in wanted))
        self._lock = threading.RLock()
        self._last_grid = gpu._create_event(self, False) if kernel.native.syncs_grid else None

        # The record is in the host's memory, so looking for a failure costs no call of the driver.
        self.can_fail = self._ptx.record_slots > 0
        if self.can_fail:
            self._record = gpu._allocate_pinned(8 * self._ptx.record_slots).view(np.uint64)
            self._state = gpu._call("cuModuleGetGlobal", module, b"fr_state")
            self._reset()

    def _attribute(self, attribute: int) -> int:
        return self._gpu._call("cuFuncGetAttribute", attribute, self._function)

    def _reset(self) -> None:
        self._record[:] = 0
        state = np.array([address_of(self._record), 0], np.uint64)
        self._gpu._call("cuMemcpyAsync", self._state, address_of(state), state.nbytes, 0)
        self._gpu._call("cuStreamSynchronize", 0)

    def has_failed(self) -> bool:
        return bool(self._record[0])

    def raise_failure(self) -> None:
        with self._lock:
            self._gpu._call("cuCtxSynchronize")  # The kernel may be running on another stream.
            if not self.has_failed():
                return
            record = self._record.tobytes()
            self._reset()
        self._ptx.raise_fault(record)

    def admit(self, threads: int, shared_bytes: int) -> None:
        registers, most = self.resources.regs, self.resources.maxthreads
        if threads > most:
            what = f"registers in a block ({registers} for each of {threads} threads)"
            needed = registers_per_block(registers, threads)
            require(self._name, needed, what, self._gpu._limits.block_registers)
            require(self._name, threads, "threads in a block", most, "the kernel's")
        self._allow_shared(shared_bytes)

    def _allow_shared(self, nbytes: int) -> None:
        """More than the static limit has to be asked for."""
        with self._lock:
            if nbytes and nbytes > self._attribute(_MAX_DYNAMIC_SHARED_BYTES):
                limit = self._gpu._limits.shared_bytes
                require(self._name, self.resources.shared + nbytes, "bytes of shared memory", limit)
                call = "cuFuncSetAttribute"
                self._gpu._call(call, self._function, _MAX_DYNAMIC_SHARED_BYTES, nbytes)

    def blocks_per_multiprocessor(self, threads: int, shared_bytes: int) -> int:
        self._allow_shared(shared_bytes)
        call = "cuOccupancyMaxActiveBlocksPerMultiprocessor"
        return self._gpu._call(call, self._function, threads, shared_bytes)

    def launch(self, grid: Dim3, block: Dim3, stream: int, shared_bytes: int, args: Any) -> None:
        gpu = self._gpu
        if self._last_grid is None:
            self._ptx.launch(gpu._driver, self._function, grid, block, shared_bytes, stream, args)
            return
        # The module has one barrier, so grids on different streams take turns.
        with self._lock:
            gpu._call("cuStreamWaitEvent", stream, self._last_grid)
            self._ptx.launch(gpu._driver, self._function, grid, block, shared_bytes, stream, args)
            gpu._call("cuEventRecord", self._last_grid, stream)
