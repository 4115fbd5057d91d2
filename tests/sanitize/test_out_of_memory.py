"""Fails the module's allocations one at a time. Only the build of scripts/sanitize can."""

import copy
import ctypes
import itertools
import os

import numpy as np
import pytest
from support import assert_same, isolated, no_leaks, plain, run_on_stand_in

import ferrule
from ferrule import _core, algorithms, cuda, float64, njit, objmode, prange, typed, types
from ferrule.errors import TypingError
from ferrule.experimental import jitclass

scarcity = ctypes.CDLL(_core.__file__)
if not hasattr(scarcity, "stop_failing"):
    pytest.skip("run by `make sanitize`", allow_module_level=True)
scarcity.stop_failing.restype = ctypes.c_bool

pytestmark = pytest.mark.filterwarnings("ignore::ferrule.errors.NumbaPerformanceWarning")

# Calls that tell one place from another. Five reach from calloc, through a vector, to its user.
DEPTH = int(os.environ.get("FERRULE_SWEEP_DEPTH", "5"))


def sweep(arm, action, check):
    """Act until no allocation fails. Each failure is a MemoryError, or else does no harm."""
    raised = 0
    for turn in itertools.count(1):
        with no_leaks():
            arm(turn)
            try:
                results = [action()]
            except MemoryError:
                results = []
            finally:
                has_failed = scarcity.stop_failing()
            assert results or has_failed, "MemoryError, though no allocation failed"
            raised += not results
            while results:
                check(results.pop())
        if not has_failed:
            print(f"{turn - 1} allocations failed, and {raised} raised")
            return raised


def each_in_turn(turn):
    scarcity.fail_allocation(ctypes.c_int64(turn))


def each_place(_):
    scarcity.fail_at_new_place(DEPTH)


def equals(want):
    return lambda got: assert_same(got, want)


def arrays(a):
    b = np.zeros(len(a)) + a[::-1]
    a[1:] = a[:-1] + b[1:]
    return np.concatenate((a, b))[np.nonzero(a > 2)[0]], a[a > 1]


def lists(rows, words):
    made = [[x] * 3 for x in rows[0]]
    for row in rows:
        made.append(row[::-1] + row)
        row.insert(0, len(made))
    return made[1:], [word + "!" * len(word) for word in words]


def tables(seen, n):
    groups = {}
    for i in range(n):
        groups.setdefault(str(i % 13), []).append(i)
        seen.add(i)
    other = {i * 3 for i in range(n)}
    return sorted((seen & other) | (seen ^ other) - {1}), list(groups.copy().values())


@njit
def chained_error(a):
    try:
        raise KeyError(a + 1)
    except KeyError as error:
        raise ValueError("bad", a * 2) from error


def faults(a):
    kept = [a + 1]
    try:
        chained_error(a)
    except ValueError:
        kept.append(a - 1)
    finally:
        kept.append(a * 3)
    return kept


@njit
def multiples(a):
    for i in range(3):
        yield a * i


def generators(a):
    pair = [multiples(a + 1), multiples(a + 2)]
    return [next(pair[0]) + b for b in pair[1]]


@jitclass([("items", float64[:])])
class Box:
    def __init__(self, items):
        self.items = items + 1


def instances(a):
    boxes = [Box(a), Box(a * 2)]
    return boxes[0].items + boxes[1].items


def calls_back(a):
    with objmode(b="float64[:]", text="unicode_type"):
        b, text = a * 2, str(len(a))
    return b + 1, text


def in_threads(a):
    out = np.empty(8)
    for i in prange(8):
        out[i] = np.sort(a + i)[0]
    return out


def routines(a):
    columns = np.sort(a.reshape(-1, 2), axis=0)
    return columns, np.argsort(a), np.median(a), np.partition(a, 3)[3]


def sorted_text(words):
    return np.sort(words), np.argsort(words)


def sampling(a):
    np.random.seed(1)
    return np.random.choice(a, 3, replace=False), np.random.choice(a, 3, p=a / a.sum())


A = np.arange(6.0)
PROGRAMS = {
    arrays: [A],
    lists: [[[i, i + 1] for i in range(9)], ["a", "bc"]],
    tables: [{1, 50}, 30],
    faults: [A],
    generators: [A],
    instances: [A],
    calls_back: [A],
    in_threads: [np.arange(3000.0)],
    routines: [np.arange(3000.0)[::-1].copy()],
    sorted_text: [np.array(["pear", "fig", "apple"])],
    sampling: [A],
}
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda f: f.__name__)


def call(f):
    return f(*copy.deepcopy(PROGRAMS[plain(f)]))


def compiled(program):
    return njit(program, parallel=program is in_threads)


@each_program
def test_running(program):
    f = compiled(program)
    call(f)
    assert sweep(each_in_turn, lambda: call(f), equals(call(program)))


def test_running_into_an_exception():
    def message():
        with pytest.raises(ValueError, match="bad") as caught:
            chained_error(A)
        return caught.value.args, caught.value.__cause__.args

    assert sweep(each_in_turn, message, equals(message()))


