"""`vectorize` gives a ufunc. The oracle is NumPy's ufunc of the undecorated function."""

import gc
import math
import threading
import warnings
import weakref

import numpy as np
import pytest
from support import assert_same, function_from, isolated

from ferrule import float32, float64, get_thread_id, int32, njit, types, vectorize
from ferrule.errors import TypingError, UnsupportedError


def blend(a, b):
    """Halve the first."""
    return a * 0.5 - b


BLENDS = {
    "lazy": vectorize(blend),
    "eager": vectorize(["float64(float64, float64)"])(blend),
    "parallel": vectorize([float64(float64, float64)], target="parallel")(blend),
}
ORACLE = np.frompyfunc(blend, 2, 1)
A = np.arange(60.0).reshape(3, 20) ** 2


@pytest.fixture(params=BLENDS)
def f(request):
    return BLENDS[request.param]


def forms_of(ufunc):
    return {pattern: form for loop in ufunc._loops for pattern, form in loop._forms.items()}


def test_operands_broadcast_whatever_their_strides(f):
    for a, b in [(A, A), (A, 2.0), (3.0, A), (A.T, A.T[::-1]), (A[:, ::3], A[:, :1]), (A[:0], 1.0)]:
        assert_same(f(a, b), blend(a, b))
    assert_same(f([1.0, 2.0], (3.0, 4.0)), np.array([-2.5, -3.0]))
    assert type(f(1.0, 2.0)) is np.float64
    assert_same(f(A.astype(">f8"), A), blend(A, A))


def test_threads_do_not_overwrite_an_input_that_is_ahead_of_the_output(f):
    for to, source in [
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:-9], np.s_[9:]),
        (np.s_[:50_000], np.s_[::2]),
    ]:
        for _ in range(5):
            got, want = np.arange(100_000.0) ** 2, np.arange(100_000.0) ** 2
            f(got[source], 1.0, out=got[to])
            want[to] = blend(want[source], 1.0)
            assert_same(got, want)


def test_output_may_be_an_input_or_overlap_one(f):
    for to, source in [(np.s_[:], np.s_[:]), (np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])]:
        got, want = A[0].copy(), A[0].copy()
        f(got[source], got[to], out=got[to])
        want[to] = blend(want[source], want[to])
        assert_same(got, want)
    out = np.zeros(A.shape, np.float32)
    assert f(A, 1.0, out, where=A > 100) is out
    assert_same(out, np.where(A > 100, blend(A, 1.0), 0).astype(np.float32))


def test_methods_combine_items_in_order(f):
    for axis in (0, 1):
        assert_same(f.reduce(A, axis), ORACLE.reduce(A, axis).astype(float))
        assert_same(f.accumulate(A, axis), ORACLE.accumulate(A.astype(object), axis).astype(float))
    row = A[1]
    assert f.reduce(row[::-2], initial=7.0) == ORACLE.reduce(row[::-2], initial=7.0)
    assert_same(f.reduceat(row, [0, 4, 2]), ORACLE.reduceat(row, [0, 4, 2]).astype(float))
    assert_same(f.outer(row, row[:3]), blend(row[:, None], row[:3]))
    got, want = row.copy(), row.astype(object)
    f.at(got, [0, 0, 5], 1.0)
    ORACLE.at(want, [0, 0, 5], 1.0)
    assert_same(got, want.astype(float))


def test_long_parallel_accumulation_stays_in_order():
    total = vectorize(["int64(int64, int64)"], target="parallel")(lambda a, b: a + b)
    items = np.arange(200_000)
    assert_same(total.accumulate(items), items.cumsum())
    assert total.reduce(items) == items.sum()


def test_identity_starts_a_reduction_and_allows_several_axes():
    def with_identity(identity):
        return vectorize(["float64(float64, float64)"], identity=identity)(lambda a, b: a + b)

    zero, one, free, ordered = map(with_identity, (0, 1, "reorderable", None))
    assert [ufunc.identity for ufunc in (zero, one, free, ordered)] == [0, 1, None, None]
    assert (zero.reduce(A[0, :0]), one.reduce(A[0, :0])) == (0.0, 1.0)
    assert zero.reduce(A, None) == free.reduce(A, (0, 1)) == A.sum()
    with pytest.raises(ValueError, match="no identity"):
        free.reduce(A[0, :0])
    with pytest.raises(ValueError, match="not reorderable"):
        ordered.reduce(A, None)


