"""The check that ends every test notices each kind of thing that the runtime allocates."""

import numpy as np
import pytest
from support import no_leaks

import ferrule
from ferrule import _core, njit, typed, types


@njit
def count(n):
    yield from range(n)


@njit
def paused_in_handler(n):
    try:
        raise ValueError(n)
    except ValueError:
        yield 1
        raise


def started(generator):
    next(generator)
    return generator


def list_of_a_python_array():
    return typed.List([np.ones(2)])


@pytest.mark.parametrize(
    "make, owners",
    [
        pytest.param(lambda: njit(lambda: np.ones(2))(), 1, id="array"),
        pytest.param(lambda: typed.List([1]), 1, id="list"),
        pytest.param(list_of_a_python_array, 2, id="object"),
        pytest.param(lambda: typed.Dict.empty(types.int64, types.int64), 1, id="table"),
        pytest.param(lambda: count(2), 1, id="frame"),
        pytest.param(lambda: started(paused_in_handler(2)), 3, id="fault"),
        pytest.param(lambda: ferrule.to_device(np.ones(2), "opencl:0"), 1, id="device"),
    ],
)
def test_what_is_kept_is_a_leak(make, owners):
    kept, before = [], _core.live_owners()
    with pytest.raises(AssertionError, match="never freed"), no_leaks():
        kept.append(make())
    assert _core.live_owners() - before >= owners
    kept.clear()
