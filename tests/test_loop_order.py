"""Loops over arrays whose layout is known only at run time, and searches for extremes."""

import itertools

import numpy as np
import pytest
from support import assert_same, check
from test_fusion import jitted
from test_structure import allocations, compiled, count, sinks

CUBE = "f8[:, :, :]"


def views(shape):
    """Give an array of this shape for each order of its axes in memory, with gaps and without."""
    rng = np.random.default_rng(0)
    for order, step in itertools.product(itertools.permutations(range(len(shape))), (1, -2)):
        stored = [shape[axis] for axis in order]
        stored[-1] *= abs(step)
        yield rng.integers(-99, 99, stored).astype(float)[..., ::step].transpose(np.argsort(order))


def for_cubes(parameters, body, **options):
    f = jitted(parameters, body, **options)
    f.compile(f"({f'{CUBE}, ' * len(parameters.split(','))})")
    f.disable_compile()
    return f


@pytest.mark.parametrize(
    ("body", "parallel"),
    [
        ("return a * b + np.arange(a.shape[2]), (a * b).sum(), a.max()", False),
        ("return a.sum(axis=0), (a * b).max(axis=2), a.sum(axis=(0, 2))", False),
        ("return a * b, a.sum(), a.sum(axis=1)", True),
    ],
)
def test_every_order_of_two_cubes(body, parallel):
    f = for_cubes("a, b", body, parallel=parallel)
    for shape in [(40, 50, 70)] if parallel else [(5, 6, 19), (9, 1, 20), (1, 80, 1)]:
        others = [*views(shape), *views((shape[0], shape[1], 1))][::5]
        for a in views(shape):
            for b in [a, *others]:
                assert_same(f(a, b), f.py_func(a, b))


def test_a_store_in_any_order_that_overlaps_its_source():
    f = for_cubes("a, b", "a += b")
    for first, second in itertools.product(itertools.permutations(range(3)), repeat=2):
        ours, theirs = (np.arange(343.0).reshape(7, 7, 7) for _ in range(2))
        f(ours.transpose(first), ours.transpose(second)[::-1])
        f.py_func(theirs.transpose(first), theirs.transpose(second)[::-1].copy())
        assert_same(ours, theirs)


def test_the_first_failure_in_c_order_is_raised():
    f = jitted("a, k", "return a[k]")
    k = np.zeros((12, 12), int).T[1:, 1:]
    k[0, 9], k[9, 0] = 7, 8
    with pytest.raises(IndexError, match="index 7"):
        f(np.ones(3), k)


def test_only_unknown_layouts_are_sorted():
    def sorts(body):
        return count(compiled("m", body), "scalar", "call_c fr_rt_order_loops")

    assert sorts("return (m[1:, 1:] - m[:-1, :-1]) * m[1:, :1], m[:, 1:].sum(0)") == 0
    assert sorts("return m.T[1:, 1:].sum()") == 1


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f4", "f8"])
def test_the_first_extreme_of_long_and_short_rows(dtype):
    f = jitted("m", "return m.argmax(1), m.argmin(), m[:, ::-1].argmin(1)")
    rng = np.random.default_rng(0)
    for width in (1, 11, 12, 9000):
        m = rng.integers(-2, width, (4, width)).astype(dtype)
        check(f, m)
        if m.dtype.kind == "f":
            m[1], m[2, width // 2 :: 7], m[3] = -np.inf, np.nan, np.inf
            check(f, m)


@pytest.mark.parametrize("parallel", [False, True])
def test_a_search_fuses_with_its_input(parallel):
    f = jitted("a", "return np.abs(a - 3.0).argmin()", parallel=parallel)
    a = np.full(300_000, 9.0)
    a[[170_000, 290_000]] = 3.0
    check(f, a)
    assert (sinks(f), allocations(f)) == (1, 0)
