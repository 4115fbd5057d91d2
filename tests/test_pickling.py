"""Compiled functions in pickles, loaded by a process that has never seen their source."""

import gc
import pickle
import sys
import threading
import weakref

import cloudpickle
import pytest
from support import function_from, run_python

from ferrule import njit
from ferrule._pickles import parcels

SENDER = """
import collections, operator, pickle, sys
import cloudpickle
import numpy as np
import ferrule
from ferrule import cuda, dpjit, njit, types
from ferrule.cuda import threadIdx
from ferrule.extending import overload, overload_method, register_jitable

GAIN, TABLE = 3, np.array([1.0, 2.0, 4.0])
Point = collections.namedtuple("Point", "x y")

@njit
def uses_globals(i):
    "A docstring."
    return Point(GAIN * TABLE[i], np.sqrt(TABLE[i])).x

def adder(k):
    return njit(lambda x, y=10, *, z=100: x + y + z + k)

@njit
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

@njit
def is_even(n):
    return True if n == 0 else is_odd(n - 1)

@njit
def is_odd(n):
    return False if n == 0 else is_even(n - 1)

def make_fibonacci():
    @njit("i8(i8)")
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
    return fibonacci

@njit("f8(f8)")
def as_float(x):
    return x

@njit("f8(i8)")
def calls_fixed(n):
    return as_float(n) * 2**62

declared = njit(lambda x: x + 0.5)
declared.compile("i8(i8)")

@njit(error_model="numpy", locals={"y": ferrule.float32}, fastmath={"nsz"})
def with_options(x):
    y = 0.1
    return y, 1.0 / x

@register_jitable(error_model="numpy")
def inverse(x):
    return 1.0 / x

def width(x): ...

@overload(width)
def _(x):
    bits = x.bitwidth
    return lambda x: bits + deeper(x)

def deeper(x): ...

@overload(deeper)
def _(x):
    return lambda x: 1

@overload(np.shares_memory)
def _(a, b):
    return lambda a, b: 7

@overload_method(types.Array, "second")
def _(a):
    return lambda a: a[1]

def unrelated(): ...

@overload(unrelated)
def _(file=sys.stdin): ...

@njit
def extended(a):
    return inverse(0.0), width(a[0]), a.second(), np.shares_memory(a, a)

@njit(parallel=True)
def total(a):
    s = 0.0
    for i in ferrule.prange(a.size):
        s += a[i]
    return s

@cuda.jit(device=True)
def twice(x):
    return 2 * x

@cuda.jit("void(f8[:])")
def kernel(out):
    out[cuda.grid(1)] = twice(threadIdx.x) + GAIN

@ferrule.cfunc("f8(f8)")
def callback(x):
    return GAIN * x

@ferrule.extending.intrinsic
def negate(typingctx, x):
    return x(x), lambda context, builder, sig, args: builder.neg(args[0])

@njit("f8(i8)")
def foreign(n):
    return callback(negate(n))

offloaded = dpjit(lambda a: (a * GAIN).sum())
made = {}
exec("def f(x): return x - 1", made)
functions = dict(
    callback=callback,
    closure=adder(1), other_closure=adder(2), fibonacci=make_fibonacci(), from_text=njit(made["f"]),
    **{name: value for name, value in globals().items() if ferrule.extending.is_jitted(value)},
)
with open("functions", "wb") as file:
    pickle.dump([module.dumps(functions) for module in (pickle, cloudpickle)], file)
"""

RECEIVER = """
import gc, pickle
import numpy as np
import pytest
import ferrule

standard, cloud = pickle.load(open("functions", "rb"))
globals().update(pickle.loads(standard))
a = np.arange(4.0)
assert uses_globals(2) == 12.0
assert (uses_globals.__name__, uses_globals.__doc__) == ("uses_globals", "A docstring.")
assert (closure(0), other_closure(0, 0, z=0), from_text(1)) == (111, 2, 0)
assert (factorial(5), fibonacci(10), is_even(7), is_odd(7)) == (120, 55, False, True)
assert fibonacci.__qualname__ == "make_fibonacci.<locals>.fibonacci"
assert repr(as_float(1)) == "1.0" and as_float.signatures == [(ferrule.float64,)]
assert calls_fixed(4) == 2.0**64
with pytest.raises(TypeError, match="No matching definition"):
    as_float(a)
assert (declared(1), declared(1.0)) == (1, 1.5)
assert with_options(0.0) == (float(np.float32(0.1)), np.inf)
assert extended(a) == (np.inf, 65, 1.0, 7)
assert (foreign(2), callback.ctypes(2.0)) == (-6.0, 6.0)
assert total(a) == 6.0 and total.targetoptions["parallel"]
assert offloaded(ferrule.to_device(a, "cpu")) == 18.0
kernel[1, 4](a)
assert a.tolist() == [3, 5, 7, 9] and kernel.specialized

# As between two tasks: nothing of the program's holds the function.
del factorial, is_even, is_odd
gc.collect()
again = pickle.loads(cloud)
assert again["factorial"].signatures == [(ferrule.int64,)] and again["kernel"] is kernel
"""


def test_functions_of_a_script_run_in_another_process(tmp_path):
    run_python("-c", SENDER, cwd=tmp_path, env={"FERRULE_ENABLE_CUDASIM": "1"})
    run_python("-c", RECEIVER, cwd=tmp_path, env={"FERRULE_ENABLE_CUDASIM": "1"})


