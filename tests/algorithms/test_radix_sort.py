import numpy as np
import pytest
from support import assert_same

from ferrule import algorithms

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
LARGE = 2**18 + 77


def keys_of(dtype, n):
    rng, dtype = np.random.default_rng(n), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(n) < 0.5
    keys = np.frombuffer(rng.bytes(n * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        keys[::3] = rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1], len(keys[::3]))
    return keys


def descending_order(keys):
    return np.argsort(-keys if keys.dtype.kind == "f" else ~keys, kind="stable")


def assert_same_bits(got, want):
    assert got.dtype == want.dtype
    assert got.tobytes() == want.tobytes()


def check_sorts(place, keys):
    order = np.argsort(keys, kind="stable")
    assert_same(place.run(algorithms.radix_argsort, keys), order)
    assert_same_bits(place.run(algorithms.radix_sort, keys), keys[order])
    got = place.run(algorithms.radix_sort, keys, descending=True)
    assert_same_bits(got, keys[descending_order(keys)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(host, dtype):
    for n in [0, 1, 2, 24, 25, 1000, LARGE]:
        check_sorts(host, keys_of(dtype, n))


SHAPES = {
    "sorted": lambda rng: np.arange(LARGE),
    "reversed": lambda rng: -np.arange(LARGE),
    "equal": lambda rng: np.full(LARGE, 5),
    "few": lambda rng: rng.choice([-(2**63), -1, 0, 2**63 - 1], LARGE),
    "narrow": lambda rng: rng.integers(-300, 300, LARGE),
    "skewed": lambda rng: rng.zipf(1.2, 2 * LARGE),
    "mostly one": lambda rng: np.where(rng.random(LARGE) < 0.99, 9, keys_of("i8", LARGE)),
    "every magnitude": lambda rng: keys_of("i8", 4 * LARGE) >> rng.integers(0, 64, 4 * LARGE),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_keys_that_are_far_from_uniform(host, shape):
    check_sorts(host, SHAPES[shape](np.random.default_rng(0)))


def test_values_go_with_their_keys(on):
    for n in [0, 1, 63, 64, 65, 3000]:
        keys, values = keys_of("f4", n), (np.arange(n), keys_of("i1", n))
        order = descending_order(keys)
        got = on.run(algorithms.radix_sort, keys, values, descending=True)
        assert_same(got, (keys[order], (values[0][order], values[1][order])))


def test_in_place_and_strided():
    keys = keys_of("i4", 2 * LARGE)
    want = keys.copy()
    want[::-2].sort()
    algorithms.radix_sort(keys[::-2], out=keys[::-2])
    assert_same(keys, want)
    assert algorithms.radix_sort(keys, out=keys) is keys
    assert_same(keys, np.sort(want))
    keys, values = want.copy(), np.arange(len(keys))
    algorithms.radix_sort(keys, values, out=(keys, values))
    assert_same((keys, values), (np.sort(want), np.argsort(want, kind="stable")))
