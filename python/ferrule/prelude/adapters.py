"""Known functions as values of a function type."""

from functools import cached_property
from typing import Any

from ferrule import _core, types
from ferrule._intrinsics import entries_of
from ferrule._template import Template
from ferrule.dispatcher import Dispatcher

_of_other_functions: dict[object, Any] = {}


class Adapter:
    """Calls a function with exactly the types of a signature. Its code lasts as long as it does."""

    def __init__(self, function: Any, native: _core.NativeType, reporter: Any = None) -> None:
        def adapter(*args: Any) -> Any:
            return function(*args)

        name = getattr(function, "__name__", "adapter")
        adapter.__code__ = adapter.__code__.replace(co_name=name)
        self._template = Template(adapter, {"inline": "never"})  # type: ignore[arg-type]
        self._result, *self._params = native.item.items
        typ = types._wrap(native)
        self.finder = Dispatcher(lambda: entries_of(function, typ, reporter))  # type: ignore[arg-type]

    def specialization(self) -> _core.Specialization:
        return self._template.specialize((_core.tuple_type(tuple(self._params)),), self._result)

    @cached_property
    def entries(self) -> tuple[int, int]:
        return self.finder()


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
