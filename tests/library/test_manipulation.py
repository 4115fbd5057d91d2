"""Functions that rearrange, join, repeat and pick an array's items."""

import numpy as np
import pytest
from samples import agree, both_raise, compiled, refused
from support import assert_same, check, function_from

from ferrule import njit

_GRID = (np.arange(24.0).reshape(4, 6) * 7) % 11 - 3
LAYOUTS = {"C": _GRID, "F": np.asfortranarray(_GRID), "strided": np.tile(_GRID, 2)[::-1, ::2]}
VECTOR = np.array([3, 1, 0, 2])

# These only move items. `k` is an axis that is not known until the call.
MOVES = [
    "a.swapaxes(0, k), np.moveaxis(a[None], (0, k), (-1, 0)), np.expand_dims(a, (0, k + 2))",
    "np.flip(a), np.flip(a, k), np.flipud(a), np.fliplr(a), [np.rot90(a, n) for n in range(-1, 4)]",
    "np.atleast_3d(a), np.atleast_2d(a[0]), a[None].squeeze(0), np.broadcast_to(a[:1], (2, 3, a.shape[1]))",
    "np.concatenate((a, a[:1])), np.concatenate([a, a], k), np.concatenate((a, a.T), None)",
    "np.stack((a, a), k), np.hstack((a, a)), np.vstack([a, a[0]]), np.dstack((a, a))",
    "np.column_stack((a, a[:, :1])), np.append(a, a[0]), np.concatenate(a), np.stack([r for r in a], -1)",
    "np.array_split(a, 5, k), np.split(a, 2), np.hsplit(a, [1, -2, 9]), np.vsplit(a, np.array([3]))",
    "np.delete(a, 1, 0), np.delete(a, [0, -1], 0), np.insert(a, 1, a[0], 0), np.block([[a, a], [a, a]])",
    "a.repeat(2), np.repeat(a, 3, k), np.repeat(a, [1, 0, 2, 1], 0), np.tile(a, (2, 1, 2)), np.tile(a, 2)",
    "np.roll(a, 5), np.roll(a, -1, k), np.roll(a, (1, 8), (0, 1)), np.resize(a[:, :1], (3, 3))",
    "a.diagonal(), np.diag(a, -1), np.diagonal(a, 9), np.diagonal(a[None], 1, k, 0), np.diag(a[:, :1].T, 2)",
    "a.take([1, -1], 0), np.take(a, [[1], [0]], k - 1), np.take(a, 1, 0), np.compress([0, 1, 1], a, 0)",
    "a.reshape(2, 2, -1), a.reshape(a.size), a.ravel('K'), a.flatten('K'), a.flat[1::5]",
]


@pytest.mark.parametrize("source", MOVES)
def test_any_layout(source):
    for a in LAYOUTS.values():
        agree(source, a=a, k=1)
    agree(source, a=_GRID[:, :0].copy(), k=1)


@pytest.mark.parametrize("dtype", ["i1", "c16", "M8[s]", [("x", "f4"), ("n", "i1")]], ids=str)
def test_any_item(dtype):
    source = "np.concatenate((a, a)), np.roll(a, 1, 1), np.tile(a, 2), a.T.reshape(-1), a.take([2])"
    agree(
        f"{source}, np.pad(a, 1, 'edge'), np.diag(a[0])", a=np.arange(6).astype(dtype).reshape(2, 3)
    )


