"""Array stores and fused chains against NumPy, on views that overlap, broadcast and are empty."""

import contextlib
import copy
import itertools
import math

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit

TRIALS = 300


def jitted(parameters, body, **options):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return njit(**options)(function_from(f"def f({parameters}):\n{lines}"))


def random_slice(rng, extent, size):
    step = int(rng.choice([1, 1, 1, 2, -1, -2]))
    reach = max(extent - 1, 0) * abs(step)
    low = int(rng.integers(0, size - reach))
    if step > 0 or extent == 0:
        return slice(low, low + extent * abs(step), abs(step))
    return slice(low + reach, low - 1 if low else None, step)


def random_view(rng, shape, size):
    """Give a function that cuts a view of this shape from a cube, strided or contiguous."""
    order = [int(axis) for axis in rng.permutation(len(shape))]
    index = tuple(random_slice(rng, extent, size) for extent in shape)
    start, layout = int(rng.integers(0, 4)), rng.choice(["C", "F", "A", "A"])
    if layout == "A":
        return lambda cube: cube.transpose(order)[index]
    return lambda cube: cube.ravel()[start : start + math.prod(shape)].reshape(shape, order=layout)


def random_operands(rng, rank, size=10):
    """Give a function from a cube to a destination in it and two sources that broadcast."""
    shape = [int(extent) for extent in rng.choice([0, 1, 2, 3, 4, 4, 5, 5], rank)]
    cuts = [random_view(rng, shape, size)]
    for _ in range(2):
        own = [1 if rng.random() < 0.15 else extent for extent in shape]
        cuts.append(cuts[0] if rng.random() < 0.2 else random_view(rng, own, size))
    return lambda cube: [cut(cube) for cut in cuts]


def compare_on_views(f, rank, trials=TRIALS):
    rng = np.random.default_rng(rank)
    for _ in range(trials):
        operands = random_operands(rng, rank)
        theirs = rng.integers(-9, 9, (10,) * rank).astype(np.float64)
        ours = theirs.copy()
        # NumPy's own assignment misses some overlaps, so its sources are copies.
        out, a, b = operands(theirs)
        assert_same(f(*operands(ours)), f.py_func(out, a.copy(), b.copy()))
        assert_same(ours, theirs)


STATEMENTS = ["out[...] = a", "out += a * b", "return a - 2.0 * b", "return (a * b + out).sum()"]


@pytest.mark.parametrize("body", STATEMENTS)
@pytest.mark.parametrize("parallel", [False, True])
def test_vectors_in_one_buffer(body, parallel):
    compare_on_views(jitted("out, a, b", body, parallel=parallel), 1)


@pytest.mark.parametrize("body", STATEMENTS)
def test_matrices_of_every_layout_in_one_buffer(body):
    compare_on_views(jitted("out, a, b", body), 2)


@pytest.mark.parametrize("body", STATEMENTS)
def test_cubes_of_any_strides_in_one_buffer(body):
    f = jitted("out, a, b", body)
    f.compile("(f8[:, :, :], f8[:, :, :], f8[:, :, :])")
    f.disable_compile()
    compare_on_views(f, 3)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("rows", [(700, 700), (700, 1), (1, 700)])
def test_large_overlapping_stores_and_sums_on_threads(order, rows):
    f = jitted("m, p", "m += m[::-1] * p\nm *= p\nreturn (m + p).sum(), m.max()", parallel=True)
    rng = np.random.default_rng(0)
    m, p = (rng.integers(0, 9, shape).astype(float, order) for shape in [(700, 700), rows])
    check(f, m, p)


def test_a_source_of_another_item_size_at_the_same_address():
    f = jitted("wide, narrow", "wide[:] = narrow")
    buffer = np.arange(16, dtype=np.int32)
    f(buffer.view(np.int64), buffer[:8])
    assert_same(buffer.view(np.int64), np.arange(8))