def test_code_written_for_numba_gets_ferrule_where_it_is_loaded(tmp_path):
    (tmp_path / "library.py").write_text("import numba\n@numba.njit\ndef f(x): return x + 1")
    sender = """if True:
        import ferrule.as_numba, numba, pickle, library
        g = numba.njit(lambda n: numba.core.types.int8(n) + len(numba.prange(3)))
        pickle.dump([pickle.dumps(each) for each in (library.f, g)], open("functions", "wb"))
    """
    start = "import pickle; f, g = pickle.load(open('functions', 'rb'))\n"
    run_python("-c", sender, cwd=tmp_path)
    receiver = "f, g = map(pickle.loads, (f, g)); print(type(f).__module__, f(1), g(257))"
    assert run_python("-c", start + receiver, cwd=tmp_path) == "ferrule.dispatcher 2 4"

    with_numba = """if True:
        import numba
        try:
            pickle.loads(f)
        except pickle.UnpicklingError as error:
            print(pickle.loads(g)(257), error)
    """
    printed = run_python("-c", start + with_numba, cwd=tmp_path)
    assert printed.startswith("4 in this process, library.f is Numba's")


POOLS = """
import collections, enum, multiprocessing, pickle
import cloudpickle
from ferrule import njit

Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED GREEN")
class Refused(Exception): ...

@njit
def f(colour):
    if colour == Colour.GREEN:
        raise Refused("green")
    return Point(1, 2)

def run(pickled):
    function, colour = pickle.loads(pickled)
    try:
        return cloudpickle.dumps(function(colour))
    except Exception as error:
        return cloudpickle.dumps(error)

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        results = [pool.apply(f, [Colour.RED])]
        try:
            pool.apply(f, [Colour.GREEN])
        except Refused as error:
            results.append(error)
        tasks = [cloudpickle.dumps((f, colour)) for colour in Colour]
        results += map(pickle.loads, pool.map(run, tasks))
    print([type(result) for result in results] == [Point, Refused] * 2)
"""


def test_a_script_s_classes_are_those_of_its_arguments_and_results(tmp_path):
    (tmp_path / "main.py").write_text(POOLS)
    assert run_python("main.py", cwd=tmp_path) == "True"


def elsewhere(pickled):
    """Load as a process would that did not write the pickle."""
    for digest, value in list(parcels._known.items()):
        if "_arrived_as" not in vars(value):
            del parcels._known[digest]
    return pickle.loads(pickled)


@njit
def importable(x):
    return x + 1


def test_a_function_comes_back_to_its_own_process_as_itself():
    f, g = (njit(lambda x: x) for _ in range(2))
    assert pickle.loads(pickle.dumps([f, g, importable])) == [f, g, importable]


def test_calling_a_function_does_not_change_its_pickle():
    f = njit(lambda x: importable(x))
    before = pickle.dumps(f)
    assert (f(1), f(1.5)) == (2, 2.5)
    assert pickle.dumps(f) == before


def test_a_changed_global_gives_the_receiver_a_new_function():
    f = njit(function_from("def f(x): return GAIN * x", GAIN=2))
    first = elsewhere(pickle.dumps(f))
    assert first is not f and first(7) == 14
    assert elsewhere(pickle.dumps(f)) is first
    f.py_func.__globals__["GAIN"] = 3
    assert (elsewhere(pickle.dumps(f))(7), first(7)) == (21, 14)


def test_a_copy_is_passed_on_as_it_came_until_it_changes():
    pickled = pickle.dumps(njit(lambda x: x))
    copy = elsewhere(pickled)
    assert copy(1.5) == 1.5 and pickle.dumps(copy) == pickled
    copy.disable_compile()
    assert pickle.dumps(copy) != pickled


def test_threads_that_load_one_pickle_share_one_function():
    pickled, loaded = pickle.dumps(njit(lambda x: x)), []
    gc.collect()
    threads = [
        threading.Thread(target=lambda: loaded.append(pickle.loads(pickled))) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(loaded) == 8 and len(set(loaded)) == 1


def test_only_recent_functions_are_kept(monkeypatch):
    monkeypatch.setattr(parcels, "_MOST_KEPT", 2)
    monkeypatch.setattr(parcels, "_recent", type(parcels._recent)())
    copies = [weakref.ref(elsewhere(pickle.dumps(njit(lambda: 0)))) for _ in range(3)]
    gc.collect()
    assert [copy() is not None for copy in copies] == [False, True, True]


def test_a_module_that_cloudpickle_sends_by_value_is_not_named():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    try:
        copy = elsewhere(pickle.dumps(importable))
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[__name__])
    assert copy is not importable and copy(1) == 2


def test_another_format_or_python_is_refused():
    rebuild, (version, name, is_numba, _, *rest) = njit(lambda: 0).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match="format 2, and this Ferrule reads format 1"):
        rebuild(2, "fields", "of", "another", "kind", "and", "number")
    with pytest.raises(pickle.UnpicklingError, match="Python 3.1's bytecode"):
        rebuild(version, name, is_numba, "3.1", *rest)
    with pytest.raises(pickle.UnpicklingError, match="math.gone does not exist"):
        parcels.find(False, "math", "gone")


def test_what_cannot_be_pickled_is_blamed():
    f = njit(function_from("def f(): return lock", lock=threading.Lock()))
    with pytest.raises(pickle.PicklingError, match=r"f\(\) refers to .*lock"):
        pickle.dumps(f)
