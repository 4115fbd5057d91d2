"""Pointers, calls to C, and functions for C to call."""

import ctypes
import ctypes.util
import gc
import math
import pickle
import sys

import numpy as np
import pytest
from support import assert_same, run_python

from ferrule import TypingError, carray, cfunc, farray, from_dtype, njit, prange, typeof, types
from ferrule.extending import get_cython_function_address, overload

LIBM = ctypes.util.find_library("m")
DOUBLES = ctypes.POINTER(ctypes.c_double)


def c_function(name, result, *params):
    function = ctypes.CDLL(LIBM)[name]
    function.restype, function.argtypes = result, params
    return function


cbrt = c_function("cbrt", ctypes.c_double, ctypes.c_double)
modf = c_function("modf", ctypes.c_double, ctypes.c_double, DOUBLES)
memcpy = c_function("memcpy", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


@cfunc("float64(float64)")
def square(x):
    return x * x


def test_ctypes_functions_are_globals_and_arguments():
    @njit(parallel=True)
    def f(g, a):
        out = np.empty_like(a)
        for i in prange(len(a)):
            out[i] = cbrt(a[i]) + g(i)
        return out

    a, cos = np.arange(50.0), c_function("cos", ctypes.c_double, ctypes.c_double)
    callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda x: -x)
    for g in (cos, callback):
        assert_same(f(g, a), f.py_func(g, a))
    assert len(f.signatures) == 1
    assert str(ctypes.cast(cbrt, ctypes.c_void_p).value) not in f._listing("llvm")


def test_narrow_arguments_and_results_cross_in_both_directions():
    @cfunc("int8(int8, uint16, float32, boolean)")
    def mix(a, b, c, d):
        return a - b // 1000 + c if d else 0

    through_c = mix.ctypes
    assert through_c(-5, 60000, 2.0, True) == -63
    assert njit(lambda: through_c(-5, 60000, 2, True))() == -63


def test_c_reads_and_writes_arrays():
    @njit
    def f(x):
        whole, source = np.zeros(1), x * 2
        fraction = modf(x[1], whole.ctypes)
        copy = np.zeros(len(x))
        address = source.ctypes.data + 8
        clutter = np.full(len(x), 7.0)  # would take the memory of `source` if that were freed
        memcpy(copy.ctypes.data, address, 8 * (len(x) - 1))
        return fraction, whole + 1, copy + 1, clutter

    x = np.arange(300) + 0.25
    assert_same(f(x), (0.25, np.array([2.0]), np.append(x[1:] * 2, 0) + 1, np.full(300, 7.0)))
    assert njit(lambda a: a[1:].ctypes.data)(x) == x[1:].ctypes.data


def test_a_write_through_an_address_is_not_fused_past():
    @njit
    def f(x):
        a = x + 1
        b = a * 2
        carray(a.ctypes.data, len(a), np.float64)[:] = 0
        return a + b

    assert_same(f(np.arange(5.0)), f.py_func(np.arange(5.0)))


def test_pointers_are_indexed_as_in_c():
    @njit("float64(CPointer(CPointer(float64)), voidptr)")
    def f(rows, nothing):
        rows[0][-1] = rows[1][0] + 1
        rows[0] = rows[1]
        return rows[0][1]

    a, b = np.zeros(2), np.array([4.0, 5.0])
    rows = (DOUBLES * 2)(a[1:].ctypes.data_as(DOUBLES), b.ctypes.data_as(DOUBLES))
    assert f(ctypes.cast(rows, ctypes.POINTER(DOUBLES)), None) == 5
    assert list(a) == [5, 0] and rows[0][0] == 4


def test_carray_and_farray_see_the_same_memory_in_python_and_compiled_code():
    @njit
    def f(typed, untyped):
        return carray(typed, (2, 3)), farray(untyped, (2, 3), np.float64), carray(typed, 4)

    a = np.arange(6.0)
    pointers = a.ctypes.data_as(DOUBLES), a.ctypes.data_as(ctypes.c_void_p)
    for version in (f, f.py_func):
        views = version(*pointers)
        assert_same(views, (a.reshape(2, 3), a.reshape(3, 2).T, a[:4]))
        assert all(np.shares_memory(view, a) for view in views)


