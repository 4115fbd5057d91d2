"""`extending.intrinsic`: users' code generators, run against llvmlite."""

import ctypes
import operator

import numpy as np
import pytest
from support import assert_same, run_python

from ferrule import TypingError, njit, prange, types
from ferrule.extending import intrinsic

ir = pytest.importorskip("llvmlite.ir")
from ferrule import cgutils
from ferrule._llvm.results import impl_ret_borrowed, populate_array


def compiled(signature, codegen):
    """A compiled function that calls an intrinsic with this signature."""
    function = intrinsic(lambda typingctx, *args: (signature, codegen))
    return njit(lambda *args: function(*args))


@intrinsic
def popcount(typingctx, value):
    if not isinstance(value, types.Integer):
        return None

    def codegen(context, builder, sig, args):
        typ = args[0].type
        name = f"llvm.ctpop.i{typ.width}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(typ, [typ]), name)
        return builder.call(function, args)

    return value(value), codegen


def test_an_intrinsic_is_inlined_for_each_type_and_in_threads():
    @njit(parallel=True)
    def bits(a, b):
        total = 0
        for i in prange(len(a)):
            total += popcount(a[i]) + popcount(b[i])
        return total

    a, b = np.arange(256, dtype=np.uint8), np.arange(256) * 1_000_003
    assert bits(a, b) == np.bitwise_count(a).sum() + np.bitwise_count(b).sum()
    text = bits._listing("llvm")
    assert "llvm.ctpop" in text and "ferrule.intrinsic" not in text and "alloca [2" not in text


def test_values_pass_through_unchanged():
    @intrinsic
    def same(typingctx, value):
        return value(value), lambda context, builder, sig, args: impl_ret_borrowed(
            context, builder, value, args[0]
        )

    @njit
    def f(values, flag):
        return same((values, np.ones(3), [1, 2], 2.5 if flag else None, same(None)))

    values = (True, np.int8(-3), 1 + 2j, np.arange(6.0).reshape(2, 3).T, "text", (), (1, 2))
    for flag in (True, False):
        assert_same(f(values, flag), (values, np.ones(3), [1, 2], 2.5 if flag else None, None))


@pytest.mark.parametrize("layout", "CFA")
def test_arrays_loops_and_tuples(layout):
    def codegen(context, builder, sig, args):
        array = context.make_array(sig.args[0])(context, builder, args[0])
        total = cgutils.alloca_once_value(builder, context.get_constant(types.float64, 0))
        with cgutils.loop_nest(builder, cgutils.unpack_tuple(builder, array.shape), None) as point:
            pointer = cgutils.get_item_pointer(context, builder, sig.args[0], array, point)
            item = context.cast(builder, builder.load(pointer), types.int16, types.float64)
            weight = context.cast(builder, point[0], types.intp, types.float64)
            builder.store(builder.fadd(builder.load(total), builder.fmul(item, weight)), total)
        return context.make_tuple(
            builder, sig.return_type, [builder.load(total), array.nitems, array.itemsize]
        )

    a = np.arange(-9, 15, dtype=np.int16).reshape(4, 6)
    a = a[::-1, ::2] if layout == "A" else a.copy(layout)
    result = types.Tuple([types.float64, types.intp, types.intp])
    f = compiled(result(types.Array(types.int16, 2, layout)), codegen)
    assert f(a) == ((a * np.arange(4)[:, None]).sum(), a.size, 2)


def test_wraparound_and_bounds_checks():
    def codegen(context, builder, sig, args):
        array = context.make_array(sig.args[0])(context, builder, args[0])
        at = cgutils.get_item_pointer(context, builder, sig.args[0], array, args[1:], True, True)
        return context.unpack_value(builder, types.boolean, at)

    f, a = compiled(types.boolean(types.boolean[:], types.intp), codegen), np.arange(3) > 1
    assert [f(a, i) for i in range(-3, 3)] == [*a, *a]
    with pytest.raises(IndexError, match="out of bounds"):
        f(a, 3)


def test_a_view_keeps_its_base_alive():
    @intrinsic
    def as_bytes(typingctx, a):
        def codegen(context, builder, sig, args):
            old = context.make_array(a)(context, builder, args[0])
            new = context.make_array(sig.return_type)(context, builder)
            data, size = builder.bitcast(old.data, cgutils.voidptr_t), old.itemsize
            shape = [builder.mul(old.nitems, size)]
            populate_array(new, data, shape, [cgutils.intp_t(1)], 1, old.meminfo)
            return impl_ret_borrowed(context, builder, sig.return_type, new._getvalue())

        return types.uint8[::1](a), codegen

    assert_same(njit(lambda n: as_bytes(np.arange(n)))(5), np.arange(5).view(np.uint8))


def test_casts_agree_with_numpy():
    names = ["bool", "int8", "uint8", "int64", "uint32", "float32", "float64", "complex128"]
    pairs = [(x, y) for x in names[:-1] for y in names]
    values = tuple(np.dtype(x).type(-3 if x[0] == "i" else 5) for x, _ in pairs)
    sources, targets = (types.Tuple(map(types._number, side)) for side in zip(*pairs, strict=True))

    def codegen(context, builder, sig, args):
        items = zip(cgutils.unpack_tuple(builder, args[0]), sources, targets, strict=True)
        return context.make_tuple(builder, targets, [context.cast(builder, *i) for i in items])

    want = tuple(value.astype(y) for value, (_, y) in zip(values, pairs, strict=True))
    assert_same(compiled(targets(sources), codegen)(values), want)


