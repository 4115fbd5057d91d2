"""Each primitive against a plain loop, wherever its arrays can live."""

import functools
import itertools
import operator

import numpy as np
import pytest
from support import assert_same

import ferrule
from ferrule import algorithms

LENGTHS = [0, 1, 2, 31, 32, 33, 255, 256, 257, 1025]
MANY = 3 * 2**14 + 1
IDENTITY = (1, 0)


def compose(first, second):
    """Associative and not commutative: x -> a * x + b, modulo a prime."""
    return first[0] * second[0] % 1009, (first[1] * second[0] + second[1]) % 1009


def affine(n):
    rng = np.random.default_rng(n)
    return rng.integers(1, 1009, n).astype(np.int32), rng.integers(0, 1009, n).astype(np.int16)


def rows_of(columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


def columns_from(rows):
    return np.array([r[0] for r in rows], np.int32), np.array([r[1] for r in rows], np.int16)


def offsets_for(n):
    cuts = np.random.default_rng(n).integers(0, n + 1, n // 20 + 2)
    return np.sort(np.concatenate([[0, 0, n], cuts]))


def scanned(rows, exclusive, reverse):
    step = (lambda x, y: compose(y, x)) if reverse else compose
    totals = list(itertools.accumulate(rows[::-1] if reverse else rows, step, initial=IDENTITY))
    totals = totals[:-1] if exclusive else totals[1:]
    return totals[::-1] if reverse else totals


def test_map(on):
    for n in LENGTHS:
        a, b = affine(n)
        got = on.run(algorithms.map, lambda x, y, n=n: (x[0] - x[1] + n, y / 2), (a, b), a)
        assert_same(got, (a.astype(np.int64) - b + n, a / 2))


def test_reduce_keeps_the_order(on):
    for n in [*LENGTHS, MANY]:
        a = affine(n)
        want = functools.reduce(compose, rows_of(a), IDENTITY)
        assert_same(on.run(algorithms.reduce, compose, a, IDENTITY), want)


def test_reduce_segments(on):
    for n in LENGTHS:
        a, offsets = affine(n), offsets_for(n)
        segments = [rows_of(a)[i:j] for i, j in itertools.pairwise(offsets)]
        want = columns_from([functools.reduce(compose, rows, IDENTITY) for rows in segments])
        assert_same(on.run(algorithms.reduce, compose, a, IDENTITY, offsets=offsets), want)


def check_scan(on, exclusive, reverse, is_segmented):
    for n in [*LENGTHS, MANY]:
        a, offsets = affine(n), offsets_for(n) if is_segmented else None
        rows, bounds = rows_of(a), itertools.pairwise(offsets if is_segmented else (0, n))
        want = [row for i, j in bounds for row in scanned(rows[i:j], exclusive, reverse)]
        options = {"exclusive": exclusive, "reverse": reverse, "offsets": offsets}
        assert_same(on.run(algorithms.scan, compose, a, IDENTITY, **options), columns_from(want))


@pytest.mark.parametrize("is_unusual", [False, True])
def test_scan_keeps_the_order(on, is_unusual):
    check_scan(on, is_unusual, is_unusual, is_unusual)


@pytest.mark.parametrize("options", list(itertools.product([False, True], repeat=3))[1:-1])
def test_each_other_kind_of_scan(host, options):
    check_scan(host, *options)


def test_floats_are_the_same_from_run_to_run():
    a = np.random.default_rng(0).normal(size=1 << 20)
    results = [algorithms.scan(operator.add, a, 0) for _ in range(5)]
    assert len({result.tobytes() for result in results}) == 1
    np.testing.assert_allclose(results[0], np.cumsum(a), atol=1e-8)


def test_the_last_axis(host):
    a = np.arange(24, dtype=np.int8).reshape(2, 3, 4)
    assert_same(host.run(algorithms.reduce, max, a, -128), a.max(-1))
    want = np.cumsum(a[..., ::-1], -1, np.int8)[..., ::-1] - a
    assert_same(host.run(algorithms.scan, np.add, a, 0, exclusive=True, reverse=True), want)


def test_gather_and_scatter(on):
    for n in LENGTHS:
        a, order = affine(n), np.random.default_rng(n).permutation(n)
        moved = a[0][order], a[1][order]
        assert_same(on.run(algorithms.gather, a, order), moved)
        assert_same(on.run(algorithms.scatter, moved, order, tuple(map(np.zeros_like, a))), a)
    with pytest.raises(IndexError, match="index 1025 is out of range for 1025 items"):
        on.run(algorithms.gather, a, order + 1)
    with pytest.raises(IndexError, match="index -1 is out of range"):
        on.run(algorithms.scatter, a, order - 1, a)


def test_partition_and_filter(on):
    for n in [*LENGTHS, 2**14 - 1, 2**14, MANY]:
        a = affine(n)[0]
        chosen, others = a[a % 3 != 0], a[a % 3 == 0]
        want = np.concatenate([chosen, others]), len(chosen)
        assert_same(on.run(algorithms.partition, lambda x: x % 3, a), want)
        assert_same(on.run(algorithms.filter, lambda x: x % 3, a), chosen)


def test_reduce_by_index_keeps_the_order(on):
    for n, size in [(0, 0), (0, 3), (1, 1), (100, 1000), (MANY, 7)]:
        a, keys = affine(n), np.random.default_rng(n).integers(0, size or 1, n)
        want = [IDENTITY] * size
        for key, row in zip(keys.tolist(), rows_of(a), strict=True):
            want[key] = compose(want[key], row)
        got = on.run(algorithms.reduce_by_index, compose, keys, a, IDENTITY, size)
        assert_same(got, columns_from(want))
    with pytest.raises(IndexError, match="index 6 is out of range for 6 items"):
        on.run(algorithms.reduce_by_index, compose, keys, a, IDENTITY, 6)


def test_out_may_be_the_input():
    a = np.arange(MANY)
    b = a.copy()
    assert algorithms.scan(operator.add, b, 0, exclusive=True, out=b) is b
    assert_same(b, np.cumsum(a) - a)
    b = a.copy()
    algorithms.gather(b, lambda i: MANY - 1 - i, b)
    assert_same(b, a[::-1])
    algorithms.scatter(b, b, b)
    assert_same(b, a)
    assert algorithms.partition(lambda x: x % 2, b, b)[1] == MANY // 2
    assert_same(b, np.concatenate([a[1::2], a[::2]]))
    x, y = a.copy(), -a
    algorithms.map(lambda p: (p[1], p[0]), (x, y), out=(x, y))
    assert_same((x, y), (-a, a))


A, SHORT = np.arange(6), np.arange(5)
MISTAKES = [
    (
        ValueError,
        r"shapes are \(6,\) and \(5,\)",
        lambda out: algorithms.map(max, A, SHORT, out=out),
    ),
    (ValueError, "'out' must have shape", lambda out: algorithms.scan(max, SHORT, 0, out=out)),
    (ValueError, "'out' must have shape", lambda out: algorithms.radix_sort(SHORT, out=out)),
    (ValueError, "5 indices for 6", lambda out: algorithms.scatter(A, SHORT, out)),
    (ValueError, "from 0 to 4", lambda out: algorithms.scan(max, A, 0, offsets=SHORT, out=out)),
    (
        ValueError,
        "must not decrease",
        lambda out: algorithms.scan(max, A, 0, offsets=np.array([0, 9, 6]), out=out),
    ),
    (ValueError, "does not fit int8", lambda out: algorithms.reduce(min, A.astype("i1"), 999)),
    (TypeError, "must come from ferrule.cuda", lambda out: algorithms.map(abs, A, stream=3)),
    (ferrule.TypingError, "cannot be float64", lambda out: algorithms.reduce(min, A, np.inf)),
    (ferrule.TypingError, "1-dimensional", lambda out: algorithms.partition(abs, A[None], out)),
    (ferrule.TypingError, "must hold float64", lambda out: algorithms.gather(A / 2, A, out)),
    (ferrule.TypingError, "are float64", lambda out: algorithms.map(np.sqrt, A, out=out)),
    (ferrule.TypingError, "of integers", lambda out: algorithms.gather(A, lambda i: i / 2, out)),
    (ferrule.TypingError, "one value for each", lambda out: algorithms.reduce(divmod, A, 0)),
    (
        ferrule.TypingError,
        "not a tuple",
        lambda out: algorithms.partition(lambda x: (x, x), A, out),
    ),
    (ferrule.TypingError, "floats or bools", lambda out: algorithms.radix_argsort(A * 1j)),
]


@pytest.mark.parametrize(("error", "message", "call"), MISTAKES)
def test_a_mistake_is_named_and_leaves_out_alone(error, message, call):
    out = np.full(6, 7)
    with pytest.raises(error, match=message):
        call(out)
    assert (out == 7).all()
