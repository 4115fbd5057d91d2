"""Ufuncs and array operators: NumPy's values, in Numba's dtypes."""

import itertools
import operator

import numpy as np
import pytest
from samples import DTYPES, agree, both_raise, edges, refused, run
from support import assert_same

_NOT_NUMERIC = {"isnat", "matmul", "matvec", "vecdot", "vecmat"}
UFUNCS = sorted({f.__name__ for f in vars(np).values() if isinstance(f, np.ufunc)} - _NOT_NUMERIC)
_ROUNDED = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sin cos tan arcsin
arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh hypot power float_power degrees rad2deg
radians deg2rad""".split()


def _operands(name, dtype):
    values = edges(dtype)
    if getattr(np, name).nin == 1:
        return {"a": values[values != 0] if name == "reciprocal" else values}
    others = np.array([-2000, -1074, -130, -1, 0, 3, 128, 1030]) if name == "ldexp" else values
    if name == "power" and dtype.kind == "i":
        others = others[others >= 0]
    return {"a": values[:, None], "b": others}


def _assert_close(got, want, is_exact):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.kind in "biu" or is_exact:
        np.testing.assert_array_equal(got, want)
        return
    info = np.finfo(want.dtype)
    # One part of a complex result can cancel to nothing.
    slack = 16 * info.eps if want.dtype.kind == "c" else info.smallest_subnormal
    np.testing.assert_allclose(got, want, rtol=32 * info.eps, atol=slack)


@pytest.mark.parametrize("name", UFUNCS)
def test_values_over_edge_cases(name):
    ufunc = getattr(np, name)
    for dtype in map(np.dtype, "? i1 i8 u8 f4 f8 c16".split()):
        operands = _operands(name, dtype)
        source = f"np.{name}({', '.join(operands)})"
        try:
            with np.errstate(all="ignore"):
                want = ufunc(*operands.values())
        except TypeError:
            refused(name if ufunc.nout == 1 else None, source, **operands)
            continue
        wants = want if ufunc.nout > 1 else (want,)
        if wants[0].dtype == np.float16:
            continue
        got = run(source, **operands)
        for ours, theirs in zip(got if ufunc.nout > 1 else (got,), wants, strict=True):
            _assert_close(ours, theirs, name not in _ROUNDED and dtype.kind != "c")


@pytest.mark.parametrize("name", "negative floor ceil rint trunc remainder floor_divide".split())
def test_zeros_keep_their_sign(name):
    operands = _operands(name, np.dtype(float))
    with np.errstate(all="ignore"):
        want = getattr(np, name)(*operands.values())
    got = run(f"np.{name}({', '.join(operands)})", **operands)
    assert_same(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def _numba_dtype(a, b):
    floats = [dtype for dtype in (a, b) if dtype.kind in "fc"]
    return np.result_type(*(floats or (a, b)))


def test_promotion_of_every_pair():
    for a, b in itertools.combinations_with_replacement(DTYPES, 2):
        x, y = np.array([1, 0, 1], a), np.array([1, 1, 0], b)
        assert_same(run("a + b", a=x, b=y), (x + y).astype(_numba_dtype(a, b)))


@pytest.mark.parametrize(
    ("source", "dtype", "result"),
    [
        ("a + 1", "i4", "i8"),
        ("a * 2", "f4", "f4"),
        ("a * 2.0", "f4", "f8"),
        ("a * 2", "c8", "c8"),
        ("a + 1", "u8", "u8"),
        ("a >> 1", "u8", "u8"),
        ("a / a", "i1", "f8"),
        ("a ** 2", "f4", "f4"),
        ("a ** 2", "i1", "i8"),
        ("np.sqrt(a)", "i1", "f4"),
        ("np.sqrt(a)", "i4", "f8"),
        ("abs(a)", "c8", "f4"),
        ("np.where(a > 1, a, 0)", "f4", "f8"),
        ("np.clip(a, 0, 2)", "i1", "i1"),
    ],
)
def test_result_dtype(source, dtype, result):
    assert run(source, a=np.array([1, 2, 3], dtype)).dtype == result


@pytest.mark.parametrize("sign", "+ - * // % ** << >> & | ^".split())
def test_operator_and_its_in_place_form(sign):
    a, b = np.arange(-6, 6).reshape(3, 4), np.array([0, 1, 2, 5])
    agree(f"c = a.copy(); d = c; d {sign}= b; return c, d is c, a {sign} b, 3 {sign} b", a=a, b=b)


@pytest.mark.parametrize(
    "source",
    [
        "a == b, a != b, a < b, a <= b, a > b, a >= b",
        "-a, +a, abs(a), ~(a > 0), a / b, divmod(a, b), pow(a, 2)",
        "a ** 0, a ** 1, a ** 3, a ** -1, 2.0 ** np.floor(a)",
        "c = np.empty((2, 4)); return np.add(a, b, c) is c, c",
        "c = np.empty(4, np.float32); np.negative(b, out=c); return c",
        "c = b.copy(); np.subtract(c[1:], c[:-1], c[1:]); return c",
        "np.add(2, 3.5), np.maximum(a[0, 0], 1.0), np.sqrt(np.array(4.0))",
        "np.where(a > 0, a, b), np.where(b, 1, 2)",
        "np.clip(a, -1, 2), np.clip(a, None, b), a.clip(b), a.clip(max=0.5)",
        "c = np.empty((2, 4)); np.clip(a, 0.0, 1.0, out=c); return c",
        "np.round(a), np.around(a / 3, 2), (a * 100).round(-2), np.round(2.5)",
        "np.round(np.arange(-30, 30, 5), -1), np.round(a * (1 + 1j) / 3, 1)",
        "np.isclose(a, a + 1e-9), np.isclose(a, a, equal_nan=True), np.allclose(b, b + 1e-3)",
        "np.isclose(a, b, rtol=0.5, atol=1.0), np.isclose(np.inf, np.inf)",
        "c = a * (1 + 2j); return np.real(c), np.imag(c), c.conj(), a.imag, a.conjugate()",
    ],
)
def test_expression(source):
    a = np.array([[-2.5, 0.0, 1.5, np.nan], [3.0, -1.0, 0.25, 8.0]])
    agree(source, a=a, b=np.array([2.0, 0.0, -1.0, 4.0]))


def test_integers_compare_exactly():
    a, b = np.array([2**63, 2**62 + 1, 0], np.uint64), np.array([-1, 2**62, 0])
    for compare in (operator.lt, operator.eq, operator.ge):
        want = np.array([compare(int(x), int(y)) for x, y in zip(a, b, strict=True)])
        name = {"lt": "<", "eq": "==", "ge": ">="}[compare.__name__]
        assert_same(run(f"a {name} b", a=a, b=b), want)
    agree("a == b", a=np.array([2**24 + 1]), b=np.array([2**24], np.float32))


def test_in_place_forms_keep_the_dtype():
    agree("c = a.copy(); c += 200; c >>= 1; return c", a=np.array([1, 100], np.uint8))
    agree("c = a.copy(); c /= 4.0; return c", a=np.array([1, 100], np.float32))
    agree("c = a.copy(); c += 1; return c", a=np.array(5))


def test_limits_outside_the_dtype_do_not_wrap():
    agree("np.clip(a, -1000, 1000)", a=edges("i1"))


@pytest.mark.parametrize(
    ("error", "source"),
    [
        (ValueError, "a ** -a"),
        (ValueError, "a ** -1"),
        (ValueError, "a + a[1:]"),
        (ValueError, "np.add(a, a, a[1:])"),
        (OverflowError, "a.astype(np.uint64) // -2"),
    ],
)
def test_raises_as_numpy_does(error, source):
    both_raise(error, source, a=np.arange(4))


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("cannot cast", "a += 0.5; return a"),
        ("cannot cast", "a /= 2; return a"),
        ("cannot cast", "c = a.astype(np.uint8); c += a; return c"),
        ("does not fit", "a += a.reshape(1, 4); return a"),
        ("must be an array", "np.add(a, a, 0)"),
        ("both or neither", "np.where(a, a)"),
    ],
)
def test_refused(reason, source):
    refused(reason, source, a=np.arange(4))
