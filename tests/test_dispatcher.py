"""Decorators, signatures, settings, and the life of a compiled function."""

import collections
import copy
import gc
import inspect
import pickle
import sys
import threading
import traceback
import weakref

import numpy as np
import pytest
from support import function_from, run_python

import ferrule
from ferrule import TypingError, config, errors, float32, float64, int64, jit, njit, types


@njit
def double(x):
    """Twice x."""
    return 2 * x


def add(a, b):
    return a + b


def test_looks_like_the_function():
    assert (double.__name__, double.__doc__, double.__module__) == ("double", "Twice x.", __name__)
    assert double.__wrapped__ is double.py_func
    assert list(inspect.signature(double).parameters) == ["x"]
    assert jit(nopython=True, nogil=True)(add).targetoptions == {"nopython": True, "nogil": True}


def test_one_specialisation_for_each_list_of_types():
    f = njit(add)
    assert f.signatures == []
    assert [f(1, 2), f(1.5, 2), f(3, b=4), f(0.5, 1)] == [3, 3.5, 7, 1.5]
    assert f.signatures == [(int64, int64), (float64, int64)]
    assert f.nopython_signatures == [int64(int64, int64), float64(float64, int64)]


def test_parameters_of_every_kind():
    @njit
    def f(a, /, b=2, *rest, c, d=4):
        return a, b, rest, c, d

    for args, keywords in [((1,), {"c": 3}), ((1, 5, 6, 7.0), {"d": 0, "c": 1})]:
        assert f(*args, **keywords) == f.py_func(*args, **keywords)


@pytest.mark.parametrize(
    ("args", "keywords", "words"),
    [
        ((1,), {}, "missing required argument 'b'"),
        ((1, 2, 3), {}, "at most 2 positional"),
        ((1, 2), {"a": 1}, "multiple values for argument 'a'"),
        ((1, 2), {"c": 1}, "unexpected keyword argument 'c'"),
    ],
)
def test_call_that_does_not_fit(args, keywords, words):
    with pytest.raises(TypeError, match=rf"add\(\) .*{words}"):
        njit(add)(*args, **keywords)


@pytest.mark.parametrize("keywords", [{}, {"y": 1}])
def test_keyword_collector_is_refused(keywords):
    with pytest.raises(errors.UnsupportedError, match=r"\*\*"):
        njit(lambda x, **rest: x)(1, **keywords)


@pytest.mark.parametrize(
    "signature",
    ["f8(f8, f8)", "(f8, f8)", float64(float64, float64), (float64, float64), ["f8(f8, f8)"]],
)
def test_eager_signature_converts_arguments(signature):
    f = njit(signature)(add)
    assert f.signatures == [(float64, float64)]
    assert repr(f(np.int8(1), True)) == "2.0"
    with pytest.raises(TypeError, match=r"No matching definition .* complex128, int64"):
        f(1j, 1)
    with pytest.raises(RuntimeError, match="compilation disabled"):
        f.compile("i8(i8, i8)")
    assert len(f.signatures) == 1


def test_best_conversion_wins():
    f = njit(["f4(f4, f4)", "f8(f8, f8)", "i8(i8, i8)"])(add)
    assert repr(f(np.int8(1), np.int16(2))) == "3"
    assert f(0.1, np.float32(0)) == 0.1


def test_conversions_inside_tuples_and_optionals():
    f = njit("(Tuple((i1, f4)), optional(c16))")(lambda pair, z: (pair, z))
    assert f((300, 1), None) == ((44, 1.0), None)
    assert f((2.7, 0.1), 2) == ((2, float(np.float32(0.1))), 2 + 0j)
    with pytest.raises(ValueError, match="NaN"):
        f((np.nan, 0.0), None)


def test_declared_layout_and_writability_are_checked():
    loose, dense = (njit((typ,))(lambda a: a[1]) for typ in (float64[:], float64[::1]))
    assert loose(np.arange(4.0)) == 1.0 and loose(np.arange(4.0)[::2]) == 2.0
    for wrong in (np.arange(4.0)[::2], np.arange(4), np.frombuffer(bytes(16))):
        with pytest.raises(TypeError, match="No matching definition"):
            dense(wrong)