def test_bad_arguments_of_carray_are_refused():
    a = np.zeros(1)
    typed, untyped = a.ctypes.data_as(DOUBLES), a.ctypes.data_as(ctypes.c_void_p)
    f = njit(lambda pointer, shape, dtype: carray(pointer, shape, dtype))
    for version, error in ((f, TypingError), (f.py_func, TypeError)):
        for pointer, dtype, message in [
            (untyped, None, "explicit dtype"),
            (typed, np.int32, "mismatching dtype"),
            (1.5, np.int32, "expected a pointer"),
        ]:
            with pytest.raises(error, match=message):
                version(pointer, 1, dtype)
        with pytest.raises(ValueError, match="negative"):
            version(typed, -1, None)


def test_records_behind_a_pointer():
    dtype = np.dtype([("n", "i4"), ("x", "f8")], align=True)

    @cfunc(types.float64(types.CPointer(from_dtype(dtype))))
    def f(items):
        items[0].n = 9
        return carray(items, 2)[1].x

    a = np.array([(1, 1.5), (2, 2.5)], dtype)
    assert f.ctypes(a.ctypes.data) == 2.5 and a["n"][0] == 9


def test_bad_c_functions_are_refused():
    call = njit(lambda f: f(1.0))
    for function, error, message in [
        (ctypes.CDLL(LIBM).sin, TypingError, "needs its `argtypes`"),
        (c_function("sinl", ctypes.c_longdouble, ctypes.c_double), TypingError, "c_longdouble"),
        (modf, TypingError, r"takes 2 argument\(s\), not 1"),
        (ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(), ValueError, "address 0"),
        (types.ExternalFunction("no_such_name", "f8(f8)"), TypingError, "no C function named"),
    ]:
        with pytest.raises(error, match=message):
            call(function)
    with pytest.raises(TypingError, match=r"cannot convert ArrayCTypes\(int64\) to float64\*"):
        njit(lambda a: modf(1.0, a.ctypes))(np.arange(2))


def test_external_functions_are_found_by_name():
    labs = types.ExternalFunction("labs", types.int64(types.int64))
    assert njit(lambda x: labs(x))(-7) == 7


def test_cffi_functions_and_buffers():
    ffi = pytest.importorskip("cffi").FFI()
    ffi.cdef("double frexp(double, int *); float fabsf(float); int printf(const char *, ...);")
    library = ffi.dlopen(LIBM)
    frexp = library.frexp

    @njit
    def f(g, exponents):
        return frexp(g(-48), ffi.from_buffer(exponents)) + library.fabsf(-1)

    exponents = np.zeros(4, np.intc)
    assert (f(library.fabsf, exponents), exponents[0]) == (1.75, 6)
    with pytest.raises(ValueError, match="contiguous"):
        f(library.fabsf, exponents[::2])
    with pytest.raises(TypingError, match="variadic"):
        f(library.printf, exponents)
    assert square.cffi(3) == 9 and njit(lambda g: g(4))(square.cffi) == 16
    assert njit(lambda p: p[1])(ffi.new("short[]", [1, -2])) == -2


def test_a_cython_function():
    special = pytest.importorskip("scipy.special")
    address = get_cython_function_address("scipy.special.cython_special", "j0")
    j0 = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(address)
    assert njit(lambda x: j0(x))(1.5) == special.j0(1.5)
    with pytest.raises(ValueError, match="No function 'missing'"):
        get_cython_function_address("scipy.special.cython_special", "missing")


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_the_lapack_hook_solves_in_place_and_gives_a_status(dtype):
    pytest.importorskip("scipy")
    from ferrule.prelude.lapack_hook import _LAPACK

    def solve(a, b): ...

    @overload(solve)
    def _solve(a, b):
        gesv = _LAPACK().numba_xgesv(a.dtype)
        return lambda a, b: gesv(0, 2, 1, a.ctypes, 2, np.empty(2, np.intc).ctypes, b.ctypes, 2)

    f = njit(lambda a, b: solve(a, b))
    a, b = np.array([[1, 2], [3, 5]], dtype), np.array([1, 2], dtype)
    want = np.linalg.solve(a.T, b)
    assert f(a, b) == 0
    assert_same(b, want, rtol=1e-5)
    assert f(np.ones((2, 2), dtype), b) == 2


