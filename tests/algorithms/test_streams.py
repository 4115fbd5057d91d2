"""`stream=`. Only the stand-in for the CUDA driver shows which stream the work goes on."""

import ctypes
import operator
import os

import numpy as np
import pytest
from support import assert_same, run_on_stand_in

import ferrule
from ferrule import _algorithms, algorithms, cuda

A = np.arange(1, 50)


def double(x):
    return 2 * x


def doubled_sums(a, stream):
    return algorithms.scan(operator.add, a * 2, 0, stream=stream) + 1


def test_from_python():
    stream = cuda.stream()
    result = algorithms.map(double, cuda.to_device(A), stream=stream)
    assert result.stream is stream
    assert_same(result.copy_to_host(), 2 * A)
    _algorithms._map._offloaded.clear()
    for elsewhere in (A, ferrule.to_device(A, "cpu")):
        with pytest.raises(ValueError, match="needs arrays that are on a CUDA device"):
            algorithms.map(double, elsewhere, stream=stream)


def test_in_compiled_code():
    f, a, stream = ferrule.dpjit(doubled_sums), cuda.to_device(A), cuda.stream()
    assert_same(f(a, stream).copy_to_host(), np.cumsum(A * 2) + 1)
    assert_same(f(A, None), np.cumsum(A * 2) + 1)
    with pytest.raises(ferrule.TypingError, match="beside arrays on a CUDA device"):
        f(A, stream)
    with pytest.raises(ferrule.TypingError, match="must be a stream that was passed"):
        f(a, 3)
    with pytest.raises(ValueError, match="runs on one stream"):
        ferrule.dpjit(lambda a, first, second: a)(a, stream, cuda.stream())
    f._offloaded.clear()


def on_the_stand_in():
    driver = ctypes.CDLL(os.environ["FERRULE_CUDA_DRIVER"])
    log = (ctypes.c_char * (1 << 20)).in_dll(driver, "calls")

    def calls_of(work):
        log.value = b""
        return work(), [line.split() for line in log.value.decode().strip().splitlines()]

    def streams_in(calls):
        places = {"cuLaunchKernel": 8, "cuMemsetD8Async": 3, "cuMemcpyAsync": 2}
        return {
            int(call[places[name]]) for call in calls if (name := call[0].split("_")[0]) in places
        }

    def named(calls, part):
        return [call[1:] for call in calls if part in call[0]]

    a, first, second = cuda.to_device(A.astype(np.int8)), cuda.stream(), cuda.stream()
    f = ferrule.dpjit(doubled_sums)
    for work in (
        lambda stream: f(a, stream),
        lambda stream: algorithms.radix_sort(a, stream=stream),
    ):
        work(None)
        for stream in (first, second):
            result, calls = calls_of(lambda: work(stream))  # noqa: B023
            assert streams_in(calls) == {stream.handle}
            assert not named(calls, "Synchronize")
    assert streams_in(calls_of(lambda: f(a, None))[1]) == {0}

    # Memory serves one stream. If the user has had it, that stream first follows the others.
    large, third = cuda.device_array(1 << 16, np.int8), cuda.stream()
    result = algorithms.map(double, large, stream=first)
    address = result._shadow.ctypes.data
    del result
    other, calls = calls_of(lambda: algorithms.map(double, large, stream=third))
    assert other._shadow.ctypes.data != address and not named(calls, "WaitEvent")
    again, calls = calls_of(lambda: algorithms.map(double, large, stream=first))
    assert again._shadow.ctypes.data == address
    assert (named(calls, "EventRecord"), named(calls, "WaitEvent")) == (
        [["0"]],
        [[str(first.handle)]],
    )

    _, calls = calls_of(lambda: algorithms.reduce(max, a, 0, stream=first))
    assert {tuple(call) for call in named(calls, "Synchronize")} == {(str(first.handle),)}


def test_work_is_enqueued_on_the_stream(tmp_path):
    run_on_stand_in("import test_streams as t; t.on_the_stand_in()", tmp_path)
