"""Every version of work with rows, forced at shapes from 1x1 to 3x100000 and 100000x3."""

import numpy as np
import pytest
from offloading import assemble_kernels, check, counts, moved

import ferrule
from ferrule import _core, prange
from ferrule.errors import TypingError

NEVER = 2**63 - 1
VERSIONS = {
    "thread_per_row": {"short_row": NEVER},
    "group_per_row": {"short_row": -1, "many_rows": 0},
    "flattened": {"short_row": -1, "many_rows": NEVER},
}
SHAPES = [(1, 1), (1, 70), (70, 1), (37, 1025), (3, 10**5), (10**5, 3)]


def launched(f, device, sizes, *args, rtol=1e-11):
    """Check a call with these values for each class of size, and name the kernels that ran."""
    native = f._prepare(moved(args, device), {})[0].native
    for name, size_class, initial, *_ in _core.tunables(native):
        _core.set_tunable(native, name, sizes.get(size_class, initial))
    before = set(_core.launches(native))
    check(f, device, *args, rtol=rtol)
    return {name for name, _ in set(_core.launches(native)) - before}


def versions_in(names):
    return {version for version in VERSIONS for name in names if version in name}


def numbers(*shape):
    return np.random.default_rng(0).random(shape) + 0.5


def row_sums(a):
    return (a * 2).sum(axis=1)


def column_sums(a):
    return a.sum(axis=0)


def row_scans(a):
    return np.cumsum(a, axis=1)


def column_scans(a):
    return np.cumsum(a, axis=0)


def first_largest(a):
    return np.argmax(a > 1.4, axis=1)


def normalised_rows(a):
    out = np.empty_like(a)
    total = 0.0
    for i in prange(a.shape[0]):
        s = a[i].sum()
        out[i] = a[i] / s
        total += s
    return out, total


def scanned_rows(a):
    out = np.empty(a.shape[0])
    for i in prange(a.shape[0]):
        out[i] = (np.cumsum(a[i]) * a[i]).max() + a[i, 0]
    return out


@pytest.mark.parametrize(
    "function",
    [row_sums, column_sums, row_scans, column_scans, first_largest, normalised_rows, scanned_rows],
)
def test_each_version(device, function):
    f = ferrule.dpjit(function)
    empty = [(0, 5)] if function in (first_largest, scanned_rows) else [(0, 5), (5, 0)]
    for shape in empty + SHAPES:
        a = numbers(*shape)
        for version, sizes in VERSIONS.items():
            names = launched(f, device, sizes, a)
            assert versions_in(names) == {version} or a.size == 0
    if function in (normalised_rows, scanned_rows):
        assert any(".flattened.step" in name for name in names)


def softmax(a):
    e = np.exp(a - a.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def test_shapes_choose_versions():
    f, sizes = ferrule.dpjit(softmax), {"many_rows": 8}
    for shape, version in zip([(50, 3), (8, 5000), (7, 5000)], VERSIONS, strict=True):
        assert versions_in(launched(f, "cuda:0", sizes, numbers(*shape))) == {version}


def whole(a):
    return a.sum(), np.argmax(a > 1.49), np.cumsum(a)


def test_whole_arrays(device):
    f, a = ferrule.dpjit(whole), numbers(20001)
    for size, groups in [(-5, 0), (100, 3), (NEVER, NEVER)]:
        launched(f, device, {"group_size": size, "groups": groups}, a)
    names = launched(f, device, {}, a)
    stages = {name.partition(".")[2] for name in names if name.startswith("scan")}
    assert stages == ({"chain"} if device == "cuda:0" else {"pieces", "combine", "finish"})
    runs = [f(ferrule.to_device(a, device)) for _ in range(4)]
    assert len({(total, scan.copy_to_host().tobytes()) for total, _, scan in runs}) == 1


def test_float32_sums_stay_accurate_in_one_thread():
    a = np.full((2, 10**5), 0.1, np.float32)
    a[0, 5] = np.inf
    f = ferrule.dpjit(lambda a: a.sum(axis=1))
    launched(f, "cuda:0", VERSIONS["thread_per_row"], a, rtol=5e-7)


def test_a_reduction_feeds_the_next_kernel(device):
    assert counts(check(lambda x: x / x.sum(), device, numbers(999), rtol=1e-13)) == (3, 0)


def test_scalar_code_between_kernels_stays_on_the_device():
    def function(x):
        x[0] = 1.0 / x.max() + x[1]
        return x * x[0]

    assert counts(check(function, "cuda:0", numbers(999), rtol=1e-13)) == (4, 0)


def test_a_check_in_a_device_body_raises(device):
    f = ferrule.dpjit(lambda x: x * (10 // x.max()))
    with pytest.raises(ZeroDivisionError):
        f(ferrule.to_device(np.zeros(9, np.int64), device))
    check(f, device, np.arange(4))


def test_overlapping_stores():
    def function(a, b):
        a[1:] = a[:-1] + 1
        b[:, ::-1] = b * 2
        for i in prange(b.shape[0]):
            b[i, 1:] = b[i, :-1]

    f = ferrule.dpjit(function)
    for sizes in VERSIONS.values():
        launched(f, "cuda:0", sizes, numbers(3000), numbers(7, 300))


def test_prange_reductions(device):
    def function(a):
        total, largest, product, unused = 10, -1.0, 1j, 0.0
        for i in prange(2, len(a), 3):
            if a[i] < 1:
                continue
            unused += a[i]
            total += i
            largest = max(largest, a[i])
            product *= 1 + a[i] * 1e-4j
        return total, largest, product

    f = check(function, device, numbers(5000), rtol=1e-11)
    check(f, device, numbers(1))


def test_rows_of_different_lengths():
    def function(a):
        out = np.zeros_like(a)
        for i in prange(a.shape[0]):
            if i % 3:
                out[i, :i] = np.cumsum(a[i, :i])
        return out

    f = ferrule.dpjit(function)
    for version in ("thread_per_row", "flattened"):
        launched(f, "cuda:0", VERSIONS[version], numbers(50, 40))


def test_histograms_within_and_beyond_local_memory(device):
    f = ferrule.dpjit(lambda x, w: (np.bincount(x), np.bincount(x, w)))
    for bins in (3, 3000):
        x = np.random.default_rng(0).integers(0, bins, 20001)
        assert any("histogram" in name for name in launched(f, device, {}, x, numbers(20001)))


def test_a_temporary_without_a_bound_is_refused():
    @ferrule.dpjit
    def function(sizes):
        for i in prange(len(sizes)):
            sizes[i] = np.cumsum(np.arange(sizes[i]))[-1]

    with pytest.raises(TypingError, match="its size has no bound before the loop"):
        function(ferrule.to_device(np.arange(1, 4), "cuda:0"))


@pytest.mark.parametrize("function", [whole, scanned_rows, first_largest])
def test_every_version_assembles(function):
    assemble_kernels(ferrule.dpjit(function), moved((numbers(2, 2),), "cuda:0"))