@pytest.mark.parametrize(
    "body",
    [
        "t = a + b\na[0] = 100.0\nreturn t * 2.0",
        "t = a + b\nb[:] = 0.0\nreturn t.sum()",
        "t = a + b\nv = a[1:]\nv *= 3.0\nreturn t + a",
        "t = a + b\nt[2] = -1.0\nreturn t * a",
        "t = a + b\nt += a\nreturn t * t",
        "t = a + b\na[:] = t[::-1]\nreturn t - b",
        "t = a - b\na += t\nb += t",
        "t = a.copy()\na[:] = b\nb[:] = t",
        "t = a * 2.0\nfor _ in range(3):\n    a += t",
        "t = a * 2.0\nif a[0] > 0:\n    a[1] = 0.0\nreturn t + a",
        "t = a * 2.0\nfor i in range(3):\n    a[i] = 0.0\nreturn t.sum()",
        "t = a * 2.0\nfor i in range(3):\n    a[i] = t.sum()",
        "for i in range(3):\n    t = a * 2.0\n    if i:\n        a[i] = t.sum()",
        "c = a.copy()\nt = c + b\nc[0] = 9.0\nreturn t + c",
        "c = a.copy()\nd = c if a[0] > 0 else b\nt = c + 1.0\nd[0] = 9.0\nreturn t * 2.0",
        "c = a.copy()\nbox = [c]\nt = c + 1.0\nbox[0][0] = 9.0\nreturn t * 2.0",
        "c = a.copy()\nbox = [c]\nc[:] = box[0][::-1] * 2.0\nreturn c",
        "x = a\nfor _ in range(4):\n    x = x[::-1] + b\nreturn x",
        "t = np.zeros(a.size)\nfor _ in range(3):\n    a += t\n    t[:] = a",
        "t = np.empty((3, a.size))\nt[:] = a\nreturn t.sum()",
        "return (np.arange(a.size) * a.reshape(-1, 1) + np.arange(1)).sum()",
        "x = a\n" + "x = x * (2.0 - x) * 0.0 + b\n" * 30 + "return x",
    ],
)
def test_a_temporary_holds_the_values_of_its_time(body):
    check(jitted("a, b", body), np.arange(1.0, 9.0), np.arange(8.0) ** 2)


def test_a_write_through_another_argument_is_seen():
    f = jitted("a, b", "t = a + 1.0\nb[0] = 50.0\nreturn t * 2.0")
    shared = np.arange(4.0)
    assert_same(f(shared, shared), np.array([2.0, 4.0, 6.0, 8.0]))


def test_a_write_by_a_callee_is_seen():
    @njit(inline="never")
    def clear(a):
        a[:] = 0.0

    @njit
    def f(a):
        t = a + 1.0
        clear(a)
        return t * 2.0

    check(f, np.arange(4.0))


@pytest.mark.parametrize(
    "body",
    [
        "out[:] = a ** b + 1",
        "t = a ** b\nout[0] = 5\nreturn t.sum()",
        "t = a ** b\nout[0] = len(t)",
    ],
)
def test_a_failing_chain_leaves_the_destination_alone(body):
    f, out = jitted("out, a, b", body), np.zeros(4, np.int64)
    arguments = out, np.arange(4), np.array([1, 2, -1, 2])
    check_raises(ValueError, f, *arguments)
    with pytest.raises(ValueError, match="negative"):
        f(*arguments)
    assert not out.any()


@pytest.mark.parametrize(
    "body",
    [
        "return (a * b + a) * (c - b) + (b * a - c)",
        "return a[1:] + b[:-1] + a[:-1] * c[2:]",
        "a += b * a\nreturn a * c + b",
        "t = a + b if len(c) == 1 else a\nreturn t * b + a",
    ],
)
def test_every_mismatch_of_shapes_is_found(body):
    f = jitted("a, b, c", body)
    for lengths in itertools.product(range(5), repeat=3):
        arguments = [np.arange(1.0, 1 + length) for length in lengths]
        try:
            f.py_func(*copy.deepcopy(arguments))
        except ValueError:
            check_raises(ValueError, f, *arguments, match="broadcast")
        else:
            check(f, *arguments)