def test_attributes():
    f = BLENDS["eager"]
    assert (f.nin, f.nout, f.nargs, f.ntypes, f.types) == (2, 1, 3, 1, ["dd->d"])
    assert (f.__name__, f.__doc__, f.signature) == ("blend", "Halve the first.", None)
    assert isinstance(f, np.ufunc) and type(f.ufunc) is np.ufunc
    assert_same(f.ufunc(A, 1), blend(A, 1))


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        (np.ones(2, "i1"), np.ones(2, "?"), "i4"),
        (np.ones(2, "i4"), 1, "i4"),
        (np.ones(2, "i4"), np.int64(1), "f8"),
        (np.ones(2, "i2"), 1.0, "f8"),
        (np.ones(2, "f4"), 1.0, "f4"),
        (np.ones(2, "f2"), np.ones(2, "i2"), "f4"),
        (1, 2, "f8"),
    ],
)
def test_first_loop_that_holds_the_operands_is_chosen(a, b, result):
    signatures = [int32(int32, int32), "f4(f4, f4)", (float64, float64)]
    assert vectorize(signatures)(lambda a, b: a + b)(a, b).dtype == result


def test_order_of_signatures_decides_unless_a_dtype_is_asked_for():
    f = vectorize(["f8(f8)", "f4(f4)"])(lambda a: a + 1)
    single = np.ones(2, np.float32)
    assert f(single, signature="f->f").dtype == f(A, dtype=np.float32).dtype == np.float32
    assert vectorize(["f8(f8)", "f4(f4)"])(f.py_func)(single).dtype == np.float64
    with pytest.raises(TypeError, match=r"not supported for the input types \(complex128\)"):
        f(np.ones(2, complex))


def test_partial_signature_does_not_change_later_calls():
    f, single = vectorize(["f4(f4, f4)", "f8(f8, f8)"])(blend), A.astype(np.float32)
    assert f(A, A, signature=(np.float32, None, None)).dtype == np.float32
    assert f.reduce(A, dtype=np.float32).dtype == np.float32
    assert f(single, A).dtype == np.float64


def test_loops_may_be_added_one_by_one():
    f = vectorize(blend)
    f.add("f4(i1, i1)")
    f._compile_for_argtys((float64, float64))
    f.disable_compile()
    assert [f(np.int8(1), np.int8(2)).dtype, f(1, 2).dtype] == [np.float32, np.float64]


def test_lazy_result_does_not_depend_on_earlier_calls():
    f = vectorize(lambda a, b: a + b)
    assert f.types == []
    assert f(1.0, np.ones(1, np.float32)).dtype == np.float64
    assert_same(f(np.array([2**62]), 1), np.array([2**62 + 1]))
    assert_same(f.accumulate(np.ones(3, np.float32)), np.array([1, 2, 3], np.float32))
    assert_same(f.accumulate(np.full(3, 100, np.int8)), np.array([100, 200, 300]))
    assert f.types[:3] == ["df->d", "ll->l", "ff->f"]
    f.disable_compile()
    with pytest.raises(TypeError, match="not supported"):
        f(1j, 1)
    with pytest.raises(RuntimeError, match="compilation disabled"):
        f.add("c16(c16, c16)")


def test_times_keep_their_units_and_records_their_fields():
    later = vectorize(lambda moment, span: moment + span)
    days = np.array(["2020-01-01", "NaT"], "M8[D]")
    for span in (np.timedelta64(1, "D"), np.timedelta64(5, "h")):
        assert_same(later(days, span), days + span)
    milliseconds = types.NPTimedelta("ms")
    total = vectorize([milliseconds(milliseconds, milliseconds)])(lambda a, b: a + b)
    spans = np.array([1, 2], "m8[s]")
    assert_same(total(spans, spans), np.array([2000, 4000], "m8[ms]"))
    assert total.reduce(spans) == np.timedelta64(3, "s")
    points = np.array([(1, 2.5), (3, 4.5)], [("x", "i4"), ("y", "f8")])
    assert_same(vectorize(lambda p: p.x * p.y)(points), np.array([2.5, 13.5]))


def test_signatures_are_typed_at_once_and_compiled_when_used():
    with pytest.raises(TypingError):
        vectorize(["i8(i8)", "f8(f8)"])(lambda a: a << 1)
    plain = function_from("def f(a): return a * SCALE", SCALE=2)
    f = vectorize([float32(float32), float64(float64)])(plain)
    plain.__globals__["SCALE"] = 3
    assert forms_of(f) == {}
    assert_same(f(A), A * 2)
    assert list(forms_of(f)) == ["CC"]


