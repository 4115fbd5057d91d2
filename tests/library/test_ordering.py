"""Heaps, sorting with keys, extremes, and comparisons of lists."""

import heapq
import random

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit, prange
from ferrule.errors import NumbaPerformanceWarning, TypingError
from ferrule.typed import List


def compiled(parameters, body):
    return njit(function_from(f"def f({parameters}): {body}", heapq=heapq))


@njit
def exercise(heap, items):
    heapq.heapify(heap)
    seen = list(heap)
    for i, item in enumerate(items):
        if i % 4 == 0 or not heap:
            heapq.heappush(heap, item)
        elif i % 4 == 1:
            seen.append(heapq.heappushpop(heap, item))
        elif i % 4 == 2:
            seen.append(heapq.heapreplace(heap, item))
        else:
            seen.append(heapq.heappop(heap))
        seen.extend(heap)
    return seen


@pytest.mark.parametrize(
    ("make", "container"), [(int, list), (lambda n: (n // 3 * 0.5, n % 3), List), (str, list)]
)
def test_heaps_have_pythons_layout(make, container):
    rng = random.Random(0)
    for size in (1, 2, 7, 40):
        first, items = ([make(rng.randrange(20)) for _ in range(n)] for n in (size, 50))
        assert exercise(container(first), items) == exercise.py_func(first, items)


def test_equal_items_take_pythons_places():
    zeros = [random.Random(n).choice([0.0, -0.0]) for n in range(30)]
    assert repr(exercise(zeros[:9], zeros)) == repr(exercise.py_func(zeros[:9], zeros))
    for reverse in (False, True):
        mixed = [2.0, *zeros, -1.0]
        assert repr(in_order(mixed, reverse)) == repr(sorted(mixed, reverse=reverse))


@njit
def in_order(items, reverse):
    return sorted(items, reverse=reverse)


def test_a_push_decides_the_type_of_an_empty_heap():
    @njit
    def shortest(weights):
        distances, heap = np.full(len(weights), np.inf), []
        heapq.heappush(heap, (0, 0))
        while heap:
            distance, node = heapq.heappop(heap)
            if distance < distances[node]:
                distances[node] = distance
                for other, weight in enumerate(weights[node]):
                    heapq.heappush(heap, (distance + weight, other))
        return distances

    check(shortest, np.random.default_rng(0).random((6, 6)))


def test_empty_heaps():
    check_raises(IndexError, compiled("", "return heapq.heappop([1][:0])"))
    check_raises(IndexError, compiled("", "return heapq.heapreplace([1][:0], 1)"))
    check(compiled("", "return heapq.heappushpop([1][:0], 2)"))
    with pytest.raises(TypingError, match=r"heapify\(\) takes a list"):
        compiled("a", "heapq.heapify(a)")(np.ones(2))


def test_a_shared_heap_keeps_a_loop_on_one_thread():
    @njit(parallel=True)
    def f(n):
        heap = [n]
        for i in prange(n):
            heapq.heappush(heap, -i)
        return heap[0], len(heap)

    with pytest.warns(NumbaPerformanceWarning, match="race"):
        check(f, 1000)


def test_smallest_and_largest():
    f = compiled("n, x", "return heapq.nsmallest(n, x), heapq.nlargest(n, x, key=lambda v: v % 5)")
    x = np.random.default_rng(0).integers(0, 30, 60)
    for n in (-1, 0, 1, 2, 7, 30, 60, 2**62):
        check(f, n, x)


def test_extremes_of_a_range_by_a_key_make_no_list():
    f = compiled("r", "return min(r, key=lambda v: v % 5), max(r, key=lambda v: v % 7)")
    g = compiled("r", "return heapq.nsmallest(3, r), heapq.nlargest(2, r, key=lambda v: v % 5)")
    for r in (range(3, 40), range(40, -9, -3), range(1)):
        check(f, r)
        check(g, r)
    assert "list" not in f._listing("scalar", f.signatures[0])


PAIRS = [(3, "c"), (1, "bb"), (3, "a"), (1, "dddd"), (2, "bb")]


@pytest.mark.parametrize(
    "body",
    [
        "return sorted(x), sorted(x, key=lambda p: p[0], reverse=True)",
        "x.sort(key=lambda p: (len(p[1]), -p[0]))",
        "shift = len(x); return sorted(range(5), key=lambda i: x[i][0] * shift % 2)",
        "return sorted([p[1] for p in x], key=len, reverse=True)",
        "return min(x), max(x), min(x, key=lambda p: p[0]), max(x, key=lambda p: p[0])",
        "return max(range(5), key=lambda i: len(x[i][1])), min([p[1] for p in x])",
        "return min(x[0], x[1], x[3], key=lambda p: p[0]), max(-3, 2, key=abs)",
        "return min(x[:0], default=None), max(x, default=(0, ''), key=lambda p: p[1])",
        "return max(zip(range(3), range(3, 0, -1))), min(np.array([-2, 1]), key=abs)",
        "return max(x[:1], x[1:]), min((x[0][1], x[1][1]))",
        "return x < x, x <= x, x[:2] < x, x[1:] > x, [x] >= [x[1:]]",
    ],
)
def test_keys_and_comparisons(body):
    check(compiled("x", body), PAIRS)


def test_extreme_of_nothing():
    check_raises(ValueError, compiled("x", "return min(x[:0], key=lambda p: p[0])"), PAIRS)


@pytest.mark.parametrize("dtype", ["i1", "u8", "f4", "f8", "?"])
def test_sorting_numbers(dtype):
    values = np.random.default_rng(0).integers(0, 50, 100).astype(dtype)
    for reverse in (False, True):
        assert_same(in_order(values, reverse), sorted(values.tolist(), reverse=reverse))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("limits", [(0.0, 1.0), (-0.3, 0.8), (1e5, 1e5 + 3), (-1e30, 1e30)])
def test_a_histogram_of_the_numbers_beside_its_edges(dtype, limits):
    edges = np.histogram_bin_edges(np.array(limits, dtype), 49)
    beside = [np.nextafter(edges, dtype(way)) for way in (-np.inf, np.inf)]
    a = np.clip(np.concatenate([edges, *beside]), edges[0], edges[-1])
    check(njit(lambda a: np.histogram(a, 49)), a)
