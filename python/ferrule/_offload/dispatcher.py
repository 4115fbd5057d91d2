"""The object that `dpjit` puts in a function's place."""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from ferrule import _core, config
from ferrule._compiler.template import Params, compiling, heading
from ferrule._devices.arrays import DeviceArray
from ferrule._functions.dispatcher import Dispatcher, _with_signatures
from ferrule._offload import tuning_file
from ferrule._types.base import read_signature
from ferrule.errors import TypingError

if TYPE_CHECKING:
    from ferrule._reports.explaining import Explanation, Report


class Offloaded(NamedTuple):
    """A specialisation for arguments of which some are on `device`."""

    native: _core.Specialization
    params: Params
    device: Any
    resident: tuple[str, ...]  # the parameters that are there

    def title(self, function: FunctionType) -> str:
        return f"{heading(function, self.params)} with {', '.join(self.resident)} on {self.device}"


def _rebuilt(items: Any, convert: Callable[..., Any], *context: Any) -> Any:
    converted = [convert(item, *context) for item in items]
    return converted if type(items) is list else tuple.__new__(type(items), converted)


def _shadowed(value: Any, place: tuple[int, ...], found: dict[tuple[int, ...], DeviceArray]) -> Any:
    """Put its shadow in place of each device array, which is noted in `found`."""
    if isinstance(value, DeviceArray):
        found[place] = value
        return value._shadow
    if isinstance(value, tuple) and _holds_device_array(value):
        items = [_shadowed(item, (*place, i), found) for i, item in enumerate(value)]
        return tuple.__new__(type(value), items)
    return value


def _holds_device_array(values: Any, depth: int = 0) -> bool:
    for value in values:
        if isinstance(value, DeviceArray):
            return True
        # Deeper tuples are refused when they are typed.
        if isinstance(value, tuple) and depth < 32 and _holds_device_array(value, depth + 1):
            return True
    return False


def stream_of_call() -> None:
    """Stands in compiled code for the CUDA stream that the whole call is on."""


def is_stream(value: Any) -> bool:
    return hasattr(value, "__cuda_stream__")


def _handle_of(streams: list[Any], device: Any) -> int:
    if not str(device).startswith("cuda"):
        raise ValueError("a stream needs arrays that are on a CUDA device")
    from ferrule.cuda._streams import LEGACY, handle_of

    handle, *others = {handle_of(stream, device) or LEGACY for stream in streams}
    if others:
        raise ValueError("a call runs on one stream, but this one was given several")
    return handle


def _unshadowed(value: Any, given: list[DeviceArray], stream: Any) -> Any:
    if type(value) is _core.Shadow:
        same = (array for array in given if array._shadow is value)
        found, model = next(same, None), given[0]
        return model._of(value, model.device, stream or model.stream) if found is None else found
    if isinstance(value, (tuple, list)):
        return _rebuilt(value, _unshadowed, given, stream)
    return stream if value is stream_of_call else value


