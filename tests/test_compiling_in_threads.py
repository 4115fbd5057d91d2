"""Several threads compile at once. A deadlock or a crash ends only the test's own process."""

import collections
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import function_from, isolated

import ferrule
from ferrule import TypingError, config, cuda, dpjit, njit
from ferrule.extending import overload

THREADS = 6


def together(work):
    sys.setswitchinterval(1e-5)
    barrier = threading.Barrier(THREADS)

    def start(i):
        barrier.wait()
        return work(i)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


@isolated
def test_one_function_is_compiled_once_through_overloads_that_compile():
    asked = collections.Counter()

    def offset(x): ...

    @overload(offset)
    def _(x):
        asked[x] += 1
        time.sleep(0.01)  # lets the others in
        bits = njit(lambda n: n // 8)(x.bitwidth)
        return lambda x: x + bits

    f = njit(lambda x: offset(x))
    assert together(lambda i: (f(i), f(np.float32(i)))) == [(i + 8, i + 4) for i in range(THREADS)]
    assert list(asked.values()) == [1, 1] and len(f.signatures) == 2


@isolated
def test_different_functions_share_callees_the_library_and_the_cache():
    source = "def f(n): return {} if n == 0 else {}(n - 1)"
    even = njit(function_from(source.format(True, "odd")))
    odd = njit(function_from(source.format(False, "even"), even=even))
    even.py_func.__globals__["odd"] = odd
    a = np.arange(8.0)
    offloaded, on_device = dpjit(lambda a: (a + 1).sum(), cache=True), ferrule.to_device(a, "cpu")
    config.ENABLE_CUDASIM = 1

    @cuda.jit
    def fill(out, value):
        out[cuda.grid(1)] = value

    def work(i):
        library = ("np.median", "np.ptp", "np.linalg.norm")[i % 3]
        f = function_from(f"def f(a): return g({i}), {library}(a)", g=(even, odd)[i % 2])
        assert njit(f, cache=True, parallel=i > 3)(a) == pytest.approx(f(a))
        with pytest.raises(TypingError, match=f"missing{i}"):
            njit(function_from(f"def f(): return missing{i}"))()
        out = cuda.device_array(4)
        fill[1, 4](out, i)
        return offloaded(on_device), out.copy_to_host()[3], pickle.loads(pickle.dumps(even))(i)

    assert together(work) == [(36.0, i, i % 2 == 0) for i in range(THREADS)]


@isolated
def test_a_function_is_recompiled_while_others_run_it():
    f = njit(function_from("def f(n): return np.arange(n).sum()"), nogil=True)

    def work(i):
        return [f.recompile() if i == 0 else f(100_000) for _ in range(5 if i == 0 else 200)][-1]

    f(1)
    assert together(work)[1:] == [4_999_950_000] * (THREADS - 1)


@isolated
def test_function_values_and_callbacks_take_their_locks_in_one_order():
    apply = njit(ferrule.float64(ferrule.types.FunctionType(ferrule.float64(ferrule.float64))))(
        lambda function: function(2.0)
    )

    def work(i):
        made = [function_from(f"def f(x): return x + {i + n}") for n in range(4)]
        return [apply((njit if i % 2 else ferrule.cfunc("f8(f8)"))(f)) for f in made]

    assert together(work) == [[2 + i + n for n in range(4)] for i in range(THREADS)]
