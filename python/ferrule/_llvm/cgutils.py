"""Builds the common shapes of LLVM's IR with llvmlite."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir  # type: ignore[import-untyped]

from ferrule._llvm import models as _models

bool_t, int8_t, int32_t, intp_t = map(ir.IntType, (1, 8, 32, 64))
voidptr_t = int8_t.as_pointer()
true_bit, false_bit = bool_t(1), bool_t(0)
true_byte, false_byte = int8_t(1), int8_t(0)


# Modules


def get_or_insert_function(module: Any, fnty: Any, name: str) -> Any:
    return module.globals.get(name) or ir.Function(module, fnty, name)


def add_global_variable(module: Any, ty: Any, name: str, addrspace: int = 0) -> Any:
    return ir.GlobalVariable(module, ty, module.get_unique_name(name), addrspace)


def global_constant(builder_or_module: Any, name: str, value: Any) -> Any:
    module = getattr(builder_or_module, "module", builder_or_module)
    variable = add_global_variable(module, value.type, name)
    variable.linkage, variable.global_constant, variable.initializer = "internal", True, value
    return variable


def make_bytearray(buf: bytes) -> Any:
    return ir.ArrayType(int8_t, len(buf))(bytearray(buf))


def printf(builder: Any, format: str, *args: Any) -> Any:
    text = global_constant(builder, "format", make_bytearray(format.encode() + b"\0"))
    function_type = ir.FunctionType(int32_t, [voidptr_t], var_arg=True)
    function = get_or_insert_function(builder.module, function_type, "printf")
    return builder.call(function, [builder.bitcast(text, voidptr_t), *args])


# Memory


def alloca_once(
    builder: Any, ty: Any, size: Any = None, name: str = "", zfill: bool = False
) -> Any:
    """Give stack memory that is made once for each call. Its first item starts as zero."""
    with builder.goto_entry_block():
        pointer = builder.alloca(ty, None if size is None else _index(size or 1), name)
        builder.store(ty(None), pointer)
    if zfill:
        builder.store(ty(None), pointer)
    return pointer


def alloca_once_value(builder: Any, value: Any, name: str = "", zfill: bool = False) -> Any:
    pointer = alloca_once(builder, value.type, name=name)
    builder.store(value, pointer)
    return pointer


def _index(value: Any, llvm_type: Any = intp_t) -> Any:
    return llvm_type(value) if isinstance(value, int) else value


def gep(builder: Any, ptr: Any, *inds: Any, name: str = "", inbounds: bool = False) -> Any:
    return builder.gep(ptr, [_index(i, int32_t) for i in inds], inbounds=inbounds, name=name)


gep_inbounds = partial(gep, inbounds=True)


def pointer_add(builder: Any, ptr: Any, offset: Any, return_type: Any = None) -> Any:
    """Move a pointer by `offset` bytes."""
    moved = builder.gep(builder.bitcast(ptr, voidptr_t), [_index(offset)])
    return builder.bitcast(moved, return_type or ptr.type)


def _copy(name: str, builder: Any, dst: Any, src: Any, count: Any, itemsize: Any) -> None:
    count = _index(count)
    function = builder.module.declare_intrinsic(name, [voidptr_t, voidptr_t, count.type])
    pointers = [builder.bitcast(pointer, voidptr_t) for pointer in (dst, src)]
    builder.call(function, [*pointers, builder.mul(count, _index(itemsize, count.type)), false_bit])


def raw_memcpy(builder: Any, dst: Any, src: Any, count: Any, itemsize: Any, align: int = 1) -> None:
    _copy("llvm.memcpy", builder, dst, src, count, itemsize)


def raw_memmove(
    builder: Any, dst: Any, src: Any, count: Any, itemsize: Any, align: int = 1
) -> None:
    _copy("llvm.memmove", builder, dst, src, count, itemsize)


def memcpy(builder: Any, dst: Any, src: Any, count: Any) -> None:
    raw_memmove(builder, dst, src, count, _models.layout_of(dst.type.pointee)[0])


def memset(builder: Any, ptr: Any, size: Any, value: Any) -> None:
    size = _index(size)
    function = builder.module.declare_intrinsic("llvm.memset", [voidptr_t, size.type])
    builder.call(
        function, [builder.bitcast(ptr, voidptr_t), _index(value, int8_t), size, false_bit]
    )


# Aggregates


def pack_array(builder: Any, values: Any, ty: Any = None) -> Any:
    return _models.aggregate(builder, ir.ArrayType(ty or values[0].type, len(values)), values)


def make_anonymous_struct(builder: Any, values: Any, struct_type: Any = None) -> Any:
    struct_type = struct_type or ir.LiteralStructType([value.type for value in values])
    return _models.aggregate(builder, struct_type, values)


pack_struct = make_anonymous_struct


def unpack_tuple(builder: Any, tup: Any, count: int | None = None) -> list[Any]:
    return _models.items_of(builder, tup)[:count]


def _as_list(builder: Any, items: Any) -> list[Any]:
    return unpack_tuple(builder, items) if isinstance(items, ir.Value) else list(items)


class _Structure:
    """A value in stack memory, whose members are read and set as attributes."""

    def __init__(self, typ: Any, context: Any, builder: Any, value: Any = None, ref: Any = None):
        self._builder, self._type, self._names = builder, typ, list(_models.members_of(typ))
        self._pointer = ref or alloca_once(builder, _models.value_type(typ), zfill=True)
        if value is not None:
            self._setvalue(value)

    def __getattr__(self, name: str) -> Any:
        return self._builder.load(self._get_ptr_by_name(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self._builder.store(value, self._get_ptr_by_name(name))

    def _get_ptr_by_name(self, name: str) -> Any:
        if name not in self._names:
            raise AttributeError(f"{self._type} has no member '{name}'")
        return gep_inbounds(self._builder, self._pointer, 0, self._names.index(name))

    def _getpointer(self) -> Any:
        return self._pointer

    def _getvalue(self) -> Any:
        return self._builder.load(self._pointer)

    def _setvalue(self, value: Any) -> None:
        self._builder.store(value, self._pointer)


def create_struct_proxy(fe_type: Any) -> Any:
    """Give a class, of `(context, builder, value)`, for an array, complex number or optional."""
    if not _models.members_of(fe_type):
        raise NotImplementedError(f"Ferrule lacks a struct model of {fe_type}")
    return partial(_Structure, fe_type)


def get_item_pointer(
    context: Any,
    builder: Any,
    aryty: Any,
    ary: Any,
    inds: Any,
    wraparound: bool = False,
    boundscheck: bool = False,
) -> Any:
    shape, strides = unpack_tuple(builder, ary.shape), unpack_tuple(builder, ary.strides)
    return get_item_pointer2(
        context, builder, ary.data, shape, strides, aryty.layout, inds, wraparound, boundscheck
    )


def get_item_pointer2(
    context: Any,
    builder: Any,
    data: Any,
    shape: Any,
    strides: Any,
    layout: str,
    inds: Any,
    wraparound: bool = False,
    boundscheck: bool = False,
) -> Any:
    dense_axis = {"C": len(shape) - 1, "F": 0}.get(layout)
    for axis, (index, extent, stride) in enumerate(zip(inds, shape, strides, strict=True)):
        if wraparound:
            index = builder.select(is_neg_int(builder, index), builder.add(index, extent), index)
        if boundscheck:
            with if_unlikely(builder, builder.icmp_unsigned(">=", index, extent)):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
        if axis == dense_axis:
            data = builder.gep(data, [index])
        else:
            data = pointer_add(builder, data, builder.mul(index, stride))
    return data


# Tests


def get_null_value(ltype: Any) -> Any:
    return ltype(None)


def is_not_null(builder: Any, val: Any) -> Any:
    is_float = isinstance(val.type, (ir.HalfType, ir.FloatType, ir.DoubleType))
    compare = builder.fcmp_unordered if is_float else builder.icmp_unsigned
    return compare("!=", val, val.type(None))


def is_null(builder: Any, val: Any) -> Any:
    return builder.not_(is_not_null(builder, val))


as_bool_bit = is_true = is_not_scalar_zero = is_not_null
is_false = is_scalar_zero = is_null


def is_neg_int(builder: Any, val: Any) -> Any:
    return builder.icmp_signed("<", val, val.type(0))


# Control flow


def if_likely(builder: Any, pred: Any) -> Any:
    return builder.if_then(pred, likely=True)


def if_unlikely(builder: Any, pred: Any) -> Any:
    return builder.if_then(pred, likely=False)


def ifnot(builder: Any, pred: Any) -> Any:
    return builder.if_then(builder.not_(pred))


def increment_index(builder: Any, val: Any) -> Any:
    return builder.add(val, val.type(1), flags=["nsw"])


class Loop(NamedTuple):
    index: Any
    do_break: Any


@contextmanager
def _loop(builder: Any, start: Any, stop: Any, step: Any, goes_on: str) -> Iterator[Loop]:
    before = builder.block
    test, body, after = map(builder.append_basic_block, ("for.test", "for.body", "for.end"))
    builder.branch(test)
    builder.position_at_end(test)
    index = builder.phi(start.type)
    index.add_incoming(start, before)
    builder.cbranch(builder.icmp_signed(goes_on, index, stop), body, after)
    builder.position_at_end(body)
    yield Loop(index, lambda: builder.branch(after))
    if not builder.block.is_terminated:
        index.add_incoming(builder.add(index, step, flags=["nsw"]), builder.block)
        builder.branch(test)
    builder.position_at_end(after)


def for_range(builder: Any, count: Any, start: Any = None, intp: Any = None) -> Any:
    """Repeat the code that the `with` block writes, with `index` from `start` up to `count`."""
    intp = intp or count.type
    return _loop(builder, intp(0) if start is None else start, count, intp(1), "<")


@contextmanager
def for_range_slice(
    builder: Any, start: Any, stop: Any, step: Any, intp: Any = None, inc: bool = True
) -> Iterator[tuple[Any, Any]]:
    """Give the index, and the count of earlier iterations. `inc` says whether the step is up."""
    counter = alloca_once_value(builder, (intp or start.type)(0))
    with _loop(builder, start, stop, step, "<" if inc else ">") as loop:
        count = builder.load(counter)
        builder.store(increment_index(builder, count), counter)
        yield loop.index, count


@contextmanager
def loop_nest(builder: Any, shape: Any, intp: Any, order: str = "C") -> Iterator[tuple[Any, ...]]:
    """Give the indices of each point of a shape."""
    direction = -1 if order == "F" else 1
    with ExitStack() as stack:
        loops = [stack.enter_context(for_range(builder, n, intp=intp)) for n in shape[::direction]]
        yield tuple(loop.index for loop in loops[::direction])
