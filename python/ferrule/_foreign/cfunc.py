"""A compiled function that C can call."""

import ctypes
import functools
from collections.abc import Mapping
from typing import Any

from ferrule import types
from ferrule._compiler.template import compiled_property
from ferrule._foreign import objects as foreign
from ferrule._functions.dispatcher import Dispatcher
from ferrule._functions.portable import Portable
from ferrule._types.addresses import FunctionType, WrapperAddressProtocol
from ferrule.prelude.adapters import Adapter

__all__ = ["CFunc"]


class CFunc(WrapperAddressProtocol, Portable):
    """What `cfunc` gives. Calling it from Python runs the undecorated function."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Any, typ: FunctionType, options: Mapping[str, Any]) -> None:
        function = function.py_func if isinstance(function, Dispatcher) else function
        dispatcher = Dispatcher(function, {"forceinline": True, **options})
        self._adapter = Adapter(dispatcher, typ._native, reporter=function)
        self._pyfunc, self._type, self._options = function, typ, dict(options)
        functools.update_wrapper(self, function)

    def __repr__(self) -> str:
        return f"<C callback {self.__qualname__!r}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._pyfunc(*args, **kwargs)

    def _recipe(self) -> tuple[Any, ...]:
        return CFunc, (self._pyfunc, self._type, self._options)

    def _restore(self, state: None) -> None:
        functools.update_wrapper(self, self._pyfunc)

    def compile(self) -> "CFunc":
        """Make the code, unless that is done. A copy from a pickle does so when first used."""
        self._adapter.entries()
        return self

    def __wrapper_address__(self) -> int:
        return self.address

    def signature(self) -> types.Signature:
        return self._type.signature

    @property
    def _ferrule_type_(self) -> FunctionType:
        return self._type

    @property
    def _ferrule_entries_(self) -> tuple[int, int]:
        return self._adapter.entries()

    @property
    def cache_hits(self) -> int:
        return self._adapter.finder.stats.cache_hits.total()

    @property
    def address(self) -> int:
        """The C function's address, which is valid for as long as this object lives."""
        foreign.check_suits_c(self.signature())
        return self._ferrule_entries_[1]

    @compiled_property
    def ctypes(self) -> Any:
        """The C function as a ctypes object, which keeps it alive."""
        address, sig = self.address, self.signature()
        function: Any = ctypes.CFUNCTYPE(*map(foreign.to_ctypes, (sig.return_type, *sig.args)))(
            address
        )
        function.owner = self
        return function

    @property
    def cffi(self) -> Any:
        """The C function as a cffi object, which keeps it alive."""
        address, sig = self.address, self.signature()
        params = ", ".join(map(foreign.to_c, sig.args)) or "void"
        ffi = foreign.ffi()
        function = ffi.cast(f"{foreign.to_c(sig.return_type)}(*)({params})", address)
        return ffi.gc(function, lambda _, owner=self: None)

    def inspect_llvm(self) -> str:
        """Give the optimised LLVM IR."""
        return self._adapter.finder._listing("llvm")
