"""Fusion through slices and reshapes of temporaries, and of gathers into stores."""

import numpy as np
import pytest
from support import assert_same, check
from test_fusion import jitted
from test_structure import allocations, compiled, count, sinks


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("ab", "return (a * b)[1:].sum()"),
        ("ab", "t = a * b\nreturn (t[1:] - t[:-1] * t[1:]).max()"),
        ("ab", "t = a[1:] + 1.0\nb[1:] = t + t[::-1]"),
        ("mp", "return np.exp(m - p)[1:, ::2].sum()"),
        ("mp", "return (m * p)[2].sum()"),
        ("m", "return np.sqrt(m).ravel()[3:].sum()"),
        ("m", "return np.abs(m - 1.5).argmin()"),
        ("a", "return (a[1:] * 2.0).reshape(6, 6)[:, 1:].sum()"),
        ("n", "return (np.arange(n * 3).reshape(n, 3)[1:, ::-1] * np.arange(3)).sum()"),
    ],
)
def test_one_loop_and_no_temporary(parameters, body):
    f = compiled(parameters, body)
    assert (sinks(f), allocations(f)) == (1, 0)


def test_costly_work_is_not_repeated():
    assert allocations(compiled("a", "t = np.exp(a)\nreturn (t[1:] - t[:-1]).sum()")) == 1


SOURCES = ["m * p", "m * 2.0", "(m - p).T", "m + np.arange(m.shape[1])", "p[0] + m[:, :1]"]
SOURCES += ["m.T + 1.0", "np.arange(12.0).reshape(3, 4) * 2.0", "m[::-1].copy()", "p[0] * m[0]"]
WINDOWS = ["[1:]", "[::-1]", "[..., ::k]", "[..., k:]", ".T[k::2]", "[None, :k]", "[..., :1]"]
WINDOWS += [".ravel()[k:]", ".reshape(-1, 1)", ".reshape(2, -1)[:, 1:]", "[:, None][-1]"]
READERS = ["{} + 1.0", "{}.sum(axis=-1)", "{}.cumsum()", "{0} - {0}[::-1]", "{}.sum() + t.sum()"]


@pytest.mark.parametrize("seed", range(24))
def test_random_windows_on_sources_that_broadcast(seed):
    rng = np.random.default_rng(seed)
    window = "".join(rng.choice(WINDOWS, rng.integers(1, 3)))
    body = f"t = {rng.choice(SOURCES)}\nreturn {rng.choice(READERS).format('t' + window)}"
    f = jitted("m, p, k", body)
    for shapes in [(4, 6, 4, 6), (4, 6, 1, 6), (4, 6, 4, 1), (1, 6, 4, 1), (2, 1, 2, 1)]:
        m, p = (rng.integers(0, 99, shape).astype(float) for shape in (shapes[:2], shapes[2:]))
        for k in (1, 2, 6, -2):
            try:
                want = f.py_func(m, p, k)
            except (ValueError, IndexError):
                continue
            assert_same(f(m, p, k), want)


@pytest.mark.parametrize(
    "body",
    [
        "t = np.zeros(8)\nt[:3] = a[:3] + 1.0\nreturn t[1:].sum()",
        "t = a + 1.0\nv = t[1:]\na[2] = 50.0\nreturn v * 2.0",
        "t = a + 1.0\nt[1:] *= 2.0\nreturn t[:-1].sum()",
        "t = np.zeros(8)\nv = t[1:] + 1.0\nt[:] = a * 2.0\nreturn v + t[:-1]",
        "t = a[:, None] + 1.0\nreturn t.ravel()[2:] * 2.0",
        "t = a + 1.0\na[1:] = t[:-1]",
        "t = a * 2.0\nu = t[1:] + t[:-1]\na[0] = 9.0\nreturn u[1:] + 1.0",
        "t = a.reshape(2, 4) + a[:4]\nreturn t.ravel()[2:6] + 1.0",
    ],
)
def test_a_window_shows_the_values_of_its_time(body):
    check(jitted("a", body), np.arange(8.0))


@pytest.mark.parametrize("body", ["out[:] = a[k]", "out += a[k] * a[k[::-1]]"])
@pytest.mark.parametrize("parallel", [False, True])
def test_a_gather_into_an_existing_array(body, parallel):
    f, k = jitted("out, a, k", body, parallel=parallel), np.array([3, 0, -1, 1])
    check(f, np.ones(4), np.arange(9.0), k)
    assert count(f, "fused", "allocate") == 0
    for start in (0, 2):
        ours, theirs = np.arange(9.0), np.arange(9.0)
        f(ours[start : start + 4], ours, k)
        f.py_func(theirs[start : start + 4], theirs, k)
        assert_same(ours, theirs)
    for out in (np.zeros(4), np.zeros(3)):
        with pytest.raises(IndexError, match="index 9"):
            f(out, np.ones(9), np.array([0, 1, 9, 2]))
        assert not out.any()


def test_a_gather_over_its_own_positions():
    f, table = jitted("out, a, k", "out[:] = a[k]"), np.array([70, 80, 90])
    for shift in (0, 1):
        k = np.array([2, 0, 1, 0])
        f(k[shift : shift + 3], table, k[:3])
        assert_same(k[shift : shift + 3], np.array([90, 70, 80]))
