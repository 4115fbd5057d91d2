"""The primitives that have loops of their own compute the expressions that they are given."""

import numpy as np
import pytest
from support import assert_same, check

import ferrule
from ferrule import algorithms, njit

A = np.random.default_rng(0).permutation(40000)


def scatters(a, out):
    return algorithms.scatter(np.sqrt(a) * 2, a, out)


def partitions(a, out):
    return algorithms.partition(lambda x: x > 999, a * 0.5, out)


def filters(a, out):
    return algorithms.filter(lambda p: p[0] > 999, (a * 0.5, np.arange(len(a))))


def bins(a, out):
    return algorithms.reduce_by_index(max, a & 7, np.sqrt(a), 0.0, 8)


@pytest.mark.parametrize("function", [scatters, partitions, filters, bins])
def test_a_producer_is_fused(function):
    f = njit(function)
    check(f, A, np.zeros(len(A)))
    memory = [note.text for note in f.explain()[0].notes if note.kind == "memory"]
    assert memory
    assert all(text.startswith("`algorithms.") for text in memory)


@pytest.mark.parametrize("function", [scatters, partitions, filters, bins])
def test_on_a_device(function):
    args = A[A < 3000], np.zeros(3000)
    f = ferrule.dpjit(function)
    got = f(*(ferrule.to_device(a, "cuda:0") for a in args))
    got, want = (x if isinstance(x, tuple) else (x,) for x in (got, function(*args)))
    assert_same([*map(np.asarray, got)], [*map(np.asarray, want)])
    lines = [note.text for note in f.explain()[0].notes if note.kind == "fusion"]
    assert not any("not fused" in line and not line.startswith("`algorithms.") for line in lines)
    f._offloaded.clear()


def test_the_target_may_be_what_the_producer_reads():
    def f(a, b, order):
        algorithms.scatter(a + 1, order, a)
        algorithms.scatter(order, b[::-1] + 0, b)
        return algorithms.partition(lambda x: x & 2, a * 2, a[::-1])

    check(njit(f), A[::-1].copy(), A.copy(), A)


def test_broadcast_complex_and_failing_producers():
    def f(a, b):
        return algorithms.filter(lambda x: x.real > 2, a + b), algorithms.filter(bool, 12 // a)

    compiled = njit(f)
    check(compiled, np.arange(1, 20), np.array([1j]))
    with pytest.raises(ValueError, match="broadcast"):
        compiled(np.arange(1, 20), np.ones(2, complex))


def test_records_are_moved_from_memory():
    a = np.rec.fromarrays([np.arange(9), np.arange(9.0)]).view(np.ndarray).astype("i8,f8")
    assert_same(algorithms.filter(lambda r: r["f0"] % 2, a), a[1::2])
    assert_same(algorithms.scatter(a, lambda i: 8 - i, np.zeros_like(a)), a[::-1])


def test_a_primitive_inside_an_operator():
    def f(a):
        return algorithms.map(lambda x: len(algorithms.filter(lambda y: y < x, a + 1)), a)

    assert_same(njit(f)(np.arange(5)), np.array([0, 0, 1, 2, 3]))
