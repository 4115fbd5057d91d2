"""The pickles of compiled functions."""

import io
import os
import pickle
import sys
from _thread import RLock
from collections import OrderedDict
from collections.abc import Iterator
from enum import Enum
from hashlib import sha256
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ferrule import _stored
from ferrule._compiler import registry
from ferrule._compiler.registry import Overload
from ferrule._compiler.template import compiling
from ferrule._functions.portable import Portable
from ferrule._numba import stand_in
from ferrule._pickles.bundled import Unpickler, cloudpickle

_PYTHON = "{}.{}".format(*sys.version_info)
_MAIN = ("__main__", "__mp_main__")
_MOST_KEPT = 256


class _Parcel(NamedTuple):
    """An object by value. Its digest changes with its code, its options and what it refers to."""

    digest: bytes
    content: bytes


_known: WeakValueDictionary[bytes, Portable] = WeakValueDictionary()
# A worker drops each task when it is done, and the function's code must be there for the next.
_recent: OrderedDict[bytes, Portable] = OrderedDict()
_lock = RLock()
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


# Writing


def reduce(value: Portable, is_for_cloudpickle: bool) -> tuple[Any, ...]:
    if name := _importable_name(value):
        return _stored.call(find, stand_in.is_installed(), *name)
    return _stored.call(
        load, stand_in.is_installed(), _PYTHON, *_parcel_of(value, is_for_cloudpickle)
    )


def _member(module: object, qualname: str) -> Any:
    for name in qualname.split("."):
        module = getattr(module, name, None)
    return module


def _importable_name(value: object) -> tuple[str, str] | None:
    module, qualname = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not module or not qualname or module in _MAIN:
        return None
    by_value = cloudpickle.list_registry_pickle_by_value()
    if any(f"{module}.".startswith(f"{package}.") for package in by_value):
        return None
    return (module, qualname) if _member(sys.modules.get(module), qualname) is value else None


def _is_class_of_main(value: object) -> bool:
    return (
        isinstance(value, type)
        and issubclass(value, (tuple, Enum, BaseException))
        and value.__module__ in _MAIN
        and _member(sys.modules[value.__module__], value.__qualname__) is value
    )


def _by_lasting_name(value: Any) -> tuple[Any, ...] | None:
    """Reduce one of Ferrule's own classes or functions whose module may be moved."""
    if reduced := _stored.reference(value):
        return reduced
    module = stand_in.private_holder_of(value)
    return None if module is None else (getattr, (module, value.__qualname__))


def _token(value: object) -> bytes:
    return vars(value).setdefault("_pickle_token", os.urandom(16))


def _parcel_of(value: Portable, is_for_cloudpickle: bool) -> _Parcel:
    # Passed on as it came, so that a worker knows it whichever way it arrives.
    parcel, state = vars(value).get("_arrived_as", (None, None))
    if parcel is None or state != value._state():
        content = _Packer.pack(value, is_for_cloudpickle)
        # Two functions that look alike may have frozen different values.
        parcel = _Parcel(sha256(_token(value) + content).digest(), content)
    with _lock:
        _known.setdefault(parcel.digest, value)
    return parcel


