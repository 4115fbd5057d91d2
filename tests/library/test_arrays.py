"""Reductions, creation, views, selection and sorting."""

import numpy as np
import pytest
from samples import DTYPES, agree, both_raise, edges, refused, result_type, run

_GRID = (np.arange(24.0).reshape(4, 6) * 7) % 11 - 3
LAYOUTS = {"C": _GRID, "F": np.asfortranarray(_GRID), "strided": np.tile(_GRID, 2)[::-1, ::2]}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_reductions_of_each_dtype(dtype):
    a = np.array([[3, 0, 100], [100, 1, 2]]).astype(dtype)
    agree("a.sum(), a[1].prod(), a.min(), a.max(), a.any(), a.all(), np.count_nonzero(a)", a=a)
    agree("a.argmin(), a.argmax(), a.cumsum(), a[1].cumprod()", a=a)
    agree("a.mean(), a.var(), a.std()", rtol=1e-6, a=a)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "source",
    [
        "np.sum(a * a), np.amin(a), np.amax(a), np.argmax(a), np.argmin(a), np.cumsum(a)",
        "a.copy(), np.copy(a), a.astype(np.int8), np.array(a), np.asarray(a, np.float32)",
        "np.ascontiguousarray(a), np.asfortranarray(a), a.copy('F').strides, a.copy().strides",
        "a.ravel(), a.flatten(), a.ravel('F'), a.reshape(-1, 3), np.reshape(a, (2, 3, -1))",
        "a.reshape((6, 4), order='F'), a.transpose(), a.transpose(1, 0), np.transpose(a, (0, -1))",
        "a.view(np.int64), a.nbytes, a.flags.c_contiguous, a.flags.f_contiguous",
        "np.zeros_like(a), np.ones_like(a, np.int32), np.full_like(a, 2), np.empty_like(a).shape",
        "a[a > 0], a[a[:, 0] > 0], a[np.array([3, -1, 0])], a[np.array([[0], [2]])]",
        "a[:, np.array([5, 0])], a[1, a[0] > 0], a[[0, 2], 1:3], np.flatnonzero(a)",
        "np.sort(a[0]), np.argsort(a[:, 1], kind='stable'), np.dot(a[0], a[1]), a[0] @ a[2]",
    ],
)
def test_any_layout(source, layout):
    agree(source, a=LAYOUTS[layout])


@pytest.mark.parametrize(
    "source",
    [
        "np.sum(n), np.max(np.array(2.5)), np.mean([1, 2]), np.min((n, 1)), np.sum(v, dtype='i1')",
        "v[:0].sum(), v[:0].prod(), v[:0].any(), v[:0].all(), v[:0].cumsum(), v.var(ddof=1)",
        "np.zeros(n), np.zeros((n, 2), np.int8), np.ones((np.int8(2), n), 'f4'), np.zeros(())",
        "np.zeros(2, int), np.zeros(2, bool), np.ones(2, complex), np.zeros(2, dtype=v.dtype)",
        "np.zeros((2, n), order='F').strides, np.zeros_like(v, shape=(2, 2)), np.ones_like(2.5)",
        "np.full(n, 2), np.full((2, 2), 0.5, np.float32), np.full((2, 2), (1, 2)), np.full(1, True)",
        "np.eye(n), np.eye(2, n, 1), np.eye(n, k=-2, dtype=np.int32), np.identity(2, bool)",
        "np.arange(n), np.arange(-n), np.arange(1, n), np.arange(n, -4, -2), np.arange(n, step=2)",
        "np.arange(2.5), np.arange(0.1, 1, 0.3), np.arange(1, 0, 0.5), np.arange(n, dtype='u1')",
        "np.arange(0.1, n, 0.7, np.float32), np.arange(-3, 3, 1.5, dtype=int)",
        "np.linspace(0, 1), np.linspace(0.1, 0.7, n), np.linspace(1, 2, 1), np.linspace(1, 2, 0)",
        "np.linspace(0, 1, n, False), np.linspace(-5, 5, 4, dtype=int), np.linspace(0, 2j, n)",
        "np.array(n), np.array((1, 2.5)), np.array([n, 2]), np.array([[1, 2], [n, 4]], 'f4')",
        "np.array(((1, 2), (3.5, n))), np.array([v, v]), np.array(()), np.array(range(n))",
        "np.array([(n, 1), (2, 3)], order='F').strides, np.ascontiguousarray(n), np.asarray(v) is v",
        "np.shape(v), np.shape(n), np.shape([(1, 2)]), np.size(((1, 2), (3, 4))), np.ndim([v])",
        "np.float32(v), v.astype(bool), (v * 1j).astype(bool), v.astype('c8'), np.array(n).copy()",
        "v.view(np.uint8), v.view('i4').view(v.dtype), v[:1].item(), v[:1].reshape(())",
        "v[:0].reshape(-1, 2), v[:0].reshape(n, 0), np.array(n).ravel()",
        "bool(v[:1]), not v[2:3], 1 if v[:1] else 0, int(np.array(2.5)), float(np.array(n))",
        "np.iinfo(np.int8).min, np.iinfo(v.dtype).max, np.iinfo(np.uint64).max, np.iinfo(int).bits",
        "np.finfo(np.float32).eps, np.finfo(float).max, np.finfo(np.complex64).tiny",
        "c = np.arange(24).reshape(2, 3, 4); return c[0, :, v[1:3]], c[:, v[1:3], 1], c[c[..., 0] > 4]",
    ],
)
def test_expression(source):
    agree(source, v=np.array([5, 1, 0, 2]), n=3)


