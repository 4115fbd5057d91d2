"""The decorator of compiled classes, and how Python uses their instances."""

import typing
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

from ferrule import _stored, config, types
from ferrule._decorators import njit
from ferrule._intrinsics import new_instance
from ferrule._types.annotated import as_numba_type
from ferrule._types.instances import ClassInstanceType
from ferrule.prelude.instances import accessors

_OF_THE_ORIGINAL = ("__dict__", "__weakref__", "__slots__", "__annotate_func__")
_FOR_PYTHON_ALONE = ("__repr__", "__reduce__", "__getstate__", "__setstate__", "__init_subclass__")


class _TypeOfInstances:
    def __get__(self, instance: object, owner: Any) -> ClassInstanceType:
        return _keep(owner, "type", lambda: ClassInstanceType(owner))


def _keep(owner: Any, key: object, make: Callable[[], Any]) -> Any:
    kept = owner._kept
    if key not in kept:
        kept[key] = make()
    return kept[key]


class _Unpickled(dict[Any, Any]):
    """What a class has compiled for itself. A copy of the class starts without it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.call(_Unpickled)


class _Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.call(_Field, self.name)

    def _accessor(self, instance: Any, which: int) -> Any:
        def make() -> Any:
            return njit(accessors(instance._ferrule_type_, self.name)[which])

        return _keep(type(instance), (self.name, which), make)

    def __get__(self, instance: Any, owner: object) -> Any:
        return self if instance is None else self._accessor(instance, 0)(instance)

    def __set__(self, instance: Any, value: Any) -> None:
        self._accessor(instance, 1)(instance, self.name, value)


class _Instance:
    __module__ = _stored.__name__  # The pickle of a class names its base.
    __slots__ = ("__weakref__", "_record")
    _record: tuple[Any, ...]
    _spec: dict[str, types.Type]
    _ferrule_type_ = _numba_type_ = class_type = _TypeOfInstances()

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return _blank(cls)

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (_Instance,):
            raise TypeError("a compiled class cannot be subclassed; derive from a plain class")

    def __reduce__(self) -> tuple[Any, ...]:
        first = _pickled.setdefault(self._record[0]._address, self)
        if first is not self:
            return _stored.call(_itself, first)
        return *_stored.call(_blank, type(self)), (None, _fields_of(self))

    def __copy__(self) -> Any:
        copy = _blank(type(self))
        for name, value in _fields_of(self).items():
            setattr(copy, name, value)
        return copy


# Several objects may stand for one record. A pickle has its fields once, under the first of them.
_pickled: WeakValueDictionary[int, _Instance] = WeakValueDictionary()


def _itself(instance: _Instance) -> _Instance:
    return instance


def _fields_of(instance: _Instance) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in instance._spec if hasattr(instance, name)}


def _blank(cls: Any) -> Any:
    return _keep(cls, "blank", lambda: njit(lambda: new_instance(cls)))()


def _do_nothing(self: Any) -> None: ...


def _compiled(name: str, member: Any) -> Any:
    if isinstance(member, FunctionType) and name not in _FOR_PYTHON_ALONE:
        return njit(member)
    if isinstance(member, staticmethod):
        return staticmethod(njit(member.__func__))
    if isinstance(member, property):
        if member.fdel is not None:
            raise TypeError(f"the property {name!r} of a compiled class cannot have a deleter")
        return property(_compiled(name, member.fget), _compiled(name, member.fset))
    if isinstance(member, classmethod):
        raise TypeError(f"{name!r} is a class method, which a compiled class cannot have")
    return member


def _read_spec(cls: type, spec: Any) -> dict[str, types.Type]:
    fields = dict(spec or ())
    for name, typ in fields.items():
        if not isinstance(name, str) or not isinstance(typ, types.Type):
            raise TypeError(
                f"a spec pairs each field's name with a type, not {name!r} with {typ!r}"
            )
    private = f"_{cls.__name__.lstrip('_')}"
    fields = {
        private + name if name.startswith("__") and not name.endswith("__") else name: typ
        for name, typ in fields.items()
    }
    for name, annotation in typing.get_type_hints(cls).items():
        if name not in fields and typing.get_origin(annotation) is not typing.ClassVar:
            fields[name] = as_numba_type(annotation)
    return fields


def _compile_class(cls: type, spec: Any) -> type:
    if issubclass(cls, _Instance):
        raise TypeError(f"{cls.__name__} is compiled already")
    fields = _read_spec(cls, spec)
    members = {name: member for base in cls.__mro__[-2::-1] for name, member in vars(base).items()}
    if shared := sorted(members.keys() & fields.keys()):
        raise NameError(f"{cls.__name__} has both a field and a member named {shared[0]!r}")
    namespace = {
        **{name: _compiled(name, m) for name, m in members.items() if name not in _OF_THE_ORIGINAL},
        **{name: _Field(name) for name in fields},
        "__init__": njit(members.get("__init__", _do_nothing)),
        "__qualname__": cls.__qualname__,
        "__slots__": (),
        "_spec": fields,
        "_kept": _Unpickled(),
    }
    return type(cls.__name__, (_Instance,), namespace)


def jitclass(
    cls_or_spec: Any = None, spec: Mapping[str, Any] | Iterable[tuple[str, Any]] | None = None
) -> Any:
    """Compile a class's methods, and keep its instances' fields where compiled code can use them.

    Each field has a type, from `spec` (a mapping, or pairs of name and type) or an annotation.
    """
    if not isinstance(cls_or_spec, type):
        return lambda cls: jitclass(cls, spec if cls_or_spec is None else cls_or_spec)
    return cls_or_spec if config.DISABLE_JIT else _compile_class(cls_or_spec, spec)
