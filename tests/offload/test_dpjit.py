"""Calling with device arrays: specialisations, results, errors and reports."""

import collections
import copy
import io
import pickle

import numpy as np
import pytest
from offloading import check, counts, notes
from support import assert_same, run_python

import ferrule
from ferrule import TypingError, dpjit, prange, to_device

X = np.linspace(1.0, 2.0, 300)
Pair = collections.namedtuple("Pair", "first second")


def chain(x, y):
    return np.sqrt(x * x + 1.0) - 2 * y


def add(left, right):
    return left + right


def test_an_elementwise_chain_is_one_kernel(device):
    f = check(chain, device, X, X[::-1], rtol=1e-14)
    assert counts(f) == (1, 0)
    assert (len(notes(f, "kernel")), notes(f, "transfer")) == (1, [])


def test_a_reduction_feeds_the_next_kernel_without_a_transfer(device):
    f = check(lambda x: x / x.sum(), device, X, rtol=1e-14)
    assert counts(f) in [(2, 0), (3, 0)]
    assert len(notes(f, "kernel")) in (2, 3)
    assert notes(f, "transfer") == []


def test_host_arrays_and_scalars_run_on_threads():
    @dpjit
    def total(x):
        result = 0.0
        for i in prange(len(x)):
            result += x[i]
        return result

    assert total(X) == pytest.approx(X.sum())
    assert "fr_rt_parallel" in total._listing("scalar")
    assert dpjit(add)(1, right=2) == 3
    assert type(dpjit(add)(X, X)) is np.ndarray


def test_each_residence_has_its_specialisation():
    f = dpjit(add)
    for device in ("cuda:0", "cpu", "cuda:0"):
        x = to_device(X, device)
        assert str(f(x, right=x).device) == device
    assert_same(f(X, X), X + X)
    assert len(f.signatures) == 1
    assert [each.title.partition(" with ")[2] for each in f.explain()] == [
        "",
        "left, right on cuda:0",
        "left, right on cpu",
    ]


def test_two_devices_are_an_error():
    with pytest.raises(
        ValueError, match="'left' is on opencl:0, but argument 'right' is on cuda:0"
    ):
        dpjit(add)(to_device(X, "opencl:0"), to_device(X, "cuda:0"))


def test_a_host_argument_is_not_moved(device):
    with pytest.raises(TypingError, match=f"'right' is on {device}, but argument 'left' is on cpu"):
        dpjit(add)(X, to_device(X, device))


def test_a_tuple_of_host_and_device_arrays_is_named_once():
    with pytest.raises(TypingError, match="'pair' has arrays both on cuda:0 and on cpu"):
        dpjit(lambda pair: pair[0] + pair[1])((to_device(X, "cuda:0"), X))


@pytest.mark.parametrize(
    "function",
    [
        lambda host, x: host if len(x) > 3 else x,
        lambda host, x: np.add(x, 1, host),
        lambda host, x: [host, x],
    ],
)
def test_no_other_route_mixes_arguments(function):
    with pytest.raises(TypingError, match="'x' is on cuda:0, but argument 'host' is on cpu"):
        dpjit(function)(X.copy(), to_device(X, "cuda:0"))


def test_views_and_arguments_come_back_on_the_device(device):
    @dpjit
    def f(pair):
        return Pair(pair.first, [pair.second[::2], pair.first[1:]])

    x = to_device(X, device)
    same, (alternate, rest) = result = f(Pair(x, x))
    assert same is x
    assert type(result) is Pair
    x[1] = -1.0
    assert (rest[0], alternate.shape, str(alternate.device)) == (-1.0, (150,), device)


def test_empty_and_zero_dimensional_arrays():
    check(add, "cuda:0", X[:0], X[:0])
    check(add, "cuda:0", X, np.array(2.0))


def test_signatures_and_options():
    f = dpjit("float64[:](float64[:], float64)", fastmath=True)(add)
    assert_same(f(to_device(X, "cpu"), 1).copy_to_host(), X + 1)
    with pytest.raises(TypeError, match="No matching definition"):
        f(to_device(X.astype(np.float32), "cpu"), 1)
    with pytest.raises(TypeError, match="did you mean 'fastmath'"):
        dpjit(fastmat=True)
    with pytest.raises(ValueError, match="always parallel"):
        dpjit(parallel=False)
    assert type(f.compile("float64[:](float64[:], float64)")) is type(f)
    assert type(pickle.loads(pickle.dumps(dpjit(add)))) is type(copy.copy(f))


def test_a_failed_check_raises_on_the_host(device):
    f = dpjit(lambda x, at: x[at])
    x = to_device(X, device)
    with pytest.raises(IndexError, match="index 300 is out of bounds for axis 0 with size 300"):
        f(x, to_device(np.array([1, 300]), device))
    assert_same(f(x, to_device(np.array([1, -1]), device)).copy_to_host(), X[[1, -1]])
    with pytest.raises(ValueError, match="broadcast"):
        dpjit(add)(x, x[1:])


def test_exhausted_memory_is_a_memory_error(device):
    with pytest.raises(MemoryError, match=device):
        dpjit(lambda x, n: x[:1] + np.arange(n))(to_device(X, device), 1 << 44)


def test_records_are_refused():
    with pytest.raises(TypingError, match="argument 'left' of add.*records on a device"):
        dpjit(add)(to_device(np.zeros(2, "f8,f8"), "cpu"), 1)


def test_inspect_gpu(capsys):
    f = dpjit(lambda x: x / x.sum())
    with pytest.raises(ValueError, match="with a device array"):
        f.inspect_gpu()
    f(to_device(X, "cpu"))
    f.inspect_gpu(file=(text := io.StringIO()))
    f.inspect_gpu()
    assert len(capsys.readouterr().out.splitlines()) == len(text.getvalue().splitlines())
    assert "with x on cpu" in text.getvalue()
    assert "seg_reduce" in text.getvalue()
    assert "seg_map" in text.getvalue()


def test_the_report_at_exit_has_the_kernels():
    program = """
import sys, numpy, ferrule
sys.stderr = sys.stdout
ferrule.dpjit(lambda x: x + 1)(ferrule.to_device(numpy.ones(3), "cpu"))
"""
    assert "kernel   map1" in run_python("-c", program, env={"FERRULE_EXPLAIN": "1"})


def test_compiled_code_calls_it_like_any_function():
    inner = dpjit(add)
    assert_same(ferrule.njit(lambda x: inner(x, x))(X), X + X)