@pytest.mark.parametrize(
    "source",
    [
        "np.zeros([2, n]), np.ndarray((n, 2), np.int8).shape, np.array(v, ndmin=2), np.array([[1, 2.5], [n, 4]])",
        "np.linspace(0, 1, n, retstep=True), np.logspace(0, 2, n, base=2), np.size(a, 1), np.asanyarray(v)",
        "np.mgrid[:n, 1:6:2], np.ogrid[:n, -1:1:5j], np.mgrid[0:1:0.25, :2], np.mgrid[1:n], np.mgrid[0:1:3j]",
        "np.meshgrid(v, a[0]), np.meshgrid(v, v[1:], [1, 2], indexing='ij'), np.meshgrid(v, v, sparse=True)",
        "np.indices((2, n)), np.indices((2, n), np.int8, True), a[np.ix_(v > 0, [5, 0])]",
        "np.fromfunction(lambda i, j: i * n + j, (2, n)), np.fromfunction(np.add, (2, 2), dtype=int)",
        "np.r_[0, v, 1:n], np.r_[0.5, 0:1:3j], np.c_[v, v], np.r_[a, a], np.r_[v.astype('i1'), 1]",
        "np.hstack([0, v, 2.5]), np.concatenate([[1], v], dtype='f4'), np.column_stack((a, v)), np.append(v, n), np.block([v, 1])",
        "np.concatenate((v, v), out=np.zeros(8)), np.atleast_1d(n, v), np.broadcast_arrays(v[:, None], a, n)",
        "np.insert(v, -1, [7, 8]), np.insert(v, [4, 1, 1], [7, 8, 9]), np.insert(a, [2], 0, 1), np.insert(a, 1, v, 1)",
        "np.delete(v, v > 1), np.delete(a, slice(1, None, 2), 1), np.delete(a, n), np.repeat(n, 2), v.repeat(v)",
        "np.pad(v, 2), np.pad(a, ((1, 0), (2, n)), constant_values=((1, 2), (3, 4))), np.pad(a, (1, 2), 'edge')",
        "np.pad(a, (9, 2), 'wrap'), np.pad(a, 9, 'reflect'), np.pad(a, (2, 13), 'symmetric'), np.pad(v[:1], 2, 'reflect')",
        "np.tri(n), np.tri(2, n, -1, int), np.tril(a, 1), np.triu(a[None] > 0, -1), np.triu(v)",
        "np.tril_indices(n), np.triu_indices(n, 1, 4), np.diag_indices(n), np.triu_indices_from(a)",
        "np.diag(v, -1), np.diagflat(a[:1, :2], 1), a.trace(), np.trace(a, 1, dtype=np.int8)",
        "v.take(n), np.take(a, v * 9, mode='wrap'), np.take(a, v - 1, 1, mode='clip'), np.extract(a > 0, a)",
        "np.take_along_axis(a, v[:, None], 1), np.take_along_axis(a, v[None, :1], 0), v.compress(v > 0)",
        "np.choose(v % 2, [v, 0.5]), (v % 2).choose(a.T[:2]), np.choose(v, (1, 2), mode='clip')",
        "np.select([v > 2, v > 0], [v, a[:, 0]], -1), np.select([v > i for i in (2, 0)], [v * i for i in (2, 3)])",
        "np.unravel_index(7, a.shape), np.unravel_index(v, (2, 1, 2), 'F'), np.ravel_multi_index((v, 1), a.shape)",
        "np.ravel_multi_index((v, v), (2, n), 'wrap', 'F'), np.broadcast_shapes((2, 1), n), np.where(v)",
        "np.array_equal(v, [3, 1, 0, 2]), np.array_equal(v, a), np.array_equal(v, v[1:]), np.isscalar(n)",
        "x = np.array([np.nan, np.inf, -np.inf, 1]); return np.nan_to_num(x), np.nan_to_num(x, nan=2, neginf=n), np.nan_to_num(v), np.array_equal(x, x), np.array_equal(x, x, True)",
        "w = np.lib.stride_tricks.sliding_window_view; return w(v, 2), w(a, (2, n)), w(a, n, 0)",
        "np.lib.stride_tricks.as_strided(v, (2, n), (8, 8)), np.may_share_memory(v[:2], v[2:]), np.may_share_memory(a, a.T)",
        "[p for p in np.ndindex(2, n)], [p for p in np.ndindex(a[:0].shape)], [p for p in np.ndenumerate(a.T)]",
        "[p for p in np.ndenumerate(a)], [x.item() for x in np.nditer(a.T)], [x.item() for x in np.nditer(a, order='F')]",
        "[x for x in a.T.flat], [p for p in enumerate(np.ndindex((2, 1, 2)))], a.T.flat[-2], a.T.flat[v], len(a.flat)",
        "[x.item() for x in np.nditer(a.T[::-1])], [x.item() + y.item() for x, y in np.nditer((v, a.T), order='F')]",
        "np.where([True, False], (1, 2), 0.5), np.clip(v, max=2), a.mT, np.rollaxis(a[None], 2, 1), a.tolist()",
        "np.zeros(1, np.result_type(v, np.float32)), np.repeat(a.ravel(), np.arange(24) % 7), np.arange(300).repeat(n), a.flat[:2:-5]",
        "z = np.array([np.inf, 1], 'c8'); z.imag = np.nan; z.real = z.real[::-1]; return np.nan_to_num(z)",
        "np.sum(a.flat), np.array(a.T.flat), max(a.flat), [p for p in np.ndindex(2, 2, 1, n)]",
        "v.dtype.kind, a.dtype.itemsize, np.zeros(1, np.dtype('i2')), 1 if a.dtype.kind == 'f' else 0",
        "x, y = np.divmod(a, 2); x.shape = -1; z = y[1:]; z.shape = -1; return x, z",
        "x = np.arange(6); x.shape = 2, n; y = x + 1; x.shape = y.shape = -1; return x, y",
    ],
)
def test_expression(source):
    agree(source, v=VECTOR, a=_GRID, n=3)