@pytest.mark.parametrize(
    "statements",
    [
        "a.fill(2.5)",
        "a.ravel()[3] = 9; a.reshape(-1, 2)[0] = 8; a.flat[7] = a.flat[-1]",
        "a.flatten()[3] = 9; a.copy()[0] = 8; a.astype(a.dtype)[1] = 7; np.array(a)[2] = 6",
        "np.asarray(a)[0] = 9; a.astype(a.dtype, copy=False)[1] = 8; a.real[2] = 7",
        "np.ascontiguousarray(a[1:3, :])[0] = 9; a.view(np.complex128).imag[3] = 8",
        "a[a > 0] = 0",
        "a[a > 0] = -a[a > 0]",
        "a[a[:, 0] > 0] = a[0]",
        "a[np.array([1, 0, 3, 2])] = a",
        "a[:, [0, -1]] = np.array([1, 2])",
        "a[np.array([[0], [2]])] = 1",
        "a[0, np.array([1, 1])] += 1",
        "i = np.array([1, 2, 0]); i[i] = 2; a[0, :3] = i",
        "m = a[0] > 0; m[1:][m[:-1]] = True; a[0] = m",
        "a[0].sort(); a[:, 1].sort(kind='stable')",
    ],
)
def test_effect(statements):
    agree(f"a = b.copy(); {statements}; return a", b=_GRID)


def test_nan_is_found_wherever_it_is():
    for where in (0, 20, 40):
        a = np.arange(41.0)
        a[where] = np.nan
        agree("a.min(), a.max(), a.argmin(), a.argmax(), np.sort(a)", a=a)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4", "c16"])
def test_sorting_edge_values(dtype):
    agree("np.sort(a), a.argsort(kind='mergesort')", a=np.tile(edges(dtype), 3)[::-1])


def test_flat_iterates_in_order():
    agree("[x for x in a.flat], [x for x in a[:, 1].flat]", a=_GRID)


def test_reduction_dtypes():
    for source, dtype, result in [
        ("a.sum()", "u1", "u8"),
        ("a.sum()", "f4", "f4"),
        ("a.mean()", "f4", "f4"),
        ("a.mean()", "i1", "f8"),
        ("a.var()", "f4", "f8"),
        ("a.max()", "i2", "i2"),
        ("sum(a)", "f4", "f8"),
    ]:
        assert result_type(source, a=np.ones(2, dtype)) == result


def test_a_shape_whose_product_wraps_is_refused():
    with pytest.raises(ValueError, match="cannot reshape"):
        run("a.reshape(n, n)", a=np.zeros(0), n=2**32)


@pytest.mark.parametrize(
    ("error", "source"),
    [
        (ValueError, "v[:0].max()"),
        (ValueError, "v[:0].argmin()"),
        (ValueError, "np.zeros(-1)"),
        (ValueError, "np.linspace(0, 1, -1)"),
        (ValueError, "np.arange(np.nan)"),
        (ZeroDivisionError, "np.arange(0, 1, 0)"),
        (ValueError, "np.array([v, v[1:]])"),
        (ValueError, "np.array([[1], [2, 3]])"),
        (ValueError, "v.reshape(3)"),
        (ValueError, "v.reshape(-1, -1)"),
        (ValueError, "v[:0].reshape(-1, 0)"),
        (ValueError, "v.reshape(2, 2).transpose(0, 0)"),
        (ValueError, "v.reshape(2, 2).transpose(0, 2)"),
        (ValueError, "v[::2].view(np.int8)"),
        (ValueError, "v[:3].view(np.complex128)"),
        (ValueError, "v.item()"),
        (ValueError, "1 if v else 0"),
        (ValueError, "np.dot(v, v[:1])"),
        (IndexError, "v[v + 1]"),
        (IndexError, "v[v - 5]"),
        (IndexError, "v[v[1:] > 0]"),
        (IndexError, "v[v + 1] = 0; return v"),
        (ValueError, "v[v > 0] = v; return v"),
    ],
)
def test_raises_as_numpy_does(error, source):
    both_raise(error, source, v=np.arange(4))


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("not a supported dtype", "np.zeros(2, 'float17')"),
        ("shape", "np.zeros(2.5)"),
        ("order", "np.zeros(2, order='K')"),
        ("integers or booleans", "a[a[0]]"),
        ("too many indices", "a[0][a > 0]"),
    ],
)
def test_refused(reason, source):
    refused(reason, source, a=_GRID)
