"""The shape of the compiled code: how many loops, and what is left inside and around them."""

import re

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

VECTOR = np.linspace(1.0, 2.0, 37)
MATRIX = np.linspace(1.0, 2.0, 35).reshape(5, 7)
INTEGERS = np.arange(37)
ARGUMENTS = {
    "a": VECTOR,
    "b": VECTOR + 1,
    "c": VECTOR + 2,
    "m": MATRIX,
    "p": MATRIX + 1,
    "k": INTEGERS,
    "n": 5,
}


def compiled(parameters, body, **options):
    """Compile a function of the named ARGUMENTS, having checked its result."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    f = njit(**options)(function_from(f"def f({', '.join(parameters)}):\n{lines}"))
    check(f, *(ARGUMENTS[name] for name in parameters), rtol=1e-12)
    return f


def count(f, stage, *operations):
    pattern = rf"^ +(?:\S+ = )?(?:{'|'.join(operations)})\b"
    return len(re.findall(pattern, f._listing(stage), re.MULTILINE))


def sinks(f):
    return count(f, "fused", "fill", "reduce", "fold", "scan")


def allocations(f):
    return count(f, "fused", "allocate")


def is_vectorised(f):
    return re.search(r"load <(vscale x )?\d+ x ", f._listing("llvm")) is not None


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("abc", "a += b * c"),
        ("ab", "b[1:-1] = a[2:] + a[:-2]"),
        ("ab", "return ((a - b) ** 2).sum()"),
        ("ab", "d = a - b\nreturn (d * d + d).sum()"),
        ("mp", "p[1:-1, 1:-1] = 0.25 * (m[2:, 1:-1] + m[:-2, 1:-1] + m[1:-1, 2:] + m[1:-1, :-2])"),
        ("mp", "m *= p + 1.0"),
        ("a", "a[1:] += 1.0"),
        ("k", "return (k * 3 + np.arange(k.size)).max()"),
    ],
)
def test_a_chain_is_one_vectorised_loop_without_temporaries(parameters, body):
    f = compiled(parameters, body)
    assert (sinks(f), allocations(f)) == (1, 0)
    assert is_vectorised(f)


def test_a_returned_chain_allocates_only_its_result():
    f = compiled("abc", "return np.sqrt(a * a + b * b) / c")
    assert (sinks(f), allocations(f)) == (1, 1)
    assert count(f, "scalar", "retain", "release", "call_c fr_rt_scatter") == 0


def test_a_chain_fuses_across_a_branch():
    f = compiled("abn", "t = a * b\nif n > 2:\n    n += 1\nreturn (t + n).sum()")
    assert (sinks(f), allocations(f)) == (1, 0)


@pytest.mark.parametrize(
    ("body", "checks"),
    [("return (a * b + a) * b - a * a", 1), ("return a[2:] - 2.0 * a[1:-1] + a[:-2]", 0)],
)
def test_shapes_that_are_known_to_agree_are_not_checked(body, checks):
    assert count(compiled("ab", body), "fused", "check") == checks


def test_a_cheap_temporary_with_two_readers_is_computed_twice():
    f = compiled("mp", "d = m[0] - m[1]\np[0] += d / (d * d).sum()")
    assert (sinks(f), allocations(f)) == (2, 0)


@pytest.mark.parametrize(
    "body",
    [
        "return (np.exp(a) * b.reshape(-1, 1)).sum()",
        "e = np.exp(a)\nreturn (e * e.sum() * b).sum()",
    ],
)
def test_a_costly_temporary_is_not_computed_again(body):
    assert allocations(compiled("ab", body)) == 1


@pytest.mark.parametrize(
    ("parameters", "body"), [("m", "return m.copy()"), ("a", "a[1:] = a[:-1]")]
)
def test_a_contiguous_copy_is_one_call(parameters, body):
    f = compiled(parameters, body)
    assert (count(f, "scalar", "call_c memmove"), count(f, "scalar", "phi")) == (1, 0)


@pytest.mark.parametrize(("parameters", "body"), [("a", "a *= a"), ("m", "m[:] = 2.0 * m")])
def test_one_contiguous_array_needs_one_loop_and_no_overlap_check(parameters, body):
    f = compiled(parameters, body)
    assert count(f, "scalar", "branch") == 1
    assert count(f, "scalar", "call_c") == 0


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("ab", "for i in range(a.size):\n    b[i] = a[i]"),
        ("ab", "for i in range(1, a.size - 1):\n    b[i] = a[i - 1] + a[i + 1]"),
        ("ab", "for i in range(a.size - 1, -1, -1):\n    b[i] = a[i]"),
        ("ab", "for i in range(a.size):\n    if i > 0:\n        b[i] = a[i - 1]"),
        ("ab", "for i in range(a.size):\n    b[i] = a[(i - 1) % a.size]"),
        ("ab", "for i in range(a.size):\n    b[i] = a[max(i - 2, 0)]"),
        ("ab", "j = 0\nfor x in a:\n    if x > 1.5:\n        b[j] = x\n        j += 1"),
        ("an", "for i in range(n):\n    for j in range(n):\n        a[i * n + j] += 1.0"),
        ("an", "j = n\nwhile j >= 0 and a[j] > 1.0:\n    j -= 1\nreturn j"),
        ("ak", "for i in range(k.size):\n    a[k[i] & 15] += 1.0"),
        ("a", "return a[-1]"),
    ],
)
def test_an_index_of_known_sign_needs_no_wraparound(parameters, body):
    assert count(compiled(parameters, body), "scalar", "wrap_index") == 0


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("ab", "for i in range(a.size):\n    b[i] = a[i - 1]"),
        ("ak", "for i in range(k.size):\n    a[k[i] - 20] += i"),
        ("an", "j = 2\nfor i in range(n):\n    a[j] = i\n    j -= 1"),
        ("an", "for i in range(-n, n):\n    a[i * 2] = i"),
        ("an", "for i in range(n):\n    a[i % -3] = i"),
    ],
)
def test_an_index_that_may_be_negative_keeps_its_wraparound(parameters, body):
    assert count(compiled(parameters, body), "scalar", "wrap_index") > 0


def test_division_of_counters_needs_no_sign_correction_or_check():
    f = compiled("k", "for i in range(k.size):\n    k[i] = i // 3 + i % (i + 1)")
    assert count(f, "scalar", "floor_div", "floor_mod") == 0
    assert count(f, "scalar", "branch") == 1


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("ab", "for i in range(a.size):\n    b[i] = 2.0 * a[i]"),
        ("mp", "for i in range(len(m)):\n    r = m[i]\n    for j in range(r.size):\n        p[i, j] += r[j]"),
        ("abn", "for _ in range(n):\n    for i in range(a.size):\n        b[i] += a[i]\n    a, b = b, a"),
    ],
)  # fmt: skip
def test_a_simple_loop_is_vectorised_and_counts_no_references(parameters, body):
    f = compiled(parameters, body)
    assert count(f, "scalar", "retain", "release") == 0
    assert is_vectorised(f)


def test_swapping_local_arrays_moves_their_references():
    f = compiled("an", "x, y = a.copy(), a.copy()\nfor _ in range(n):\n    x[0] += y[0]\n    x, y = y, x\nreturn x")  # fmt: skip
    assert count(f, "scalar", "retain") == 0


def test_failures_share_their_releases():
    body = "t = a.copy()\n" + "".join(f"t[{i}] /= a[{i}]\n" for i in range(10)) + "return t"
    f = compiled("a", body)
    assert count(f, "scalar", "release") == 1


def test_an_item_is_loaded_again_only_after_a_write():
    @njit
    def once(a, i):
        return a[i] * 2 if a[i] > 0 else a[i]

    @njit
    def twice(a, b, i):
        before = a[i]
        b[0] = 5.0
        return a[i] - before

    a = np.ones(1)
    assert (once(a, 0), twice(a, a, 0)) == (2.0, 4.0)
    assert [len(re.findall("load .*float64", f._listing("scalar"))) for f in (once, twice)] == [
        1,
        2,
    ]


@pytest.mark.parametrize("loop", ["_, x in np.ndenumerate(a)", "x in np.nditer(a)"])
def test_a_loop_that_ignores_its_points_has_no_rows(loop):
    source = f"def f(a):\n s = 0\n for {loop}:\n  s = s + x.item() * 3\n return s"
    f, a = njit(function_from(source)), np.arange(210).reshape(5, 6, 7)
    check(f, a)
    assert "x i64>" in f._listing("llvm")
    for other in (a.T, a[:, :0], a[1, 2], a[1, 2, 3, ...]):
        assert f(other) == other.sum() * 3
