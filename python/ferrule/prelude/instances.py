"""The fields, methods and operators of instances of compiled classes."""

import inspect
import operator
from typing import Any

from ferrule._intrinsics import (
    fields_of,
    load_field,
    new_instance,
    new_record,
    require,
    store_field,
    wrap,
)
from ferrule._types.instances import ClassInstanceType, InstanceType
from ferrule.errors import TypingError
from ferrule.extending import is_jitted, overload
from ferrule.prelude.common import Function, Impl, constant

_ABSENT = object()


def _name_of(instance: Any) -> str:
    has_class = instance._python_class is not object
    return (instance._python_class if has_class else type(instance)).__name__


def accessors(instance: Any, field: str) -> tuple[Function, Function]:
    """Give what `getattr` and `setattr` do with a field."""
    layout, index = instance._layout, list(instance.struct).index(field)
    message = f"this {_name_of(instance)} has no value for '{field}' yet"

    def load(self: Any) -> Any:
        return load_field(fields_of(self)[0], layout, index)

    def store(self: Any, name: str, value: Any) -> None:
        store_field(fields_of(self)[0], layout, index, value)

    def load_marked(self: Any) -> Any:
        is_set, value = load_field(fields_of(self)[0], layout, index)
        require(is_set, AttributeError, "{}", message)
        return value

    def store_marked(self: Any, name: str, value: Any) -> None:
        store_field(fields_of(self)[0], layout, index, (True, value))

    return (load_marked, store_marked) if instance._marks_if_set(field) else (load, store)


def _declared(instance: Any, name: str) -> Any:
    if not isinstance(instance, ClassInstanceType):
        return _ABSENT
    return inspect.getattr_static(instance._python_class, name, _ABSENT)


def _method(instance: Any, name: str) -> Any:
    found = _declared(instance, name)
    return found if is_jitted(found) else None


def member(instance: Any, name: str, is_method: bool) -> Impl:
    """Give the function of the instance that a method or an attribute is."""
    if is_method:
        return _method(instance, name)
    if name in instance.struct:
        return accessors(instance, name)[0]
    found = _declared(instance, name)
    if found is _ABSENT or isinstance(found, property):
        return getattr(found, "fget", None)
    shared = getattr(instance._python_class, name)
    return lambda self: shared


@overload(new_instance)
def _new_instance(cls: Any) -> Impl:
    instance = cls.instance_type
    layout = instance._layout
    return lambda cls: wrap(instance, (new_record(layout),))


@overload(setattr, prefer_literal=True)
def _setattr(self: Any, name: Any, value: Any) -> Impl:
    if not isinstance(self, InstanceType):
        return None
    field = constant(name, "name")
    if field in self.struct:
        return accessors(self, field)[1]
    setter = getattr(_declared(self, field), "fset", None)
    if setter is None:
        raise TypingError(f"{_name_of(self)} has no field '{field}' to set")
    return lambda self, name, value: setter(self, value)


def _define_sameness(function: Function, answer: bool) -> None:
    @overload(function)
    def typer(a: Any, b: Any) -> Impl:
        if not isinstance(a, InstanceType) or not isinstance(b, InstanceType):
            return None
        return lambda a, b: (fields_of(a)[0] is fields_of(b)[0]) == answer


def _define_operator(function: Function, *names: str, reflected: str = "") -> None:
    @overload(function)
    def typer(*args: Any) -> Impl:
        for name in names:
            if args and (method := _method(args[0], f"__{name}__")):
                return lambda *args: method(*args)
        mirror = _method(args[1], f"__{reflected}__") if len(args) == 2 else None
        return mirror and (lambda a, b: mirror(b, a))


for _name in "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor".split():
    _define_operator(getattr(operator, f"__{_name}__"), _name, reflected=f"r{_name}")
    _define_operator(getattr(operator, f"__i{_name}__"), f"i{_name}", _name, reflected=f"r{_name}")
for _name, _mirror in zip(
    ("eq", "ne", "lt", "le", "gt", "ge"), ("eq", "ne", "gt", "ge", "lt", "le"), strict=True
):
    _define_operator(getattr(operator, _name), _name, reflected=_mirror)
for _name in ("neg", "pos", "invert", "index", "contains", "getitem", "setitem", "delitem"):
    _define_operator(getattr(operator, _name), _name)
for _builtin in (abs, len, hash, str, int, float, complex):
    _define_operator(_builtin, _builtin.__name__)


@overload(operator.ne)
def _ne(a: Any, b: Any) -> Impl:
    return (lambda a, b: not a == b) if _method(a, "__eq__") else None  # noqa: SIM201


for _same, _different in ((operator.is_, operator.is_not), (operator.eq, operator.ne)):
    _define_sameness(_same, True)
    _define_sameness(_different, False)


@overload(operator.truth)
def _truth(self: Any) -> Impl:
    if not isinstance(self, ClassInstanceType):
        return None
    method = _method(self, "__bool__") or _method(self, "__len__")
    return (lambda self: bool(method(self))) if method else lambda self: True


def _define_consumer(builtin: Function) -> None:
    @overload(builtin)
    def typer(*args: Any, **keywords: Any) -> Impl:
        if not args or not _method(args[0], "__iter__") or keywords:
            return None
        return lambda self, *more: builtin(iter(self), *more)


for _consumer in (sum, any, all):
    _define_consumer(_consumer)


@overload(operator.contains)
def _contains(self: Any, item: Any) -> Impl:
    return (lambda self, item: item in iter(self)) if _method(self, "__iter__") else None