def test_compile_internal_gives_results_and_exceptions():
    def ramp(n):
        if n < 0:
            raise ValueError("negative", n)
        return np.arange(n)

    def codegen(context, builder, sig, args):
        add = context.typing_context.resolve_function_type(operator.add, sig.args, {})
        total = context.get_function(operator.add, add)(builder, args)
        return context.compile_internal(builder, ramp, sig.return_type(types.intp), [total])

    f = compiled(types.intp[::1](types.intp, types.intp), codegen)
    assert_same(f(1, 3), np.arange(4))
    with pytest.raises(ValueError, match="'negative', -2"):
        f(1, -3)


def test_literals_keywords_defaults_and_type_arguments():
    @intrinsic(prefer_literal=True)
    def repeat(typingctx, value, count, dtype=np.float32):
        item = getattr(dtype, "instance_type", types.float32)
        result = types.UniTuple(typingctx.unify_types(item, types.int8), count.literal_value)

        def codegen(context, builder, sig, args):
            return cgutils.pack_array(builder, [args[0]] * count.literal_value)

        return result(item, count, types.NumberClass(item)), codegen

    f = njit(lambda x: (repeat(count=2, value=x), repeat(x, 3, np.int32)))
    assert_same(f(2.5), ((2.5, 2.5), (2, 2, 2)))


def test_integers_become_pointers():
    @intrinsic
    def pointer_at(typingctx, address):
        result = types.CPointer(types.float64)
        return result(address), lambda context, builder, sig, args: builder.inttoptr(
            args[0], context.get_value_type(result)
        )

    a = np.array([1.5, 2.5])
    assert njit(lambda address: pointer_at(address)[1])(a.ctypes.data) == 2.5


def test_c_functions_by_name_leave_no_address_in_the_code():
    binding = pytest.importorskip("llvmlite.binding")
    callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda x: x + 1)
    address = ctypes.cast(callback, ctypes.c_void_p).value
    binding.add_symbol("test_successor", address)

    def codegen(context, builder, sig, args):
        typ = ir.FunctionType(args[0].type, [args[0].type])
        for name in ("cbrt", "test_successor"):
            args = [builder.call(cgutils.get_or_insert_function(builder.module, typ, name), args)]
        builder.asm(ir.FunctionType(ir.VoidType(), []), "nop", "", [], side_effect=True)
        return args[0]

    f = compiled(types.float64(types.float64), codegen)
    assert f(8.0) == 3.0
    assert str(address) not in f._listing("llvm")


def calls(name):
    def codegen(context, builder, sig, args):
        typ = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, typ, name), args)

    return codegen


def leaves_a_block_open(context, builder, sig, args):
    builder.append_basic_block()
    return args[0]


@pytest.mark.parametrize(
    ("codegen", "message"),
    [
        (leaves_a_block_open, "LLVM IR is not valid"),
        (calls("llvm.sqrt.i64"), "LLVM IR is not valid"),
        (calls("llvm.ctpopp.i64"), "no intrinsic named 'llvm.ctpopp.i64'"),
        (calls("no_such_function_anywhere"), "no C function named 'no_such_function_anywhere'"),
        (lambda *args: None, "the result must be i64 for int64, not None"),
        (lambda *args: cgutils.true_bit, "the result must be i64 for int64, not i1"),
        (lambda context, *args: context.get_python_api, r"lacks context.get_python_api \(at .*py:"),
    ],
)
def test_bad_code_is_refused_with_its_cause(codegen, message):
    with pytest.raises(TypingError, match=message):
        compiled(types.int64(types.int64), codegen)(1)


def test_misuse_is_refused():
    with pytest.raises(TypingError, match="popcount"):
        njit(lambda: popcount(1.5))()
    with pytest.raises(TypingError, match="too many positional"):
        njit(lambda: popcount(1, 2))()
    with pytest.raises(TypingError, match=r"must return None or \(signature, codegen\)"):
        compiled(types.int64, None)(1)
    with pytest.raises(NotImplementedError, match="only from compiled code"):
        popcount(1)


def test_llvmlite_is_optional_and_struct_models_are_lacking():
    program = """
import sys
sys.modules["llvmlite"] = None
import ferrule.as_numba, numba
f = numba.extending.intrinsic(lambda typingctx: (numba.void(), None))
for attempt in (numba.njit(lambda: f()), lambda: numba.extending.register_model):
    try:
        attempt()
    except Exception as error:
        print(error)
"""
    output = run_python("-c", program)
    assert "needs llvmlite" in output and "lacks numba.extending.register_model" in output


def test_a_loop_around_an_intrinsic_is_vectorised():
    @intrinsic
    def bits_of(typingctx, *args):
        def codegen(context, builder, sig, values):
            return builder.bitcast(builder.extract_value(values[0], 0), cgutils.int32_t)

        return types.int32(types.StarArgTuple.from_types(args)), codegen

    @njit
    def f(a):
        total = 0
        for x in a:
            total += bits_of(x)
        return total

    a = np.arange(100, dtype=np.float32)
    assert f(a) == a.view(np.int32).sum()
    assert " x i32>" in f._listing("llvm")