def test_arrays_of_rank_zero():
    check(jitted("x, a", "x[...] = x + 1.0\na += x\nreturn x.sum()"), np.array(2.0), np.ones(3))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("parallel", [False, True])
def test_sums_are_as_accurate_as_pairwise_ones(dtype, parallel):
    f = jitted("a", "return a.sum()", parallel=parallel)
    values = np.full(600_000, 0.1, dtype)
    for a in (values, values[::3], values.reshape(-1, 3)[:, :2]):
        exact = math.fsum(a.real.ravel().tolist())
        assert abs(f(a) - exact) <= 4 * np.finfo(dtype).eps * exact


@pytest.mark.parametrize("extremes", [(np.inf, 1), (-np.inf, np.inf), (np.nan, 1), (1e308, 1e308)])
def test_sums_that_are_not_finite(extremes):
    a = np.ones(1000)
    a[[3, 700]] = extremes
    with np.errstate(all="ignore"):
        check(jitted("a", "return a.sum()"), a)


# Each statement keeps x, y and z arrays of four items, and may fail.
OWNER_STATEMENTS = [
    "{0} = {1}",
    "{0} = a",
    "{0} = {1} + {2}",
    "{0} = {1}[::-1].copy()",
    "{0} = {1} if n % 2 else {2}",
    "{0}, {1} = {1}, {0}",
    "{0}[n % 4] += {1}[1]",
    "{0} += {1}[::-1]",
    "box.append({0})",
    "box[0] = {0}",
    "{0} = box[-1]",
    "box = [{0}]",
    "{0} = callee({1}, {2}, n)",
    "callee({0}, {1}, n)",
    "n += 12 // (n - 3)",
    "if n == 5: raise ValueError('five', n)",
    "if n == 6: return {0}, {1}",
]
OWNER_HEADERS = ["if n % 3 == 1:", "if x[0] > y[1]:", "for _ in range(n % 3):"]


@njit(inline="never")
def callee(first, second, n):
    if n == 4:
        raise KeyError("four")
    return first if n % 2 else first - second


def random_lines(rng, depth):
    for _ in range(rng.integers(2, 6)):
        if depth < 2 and rng.random() < 0.3:
            yield rng.choice(OWNER_HEADERS)
            yield from (f"    {line}" for line in random_lines(rng, depth + 1))
        else:
            yield rng.choice(OWNER_STATEMENTS).format(*rng.choice(list("xyz"), 3))


def outcome(f, n):
    a = np.arange(4.0)
    with contextlib.suppress(ValueError, KeyError, ZeroDivisionError):
        return f(a, n), a
    return None, a


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_free_what_they_own_and_no_more(seed):
    lines = ["x, y, z = a, a + 1.0, np.zeros(4)", "box = [y]"]
    lines += [*random_lines(np.random.default_rng(seed), 0), "return x, z"]
    source = "def f(a, n):\n" + "".join(f"    {line}\n" for line in lines)
    ours = njit(function_from(source, callee=callee))
    theirs = function_from(source, callee=callee.py_func)
    for n in range(8):
        assert_same(outcome(ours, n), outcome(theirs, n))


@pytest.mark.parametrize(
    ("expression", "item"),
    [
        ("(a - a).sum()", np.inf),
        ("(a - a).sum(axis=1)", np.nan),
        ("(a * 3.0 - a * 2.0).sum()", 1e308),
        ("((a + 2.0**60) - 2.0**60).sum()", 1.0),
        ("(a / a).prod()", 0.0),
        ("(1 / a).prod()", 2.0**-1074),
        ("np.copysign(1.0, (a[:1] * 0.0).prod())", -1.0),
    ],
)
@np.errstate(all="ignore")
def test_reordering_a_reduction_leaves_its_terms_alone(expression, item):
    f = jitted("a", f"return {expression}")
    for columns in (1, 3, 101):
        check(f, np.full((2, columns), item))