class _Packer(cloudpickle.Pickler):
    """Writes an object, then batches of the states and overloads that it needs, then None."""

    def __init__(self, file: io.BytesIO, is_for_cloudpickle: bool) -> None:
        super().__init__(file, protocol=5)
        self._is_for_cloudpickle = is_for_cloudpickle
        self._met: dict[int, object] = {}
        self._names: set[str] = set()
        self._stateless: list[Portable] = []
        self._packed: set[Overload] = set()

    @classmethod
    def pack(cls, value: Portable, is_for_cloudpickle: bool) -> bytes:
        file = io.BytesIO()
        packer = cls(file, is_for_cloudpickle)
        try:
            packer.dump(value)
            while any(batch := (packer._take_states(), list(packer._take_overloads()))):
                packer.dump(batch)
        except (TypeError, ValueError, pickle.PicklingError) as error:
            name = getattr(value, "__name__", type(value).__name__)
            message = f"{name}() refers to something that cannot be pickled: {error}"
            raise pickle.PicklingError(message) from error
        packer.dump(None)
        return file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        is_new = id(value) not in self._met
        self._met[id(value)] = value
        if isinstance(value, CodeType):
            self._names.update(value.co_names)
        # Arguments and results must have the class that the code knows. The standard module sends
        # theirs by name, and cloudpickle as a copy.
        if not self._is_for_cloudpickle and _is_class_of_main(value):
            return class_of_main, (value.__qualname__, cloudpickle.dumps(value))
        if isinstance(value, type | FunctionType) and (lasting := _by_lasting_name(value)):
            return lasting
        if not isinstance(value, Portable) or _importable_name(value):
            return super().reducer_override(value)
        if is_new:
            self._stateless.append(value)
        return value._recipe()

    def _take_states(self) -> list[tuple[Portable, Any]]:
        taken, self._stateless = self._stateless, []
        return [(value, value._state()) for value in taken]

    def _may_call(self, function: object) -> bool:
        is_operator = getattr(function, "__module__", None) == "_operator"
        is_named = getattr(function, "__name__", None) in self._names
        return is_operator or is_named or id(function) in self._met

    def _take_overloads(self) -> Iterator[tuple[Any, ...]]:
        for kind, subject, overload in registry.registered():
            package = (getattr(overload.typer, "__module__", None) or "").partition(".")[0]
            if package == "ferrule" or overload in self._packed:
                continue
            if self._may_call(subject) if kind == "function" else subject[1] in self._names:
                self._packed.add(overload)
                how = overload.typer, overload.options, overload.prefers_literals
                yield kind, subject, _token(overload), *how


# Reading


def find(is_numba: bool, module: str, qualname: str) -> Portable:
    if is_numba:
        stand_in.install_if_possible()
    found = _member(import_module(module), qualname)
    if isinstance(found, Portable):
        return found
    problem = "does not exist" if found is None else "is not compiled by Ferrule"
    if type(found).__module__.startswith("numba."):
        problem = "is Numba's, which was imported first; start this process with `ferrule run`"
    raise pickle.UnpicklingError(f"in this process, {module}.{qualname} {problem}")


def class_of_main(qualname: str, copy: bytes) -> type:
    own = _member(sys.modules.get("__main__"), qualname)
    return own if _is_class_of_main(own) else Unpickler(io.BytesIO(copy)).load()


def load(is_numba: bool, python: str, digest: bytes, content: bytes) -> Portable:
    if is_numba:
        stand_in.install_if_possible()
    if python != _PYTHON:
        raise pickle.UnpicklingError(
            f"this function was pickled as Python {python}'s bytecode, and this is Python {_PYTHON}"
        )
    # Unpacking imports modules, so it holds no lock. Of two threads' copies the first is kept.
    value = _known.get(digest)
    if value is None:
        value = _unpack(content)
        vars(value)["_arrived_as"] = _Parcel(digest, content), value._state()
    with _lock:
        value = _known.setdefault(digest, value)
        if "_arrived_as" in vars(value):
            _recent[digest] = value
            _recent.move_to_end(digest)
        if len(_recent) > _MOST_KEPT:
            _recent.popitem(last=False)
    return value


def _unpack(content: bytes) -> Portable:
    unpickler = Unpickler(io.BytesIO(content))
    value, batches = unpickler.load(), list(iter(unpickler.load, None))
    states = [each for batch in batches for each in batch[0]]
    with compiling:
        for _, overloads in batches:
            for overload in overloads:
                _register(*overload)
        for copy, state in states:
            copy._restore(state)
        for copy, _ in states:
            copy._resume()
    return value


def _register(kind: str, subject: Any, token: bytes, typer: Any, *settings: Any) -> None:
    """Add an overload, unless an earlier pickle or the import of its module has."""
    for its_kind, its_subject, known in registry.registered():
        is_same = known.typer is typer or vars(known).get("_pickle_token") == token
        if is_same and (its_kind, its_subject) == (kind, subject):
            return
    overload = Overload(typer, *settings)
    vars(overload)["_pickle_token"] = token
    registry.register(kind, subject, overload)