def test_omitted_stands_for_the_default_s_type():
    f = njit([(float64, types.Omitted(None)), (float64, float64)])(
        lambda x, scale=None: x if scale is None else x * scale
    )
    assert (f(2.0), f(2.0, 3)) == (2.0, 6.0)


def test_eager_function_may_call_itself():
    @njit("i8(i8)")
    def local(n):
        return 1 if n < 2 else n * local(n - 1)

    source = "@njit('i8(i8)')\ndef f(n): return 1 if n < 2 else n * f(n - 1)"
    assert local(5) == function_from(source, njit=njit)(5) == 120


@pytest.mark.parametrize(
    ("signature", "error", "words"),
    [
        ("f8(flaot64, f8)", TypingError, r"f8\(flaot64, f8\)\n     \^{7}\n.*float64"),
        ("f8(f8)", TypeError, "add.. takes 2"),
        ("f8", TypeError, "not a signature"),
        (3, TypeError, "not a signature"),
        ((float, float), TypeError, "expected a type"),
    ],
)
def test_bad_signature(signature, error, words):
    with pytest.raises(error, match=words):
        njit(signature)(add)


def test_compile_and_disable_compile():
    f = njit(add)
    assert f.compile((float32, float32))(1, 2) == 3.0
    f.disable_compile()
    assert repr(f(1, 2)) == "3.0"
    f.disable_compile(False)
    assert repr(f(1, 2)) == "3"


def test_recompile_reads_globals_again():
    f = njit(function_from("def f(x): return x + STEP", STEP=1))
    caller = njit(lambda x: f(x))
    assert f(1) == caller(1) == 2
    f.py_func.__globals__["STEP"] = 5
    assert f(1) == 2
    f.recompile()
    gc.collect()
    assert (f(1), caller(1)) == (6, 2)


def test_recompile_reads_the_options_again():
    f = njit(lambda a, b: a / b)
    assert f(1.0, 2.0) == 0.5
    f.targetoptions["error_model"] = "numpy"
    f.recompile()
    assert f(1.0, 0.0) == f(1, 0) == np.inf
    f.targetoptions = {"fastmath": {"arcp"}}
    f.recompile()
    assert "arcp" in f.inspect_llvm(f.signatures[0])
    with pytest.raises(ZeroDivisionError):
        f(1.0, 0.0)


@pytest.mark.parametrize(
    ("edit", "error"), [({"fastmat": True}, TypeError), ({"promotion": "numpy"}, ValueError)]
)
def test_recompile_refuses_a_bad_option_and_keeps_the_code(edit, error):
    f = njit(lambda x: x + 1)
    f(1)
    f.targetoptions.update(edit)
    with pytest.raises(error, match=next(iter(edit))):
        f.recompile()
    assert f(1) == 2


def test_failure_is_not_remembered():
    callee = njit(function_from("def f(x): return x + LATER"))
    caller = njit(lambda x: callee(x))
    with pytest.raises(errors.NumbaError, match="LATER"):
        caller(1)
    assert caller.signatures == callee.signatures == []
    callee.py_func.__globals__["LATER"] = 2
    assert caller(1) == 3


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"paralel": True}, TypeError, "did you mean 'parallel'"),
        ({"forceobj": True}, errors.UnsupportedError, "object mode"),
        ({"parallel": "yes"}, TypeError, "True or False"),
        ({"fastmath": {"quick"}}, ValueError, "quick"),
        ({"fastmath": "fast"}, TypeError, "set of flags"),
        ({"error_model": "c"}, ValueError, "error_model"),
        ({"inline": "often"}, ValueError, "inline"),
        ({"locals": {"x": float}}, TypeError, "expected a type"),
    ],
)
def test_bad_option(options, error, words):
    with pytest.raises(error, match=words):
        jit(**options)