def test_dense_loops_are_vectorised():
    f = vectorize(["f8(f8, f8)"])(blend)
    row = A[0].copy()
    f(row, row), f(row, 1.0), f(row, A[1], out=row)
    assert list(forms_of(f)) == ["CCC", "CSC", "OCC"]
    assert all(" x double>" in form._listing("llvm") for form in forms_of(f).values())


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_exception_stops_every_method(target):
    @vectorize(["f8(f8, f8)"], target=target)
    def checked(a, b):
        if b < 0:
            raise ValueError("negative", b)
        return a + b

    items = np.ones(50_000)
    items[[30_000, 45_000]] = -1, -2
    for call in (
        lambda: checked(0, items),
        lambda: checked(0, items.astype(np.float32)),
        lambda: checked.reduce(items),
        lambda: checked.accumulate(items),
        lambda: checked.reduceat(items, [0]),
        lambda: checked.at(np.ones(1), [0], -1.0),
    ):
        with pytest.raises(ValueError) as raised:
            call()
        assert raised.value.args == ("negative", -1.0)
    assert checked(1, 2) == 3


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_floating_point_errors_are_numpys(target):
    inverse = vectorize(["f8(f8)"], target=target)(lambda x: 1 / x)
    items = np.arange(100_000.0)[::-1].copy()
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert inverse(items)[-1] == np.inf
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        inverse(items)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        vectorize(["f4(f4)"], target=target)(lambda x: x / x)(np.roll(items, 7001).astype("f4"))


@pytest.mark.parametrize("shape", [(), (1,), (40,)])
def test_math_functions_warn_only_outside_their_domain(shape):
    angle = vectorize(lambda x: np.arccos(x))
    with warnings.catch_warnings(action="error"):
        assert not np.any(angle(np.ones(shape)))
    with pytest.warns(RuntimeWarning, match="invalid value"):
        angle(np.full(shape, 2.0))


guarded = njit(lambda x: math.log(x) + 1 / x if x > 0 else 0.0, error_model="numpy")


@pytest.mark.parametrize("function", [lambda x: guarded(x), lambda x: x / x if x else np.nan])
def test_branch_that_is_not_taken_gives_no_warning(function):
    f = vectorize(function)
    items = np.resize([2.0, 0.0, -1.0, np.nan], 1000)
    with warnings.catch_warnings(action="error"):
        assert_same(f(items), np.array(list(map(f.py_func, items))), rtol=1e-15)


@isolated
def test_parallel_target_shares_the_items_and_may_print():
    @vectorize(["i8(i8)"], target="parallel")
    def worker(count):
        print(end="")
        total = 0.0
        for i in range(count):
            total = math.sin(total + i)
        return get_thread_id() + (total > 2)

    assert any(set(worker(np.full(16, 50_000))) == {0, 1} for _ in range(50))


def test_threads_may_make_the_first_call_together():
    f, results = vectorize(blend), []
    big = np.arange(10_000.0)
    threads = [threading.Thread(target=lambda: results.append(f(big, 1))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(results, [blend(big, 1)] * 4)
    assert f.types == ["dl->d"]


def test_recursion_is_refused():
    @vectorize
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    with pytest.raises(TypingError, match="cannot call itself"):
        factorial(3)


def test_ufunc_is_freed():
    f = vectorize(lambda a: a + 1)
    f(A), njit(lambda g, a: g(a))(f, A)
    alive = weakref.ref(f)
    del f
    gc.collect()
    assert alive() is None


def test_operands_may_take_over_the_call():
    class Base:
        def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
            return type(self), ufunc, method, inputs, kwargs

    class Derived(Base): ...

    class Declines:
        def __array_ufunc__(self, *args, **kwargs):
            return NotImplemented

    f, base, derived = BLENDS["lazy"], Base(), Derived()
    assert f(base, derived) == (Derived, f, "__call__", (base, derived), {})
    assert f(1, 2, base) == (Base, f, "__call__", (1, 2), {"out": (base,)})
    assert f.reduce(base, 1)[2:4] == ("reduce", (base,))
    assert f.outer(Declines(), base)[:3] == (Base, f, "outer")
    with pytest.raises(TypeError, match="NotImplemented"):
        f(Declines(), 1)
    assert f(np.ma.array([2.0, 4.0], mask=[0, 1]), 1.0).tolist() == [0.0, None]


@pytest.mark.parametrize(
    ("error", "match", "make"),
    [
        (ValueError, "Unsupported target", lambda: vectorize(target="gpu")),
        (ValueError, "Invalid identity", lambda: vectorize(identity="first")),
        (TypeError, "did you mean 'fastmath'", lambda: vectorize(fastmat=True)),
        (UnsupportedError, "object mode", lambda: vectorize(forceobj=True)),
        (TypeError, "takes 2", lambda: vectorize(["f8(f8)"])(blend)),
        (TypeError, "expected a scalar", lambda: vectorize(["f8(f8[:], f8)"])(blend)),
        (TypeError, "from 1 to 63", lambda: vectorize(lambda: 1)),
        (TypeError, "Python function", lambda: vectorize(math.sin)),
        (TypingError, "an array cannot hold", lambda: vectorize(lambda a: (a, a))(1)),
        (TypeError, "positional arguments", lambda: BLENDS["lazy"](1)),
    ],
)
def test_refusals(error, match, make):
    with pytest.raises(error, match=match):
        make()
