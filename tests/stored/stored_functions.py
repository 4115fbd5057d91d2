"""Writes the samples of pickles that are missing. From this folder: `python - < stored_functions.py`.

It runs from standard input so that what it defines is pickled by value, with no path in it.
"""

import pickle
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import stored_values

import ferrule.as_numba

# isort: split
import numba
from numba.core.typing import signature

from ferrule import cuda, extending, float64, njit, prange, types
from ferrule.experimental import jitclass, structref

GAIN = np.array([2.0, 3.0])


class Empty(Exception): ...


@extending.register_jitable
def twice(x):
    return 2 * x


def width(x): ...


@extending.overload(width)
def _(x):
    bits = x.bitwidth if isinstance(x, types.Number) else 0
    return lambda x: bits


@extending.intrinsic
def negate(typingctx, x):
    return signature(x, x), lambda context, builder, sig, args: builder.neg(args[0])


@njit("f8(f8[:])", parallel=True)
def total(a):
    if a.size == 0:
        raise Empty
    s = 0.0
    for i in prange(a.size):
        s += GAIN[1] * twice(a[i])
    return s + width(numba.int8(1))


@cuda.jit
def kernel(a):
    cuda.atomic.add(a, cuda.threadIdx.x, 1.0)


@ferrule.guvectorize("void(f8[:], f8[:])", "(n)->()")
def last(a, out):
    out[0] = a[-1]


@jitclass({"count": float64})
class Counter:
    def bump(self):
        self.count += 1
        return self.count


@structref.register
class PairType(types.StructRef): ...


class Pair(structref.StructRefProxy): ...


structref.define_proxy(Pair, PairType, ["a", "b"])

counter = Counter()
counter.count = 4
functions = {
    "total": total,
    "negated": njit(lambda n: negate(n)),
    "offloaded": ferrule.dpjit(lambda a: (a + 1).sum()),
    "kernel": kernel,
    "callback": ferrule.cfunc("f8(f8)")(lambda x: x + 1),
    "add": ferrule.vectorize(["f8(f8, f8)"], identity=0)(lambda x, y: x + y),
    "on_cuda": ferrule.vectorize(["f8(f8)"], target="cuda")(lambda x: -x),
    "last": last,
    "shift": ferrule.stencil(lambda a: a[1], cval=7.0),
    "paired": njit(lambda x: Pair(x, 2).a),
    "struct_type": njit(lambda typ=PairType([("a", float64)]): 1),  # noqa: B008
}
# cloudpickle puts a class's bytecode where Ferrule cannot check its Python first.
samples = {
    "values": lambda: pickle.dumps(stored_values.make()),
    "functions-{}.{}": lambda: pickle.dumps(functions),
    "instance-{}.{}": lambda: cloudpickle.dumps(counter),
}
for name, dump in samples.items():
    file = Path("format1", name.format(*sys.version_info) + ".pickle")
    if not file.exists():
        file.write_bytes(dump())