class OffloadDispatcher(Dispatcher):
    """A function that is compiled for each list of argument types, and for where they live."""

    def __init__(self, py_func: FunctionType, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(py_func, options)
        self._offloaded: dict[tuple[Any, ...], Offloaded] = {}

    def __repr__(self) -> str:
        return f"OffloadDispatcher({self.py_func!r})"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs, [])

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], streams: list[Any]) -> Any:
        """The work goes on the stream that is among `streams` or the arguments, if one is."""
        made = None
        if _holds_device_array((*args, *kwargs.values(), *(self.py_func.__defaults__ or ()))):
            made, values, arrays = self._prepare(args, kwargs, streams)
        handle = _handle_of(streams, made and made.device) if streams else 0
        if made is None:
            return super().__call__(*args, **kwargs)
        result = _core.call_placed(made.native, values, handle)
        return _unshadowed(result, arrays, streams[0] if streams else None)

    def inspect_gpu(self, signature: Any = None, file: Any = None) -> None:
        """Print the GPU-level IR of each specialisation that runs on a device."""
        with compiling:
            chosen = self._on_devices(signature)
            if not chosen:
                raise ValueError(f"call {self.__name__}() with a device array before inspecting it")
            for made in chosen:
                listing = made.native.listing(_core.STAGE_GPU)
                print(made.title(self.py_func), listing, sep="\n", file=file)

    def explain(self, signature: Any = None) -> "Report":
        """Say what the compiler did by source line, with the kernels and transfers on a device."""
        from ferrule._reports.explaining import Report

        with compiling:
            offloaded = self._on_devices(signature)
            if not offloaded:
                return super().explain(signature)
            on_host = self._inspected(signature).items()
            return Report([*self._explain_compiled(on_host), *map(self._explain, offloaded)])

    def _explain_compiled(self, specializations: Any) -> list["Explanation"]:
        from ferrule._reports.explaining import explain

        explanations = (explain(self.py_func, *each) for each in specializations)
        return [explanation for explanation in explanations if explanation.times]

    def _explain(self, made: Offloaded) -> "Explanation":
        from ferrule._reports.explaining import Explanation, Section

        kernels, transfers = _core.launches(made.native), _core.transfers(made.native)
        counts = {"kernels": str(len(kernels)), "transfers": str(len(transfers))}
        sections = [Section(f"on {made.device}", counts)]
        explanation = Explanation(self.py_func, made.params, *made.native.explain(), sections)
        explanation.title = made.title(self.py_func)
        return explanation

    def _on_devices(self, signature: Any = None) -> list[Offloaded]:
        wanted = None if signature is None else read_signature(signature)[0]
        return [made for made in self._offloaded.values() if wanted in (None, made.params)]

    def _forget_routes(self) -> None:
        super()._forget_routes()
        self._offloaded.clear()

    def _prepare(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any], streams: list[Any] | None = None
    ) -> tuple[Offloaded | None, tuple[Any, ...], list[DeviceArray]]:
        """Give the specialisation for a call, the values that it takes, and the device arrays.

        Adds to `streams` the arguments that are streams.
        """
        found: dict[tuple[int, ...], DeviceArray] = {}
        values = _shadowed(_core.bind(self.py_func, self.__name__, *args, **kwargs), (), found)
        if not found:
            return None, values, []
        device = self._only_device(found)
        if passed := [value for value in values if is_stream(value)]:
            values = tuple(stream_of_call if is_stream(value) else value for value in values)
            if streams is not None:
                streams += passed
        try:
            given = _core.typeof(values, False, self._has_weak_scalars)
        except TypingError as error:
            raise TypingError(f"an argument of {self.__name__}(): {error}") from None
        key = given, device, *found
        if key not in self._offloaded:
            self._compile_on_device(key, values, found)
        return self._offloaded[key], values, list(found.values())

    def _name_at(self, place: tuple[int, ...]) -> str:
        code = self.py_func.__code__
        names = code.co_varnames[place[0]]
        return names + "".join(f"[{index}]" for index in place[1:])

    def _only_device(self, found: Mapping[tuple[int, ...], DeviceArray]) -> Any:
        (first, model), *others = found.items()
        for place, array in others:
            if array.device is not model.device:
                raise ValueError(
                    f"{self.__name__}(): argument '{self._name_at(first)}' is on {model.device}, "
                    f"but argument '{self._name_at(place)}' is on {array.device}; "
                    "move one of them with ferrule.to_device()"
                )
        return model.device

    def _compile_on_device(
        self, key: tuple[Any, ...], values: tuple[Any, ...], found: Mapping[Any, DeviceArray]
    ) -> None:
        from ferrule._compiler.diagnostics import warn

        given, device = key[:2]
        for place, array in found.items():
            if array.dtype.kind in "VSU":
                where = f"argument '{self._name_at(place)}' of {self.__name__}()"
                items = "records" if array.dtype.fields else "strings"
                raise TypingError(f"{where}: {items} on a device are not supported")
        with compiling:
            if key in self._offloaded:
                return
            on_host = self._template.select(self._template.closed(given.items))
            on_host.infer()
            params = next(
                p for p, made in self._template.specializations.items() if made is on_host
            )
            native = self._template.instantiate(params, self._declared_results.get(params))
            _core.place(native, str(device), values)
            warnings = native.compile()
            made = Offloaded(native, params, device, tuple(map(self._name_at, found)))
            self._offloaded[key] = made
        for name, value in tuning_file.load(self.py_func, made).items():
            _core.set_tunable(native, name, value)
        if config.EXPLAIN:
            from ferrule._reports.explaining import queue_report

            queue_report(self.py_func, params, native)
        if warnings:
            warn(warnings)


def make(function: Any, options: Mapping[str, Any], signatures: list[Any] | None) -> Dispatcher:
    return _with_signatures(OffloadDispatcher(function, options), signatures)
