"""A compiled function that C can call."""

import ctypes
import functools
from collections.abc import Mapping
from typing import Any

from ferrule import _foreign, types
from ferrule._foreign_types import FunctionType, WrapperAddressProtocol
from ferrule._portable import Portable
from ferrule._template import compiling
from ferrule.dispatcher import Dispatcher
from ferrule.prelude.adapters import Adapter

__all__ = ["CFunc"]


class CFunc(WrapperAddressProtocol, Portable):
    """What `cfunc` gives. Calling it from Python runs the undecorated function."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Any, typ: FunctionType, options: Mapping[str, Any]) -> None:
        function = function.py_func if isinstance(function, Dispatcher) else function
        functools.update_wrapper(self, function)
        self._pyfunc, self._type, self._options = function, typ, dict(options)
        self._adapter: Adapter | None = None

    def _compiled(self) -> Adapter:
        with compiling:
            if self._adapter is None:
                dispatcher = Dispatcher(self._pyfunc, {"inline": "always", **self._options})
                result, *params = self._type._native.item.items
                dispatcher._template.specialize(tuple(params), result)
                adapter = Adapter(dispatcher, self._type._native, reporter=self._pyfunc)
                if self._options.get("cache"):
                    adapter.finder.enable_caching()
                adapter.entries  # noqa: B018 - compiles it
                self._adapter = adapter
            return self._adapter

    def __repr__(self) -> str:
        return f"<C callback {self.__qualname__!r}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._pyfunc(*args, **kwargs)

    def _recipe(self) -> tuple[Any, ...]:
        return CFunc, (self._pyfunc, self._type, self._options)

    def _restore(self, state: None) -> None:
        functools.update_wrapper(self, self._pyfunc)

    def __wrapper_address__(self) -> int:
        return self.address

    def signature(self) -> types.Signature:
        return self._type.signature

    @property
    def _ferrule_type_(self) -> FunctionType:
        return self._type

    @property
    def _ferrule_entries_(self) -> tuple[int, int]:
        return (self._adapter or self._compiled()).entries

    @property
    def address(self) -> int:
        """The C function's address, which is valid for as long as this object lives."""
        _foreign.check_suits_c(self.signature())
        return self._ferrule_entries_[1]

    @functools.cached_property
    def ctypes(self) -> Any:
        """The C function as a ctypes object, which keeps it alive."""
        address, sig = self.address, self.signature()
        function: Any = ctypes.CFUNCTYPE(*map(_foreign.to_ctypes, (sig.return_type, *sig.args)))(
            address
        )
        function.owner = self
        return function

    @property
    def cffi(self) -> Any:
        """The C function as a cffi object, which keeps it alive."""
        address, sig = self.address, self.signature()
        params = ", ".join(map(_foreign.to_c, sig.args)) or "void"
        ffi = _foreign.ffi()
        function = ffi.cast(f"{_foreign.to_c(sig.return_type)}(*)({params})", address)
        return ffi.gc(function, lambda _, owner=self: None)

    def inspect_llvm(self) -> str:
        """Give the optimised LLVM IR."""
        return self._compiled().finder._listing("llvm")
