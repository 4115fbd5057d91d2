"""Known functions as values of a function type."""

from typing import Any

from ferrule import _core, types
from ferrule._compiler.template import Template, compiling
from ferrule._functions.dispatcher import Dispatcher
from ferrule._intrinsics import entries_of
from ferrule.errors import TypingError

_of_other_functions: dict[object, Any] = {}


class Adapter:
    """Calls a function with exactly the types of a signature. Its code lasts as long as it does.

    With a `reporter`, it is for C too, and the function is its own, to be declared with those types.
    """

    def __init__(self, function: Any, native: _core.NativeType, reporter: Any = None) -> None:
        typ = types._wrap(native)
        adapter: Any = lambda *args: function(*args)
        finder: Any = lambda: entries_of(function, typ, reporter)
        name = getattr(function, "__name__", "adapter")
        adapter.__code__ = adapter.__code__.replace(co_name=name)
        finder.__qualname__ = f"{name} as {typ}"
        is_cached = isinstance(function, Dispatcher) and function._template.cache is not None
        self.finder = Dispatcher(finder, {"cache": is_cached})
        self._template = Template(adapter, {"inline": "never"})
        self._function, self._type, self._is_declared = function, typ, reporter is not None
        self._result, self._params = native.item.items[0], native.item.items[1:]
        self._entries: tuple[int, int] | None = None

    def specialization(self) -> _core.Specialization:
        return self._template.specialize((_core.tuple_type(self._params),), self._result)

    def entries(self) -> tuple[int, int]:
        """Compile, and give what `entries_of` does."""
        if self._entries is None:
            with compiling:
                if self._is_declared:
                    self._function._template.specialize(self._params, self._result).infer()
                try:
                    self._entries = self.finder()
                except TypingError as error:
                    # Unless the fault is in the function's body, it has no place in the user's code.
                    reason, place, _ = str(error).partition(f"--> {__file__}")
                    if not place:
                        raise
                    message = f"{self._function!r} is no {self._type}: {reason.strip()}"
                    raise TypingError(message) from None
        return self._entries


def adapter_of(function: Any, native: _core.NativeType) -> Adapter:
    if isinstance(function, Dispatcher):
        # Values that were made before a `recompile` go on using the old code.
        known, version = function._template.adapters, function._template.specializations
    else:
        known, version = _of_other_functions, function
    key = native, id(version)
    if key not in known:
        known.setdefault(key, (Adapter(function, native), version))
    return known[key][0]
