"""What can be an operator, from Python and in compiled code, and when it is compiled again."""

import re

import numpy as np
import pytest
from support import assert_same, check, function_from

import ferrule
from ferrule import _algorithms, algorithms, njit
from ferrule.algorithms import gather, reduce, scan

A = np.arange(1, 50)


def double(x):
    return 2 * x


def add_by_doubling(x, y):
    return double(x + y) // 2


def test_a_lambda_in_a_loop_is_compiled_once():
    before = len(_algorithms._map.signatures), len(_algorithms._reduce.signatures)
    table = np.zeros(50)
    for k in range(3):
        table += 1
        assert_same(algorithms.map(lambda x: table[x] + k, A), table[A] + k)  # noqa: B023
        assert reduce(lambda x, y: x + y, A, 0) == A.sum()
    after = len(_algorithms._map.signatures), len(_algorithms._reduce.signatures)
    assert after == (before[0] + 1, before[1] + 1)


def test_changed_globals_and_variables_are_seen():
    f = function_from("def f(x): return table[x] * k", table=np.ones(50), k=0.0)
    assert not np.signbit(algorithms.map(f, A)).any()
    f.__globals__["k"] = -0.0
    assert np.signbit(algorithms.map(f, A)).all()
    f.__globals__["table"][:] = -1
    assert not np.signbit(algorithms.map(f, A)).any()
    for modulus in (7, 11):
        assert reduce(lambda x, y: (x + y) % modulus, A, 0) == A.sum() % modulus


@pytest.mark.parametrize("op", [add_by_doubling, njit(lambda x, y: x + y), np.add])
def test_kinds_of_operator(op):
    assert reduce(op, A, 0) == A.sum()
    assert njit(lambda a: reduce(op, a, 0))(A) == A.sum()


def test_lambdas_in_compiled_code_capture_variables():
    @njit
    def f(a, modulus):
        def wrapped(x):
            return x % modulus

        total = 0
        for k in range(1, 3):
            moved = gather(a, lambda i, k=k: (i + k) % len(a))
            total += ferrule.algorithms.reduce(lambda x, y: wrapped(x + y), moved * moved, 0)
        chosen = algorithms.filter(a=a, pred=wrapped)
        return total, scan(lambda x, y: (x * y) % modulus, chosen, 1, reverse=True)

    check(f, A, 13)


def test_primitives_fuse_with_their_neighbours_and_use_threads():
    @njit
    def f(a, b):
        return reduce(lambda x, y: x + y, algorithms.map(lambda x, y: x * y, a + 1, b), 0)

    assert f(A, A) == (A + 1) @ A
    assert "allocate" not in f._listing("fused")
    assert "fr_rt_parallel" in f._listing("scalar")


def test_an_operator_may_raise():
    with pytest.raises(ZeroDivisionError):
        algorithms.map(lambda x: 1 // (x - 5), A)


def test_what_an_operator_cannot_do():
    @njit
    def counts(a):
        calls = 0

        def f(x):
            nonlocal calls
            calls += 1
            return x

        return algorithms.map(f, a), calls

    with pytest.raises(ferrule.TypingError, match="cannot change 'calls'"):
        counts(A)
    table = np.zeros(50)

    def writes(x):
        table[x] = 1
        return x

    with pytest.raises(ferrule.TypingError, match="cannot store into readonly"):
        algorithms.map(writes, A)
    with pytest.raises(ferrule.TypingError, match="capture only numbers and functions"):
        njit(lambda a: reduce(lambda i, j: i if a[i] > a[j] else j, a, 0))(A)


def test_primitives_in_dpjit():
    @ferrule.dpjit
    def f(a, modulus):
        odd = algorithms.filter(lambda x: x % 2, a * 3)
        return reduce(lambda x, y: (x + y) % modulus, gather(odd, lambda i: i // 2), 0)

    assert f(ferrule.to_device(A, "cuda:0"), 101) == np.repeat(A[::2] * 3, 2)[:25].sum() % 101
    f._offloaded.clear()


@pytest.mark.parametrize(
    "call",
    [
        lambda: algorithms.partition(abs, A[None]),
        lambda: algorithms.map(3, A),
        lambda: algorithms.map(lambda x: x.absent, A),
        lambda k=1: algorithms.map(lambda x, y: x + k, A),
        lambda: reduce(lambda x: x, A, 0),
        lambda: scan(lambda x, y: x[y], A, 0),
        lambda: algorithms.map(max, A, ferrule.to_device(A, "cuda:0")),
    ],
)
def test_an_error_from_python_points_at_the_users_code(call):
    with pytest.raises(ferrule.TypingError) as raised:
        call()
    places = re.findall(r"(\w+\.py):(\d+)", str(raised.value))
    assert set(places) == {("test_operators.py", str(call.__code__.co_firstlineno))}