@pytest.mark.parametrize(
    "statements",
    [
        "a[:, ::2].reshape(-1)[4] = 9; a[:, 1:5].reshape(2, 2, 2, 2)[1, 0] = 8; a.T.reshape(2, 3, 4)[1, 1] = 7",
        "a[:, 1:].reshape(-1)[:] = 9; a.T.reshape(-1)[:] = 8; a[:, ::2].ravel()[:] = 7; a.T.ravel('K')[1] = 6",
        "a.T.flat[7] = 9; a.T.flat[3] += 1; a.flat[::7] = (1, 2); a.flat[1:3][:] = 0; a[::-1].flat[v] = 5",
        "np.flip(a)[0] = 9; np.split(a, 2, 1)[1][2] = 8; np.moveaxis(a, 0, 1)[1] = 7; np.atleast_3d(a)[1, 0] = 6",
        "np.fill_diagonal(a, v[:3]); np.fill_diagonal(a[:, :1], 9, True); np.fill_diagonal(a.reshape(-1)[:8].reshape(2, 2, 2), 5)",
        "a.put(v, [7, 8]); np.put(a.T, -30, 5, 'wrap'); np.put_along_axis(a, v[:, None], 9, 1)",
        "np.putmask(a, a > 5, -a); np.putmask(a, a < 0, v); np.place(a, a == 1, [7, 8]); np.putmask(a, a == 2, 0)",
        "np.copyto(a[1:], a[:-1]); np.copyto(a, a[0], where=a > 2); np.copyto(a, 1, where=a[0] > 2)",
        "a.T.flat = v[:3]; a[0, 0] = np.nan; np.nan_to_num(a, copy=False)",
    ],
)
def test_effect(statements):
    agree(f"a = b.copy(); {statements}; return a", b=_GRID, v=VECTOR)


def test_reshape_gives_a_view_whenever_numpy_does():
    reshape = compiled("a.reshape(shape)", ("a", "shape"))
    rng = np.random.default_rng(0)
    whole = np.arange(4 * 4 * 6).reshape(4, 4, 6)
    for _ in range(300):
        cuts = tuple(
            slice(rng.choice([None, 1]), None, rng.choice([1, 1, 2, -1])) for _ in range(3)
        )
        a, shape = whole[cuts].transpose(rng.permutation(3) if rng.random() < 0.3 else None).T, []
        for _ in range(3):
            rest = a.size // int(np.prod(shape))
            shape.append(int(rng.choice([n for n in range(1, rest + 1) if rest % n == 0])))
        got, want = reshape(a, (*shape, -1)), a.reshape(*shape, -1)
        assert_same(got, want)
        assert np.shares_memory(got, whole) == np.shares_memory(want, whole)


@pytest.mark.parametrize(
    ("error", "source"),
    [
        (np.exceptions.AxisError, "np.concatenate((a, a), 2)"),
        (np.exceptions.AxisError, "np.flip(a, -3)"),
        (ValueError, "np.flip(a, (0, -2))"),
        (ValueError, "np.concatenate((a, a.T))"),
        (ValueError, "np.concatenate([v for _ in range(0)])"),
        (ValueError, "np.stack((v, v[1:]))"),
        (ValueError, "np.split(v, 3)"),
        (ValueError, "np.squeeze(a, 0)"),
        (ValueError, "np.broadcast_to(v, (4, 3))"),
        (ValueError, "np.broadcast_to(v, (2**40, 2**40, 4))"),
        (ValueError, "np.repeat(v, v - 1)"),
        (ValueError, "np.tile(v, -1)"),
        (ValueError, "np.pad(v, -1)"),
        (ValueError, "np.pad(v[:0], 1, 'wrap')"),
        (ValueError, "np.choose(v, (1, 2))"),
        (ValueError, "np.unravel_index(24, a.shape)"),
        (ValueError, "np.ravel_multi_index((v, v), (4, 3))"),
        (ValueError, "np.lib.stride_tricks.sliding_window_view(v, 5)"),
        (IndexError, "np.delete(v, 4)"),
        (IndexError, "np.insert(v, 5, 0)"),
        (IndexError, "a.take(6, 1)"),
        (IndexError, "a.put(24, 1)"),
        (IndexError, "np.take_along_axis(v, v + 1, 0)"),
        (AttributeError, "x = a[:, 1:]; x.shape = -1; return x"),
    ],
)
def test_raises_as_numpy_does(error, source):
    both_raise(error, source, v=VECTOR, a=_GRID)


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("same number of dimensions", "np.concatenate((a, a[0]))"),
        ("needs an axis", "a.squeeze()"),
        ("mode must be", "np.pad(a, 1, 'median')"),
        ("cannot cast", "np.concatenate((a, a), dtype=int)"),
        ("cannot store", "np.broadcast_to(a, a.shape)[0] = 1; return a"),
        ("single name", "x = a; a.shape = -1; return x"),
        ("single name", "x = a + 1; y = x; x.shape = -1; return y"),
        ("single name", "l = [a + 1]; x = l[0]; x.shape = -1; return l"),
        ("single name", "t = a + 1, 2; x, n = t; x.shape = -1; return t"),
        ("single name", "x = a + 1; l = []; l.append(x); x.shape = -1; return l"),
        ("single name", "x = a + 1; d = {}; d[0] = x; x.shape = -1; return d[0]"),
        ("cannot 'raise'", "np.errstate(divide='raise')"),
    ],
)
def test_refused(reason, source):
    refused(reason, source, a=_GRID)


def test_leaving_errstate_in_every_way():
    source = """
    def f(a):
        for i in range(4):
            with np.errstate(all="ignore"), np.errstate(over="warn"):
                if i == 0:
                    continue
                if a[0] / a[i] > 9:
                    return i
                if a[i] < 0:
                    break
        return -i
    """
    f = njit(function_from(source), error_model="numpy")
    for values in ([1, 1, 0, 1], [1, -1, 0, 1], [1, 1, 1, 1]):
        check(f, np.array(values, float))
