"""The object that `cuda.jit` puts in a function's place."""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NoReturn

from ferrule import _core, types
from ferrule._compiler.template import Params, compiling
from ferrule._functions.dispatcher import _with_signatures
from ferrule._types.base import read_signature
from ferrule.cuda._arrays import staged
from ferrule.cuda._inspection import GpuInspectable
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._launch import Launch, _integer
from ferrule.cuda._options import split_options
from ferrule.errors import TypingError

_FORALL_THREADS = 256
_REMEMBERED_LAUNCHES = 128


class CUDADispatcher(GpuInspectable):
    """A kernel or a device function, compiled for each list of argument types that it meets."""

    def __init__(self, py_func: FunctionType, options: Mapping[str, Any] | None = None) -> None:
        for_typing, self._settings = split_options(options or {})
        super().__init__(py_func, for_typing)
        self.targetoptions = dict(options or {})
        self._is_device_function = bool(self.targetoptions.get("device"))
        self._kernels: dict[_core.Specialization, CompiledKernel] = {}
        self._kernels_by_arguments: dict[_core.NativeType, CompiledKernel] = {}
        self._launches: dict[tuple[Any, ...], Launch] = {}
        self._specialized: dict[Params, CUDADispatcher] = {}

    def __repr__(self) -> str:
        return f"CUDADispatcher({self.py_func!r})"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._require_kernel()
        raise ValueError(
            "Kernel launch configuration was not specified. "
            f"Use {self.__name__}[blocks, threads_per_block](...)"
        )

    def __getitem__(self, configuration: Any) -> Launch:
        """Configure a launch: `kernel[grid, block, stream, shared_bytes]`."""
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise ValueError("a launch takes [grid, block], and optionally stream and shared_bytes")
        # 2.0 equals 2, and must not find its launch.
        is_plain = type(configuration[0]) is type(configuration[1]) is int
        key = configuration if is_plain else (repr(configuration[:2]), *configuration[2:])
        launch = self._launches.get(key)
        if launch is None:
            launch = self.configure(*configuration)
            launch._warn_of_low_occupancy()
            if len(self._launches) >= _REMEMBERED_LAUNCHES:
                self._launches.clear()
            self._launches[key] = launch
        return launch

    def configure(self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0) -> Launch:
        """Do as `kernel[griddim, blockdim, stream, sharedmem]`."""
        self._require_kernel()
        return Launch(self, griddim, blockdim, stream, sharedmem)

    def forall(
        self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """Configure at least `ntasks` threads in one dimension, `tpb` to a block if it is given."""
        ntasks = _integer(ntasks, "the number of tasks")
        if ntasks < 0:
            raise ValueError(f"Can't create ForAll with negative task count: {ntasks}")
        if ntasks == 0:
            return lambda *args: None
        tpb = tpb or min(self._settings["max_block_threads"] or _FORALL_THREADS, _FORALL_THREADS)
        return self.configure(-(-ntasks // tpb), tpb, stream, sharedmem)

    def specialize(self, *args: Any) -> "CUDADispatcher":
        """Give a kernel that is compiled for the types of these arguments, and for no others."""
        self._require_kernel()
        with staged(args, copies=False) as values:
            params = self._kernel_for(tuple(values))[0].params
        if params not in self._specialized:
            self._specialized[params] = self._only(params)
        return self._specialized[params]

    @property
    def specialized(self) -> bool:
        """Whether there is one specialisation, and there can be no other."""
        return len(self._template.specializations) == 1 and not self._template.can_specialize

    def compile(self, sig: Any) -> "CUDADispatcher":
        """Compile for a signature now, and give a function that has only that specialisation."""
        params, result = read_signature(sig)
        self._compile_exactly(params, result)
        return self._only(params)

    def _only(self, params: Params) -> "CUDADispatcher":
        single = CUDADispatcher(self.py_func, self.targetoptions)
        made = single._template.specializations[params] = self._template.specializations[params]
        if made in self._kernels:
            single._kernels[made] = self._kernels[made]
        single.disable_compile()
        return single

    def _template_options(self) -> Mapping[str, Any]:
        for_typing, self._settings = split_options(self.targetoptions)
        self._is_device_function = bool(self.targetoptions.get("device"))
        return for_typing

    def _require_kernel(self) -> None:
        if self._is_device_function:
            raise TypeError(f"{self.__name__}() is a device function: only a kernel can call it")

    def _kernel_for(self, values: tuple[Any, ...]) -> tuple[CompiledKernel, tuple[Any, ...]]:
        """Give the kernel that takes these arguments, and a value for each of its parameters."""
        values = _core.bind(self.py_func, self.__name__, *values)
        try:
            args = _core.typeof(values, False, self._has_weak_scalars)
        except TypingError:
            self._blame_argument(values)
            raise
        kernel = self._kernels_by_arguments.get(args)
        if kernel is None:
            with compiling:
                kernel = self._kernels[self._compile_for(args.items)]
                self._kernels_by_arguments[args] = kernel
        return kernel, values

    def _blame_argument(self, values: tuple[Any, ...]) -> None:
        from ferrule._host.failures import blame_argument

        for name, value in zip(self.py_func.__code__.co_varnames, values, strict=False):
            try:
                _core.typeof(value)
            except TypingError as error:
                blame_argument(self.__name__, name, error)

    def _declare(self, params: Params) -> None:
        self._compile_for(params)

    def _compile_for(self, args: Params) -> _core.Specialization:
        with compiling:
            made = self._template.select(self._template.closed(args))
            made.infer()
            if not self._is_device_function and made not in self._kernels:
                known = self._template.specializations
                params = next(params for params in known if known[params] is made)
                self._kernels[made] = CompiledKernel(self.__name__, params, made, self._settings)
        return made

    def _forget_routes(self) -> None:
        current = self._template.specializations.values()
        self._kernels = {made: self._kernels[made] for made in current if made in self._kernels}
        self._kernels_by_arguments.clear()
        self._specialized.clear()

    def _compiled_kernels(self, signature: Any = None) -> dict[Params, CompiledKernel]:
        """Give the kernel for a signature, or all of them."""
        self._require_kernel()
        inspected = self._inspected(signature)
        return {p: self._kernels[made] for p, made in inspected.items() if made in self._kernels}


def make(function: Any, options: Mapping[str, Any], signatures: list[Any] | None) -> Any:
    if isinstance(function, _core.Dispatcher):
        function = function.py_func
    return _with_signatures(CUDADispatcher(function, options), signatures)


def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Make a function a kernel, which is launched as `kernel[grid, block](*args)`.

    Use it as `@jit` or `@jit(signatures, **options)`. Signatures are as for `njit`.

    Options:
        device: make a function that kernels call, and that may return a value.
        debug: check bounds and division by zero; on the CPU, look for races too.
        lineinfo: keep source lines in the GPU's code.
        cache, fastmath, promotion, inline, locals: as for `njit`.
        max_registers: the most registers that a thread may use on a GPU.
        launch_bounds: the most threads in a block, or (that, the least blocks to a multiprocessor).
    """
    options["device"] = device
    split_options(options)  # A bad option is reported even if nothing is compiled.
    if callable(func_or_sig) and not isinstance(func_or_sig, types.Type):
        return make(func_or_sig, options, None)
    is_list = func_or_sig is None or isinstance(func_or_sig, list)
    return lambda function: make(function, options, func_or_sig if is_list else [func_or_sig])
