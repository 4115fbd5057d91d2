"""Compiled functions on a real cluster, whose workers are processes on this machine."""

import ast
import importlib.util
from pathlib import Path

import pytest
from support import run_python

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs Dask")

EXAMPLE = Path(__file__).parent.parent / "examples" / "cluster.py"

# Given as `python -c`, it has no file for the workers to import, so they start with nothing.
PROGRAM = """
import ferrule.as_numba

import runpy, sys
import dask.array as da
import numba
import numpy as np

example = sys.argv[1]

def count_compilations():
    import collections
    from ferrule._compiler.template import Template

    def instantiate(self, params, result, original=Template.instantiate):
        if self.function.__module__ == "__main__":
            Template.counts[self.function.__name__, params] += 1
        return original(self, params, result)

    Template.counts, Template.instantiate = collections.Counter(), instantiate

def compilations():
    # The most for any types: Dask's blocks are read-only or not, as they were last sent.
    counts = sys.modules["ferrule._compiler.template"].Template.counts
    return {name: count for (name, _), count in reversed(counts.most_common())}

@numba.njit(parallel=True)
def scale(block):
    out = np.empty_like(block)
    for i in numba.prange(block.size):
        out[i] = GAIN * block[i]
    return out

with runpy.run_path(example)["connect"](None) as client:
    import library

    client.run(count_compilations)
    a = np.arange(400.0)
    for GAIN in (2, 2, 3):
        blocks = da.from_array(a, chunks=10).map_blocks(scale, meta=a[:0])
        assert (blocks.map_blocks(library.negate, meta=a[:0]).compute() == -GAIN * a).all()
        for worker in client.nthreads():
            assert client.submit(scale, a[:2], workers=[worker], pure=False).result()[1] == GAIN
        print(list(client.run(compilations).values()))

    sys.argv[1:] = [client.scheduler.address]
    runpy.run_path(example, run_name="__main__")
    print(list(client.run(compilations).values()))
"""


def test_each_worker_compiles_a_function_once(tmp_path):
    (tmp_path / "library.py").write_text("import numba\n@numba.njit\ndef negate(a): return -a")
    env = {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    first, same, changed, result, last = run_python(
        "-c", PROGRAM, str(EXAMPLE), cwd=tmp_path, env=env
    ).splitlines()
    assert first == same == str([{"scale": 1}] * 2)
    assert changed == str([{"scale": 2}] * 2)
    assert result == "39% of the rates from 3 to 4 are chaotic"
    for name in ("orbit", "lyapunov_exponent"):
        assert max(counts.get(name, 0) for counts in ast.literal_eval(last)) == 1
