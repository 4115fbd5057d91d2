"""What `isinstance` and `hasattr` say of a value of a type."""

import numpy as np

from ferrule import _core, types
from ferrule._compiler import registry
from ferrule._compiler.template import is_library
from ferrule._host.calls import own_member
from ferrule._host.values import NUMBER_KINDS, dict_class
from ferrule.errors import TypingError

_CLASS_BY_KIND = {
    "none": type(None),
    "ellipsis": type(...),
    "array": np.ndarray,
    "slice": slice,
    "range": range,
    "string": str,
    "list": list,
    "set": set,
    "datetime": np.datetime64,
    "timedelta": np.timedelta64,
    "number class": type,
}


_PYTHON_NUMBERS = {"bool": bool, "int64": int, "float64": float, "complex128": complex}


def _classes_of(value: _core.NativeType) -> list[type]:
    """Give the classes that a value of this type could have in the interpreter."""
    if value.kind in NUMBER_KINDS:
        numpy_class = np.dtype(value.name).type
        return [numpy_class, _PYTHON_NUMBERS.get(value.name, numpy_class)]
    if value.kind in ("tuple", "exception"):
        return [value.object or tuple]
    if value.kind == "object":
        return [type(value.object)]
    if value.kind == "list" and value.is_shared:
        from ferrule.typed.typedlist import List

        return [List]
    if value.kind == "defined":
        return [value.object._python_class]
    if value.kind == "dict":
        return [dict, dict_class()]
    if value.kind == "record":
        return [np.void if value.item is None else value.object.type]
    if value.kind == "rng":
        return [np.random.Generator]
    if value.kind == "dtype":
        return [type(types._wrap(value.item).__numpy_dtype__)]
    return [_CLASS_BY_KIND.get(value.kind, object)]


def is_instance(value: _core.NativeType, classes: _core.NativeType) -> bool:
    if classes.kind == "tuple":
        return any(is_instance(value, item) for item in classes.items)
    if classes.kind == "number class":
        return value.plain == classes.item
    if classes.kind != "object" or not isinstance(classes.object, type):
        raise TypingError(f"isinstance() takes a class or a tuple of classes, not {classes.name}")
    return any(issubclass(cls, classes.object) for cls in _classes_of(value.plain))


def has_attribute(value: _core.NativeType, name: str) -> bool:
    """Answer as the interpreter would, and count what overloads have added."""
    if value.kind == "object":
        return hasattr(value.object, name)
    if value.kind == "record" and name in value.object.fields:
        return True
    if all(hasattr(cls, name) for cls in _classes_of(value.plain)):
        return True
    added = registry.methods.find(value, name) + registry.attributes.find(value, name)
    # The library gives Python's numbers the attributes of NumPy's, which `hasattr` must not see.
    is_added = any(value.kind == "defined" or not is_library(each.typer) for each in added)
    return is_added or bool(own_member(value, name, False))