def test_only_plain_functions_are_decorated():
    with pytest.raises(TypeError, match="compiled already"):
        njit(double)
    with pytest.raises(TypeError, match="only a Python function"):
        njit(len)


def test_fastmath_flags_reach_the_code():
    strict, loose = njit(add), njit(add, fastmath={"nnan", "nsz"})
    assert "fadd double" in strict._listing("llvm", "(f8, f8)")
    assert "fadd nnan nsz double" in loose._listing("llvm", "(f8, f8)")


def test_nogil_lets_other_threads_run():
    @njit
    def read(flags):
        return flags[0]

    @njit(nogil=True)
    def count_in_place(progress, n):
        for i in range(n):
            progress[i % progress.size] += 1

    progress = np.zeros(1000, np.int64)
    count_in_place(progress, 0)
    worker = threading.Thread(target=count_in_place, args=(progress, 100_000_000))
    seen = {read(progress)}
    worker.start()
    while worker.is_alive():
        seen.add(read(progress))
    assert seen - {0, 100_000}


def test_binds_as_a_method():
    class Vector(collections.namedtuple("Vector", "x y")):
        @njit
        def scaled(self, k):
            return self.x * k, self.y * k

    assert Vector(1, 2).scaled(3) == Vector.scaled(Vector(1, 2), 3) == (3, 6)


def test_pickles_by_name_or_by_its_function():
    assert pickle.loads(pickle.dumps(double)) is copy.deepcopy(double) is double
    clone = pickle.loads(pickle.dumps(njit("f8(f8, f8)", nogil=True)(add)))
    assert (repr(clone(1, 2)), clone.targetoptions["nogil"]) == ("3.0", True)


def test_dispatchers_in_cycles_are_freed():
    @njit
    def countdown(me, n):
        return 0 if n == 0 else 1 + me(me, n - 1)

    assert countdown(countdown, 3) == 3
    alive = weakref.ref(countdown)
    del countdown
    gc.collect()
    assert alive() is None


def test_calls_keep_no_references():
    f, value = njit(lambda x, *rest, scale=2.5: x), 1e300
    f(value, value, scale=value)
    before = sys.getrefcount(value), sys.getrefcount(f)
    for _ in range(50):
        f(value, value, scale=value)
        with pytest.raises(TypeError):
            f(value, value, x=value)
    gc.collect()
    assert (sys.getrefcount(value), sys.getrefcount(f)) == before


