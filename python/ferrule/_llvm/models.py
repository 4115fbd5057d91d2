"""The LLVM values that code generators see, to and from the parts that the compiler works with."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]

from ferrule import _core, types
from ferrule._types.containers import _UniformTuple

BYTE, INTP = ir.IntType(8), ir.IntType(64)
POINTER = BYTE.as_pointer()


def part_type(part: _core.NativeType) -> Any:
    if part.kind == "float":
        return ir.FloatType() if part.bits == 32 else ir.DoubleType()
    if part.kind in ("bool", "int"):
        return ir.IntType(1 if part.kind == "bool" else part.bits)
    return POINTER


def members_of(typ: Any) -> dict[str, Any]:
    """Give the LLVM type of each named member of a structure."""
    if isinstance(typ, types.Array):
        extents = ir.ArrayType(INTP, typ.ndim)
        head = {"meminfo": POINTER, "parent": POINTER, "nitems": INTP, "itemsize": INTP}
        data = data_type(typ.dtype).as_pointer()
        return head | {"data": data, "shape": extents, "strides": extents}
    if isinstance(typ, types.ArrayCTypes):
        return {"data": data_type(typ.dtype).as_pointer(), "meminfo": POINTER}
    if isinstance(typ, types.Complex):
        return dict.fromkeys(("real", "imag"), value_type(typ.underlying_float))
    if isinstance(typ, types.Optional):
        return {"data": value_type(typ.type), "valid": ir.IntType(1)}
    return {}


def value_type(typ: Any) -> Any:
    if members := members_of(typ):
        return ir.LiteralStructType(members.values())
    if isinstance(typ, _UniformTuple):
        return ir.ArrayType(value_type(typ.dtype), len(typ))
    if isinstance(typ, types.BaseTuple):
        return ir.LiteralStructType([value_type(item) for item in typ])
    if isinstance(typ, (types.CPointer, types.Record)):
        return data_type(typ if isinstance(typ, types.Record) else typ.dtype).as_pointer()
    parts = [part_type(part) for part in types._native_of(typ).parts]
    if not parts or typ == types.voidptr:
        return POINTER
    return parts[0] if len(parts) == 1 else ir.LiteralStructType(parts)


def data_type(typ: Any) -> Any:
    """Give the type that a value has in memory."""
    if isinstance(typ, types.Record):
        return ir.ArrayType(BYTE, typ.size)
    return BYTE if isinstance(typ, types.Boolean) else value_type(typ)


def layout_of(llvm_type: Any) -> tuple[int, int]:
    """Give the size and the alignment in bytes."""
    if isinstance(llvm_type, ir.BaseStructType):
        size, widest = 0, 1
        for item_size, alignment in map(layout_of, llvm_type.elements):
            alignment = 1 if llvm_type.packed else alignment
            size, widest = size + -size % alignment + item_size, max(widest, alignment)
        return size + -size % widest, widest
    if isinstance(llvm_type, ir.ArrayType):
        size, alignment = layout_of(llvm_type.element)
        return size * llvm_type.count, alignment
    if isinstance(llvm_type, ir.VectorType):
        bits = _bits_of(llvm_type.element) * llvm_type.count
    else:
        bits = _bits_of(llvm_type)
    size = 1 << max((bits - 1).bit_length() - 3, 0)
    return size, size


def _bits_of(scalar: Any) -> int:
    return getattr(scalar, "width", None) or {"half": 16, "float": 32}.get(str(scalar), 64)


def aggregate(builder: Any, llvm_type: Any, items: Any) -> Any:
    value = ir.Constant(llvm_type, ir.Undefined)
    for i, item in enumerate(items):
        value = builder.insert_value(value, item, i)
    return value


def items_of(builder: Any, value: Any) -> list[Any]:
    return [builder.extract_value(value, i) for i in range(len(value.type.elements))]


def product(builder: Any, factors: Any) -> Any:
    result = INTP(1)
    for factor in factors:
        result = builder.mul(result, factor, flags=["nsw"])
    return result


def _array_members(builder: Any, typ: types.Array, parts: Iterator[Any]) -> list[Any]:
    members = members_of(typ)
    owner, data = next(parts), builder.bitcast(next(parts), members["data"])
    shape, strides = list(islice(parts, typ.ndim)), list(islice(parts, typ.ndim))
    item_size = INTP(layout_of(data_type(typ.dtype))[0])
    extents = [aggregate(builder, members["shape"], each) for each in (shape, strides)]
    return [owner, POINTER(None), product(builder, shape), item_size, data, *extents]


def from_parts(builder: Any, typ: Any, parts: Iterator[Any]) -> Any:
    llvm_type, native = value_type(typ), typ._native
    if isinstance(typ, types.Array):
        items = _array_members(builder, typ, parts)
    elif isinstance(typ, types.BaseTuple):
        items = [from_parts(builder, item, parts) for item in typ]
    elif isinstance(typ, types.Optional):
        items = [next(parts), from_parts(builder, typ.type, parts)][::-1]
    elif isinstance(typ, types.ArrayCTypes):
        items = [next(parts), builder.bitcast(next(parts), llvm_type.elements[0])][::-1]
    else:
        items = list(islice(parts, len(native.parts)))
        if native.kind in ("address", "record"):
            return builder.bitcast(items[1], llvm_type)
        if len(items) < 2:
            return items[0] if items else POINTER(None)
    return aggregate(builder, llvm_type, items)


def to_parts(builder: Any, typ: Any, value: Any) -> list[Any]:
    native = typ._native
    if not native.parts:
        return []
    if native.kind in ("address", "record") and not isinstance(typ, types.ArrayCTypes):
        return [POINTER(None), builder.bitcast(value, POINTER)]
    if not isinstance(value.type, ir.Aggregate):
        return [value]
    items = items_of(builder, value)
    if isinstance(typ, types.Array):
        extents = items_of(builder, items[5]) + items_of(builder, items[6])
        return [items[0], builder.bitcast(items[4], POINTER), *extents]
    if isinstance(typ, types.BaseTuple):
        pairs = zip(typ, items, strict=True)
        return [part for each, item in pairs for part in to_parts(builder, each, item)]
    if isinstance(typ, types.Optional):
        payload = to_parts(builder, typ.type, items[0])
        return [items[1], *(builder.select(items[1], p, p.type(None)) for p in payload)]
    if isinstance(typ, types.ArrayCTypes):
        return [items[1], builder.bitcast(items[0], POINTER)]
    return items


def _slot(builder: Any, slots: Any, index: int, llvm_type: Any) -> Any:
    return builder.bitcast(builder.gep(slots, [INTP(index)]), llvm_type.as_pointer())


def load_part(builder: Any, slots: Any, index: int, llvm_type: Any) -> Any:
    if llvm_type == ir.IntType(1):
        return builder.icmp_unsigned("!=", load_part(builder, slots, index, BYTE), BYTE(0))
    return builder.load(_slot(builder, slots, index, llvm_type))


def load(builder: Any, typ: Any, slots: Any) -> Any:
    """Read a value from the slots of its parts."""
    parts = enumerate(typ._native.parts)
    return from_parts(builder, typ, (load_part(builder, slots, i, part_type(p)) for i, p in parts))


def store(builder: Any, typ: Any, value: Any, slots: Any) -> None:
    for i, part in enumerate(to_parts(builder, typ, value)):
        stored = builder.zext(part, BYTE) if part.type == ir.IntType(1) else part
        builder.store(stored, _slot(builder, slots, i, stored.type))
