"""Random kernels against a model in which each thread is a Python generator."""

import itertools
import math
import random
import re

import numpy as np
import pytest
from on_cpu import ON_CPU
from support import function_from

from ferrule import cuda, int64

pytestmark = ON_CPU
ALL = 0xFFFFFFFF
HEAD = """\
def kernel(data, out, total, n):
    x, y, b = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.x
    size = cuda.blockDim.x * cuda.blockDim.y
    t = y * cuda.blockDim.x + x
    i = b * size + t
    s = cuda.shared.array(128, int64)
    p, q, u = data[i], t + 1, n + b
    s[t] = p
"""
UNIFORM = ["u", "n", "b", "data[b]", "3"]
VARYING = ["p", "q", "t", "x", "y", "i", "data[i]"]


class Writer:
    """Barriers come in pairs, with writes outside a pair and reads inside, so nothing races."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.divergence = self.random.choice([0, 0.1, 0.5])
        self.loops = itertools.count()

    def value(self, names):
        pick = self.random.choice
        return f"({pick(names)} {pick('+-*^')} {pick(names)}) % {pick([5, 64, 1009])}"

    def condition(self, names):
        pick = self.random.choice
        if names is not UNIFORM and self.random.random() < 0.5:
            comparison = pick(["<", "<=", ">", ">=", "==", "!="])
            return f"{pick(['x', 't', 'i', 'n - x'])} {comparison} {pick(UNIFORM)} + {pick([0, 9])}"
        return f"{self.value(names)} % 3 {pick(['==', '!='])} 0"

    def synchronising(self):
        pick, barrier = self.random.choice, "WAIT(syncthreads)"
        value, condition = self.value(VARYING), self.condition(VARYING)
        return pick(
            [
                [f"s[t] = {value}", barrier, f"p += s[(t + {pick(UNIFORM)}) % size]", barrier],
                [barrier, "u = s[0] % 7", barrier],
                [f"u = WAIT(syncthreads_{pick(['count', 'and', 'or'])}, {condition}) + 0", barrier],
                [f"q = WAIT(shfl_{pick(['up', 'down', 'xor'])}_sync, ALL, p, {pick([1, 5])})"],
                [f"p += WAIT(ballot_sync, ALL, {condition}) % 1009"],
            ]
        )

    def simple(self):
        value = self.value(VARYING + UNIFORM)
        return self.random.choice(
            [
                f"p = {value}",
                f"p, q = q, {value}",
                f"u = {self.value(UNIFORM)}",
                f"out[i] += {value}",
                f"out[i] += {value}",
                f"cuda.atomic.add(total, 0, {value})",
            ]
        )

    def nested(self, depth, in_loop, may_sync):
        varies = self.random.random() < (self.divergence if may_sync else 0.6)
        names, kind = VARYING if varies else UNIFORM, self.random.randrange(5)
        if kind == 0:
            way = self.random.choice(["return", "break", "continue"]) if in_loop else "return"
            names = VARYING if way == "return" else names
            before = self.random.choice(["pass", self.simple()])
            return [f"if {self.condition(names)}:", f"    {before}", f"    {way}"]
        body = self.block(depth + 1, in_loop or kind > 2, may_sync)
        if kind > 2:
            k, count = f"k{next(self.loops)}", "3" if kind == 3 else f"{self.value(names)} % 3"
            count += self.random.choice(["", " + 1"])
            return [f"for {k} in range({count}):", f"    q += data[i + {k}]", *body]
        otherwise = ["else:", *self.block(depth + 1, in_loop, may_sync)] if kind == 2 else []
        return [f"if {self.condition(names)}:", *body, *otherwise]

    def block(self, depth=0, in_loop=False, may_sync=True):
        lines = []
        for _ in range(self.random.randint(1, 2) if depth else 4):
            draw = self.random.random()
            if draw < 0.55 and depth < 3:
                lines += self.nested(depth, in_loop, may_sync and self.random.random() < 0.7)
            elif draw < 0.8 and may_sync:
                lines += self.synchronising()
            else:
                lines.append(self.simple())
        return ["    " + line for line in lines]

    def source(self):
        guard = [f"    if {self.condition(VARYING)}:", "        return"]
        lines = [*self.block(), "    out[i] += p + 3 * q + 7 * u\n"]
        if self.random.random() < 0.4:
            lines = ["    WAIT(syncthreads)"] * 2 + guard + ["    WAIT(syncthreads)"] * 2 + lines
        return HEAD + "\n".join(lines)


def define(source, **names):
    return function_from(source, "kernel", int64=int64, ALL=ALL, **names)


class Thread:
    """What `cuda` means to one thread of the model."""

    def __init__(self, x, y, block, shape, memory):
        space = type("Space", (), {})
        self.threadIdx, self.blockIdx, self.blockDim = space(), space(), space()
        self.threadIdx.x, self.threadIdx.y, self.blockIdx.x = x, y, block
        self.blockDim.x, self.blockDim.y = shape
        self.shared = self.atomic = self
        self.array = lambda *_: memory

    def add(self, array, index, value):
        array[index] += value


def warp_results(name, lanes):
    """`lanes` maps each live lane to its operands."""
    if name == "ballot_sync":
        return dict.fromkeys(lanes, sum(bool(vote) << lane for lane, (_, vote) in lanes.items()))
    source = {"shfl_up_sync": int.__sub__, "shfl_down_sync": int.__add__}.get(name, int.__xor__)
    return {lane: lanes.get(source(lane, sent[2]), sent)[1] for lane, sent in lanes.items()}


def releases(waiting):
    """Give the result of each thread that can go on."""
    if all(name.startswith("syncthreads") for name, *_ in waiting.values()):
        votes = [bool(operands[0]) for _, *operands in waiting.values() if operands]
        tally = {"count": sum(votes), "and": int(all(votes)), "or": int(any(votes))}
        return {t: tally.get(name.partition("_")[2]) for t, (name, *_) in waiting.items()}
    results = {}
    for warp, members in itertools.groupby(sorted(waiting), lambda t: t // 32):
        lanes = {t % 32: waiting[t] for t in members}
        (name, *others) = {operation[0] for operation in lanes.values()}
        if not others and not name.startswith("syncthreads"):
            got = warp_results(name, {lane: sent[1:] for lane, sent in lanes.items()})
            results |= {warp * 32 + lane: result for lane, result in got.items()}
    return results


def run_model(source, blocks, shape, *args):
    """Say whether it ended without a deadlock."""
    source = re.sub(r"WAIT\((\w+)(.*)\)", r"wait('\1'\2)", source)
    source = re.sub(r"wait\((.*)\)", r"(yield [\1])", source) + "    yield from ()\n"
    kernel = define(source.replace("kernel(", "kernel(cuda, "))
    for block in range(blocks):
        memory, places = [0] * 128, itertools.product(range(shape[1]), range(shape[0]))
        threads = [kernel(Thread(x, y, block, shape, memory), *args) for y, x in places]
        waiting, results = {}, dict.fromkeys(range(len(threads)))
        while results:
            for t, result in results.items():
                try:
                    waiting[t] = threads[t].send(result)
                except StopIteration:
                    waiting.pop(t, None)
            results = releases(waiting)
        if waiting:
            return False
    return True


@pytest.mark.parametrize("seed", range(64))
def test_random_kernel(seed):
    source = Writer(seed).source()
    real = define(re.sub(r"WAIT\((\w+)(, )?", r"cuda.\1(", source), cuda=cuda)
    kernel = cuda.jit(real, debug=seed % 8 == 0)
    for blocks, shape, n in [(3, (40, 1), 17), (2, (9, 5), 4), (2, (1, 1), 0)]:
        count = blocks * math.prod(shape)
        data = np.random.default_rng(seed).integers(0, 100, count + 4)
        out, total, expected = np.zeros(count, int), np.zeros(1, int), ([0] * count, [0])
        if run_model(source, blocks, shape, data.tolist(), *expected, n):
            kernel[blocks, shape](data, out, total, n)
            assert (out.tolist(), total.tolist()) == expected, source
        else:
            with pytest.raises(RuntimeError, match="deadlock"):
                kernel[blocks, shape](data, out, total, n)