def test_threads_that_race_to_compile_share_one_specialisation():
    f, results = njit(add), []
    threads = [threading.Thread(target=lambda: results.append(f(1, 2))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (results, len(f.signatures)) == ([3] * 4, 1)


def test_traceback_ends_at_the_line_that_raised():
    @njit
    def divide(a, b):
        a += 1
        return a // b

    with pytest.raises(ZeroDivisionError) as caught:
        divide(1, 0)
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.line) == (__file__, "return a // b")
    assert last.name.endswith("divide")


def test_error_shows_the_place_and_the_callers():
    @njit
    def inner(x):
        return "é", add(x, x)

    with pytest.raises(TypingError) as caught:
        njit(lambda x: inner(x))(1)
    message, place, source, carets, caller, help = str(caught.value).splitlines()
    assert message.startswith("'add' is a plain Python function")
    assert place.endswith(f"--> {__file__}:{inner.py_func.__code__.co_firstlineno + 2}")
    assert source[carets.index("^") : carets.rindex("^") + 1] == "add(x, x)"
    assert caller.startswith("called from") and "<lambda>" in caller
    assert help == "help: decorate 'add' with @njit"


def test_error_without_source_text_gives_the_line():
    with pytest.raises(TypingError, match=r"--> <string>:2\n2 \| 'x' is int64\nhelp"):
        njit(function_from("def f(x):\n return add(x, x)", add=add))(1)


def test_thread_count():
    before = ferrule.get_num_threads()
    ferrule.set_num_threads(1)
    try:
        assert (ferrule.get_num_threads(), ferrule.get_thread_id()) == (1, 0)
        for bad in (0, config.NUM_THREADS + 1, 2**70):
            with pytest.raises(ValueError, match="between 1 and"):
                ferrule.set_num_threads(bad)
    finally:
        ferrule.set_num_threads(before)
    assert list(ferrule.prange(1, 6, 2)) == [1, 3, 5]


def test_boundscheck_setting_overrides_the_option(monkeypatch):
    monkeypatch.setattr(config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        njit(lambda a: a[2], boundscheck=False)(np.zeros(4)[:2])


def test_settings_come_from_the_environment():
    program = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    import ferrule
print(ferrule.config.NUMBA_NUM_THREADS, ferrule.get_num_threads(), ferrule.config.BOUNDSCHECK)
print(type(ferrule.njit("f8()")(lambda: 1)).__name__, *(str(w.message)[:25] for w in caught))
"""
    env = {"FERRULE_NUM_THREADS": "3", "NUMBA_NUM_THREADS": "5", "NUMBA_DISABLE_JIT": "1"}
    output = run_python("-c", program, env=env | {"FERRULE_BOUNDSCHECK": "yes"})
    assert output == "3 3 None\nfunction FERRULE_BOUNDSCHECK='yes'"


def test_plain_loop_needs_no_module_beyond_numpy_s():
    program = """
import sys, numpy
before = set(sys.modules)
import ferrule
@ferrule.njit
def total(a):
    s = 0.0
    for i in range(a.size):
        s += a[i]
    return s
assert total(numpy.ones(3)) == 3
print([m for m in set(sys.modules) - before if "prelude" in m or not m.startswith("ferrule")])
"""
    assert run_python("-c", program) == "[]"


def test_child_forked_while_another_thread_compiles_can_compile():
    program = """
import os, threading, time
from ferrule import njit
from ferrule.extending import overload

def stub(): ...

@overload(stub)
def typer():
    started.set()
    time.sleep(0.2)
    return lambda: 1

started = threading.Event()
threading.Thread(target=njit(lambda: stub())).start()
started.wait()
if os.fork() == 0:
    os._exit(njit(lambda: stub() + 6)())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python("-c", program) == "7"


def test_a_signature_freezes_globals_though_code_is_made_later():
    settings = type(sys)("settings")
    settings.scale, settings.table, offsets = 2, np.arange(3), np.zeros(1)
    f = njit("float64(int64)")(lambda i: settings.table[i] * settings.scale + offsets[0])
    settings.table[:] = offsets[:] = 7
    settings.scale = "changed"
    assert f(2) == 4.0
    assert njit(lambda: f(1))() == 2.0


def test_overloads_give_each_signature_and_its_entry_point():
    f = njit(lambda x: x + 1)
    assert f.overloads == {}
    f(1), f(1.0)
    assert list(f.overloads) == [(int64,), (float64,)]
    assert f.overloads[(int64,)].signature == int64(int64)
    assert repr(f.overloads[(float64,)].entry_point(1)) == "2.0"


def test_signatures_do_not_bind_callers_of_what_is_always_inlined():
    first = njit("int64(int64[::1])", inline="always")(lambda a: a[0] * 3)
    frozen = np.array([2.5])
    assert njit(lambda: first(frozen))() == 7.5
    assert len(first.signatures) == 1
    with pytest.raises(TypeError, match="No matching definition"):
        first(frozen)


def test_locals_do_not_narrow_what_is_always_inlined():
    @njit(inline="always", locals={"y": types.int8})
    def hundredfold(x):
        y = x * 100
        return y

    assert (hundredfold(3), njit(lambda: hundredfold(3))()) == (44, 300)


@pytest.mark.parametrize("option", [{"inline": "always"}, {"forceinline": True}, {}], ids=str)
def test_only_what_is_always_inlined_takes_its_callers_fastmath(option):
    undone = njit(**option)(lambda x, y: (x + y) - y)
    caller = njit(fastmath=True)(lambda x, y: undone(x, y))
    assert caller(1.0, 1e30) == (1.0 if "inline" in option else 0.0)
    assert undone(1.0, 1e30) == 0.0
