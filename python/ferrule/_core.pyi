from types import FunctionType
from typing import Any, Self, final

import numpy as np

NNAN: int
NINF: int
NSZ: int
ARCP: int
CONTRACT: int
AFN: int
REASSOC: int
FASTMATH: int
INLINE_IF_SMALL: int
INLINE_ALWAYS: int
INLINE_NEVER: int
FROM_ARGUMENT: int
FROM_DEFAULT: int
FROM_REST: int
PROMOTES: int
SAFE: int
UNSAFE: int
STAGE_LOWERED: int
STAGE_FUSED: int
STAGE_SCALAR: int
STAGE_LLVM: int
STAGE_ASSEMBLY: int
MAX_RANK: int

@final
class NativeType:
    """An FrType. `text`, `literal`, `object` and `item` are None where the kind has none."""

    kind: str
    name: str
    text: str
    bits: int
    is_signed: bool
    has_step: bool
    is_readonly: bool
    is_unaligned: bool
    ndim: int
    layout: str
    literal: bool | int | str | None
    object: Any
    names_objects: bool
    item: NativeType
    items: tuple[NativeType, ...]
    plain: NativeType

@final
class Specialization:
    result: NativeType | None  # None until it is typed
    def __new__(
        cls,
        function: FunctionType,
        params: tuple[NativeType, ...],
        result: NativeType | None,
        locals: dict[str, NativeType],
        is_library: bool,
        fastmath: int,
        inlining: int,
        parallel: bool,
        boundscheck: bool,
        numpy_errors: bool,
        nogil: bool,
        weak_scalars: bool,
    ) -> Self: ...
    def infer(self) -> None: ...
    def compile(self) -> tuple[Any, ...]: ...
    def annotations(self, with_types: bool, /) -> tuple[tuple[int, str], ...]: ...
    def trace_types(self) -> None: ...
    def explain(self) -> tuple[tuple[Any, ...], dict[str, float]]: ...
    def listing(self, stage: int, /) -> str: ...

@final
class Kernel:
    """A specialisation as a kernel. Making one types and lowers it, and makes no code."""

    static_shared_bytes: int
    syncs_grid: bool
    max_registers: int  # 0 for no limit, as is the next
    max_block_threads: int
    def __new__(
        cls,
        specialization: Specialization,
        debug: bool = False,
        lineinfo: bool = False,
        max_registers: int = 0,
        max_block_threads: int = 0,
        min_blocks_per_sm: int = 0,
        is_callee: bool = False,
    ) -> Self: ...
    def listing(self) -> str: ...
    def cpu_listing(self, as_llvm: bool, /) -> str: ...
    def notes(self) -> tuple[Any, ...]: ...
    def compile_for_cpu(self) -> None: ...
    def launch_on_cpu(
        self, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int, args: Any, /
    ) -> None: ...

@final
class Shadow(np.ndarray[Any, Any]):
    """An array whose data is on a device. Printing it reads no item."""

@final
class CudaDriver:
    """One GPU. Raises OSError if the library cannot be used."""

    def __new__(cls, library: bytes, ordinal: int, /) -> Self: ...
    def call(self, name: str, /, *words: int | bytes) -> Any: ...

@final
class Ptx:
    """A kernel's code for a GPU. Raises OSError if it needs libdevice and cannot have it."""

    text: str
    symbol: str
    record_slots: int
    has_state: bool
    def __new__(
        cls, kernel: Kernel, sm: int, ptx_version: int, libdevice: str | None, as_llvm: bool, /
    ) -> Self: ...
    def launch(
        self,
        driver: CudaDriver,
        function: int,
        grid: tuple[int, ...],
        block: tuple[int, ...],
        shared_bytes: int,
        stream: int,
        args: Any,
        /,
    ) -> None: ...
    def raise_fault(self, record: bytes, /) -> None: ...

@final
class Device:
    """A device by its name. Raises LookupError if there is none."""

    def __new__(cls, name: str, /) -> Self: ...
    def facts(self) -> dict[str, Any]: ...
    def allocate(self, nbytes: int, /) -> tuple[int, object]: ...
    def read(self, address: int, host: Any, /) -> None: ...
    def write(self, address: int, host: Any, /) -> None: ...
    def copy(self, to: int, source: int, nbytes: int, /) -> None: ...
    def fill(self, to: int, item: bytes, count: int, /) -> None: ...
    def synchronize(self) -> None: ...
    def opencl_source(self, kernel: Kernel, /) -> str: ...

@final
class DeviceProgram:
    """Raises RuntimeError if the device cannot run the kernel."""

    def __new__(cls, kernel: Kernel, device: Device, /) -> Self: ...
    def launch(
        self, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int, args: Any, /
    ) -> None: ...

class Dispatcher:
    _has_weak_scalars: bool
    @property
    def py_func(self) -> Any: ...
    def __new__(cls, function: FunctionType, /, *args: Any, **kwargs: Any) -> Self: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any: ...
    def _forget_routes(self) -> None: ...

def typeof(value: object, is_constant: bool = False, is_weak: bool = False, /) -> NativeType: ...
def strong_type(native: NativeType, /) -> NativeType: ...
def weak_parameter(native: NativeType, /) -> NativeType: ...
def array_type(
    item: NativeType, ndim: int, layout: str, is_readonly: bool, is_unaligned: bool, /
) -> NativeType: ...
def tuple_type(items: tuple[NativeType, ...], tuple_class: NativeType = ..., /) -> NativeType: ...
def optional_type(item: NativeType, /) -> NativeType: ...
def list_type(item: NativeType, /) -> NativeType: ...
def dtype_type(item: NativeType, /) -> NativeType: ...
def time_type(is_datetime: bool, unit: str, /) -> NativeType: ...
def record_type(
    dtype: Any, name: str, alignment: int, is_readonly: bool, is_unaligned: bool, /
) -> NativeType: ...
def object_type(value: object, name: str, /) -> NativeType: ...
def conversion(source: NativeType, target: NativeType, /) -> int | None: ...
def parse_signature(text: str, /) -> tuple[NativeType | None, tuple[NativeType, ...] | None]: ...
def bind(function: FunctionType, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]: ...
def rule_names() -> list[str]: ...
def choose_cuda(library: str | None, libdevice: str | None, /) -> None: ...
def trim_devices() -> bool: ...
def machine() -> dict[str, str]: ...
def live_owners() -> int: ...
def thread_id() -> int: ...
def num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def set_max_threads(count: int, /) -> int: ...
