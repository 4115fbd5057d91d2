"""The types of structs, their constructors, and what Python holds of them."""

import keyword
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from ferrule import _stored, types
from ferrule._decorators import njit
from ferrule._intrinsics import new_instance
from ferrule._public import public
from ferrule._types.instances import _RECORD, InstanceType, _resolved
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import Impl
from ferrule.prelude.instances import accessors

_Fields = tuple[tuple[str, Any], ...]
_Class = TypeVar("_Class", bound=type)


@public("ferrule.types")
class StructRef(InstanceType):
    """Each subclass is a family of types, with one for each list of names and types of fields."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        return object.__new__(cls)

    def __init__(self, fields: Iterable[tuple[str, types.Type]]) -> None:
        self._set_fields(tuple(map(_checked, self.preprocess_fields(tuple(fields)))))

    def _set_fields(self, fields: _Fields) -> None:
        self._fields = fields
        name = f"{type(self).__name__}({', '.join(f'{name}: {typ}' for name, typ in fields)})"
        self._native = self._interned(name, _RECORD, fields)._native

    def __reduce__(self) -> tuple[Any, ...]:
        own = {k: v for k, v in vars(self).items() if k not in ("_native", "_layout", "struct")}
        return *_stored.call(_with_fields, type(self), self._fields), own

    def preprocess_fields(self, fields: _Fields) -> Iterable[tuple[str, Any]]:
        """Give the fields that the type is to have. A subclass may change them."""
        return fields

    @property
    def field_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    @cached_property
    def struct(self) -> dict[str, Any]:
        return {name: _resolved(typ) for name, typ in self._fields}

    def _member(self, name: str, is_method: bool) -> Any:
        return accessors(self, name)[0] if name in self.struct and not is_method else None

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        if self._python_class is object:
            raise TypeError(f"{self} cannot be passed back to Python without define_boxing()")
        proxy: Any = super()._to_python(fields)
        proxy._ferrule_type_ = self
        return proxy


def _with_fields(cls: type[StructRef], fields: _Fields) -> StructRef:
    made = object.__new__(cls)
    made._set_fields(fields)
    return made


def _checked(field: Any) -> tuple[str, Any]:
    name, typ = field
    if not isinstance(name, str) or not isinstance(typ, types.Type):
        raise TypeError(f"a struct's field pairs a name with a type, not {name!r} with {typ!r}")
    return name, typ


class StructRefProxy:
    """What Python holds of a struct. Calling a subclass runs its constructor in compiled code."""

    __slots__ = ("__weakref__", "_ferrule_type_", "_record")
    _ferrule_type_: StructRef
    _construct: Any

    def __new__(cls, *args: Any) -> Any:
        if "_construct" not in vars(cls):
            cls._construct = njit(lambda *args: cls(*args))
        return cls._construct(*args)

    def __getstate__(self) -> Any:
        raise TypeError(f"{type(self).__name__} needs a __reduce__ to be pickled or copied")

    @property
    def _numba_type_(self) -> StructRef:
        return self._ferrule_type_


def register(struct_type: _Class) -> _Class:
    """Check a subclass of `types.StructRef`, and give it back."""
    if struct_type is StructRef:
        raise ValueError("cannot register types.StructRef itself; register a subclass")
    if not isinstance(struct_type, type) or not issubclass(struct_type, StructRef):
        raise TypeError(f"expected a subclass of types.StructRef, not {struct_type!r}")
    return struct_type


def define_attributes(struct_typeclass: type) -> None:
    """Compiled code can use the fields of any struct, so this only checks the class."""
    register(struct_typeclass)


def define_boxing(struct_type: type[StructRef], obj_class: type) -> None:
    """Let structs pass to and from Python, as instances of a subclass of `StructRefProxy`."""
    if not isinstance(obj_class, type) or not issubclass(obj_class, StructRefProxy):
        raise TypeError(f"expected a subclass of StructRefProxy, not {obj_class!r}")
    register(struct_type)._python_class = obj_class


def _constructor(names: list[str], struct: StructRef) -> Any:
    """Give a function whose parameters are the fields, so that keywords may name them."""
    made = "made_" + max(names, key=len, default="")
    stores = "".join(f"    {made}.{name} = {name}\n" for name in names)
    source = f"def construct({', '.join(names)}):\n    {made} = {made}_new({made}_type)\n{stores}"
    namespace: dict[str, Any] = {f"{made}_new": new, f"{made}_type": struct}
    exec(f"{source}    return {made}", namespace)  # noqa: S102  The names are identifiers.
    return namespace["construct"]


def _type_constructor(
    py_class: type, struct_class: type, names: list[str], /, *args: Any, **named: Any
) -> Impl:
    given = dict(zip(names, args, strict=False)) | named
    if len(args) + len(named) != len(names) or given.keys() != set(names):
        raise TypingError(f"{py_class.__name__}() takes one each of: {', '.join(names)}")
    return _constructor(names, struct_class([(name, given[name]) for name in names]))


def define_constructor(py_class: type, struct_typeclass: type, fields: Iterable[str]) -> None:
    """Let compiled code make a struct by calling `py_class` with a value for each field."""
    register(struct_typeclass)
    names = list(fields)
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"{name!r} cannot be the name of a field")
        if names.count(name) > 1:
            raise ValueError(f"two fields are named {name!r}")
    typer = partial(_type_constructor, py_class, struct_typeclass, names)
    typer.__module__ = py_class.__module__  # A user's overloads travel with pickled functions.
    overload(py_class)(typer)


def define_proxy(py_class: type, struct_typeclass: type[StructRef], fields: Iterable[str]) -> None:
    """Do both `define_constructor` and `define_boxing`."""
    define_boxing(struct_typeclass, py_class)
    define_constructor(py_class, struct_typeclass, fields)


def new(struct_type: StructRef) -> Any:
    """Make a struct whose fields are not yet set. Only compiled code can call this."""
    raise NotImplementedError("structref.new() can be called only from compiled code")


@overload(new)
def _new(struct_type: Any) -> Impl:
    if not isinstance(getattr(struct_type, "instance_type", None), StructRef):
        raise TypingError(f"structref.new() takes the type of a struct, not {struct_type}")
    return lambda struct_type: new_instance(struct_type)
