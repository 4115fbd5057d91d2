"""Basic indexing, stores and iteration, on random indexes into arrays of every layout."""

import itertools
import random

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit
from ferrule.errors import TypingError

SHAPES = [(), (7,), (4, 5), (3, 4, 5)]
WRITABLE = ["C", "F", "strided", "reversed", "unaligned"]
LAYOUTS = [*WRITABLE, "read-only"]
NARGUMENTS = 12


def make_array(shape, layout, dtype=np.float64):
    """Hold 0, 1, 2... in the given layout."""
    values = np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)
    if layout == "unaligned":
        array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(dtype).reshape(shape)
    elif layout in ("strided", "reversed"):
        step = 2 if layout == "strided" else -2
        array = np.zeros([2 * n for n in shape], dtype)[
            ..., *[slice(None, None, step)] * len(shape)
        ]
    else:
        array = np.zeros(shape, dtype, "F" if layout == "F" else "C")
    array[...] = values
    array.flags.writeable = layout != "read-only"
    return array


def random_index(rng, ndim):
    """Give an index as text. At run time `k` holds safe items, `b` bounds and `s` steps."""

    def argument(name):
        return f"{name}[{rng.randrange(NARGUMENTS)}]"

    def bound():
        return rng.choice(["", "", str(rng.randint(-6, 6)), argument("b")])

    def item():
        if rng.random() < 0.35:
            return rng.choice([str(rng.randint(-3, 2)), argument("k")])
        return f"{bound()}:{bound()}" + rng.choice(["", "", ":1", ":-1", ":2", ":" + argument("s")])

    items = [item() for _ in range(rng.randint(0, ndim))]
    for extra in ("None", "...", "None"):
        if rng.random() < 0.25:
            items.insert(rng.randint(0, len(items)), extra)
    return ", ".join(items) or "()"


def random_arguments(rng):
    choices = (range(-3, 3), [*range(-8, 9), -(2**63), 2**63 - 1], (-9, -2, -1, 1, 2, 3, 2**62))
    return [np.array(rng.choices(values, k=NARGUMENTS)) for values in choices]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_random_views(shape, layout):
    rng = random.Random(f"view {shape} {layout}")
    indexes = [random_index(rng, len(shape)) for _ in range(8)]
    views = ", ".join(f"a[{index}]" for index in indexes)
    f = njit(function_from(f"def f(a, k, b, s): return {views}"))
    a = make_array(shape, layout)
    for _ in range(20):
        arguments = random_arguments(rng)
        results = zip(indexes, f(a, *arguments), f.py_func(a, *arguments), strict=True)
        for index, got, want in results:
            assert_same(got, want)
            if isinstance(want, np.ndarray) and want.size:
                assert got.ctypes.data == want.ctypes.data, index
                assert got.flags.writeable == want.flags.writeable, index


@pytest.mark.parametrize("layout", WRITABLE)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_random_stores(shape, layout):
    rng = random.Random(f"store {shape} {layout}")
    first, second, third = (random_index(rng, len(shape)) for _ in range(3))
    source = f"""
        def f(a, other, k, b, s):
            a[{first}] = -1
            a[{second}] = other[{second}]
            a[{third}] += other[{third}] * 2
    """
    f = njit(function_from(source))
    other = make_array(shape, rng.choice(LAYOUTS), np.int32)
    for _ in range(20):
        arguments = random_arguments(rng)
        got, want = make_array(shape, layout), make_array(shape, layout)
        f(got, other, *arguments)
        f.py_func(want, other, *arguments)
        assert np.array_equal(got, want), source


def test_stores_between_overlapping_arguments_read_the_old_values():
    @njit
    def assign(target, source):
        target[:] = source

    @njit
    def accumulate(target, source):
        target += 2 * source

    windows = [slice(start, start + 4 * step, step) for start in (9, 10, 12) for step in (-2, 1, 2)]
    for f, to, source in itertools.product((assign, accumulate), windows, windows):
        got, want = np.arange(24.0) ** 2, np.arange(24.0) ** 2
        f(got[to], got[source])
        f.py_func(want[to], want[source].copy())  # NumPy misses overlap between unequal strides
        assert_same(got, want)


def test_stores_broadcast_and_check_shapes():
    @njit
    def assign(a, values):
        a[1:] = values

    for shape in [(), (1,), (3,), (2, 1), (1, 3), (2, 3), (1, 2, 3)]:
        check(assign, np.zeros((3, 3)), make_array(shape, "C", np.int16) + 1)
    for shape in [(2,), (0,), (3, 3), (2, 2, 3)]:
        check_raises(ValueError, assign, np.zeros((3, 3)), np.ones(shape))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.float32, np.complex64, complex])
