"""Absurd sizes, forks and the compiler's own faults leave the process sound."""

import os
import platform
import resource
import threading

import numpy as np
import pytest
from support import IS_SANITIZED, check, function_from, isolated, measures_memory

from ferrule import errors, njit, prange, typed
from ferrule.extending import intrinsic

SIZED = [
    *("np.empty(n)", "np.zeros((n, n))", "np.ones((3, n), np.int8)", "np.full((n, 2), 1j)"),
    *("np.zeros_like(a, shape=(n, 2))", "np.eye(n)", "np.arange(n)", "np.linspace(0, 1, n)"),
    *("np.repeat(a, n)", "np.tile(a, n)", "np.pad(a, n)", "np.fft.fftfreq(n)"),
    *("np.broadcast_to(a, (n, 4)) + 1", "np.bincount(np.array([n]))", "np.random.rand(n, 2)"),
    *("np.array_split(a, n)", "[0.0] * n", "list(range(n))", "[1, *range(n)]", "'abc' * n"),
    *("'a'.ljust(n)", "typed.List(range(n))"),
]


@measures_memory
@isolated
def test_absurd_and_negative_sizes_raise():
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    arms = "".join(f"    if k == {k}: return len({made})\n" for k, made in enumerate(SIZED))
    source, a = f"def f(k, a, n):\n{arms}    return 0", np.ones(4)
    # An array that is only measured would never be made.
    opaque_len = njit(lambda made: len(made), inline="never")
    plain, f = (
        function_from(source, typed=typed),
        njit(function_from(source, typed=typed, len=opaque_len)),
    )
    for k, made in enumerate(SIZED):
        assert f(k, a, 3) == plain(k, a, 3), made
        for n in (2**50, 2**61, 2**62 + 1):
            with pytest.raises((MemoryError, ValueError, OverflowError)):
                f(k, a, n)
        try:
            want = plain(k, a, -3)
        except ValueError:
            with pytest.raises(ValueError):
                f(k, a, -3)
        else:
            assert f(k, a, -3) == want, made
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 2 << 20  # KiB


@isolated
def test_a_child_works_whatever_other_threads_were_doing():
    def total(n):
        result = 0
        for i in prange(n):
            result += np.arange(i % 5).sum()
        return result

    def compile_one():
        assert njit(lambda x: np.sqrt(x))(4.0) == 2.0

    def repeat(work):
        while not is_over.is_set():
            work()

    shared, is_over = njit(parallel=True)(total), threading.Event()
    check(shared, 100)
    works = compile_one, lambda: shared(50_000)
    threads = [threading.Thread(target=repeat, args=(work,)) for work in works]
    for thread in threads:
        thread.start()
    statuses = []
    for _ in range(8):
        if (child := os.fork()) == 0:
            os._exit((shared(100), njit(total)(10)) != (total(100), total(10)))
        statuses.append(os.waitpid(child, 0)[1])
    is_over.set()
    for thread in threads:
        thread.join()
    assert statuses == [0] * 8


@pytest.mark.skipif(IS_SANITIZED, reason="what LLVM was making is abandoned, and leaks")
@isolated
def test_a_fatal_error_of_llvm_says_what_to_report():
    ir = pytest.importorskip("llvmlite.ir")
    is_x86 = platform.machine() == "x86_64"
    name = "llvm.aarch64.crc32w" if is_x86 else "llvm.x86.sse42.crc32.32.32"

    @intrinsic
    def of_another_processor(typingctx, x):
        def codegen(context, builder, sig, args):
            typ = ir.FunctionType(args[0].type, [args[0].type] * 2)
            return builder.call(ir.Function(builder.module, typ, name), [args[0]] * 2)

        return x(x), codegen

    @njit
    def checksum(x):
        return of_another_processor(x)

    for _ in range(2):
        with pytest.raises(errors.InternalError, match="internal compiler error") as caught:
            checksum(np.int32(1))
        for words in (name, __file__, "please report", "ferrule info"):
            assert words in str(caught.value)
    assert njit(lambda x: x + 1)(1) == 2
