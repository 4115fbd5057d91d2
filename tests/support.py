"""Checks that use the undecorated function as the oracle, and ways to run code in a child."""

import contextlib
import copy
import ctypes
import functools
import gc
import math
import mmap
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

CHILD_TIMEOUT = 240

IS_SANITIZED = "ASAN_OPTIONS" in os.environ
measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="ASan holds on to freed memory")

# The child runs the test's body, then the leak check that a fixture does in the parent.
_RUN_ISOLATED = """
import runpy, signal, sys
import support

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
test = runpy.run_path(sys.argv[1])[sys.argv[2]]
with support.no_leaks():
    test.__wrapped__()
"""


def plain(f):
    return getattr(f, "py_func", f)


def assert_same(got, want, rtol=0.0):
    """Arrays agree in dtype, shape and value; scalars in kind and value. NaN equals NaN."""
    if isinstance(want, np.ndarray):
        assert isinstance(got, np.ndarray), f"{got!r} instead of {want!r}"
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if rtol:
            np.testing.assert_allclose(got, want, rtol=rtol)
        else:
            np.testing.assert_array_equal(got, want)
    elif isinstance(want, (tuple, list)):
        assert isinstance(got, tuple if isinstance(want, tuple) else list), f"{got!r}, {want!r}"
        assert len(got) == len(want), f"{got!r} instead of {want!r}"
        for item, wanted in zip(got, want, strict=True):
            assert_same(item, wanted, rtol)
    else:
        got, want = (v.item() if isinstance(v, np.generic) else v for v in (got, want))
        assert type(got) is type(want), f"{got!r} instead of {want!r}"
        assert _same_scalar(got, want, rtol), f"{got!r} instead of {want!r}"


def _same_scalar(got, want, rtol):
    if isinstance(want, complex):
        return abs(got - want) <= rtol * abs(want) or (
            _same_scalar(got.real, want.real, rtol) and _same_scalar(got.imag, want.imag, rtol)
        )
    if isinstance(want, float):
        return math.isclose(got, want, rel_tol=rtol) or (math.isnan(got) and math.isnan(want))
    return got == want


def check(f, *args, rtol=0.0):
    """The result, and the arguments afterwards, match the undecorated run.

    Both runs get deep copies, so a strided, read-only or unaligned array arrives as a plain one.
    """
    theirs, ours = copy.deepcopy(args), copy.deepcopy(args)
    want = plain(f)(*theirs)
    assert_same(f(*ours), want, rtol)
    assert_same(ours, theirs, rtol)


def check_raises(error, f, *args, match=None):
    """Both the compiled and the undecorated function raise `error`."""
    for version in (plain(f), f):
        with pytest.raises(error, match=match):
            version(*copy.deepcopy(args))


def function_from(source, name="f", **namespace):
    """Define the function `name` from text; it sees `np`, `math` and `namespace` as globals."""
    namespace = {"np": np, "math": math, **namespace}
    exec(textwrap.dedent(source), namespace)  # noqa: S102
    return namespace[name]


def before_a_closed_page(array):
    """Copy it to the end of a page, after which no read is allowed."""
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    end = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(end, mmap.PAGESIZE, 0) == 0
    moved = np.ndarray(array.shape, array.dtype, memory, mmap.PAGESIZE - array.nbytes)
    moved[...] = array
    return moved


@contextlib.contextmanager
def no_leaks():
    """Fail if compiled code owns more memory after the block than before it."""
    from ferrule._core import live_owners

    before = live_owners()
    yield
    if live_owners() > before:
        gc.collect()
    leaked = live_owners() - before
    assert leaked <= 0, f"{leaked} of the runtime's objects were never freed"


def run_python(*args, cwd=None, env=None):
    """Run a fresh interpreter on two threads, with `env` added, and return what it printed."""
    path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    with subprocess.Popen(
        [sys.executable, "-B", *args],
        cwd=cwd,
        env={**os.environ, "FERRULE_NUM_THREADS": "2", "PYTHONPATH": path, **(env or {})},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        try:
            out, err = child.communicate(timeout=CHILD_TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            pytest.fail(f"still running after {CHILD_TIMEOUT} s")
    if child.returncode < 0:
        pytest.fail(f"killed by {signal.Signals(-child.returncode).name}\n{out}\n{err}")
    if child.returncode:
        pytest.fail(f"{out}\n{err}")
    return out.strip()


def isolated(test):
    """Run a test that takes no fixtures in its own process, because it may crash or hang."""

    @functools.wraps(test)
    def launch():
        run_python("-c", _RUN_ISOLATED, test.__code__.co_filename, test.__name__)

    return launch


def run_on_stand_in(program, directory):
    """Run it in a child whose CUDA driver is the stand-in, which is built in `directory`."""
    from ferrule.cuda import _toolkit

    source, driver = Path(__file__).parent / "cuda/stand_in_driver.c", directory / "libcuda.so"
    headers = Path(_toolkit.find("include/cuda.h")).parent
    command = ["cc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-isystem", headers, source]
    subprocess.run([*command, "-o", driver], check=True)
    env = {"FERRULE_CUDA_DRIVER": str(driver), "FERRULE_CUDA_DEVICE": "gpu"}
    return run_python("-c", program, env=env)