def test_a_cfunc_is_called_from_everywhere():
    by_address = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(square.address)
    assert square(3) == square.ctypes(3) == by_address(3) == njit(lambda: square(3))() == 9
    assert typeof(square) == types.FunctionType(types.float64(types.float64))
    assert pickle.loads(pickle.dumps(square)) is square
    assert "fmul" in square.inspect_llvm()


def test_scipy_calls_a_cfunc():
    scipy = pytest.importorskip("scipy")
    from scipy.integrate import quad

    @cfunc("float64(intc, CPointer(float64))")
    def wave(n, values):
        return math.sin(values[0]) * carray(values, n)[1]

    assert quad(scipy.LowLevelCallable(wave.ctypes), 0, math.pi, (3.0,))[0] == pytest.approx(6)
    assert quad(scipy.LowLevelCallable(square.cffi), 0, 3)[0] == pytest.approx(9)


def test_an_exception_is_unraisable_for_c_and_reaches_compiled_callers(monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", reports.append)

    @cfunc("int64(int64)")
    def checked(n):
        ones = np.ones(n + 2000)
        if n < 0:
            raise KeyError(n)
        return ones.sum()

    assert (checked.ctypes(1), checked.ctypes(-4)) == (2001, 0)
    assert [(repr(r.exc_value), r.object.__name__) for r in reports] == [
        ("KeyError(-4)", "checked")
    ]
    with pytest.raises(KeyError):
        njit(lambda: checked(-1))()


def test_the_ctypes_object_keeps_the_code_alive():
    store = cfunc("void(CPointer(float64))")(lambda p: carray(p, 2).fill(3)).ctypes
    gc.collect()
    a = np.zeros(2)
    assert store(a.ctypes.data_as(DOUBLES)) is None and list(a) == [3, 3]


def test_bad_cfuncs_are_refused():
    with pytest.raises(TypeError, match="needs a result type"):
        cfunc("(float64,)")
    with pytest.raises(TypeError, match="takes 2"):
        cfunc("f8(f8)")(lambda x, y: x)
    with pytest.raises(TypingError, match="declared to return float64"):
        cfunc("f8(f8)")(lambda x: (x, x))
    total = cfunc("f8(f8[:])")(lambda a: a.sum())
    assert njit(lambda f: f(np.ones(3)))(total) == 3
    with pytest.raises(TypingError, match="real numbers and pointers, not array"):
        _ = total.address


def test_the_cache_and_pickles_work_in_a_process_with_other_addresses(tmp_path):
    pytest.importorskip("llvmlite")
    program = """
import ctypes, os, pickle, sys
from ferrule import cfunc, njit
from ferrule.extending import intrinsic

if not os.path.exists("parcel"):
    @intrinsic
    def twice(typingctx, x):
        return x(x), lambda context, builder, sig, args: builder.add(*args, *args)

    pickle.dump(cfunc("i8(i8)", cache=True)(lambda n: twice(n) + 1), open("parcel", "wb"))
odd = pickle.load(open("parcel", "rb"))
labs = ctypes.CDLL(None).labs
labs.restype, labs.argtypes = ctypes.c_long, [ctypes.c_long]
f = njit(lambda n: labs(odd(n)), cache=True)
print(f(-3), odd.ctypes(2), odd.cache_hits, f.stats.cache_hits.total())
"""
    env = {"FERRULE_CACHE_DIR": str(tmp_path)}
    runs = [run_python("-c", program, cwd=tmp_path, env=env) for _ in range(2)]
    assert runs == ["5 5 1 0", "5 5 1 1"]  # The copy finds what the original made.
