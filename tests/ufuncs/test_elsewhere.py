"""Ufuncs and stencils in other processes, in Dask's graphs, and under Numba's names."""

import pickle

import dask.array as da
import numpy as np
from support import assert_same, run_python

from ferrule import guvectorize, stencil, vectorize

A = np.arange(12.0).reshape(3, 4)

_IN_A_WORKER = """
import pickle, sys
import numpy as np

with open(sys.argv[1], "rb") as file:
    content = file.read()
scaled, total, step = pickle.loads(content)
print(scaled(np.ones(2, "i1"), 1), scaled.identity, total(np.ones((2, 3))), step(np.arange(3)))
again = pickle.loads(content)[0]
print(again is scaled, list(again._loops[0]._forms))
"""


def closures(factor):
    @vectorize(["f8(f8, f8)"], identity=0)
    def scaled(a, b):
        return a * factor + b

    @guvectorize(["f8[:], f8[:]"], "(n)->()", target="parallel")
    def total(x, out):
        out[0] = scaled(x, 0.0).sum()

    return scaled, total, stencil(lambda a: a[1] * factor, cval=7)


def test_closures_pickle_and_compile_once_in_a_worker(tmp_path):
    (tmp_path / "ufuncs").write_bytes(pickle.dumps(closures(3)))
    printed = run_python("-c", _IN_A_WORKER, str(tmp_path / "ufuncs"))
    assert printed.splitlines() == ["[4. 4.] 0 [9. 9.] [3 6 7]", "True ['CSC']"]


def test_cache_serves_a_second_ufunc():
    first, second = (vectorize(cache=True)(lambda a: a * 3.25) for _ in range(2))
    assert_same(first(A), second(A))
    assert second._loops[0]._forms["CC"].stats.cache_hits.total() == 1


def test_dask_keeps_calls_lazy():
    scaled, total, _ = closures(2)
    result = total(scaled(da.from_array(A, (1, 4)), 1.0))
    assert isinstance(result, da.Array)
    assert_same(pickle.loads(pickle.dumps(result)).compute(), (2 * (2 * A + 1)).sum(1))


def test_numbas_names_and_its_one_threading_layer():
    script = """
import ferrule.as_numba, numba
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc
try:
    from numba.np.ufunc import tbbpool
except ImportError:
    print(numba.threading_layer(), numba.config.THREADING_LAYER_PRIORITY)
print(isinstance(numba.vectorize(lambda a: a), DUFunc), GUFunc.__name__)
"""
    assert run_python("-c", script).splitlines() == ["workqueue ['workqueue']", "True GUFunc"]
