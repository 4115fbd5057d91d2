"""Families of types that overloads test for, with the members that Numba gives them."""

from ferrule import types


class _Family(type):
    _members: tuple[type, ...]

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls._members)


def _family(name: str, *members: type) -> type:
    return _Family(name, (), {"_members": members, "__module__": "ferrule.types"})


ArrayCompatible = _family("ArrayCompatible", types.Array)
ConstSized = _family("ConstSized", types.BaseTuple)
Container = _family("Container", types.UniTuple, types.NamedUniTuple, types.List, types.Set)
Hashable = _family("Hashable", types.Boolean, types.Number, types.UnicodeType, types.BaseTuple)
MutableSequence = _family("MutableSequence", types.List)
Sized = _family("Sized", types.BaseTuple, types.List, types.Set)