def test_running_containers_and_generators_from_python():
    def use():
        items = typed.List(multiples(A))
        items.extend(items[:2])
        table = typed.Dict.empty(types.unicode_type, float64[::1])
        table.update((str(i), item) for i, item in enumerate(items))
        return list(table.copy().items())

    assert sweep(each_in_turn, use, equals(use()))


def test_running_a_generator_of_random_numbers():
    f = njit(lambda rng: rng.choice(100, 3, replace=False))
    want = plain(f)(np.random.default_rng(1))
    f(np.random.default_rng(1))
    assert sweep(each_in_turn, lambda: f(np.random.default_rng(1)), equals(want))


def test_running_a_radix_sort():
    keys = np.arange(50, dtype=np.int32)[::-1].copy()
    algorithms.radix_sort(keys)
    assert sweep(each_in_turn, lambda: algorithms.radix_sort(keys), equals(np.sort(keys)))


def reverse(a):
    tile = cuda.shared.array(8, float64)
    t = cuda.threadIdx.x
    tile[t] = a[t]
    cuda.cg.this_grid().sync()
    a[t] = tile[7 - t]


def launch(kernel, size=8):
    a = np.arange(float(size))
    kernel[1, 8](a)
    return a


def test_running_a_kernel():
    kernel = cuda.jit(reverse, debug=True)
    launch(kernel)
    assert sweep(each_in_turn, lambda: launch(kernel), equals(np.arange(8.0)[::-1]))

    def overrun():
        with pytest.raises(IndexError):
            launch(kernel, size=4)

    assert sweep(each_in_turn, overrun, equals(None))


def test_running_a_kernel_into_deadlock():
    @cuda.jit
    def spin(a):
        flag = cuda.shared.array(1, types.int32)
        flag[0] = 0
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass

    def hang():
        with pytest.raises(RuntimeError, match="deadlock"):
            launch(spin)

    hang()
    assert sweep(each_in_turn, hang, equals(None))


def shares(x):
    return x / x.sum()


def offloaded(f, device):
    return f(ferrule.to_device(A, device)).copy_to_host()


each_device = pytest.mark.parametrize("device", ["cuda:0", "opencl:0"])


@each_device
def test_running_on_a_device(device):
    f = ferrule.dpjit(shares)
    offloaded(f, device)
    assert sweep(each_in_turn, lambda: offloaded(f, device), equals(shares(A)))


def open_and_use(device):
    """For a fresh process. A depth of 1 fails each call of an allocator in the source once."""

    def use():
        return ferrule.dpjit(lambda x: x + 1)(ferrule.to_device(A, device)).size

    assert sweep(lambda _: scarcity.fail_at_new_place(1), use, equals(6))


@isolated
def test_opening_devices():
    open_and_use("opencl:0")
    open_and_use("cuda:0")


def test_opening_a_gpu(tmp_path):
    run_on_stand_in("import test_out_of_memory as t; t.open_and_use('cuda:0')", tmp_path)


def test_a_devices_refusal():
    def refuse():
        with pytest.raises(LookupError, match="opencl:99"):
            ferrule.to_device(A, "opencl:99")

    assert sweep(each_in_turn, refuse, equals(None))


def test_compiling_with_each_allocation_failing_in_turn():
    def add_one():
        return njit("i8(i8)")(lambda x: x + 1)(2)

    add_one()
    assert sweep(each_in_turn, add_one, equals(3))


@each_program
def test_compiling(program):
    """It is one dispatcher throughout, so no failure may be remembered."""
    f = compiled(program)
    sweep(each_place, lambda: call(f), equals(call(program)))


def test_compiling_with_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(ferrule.config, "CACHE_DIR", str(tmp_path / "new"))
    for _ in ("storing", "loading"):
        sweep(each_place, lambda: njit(lambda x: x + 1, cache=True)(2), equals(3))


def test_compiling_a_refused_function():
    def refuse():
        with pytest.raises(TypingError, match="no single type"):
            njit(lambda x: x if x else "none")(2)

    assert sweep(each_place, refuse, equals(None))


def test_compiling_for_inspection():
    f = njit(lambda a: (a + 1).sum())
    f(A)

    def inspect():
        return str(f.explain()), f.inspect_asm(), f.inspect_llvm()

    assert sweep(each_place, inspect, lambda texts: assert_same(all(texts), True))


def test_compiling_a_ufunc():
    def double():
        return ferrule.vectorize(["f8(f8)"])(lambda x: 2 * x)(A)

    assert sweep(each_place, double, equals(2 * A))


def test_compiling_a_kernel():
    kernel = cuda.jit(reverse, debug=True)
    assert sweep(each_place, lambda: launch(kernel), equals(np.arange(8.0)[::-1]))

    def ptx():
        return ".entry" in cuda.compile_ptx(reverse, (float64[::1],), lineinfo=True, cc=(7, 5))[0]

    assert sweep(each_place, ptx, equals(True))


@each_device
def test_compiling_for_a_device(device):
    assert sweep(each_place, lambda: offloaded(ferrule.dpjit(shares), device), equals(shares(A)))
