"""What a kernel is on a GPU. None of it needs one."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ferrule import _core, types
from ferrule._compiler.template import Params, compiling
from ferrule._functions.dispatcher import Dispatcher
from ferrule._types.base import read_signature
from ferrule.cuda import _device
from ferrule.cuda._errors import CudaDriverError, CudaSupportError
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._launch import _three_sizes

if TYPE_CHECKING:
    from ferrule._reports.explaining import Report, Section
    from ferrule.cuda._resources import Resources
    from ferrule.cuda._targets import Target

_BLOCK_SIZES = (64, 128, 256, 512, 1024)


def _target(capability: tuple[int, int] | None = None) -> "Target":
    from ferrule.cuda._cpu import Cpu
    from ferrule.cuda._targets import target_for

    gpu = None if capability else _device.current_gpu()
    return gpu._target if gpu else target_for(capability or Cpu.compute_capability)


def _assembled(kernel: CompiledKernel) -> "Resources":
    from ferrule.cuda._resources import resources_from_ptxas

    target = _target()
    if target not in kernel.assembled:
        ptx, bound = target.compile(kernel.native).text, kernel.native.max_block_threads
        kernel.assembled[target] = resources_from_ptxas(ptx, target, bound or _BLOCK_SIZES[-1])
    return kernel.assembled[target]


def _resources(kernel: CompiledKernel) -> "Resources":
    gpu = _device.current_gpu()
    return gpu._loaded(kernel).resources if gpu else _assembled(kernel)


def _spills(kernel: CompiledKernel) -> str:
    try:
        return f"{_assembled(kernel).spilled} bytes"
    except (CudaSupportError, CudaDriverError):  # The driver is newer or older than ptxas.
        return "unknown without a ptxas for this GPU"


def _sections(kernel: CompiledKernel) -> list["Section"]:
    from ferrule._reports.explaining import Section

    target = _target()
    title = f"on sm_{target.sm}"
    try:
        used = _resources(kernel)
    except CudaSupportError as error:
        return [Section(title, {"no counts:": str(error)})]
    counts = {
        "registers": str(used.regs),
        "spills": _spills(kernel),
        "local memory": f"{used.local} bytes",
        "static shared memory": f"{used.shared} bytes",
    }
    occupancy = {}
    for threads in sorted({min(size, used.maxthreads) for size in _BLOCK_SIZES}):
        share, limit = target.occupancy(threads, used.regs, used.shared)
        occupancy[f"{threads} threads"] = f"{share:.0%}" + (f" ({limit})" if share < 1 else "")
    return [Section(title, counts), Section("theoretical occupancy by block size", occupancy)]


class _Overload:
    """A kernel for one signature, with the names that Numba's kernel and function objects have."""

    def __init__(self, kernel: CompiledKernel) -> None:
        self._kernel = kernel

    def get(self) -> "_Overload":
        return self

    @property
    def attrs(self) -> "Resources":
        return _resources(self._kernel)

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        """Give the most blocks that a launch may have if the kernel synchronises its grid."""
        threads = math.prod(_three_sizes(blockdim, "block"))
        return _device.current()._max_cooperative_blocks(self._kernel, threads, dynsmemsize)


def _by_signature(answers: dict[Params, Any], is_single: bool) -> Any:
    if is_single:
        return answers.popitem()[1]
    return {tuple(map(types._wrap, params)): answer for params, answer in answers.items()}


class GpuInspectable(Dispatcher):
    _is_device_function: bool
    _settings: dict[str, Any]
    _compiled_kernels: Callable[..., dict[Params, CompiledKernel]]
    specialized: Any

    def _each(self, ask: Callable[[CompiledKernel], Any], signature: Any, is_single: bool) -> Any:
        answers = {params: ask(k) for params, k in self._compiled_kernels(signature).items()}
        return _by_signature(answers, is_single or signature is not None)

    def _listings(self, stage: int, signature: Any) -> Any:
        target, as_llvm = _target(), stage == _core.STAGE_LLVM
        if not self._is_device_function:
            return self._each(lambda k: target.compile(k.native, as_llvm).text, signature, False)
        texts = {
            params: target.compile(self._as_callee(made), as_llvm).text
            for params, made in self._inspected(signature).items()
        }
        return _by_signature(texts, signature is not None)

    def _as_callee(self, made: _core.Specialization) -> _core.Kernel:
        with compiling:
            return _core.Kernel(made, is_callee=True, **self._settings)

    def _count(self, field: str, signature: Any) -> Any:
        return self._each(lambda k: getattr(_resources(k), field), signature, self.specialized)

    def get_regs_per_thread(self, signature: Any = None) -> Any:
        """Give a count for a signature or a specialised kernel; otherwise a dict by signature."""
        return self._count("regs", signature)

    def get_shared_mem_per_block(self, signature: Any = None) -> Any:
        """Give the bytes of static shared memory, as `get_regs_per_thread` gives its count."""
        return self._count("shared", signature)

    def get_local_mem_per_thread(self, signature: Any = None) -> Any:
        """Give the bytes of local memory, as `get_regs_per_thread` gives its count."""
        return self._count("local", signature)

    def get_const_mem_size(self, signature: Any = None) -> Any:
        """Give the bytes of constant memory, as `get_regs_per_thread` gives its count."""
        return self._count("const", signature)

    def get_max_threads_per_block(self, signature: Any = None) -> Any:
        """Give the largest block that can run, as `get_regs_per_thread` gives its count."""
        return self._count("maxthreads", signature)

    @property
    def overloads(self) -> dict[tuple[types.Type, ...], _Overload]:
        return self._each(_Overload, None, False)

    @property
    def _func(self) -> _Overload:
        kernels = self._compiled_kernels()
        if len(kernels) != 1:
            raise ValueError(f"{self.__name__}() has {len(kernels)} signatures; use specialize()")
        return _Overload(*kernels.values())

    def explain(self, signature: Any = None) -> "Report":
        """Say what the compiler did by source line, and what the kernel uses of a GPU."""
        from ferrule._reports.explaining import Explanation, Report

        with compiling:
            if signature is not None:
                self._compile_exactly(*read_signature(signature))
            kernels = self._compiled_kernels(signature)
            if not kernels:
                message = f"launch {self.__name__}() before explaining it, or give a signature"
                raise ValueError(message)
            return Report(
                Explanation(self.py_func, params, kernel.native.notes(), None, _sections(kernel))
                for params, kernel in kernels.items()
            )


def compile_ptx(
    pyfunc: Any, sig: Any, device: bool = False, cc: tuple[int, int] | None = None, **options: Any
) -> tuple[str, types.Type]:
    """Give the PTX and the result type of a kernel or a device function. Options are `cuda.jit`'s.

    `cc` is a compute capability: by default the current GPU's, or 7.5 if there is none.
    """
    from ferrule.cuda._dispatcher import jit

    dispatcher = jit(pyfunc, device=True, **options)  # Only typed, so far.
    made = dispatcher._compile_exactly(*read_signature(sig))
    with compiling:
        native = _core.Kernel(made, is_callee=device, **dispatcher._settings)
    return _target(cc).compile(native).text, types._wrap(made.result.plain)


def compile_ptx_for_current_device(pyfunc: Any, sig: Any, **options: Any) -> tuple[str, types.Type]:
    return compile_ptx(pyfunc, sig, cc=None, **options)