@pytest.mark.parametrize("layout", ["strided", "unaligned"])
def test_items_of_every_size(dtype, layout):
    @njit
    def rotate(a):
        first = a[0]
        for i in range(len(a) - 1):
            a[i] = a[i + 1]
        a[-1] = first

    a = make_array((37,), layout, dtype)
    want = np.roll(a, -1)
    rotate(a)
    assert_same(a, want)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_attributes_and_iteration(layout):
    @njit
    def survey(a):
        items = []
        for i, row in enumerate(a, 1):
            for x, y in zip(row, a[0, ::-1]):
                items.append(i * x - y)
        top, _, bottom = a
        return items, top, bottom, a.T, a.shape, a.strides, a.ndim, a.size, a.itemsize, len(a)

    a = make_array((3, 4), layout)
    assert_same(survey(a), survey.py_func(a))


def test_unpacking_checks_the_length():
    @njit
    def norm(point):
        x, y = point
        return x * x + y * y

    check(norm, np.array([3, 4]))
    check_raises(ValueError, norm, np.arange(1))
    check_raises(ValueError, norm, np.arange(3))


def test_negative_indexes_wrap_inside_loops():
    @njit
    def neighbours(a, shift):
        out = np.zeros(len(a))
        for i in range(len(a)):
            out[i] = a[i - 1] + 10 * a[-i] + 100 * a[i - shift] + 1000 * a[(i + shift) % len(a)]
        for i in range(-len(a), 0):
            out[i] += a[i]
        for i in range(len(a) - 1, -3, -1):
            out[i] *= 2
        return out

    for shift in (0, 3, 40):
        check(neighbours, np.arange(40.0), shift)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.uint64])
def test_indexes_of_every_integer_type(kind):
    check(njit(lambda a, i: (a[i], a[i:], a[:i, i])), np.arange(25).reshape(5, 5), kind(3))


def test_tuples_and_slices_as_indexes():
    pick = njit(lambda a, index: a[index])
    for index in [(1, -2), (1,), slice(1, None), (slice(None, None, -2), 3), (None, 2), ()]:
        check(pick, np.arange(20).reshape(4, 5), index)


def test_a_zero_step_raises():
    check_raises(ValueError, njit(lambda a, step: a[::step]), np.arange(4), 0)


def test_boundscheck_guards_loads_views_and_stores():
    @njit(boundscheck=True)
    def touch(a, i, j, k):
        a[k, 0] = a[0, j] + a[i][0]

    for i, j, k in itertools.product((-4, -3, 2, 3), (-5, -4, 3, 4), (-(2**63), -1, 2**63 - 1)):
        a = np.arange(12).reshape(3, 4)
        if -3 <= i < 3 and -4 <= j < 4 and k == -1:
            check(touch, a, i, j, k)
        else:
            check_raises(IndexError, touch, a, i, j, k)


def test_boundscheck_stops_a_loop_at_the_first_bad_index():
    @njit(boundscheck=True)
    def mark(a, count):
        for i in range(count):
            a[i] = 1

    memory = np.zeros(100)
    with pytest.raises(IndexError):
        mark(memory[:50], 60)
    assert_same(memory, np.repeat([1.0, 0.0], 50))


def test_boundscheck_does_not_wrap_a_huge_unsigned_index():
    with pytest.raises(IndexError):
        njit(boundscheck=True)(lambda a, i: a[i])(np.arange(3), np.uint64(2**64 - 1))


@pytest.mark.parametrize("statement", ["a[0] = 1", "a[1:][:] = 1", "a += 1", "a.T[0] += 1"])
def test_read_only_arrays_refuse_stores(statement):
    with pytest.raises(TypingError, match="read-?only"):
        njit(function_from(f"def f(a): {statement}"))(make_array((3,), "read-only"))


@pytest.mark.parametrize("index", ["0, 0", "0.5", "..., ...", "1.5:", "'x'"])
def test_bad_indexes_are_refused(index):
    with pytest.raises(TypingError):
        njit(function_from(f"def f(a): return a[{index}]"))(np.arange(3))


def test_a_view_keeps_its_memory_alive():
    tail = njit(lambda n: np.arange(n)[n - 3 :])
    first, second = tail(1000), tail(999)
    assert_same((first, second), (np.arange(997, 1000), np.arange(996, 999)))
