"""Which temporaries exist and where they live, and that doing without them changes no result."""

import resource

import numpy as np
import pytest
from support import check, function_from, isolated, measures_memory
from test_structure import allocations, compiled, count, is_vectorised, sinks

from ferrule import njit, prange


def heap_calls(f):
    return count(f, "scalar", r"call_c(?: owned)? fr_rt_(?:allocate|list_new)\w*")


@pytest.mark.parametrize(
    ("parameters", "body", "arrays"),
    [
        ("mp", "return (m * p).sum(axis=0)", 1),
        ("mp", "return (m - p).max(axis=1)", 1),
        ("mp", "return (m * p).cumsum(axis=0)", 1),
        ("mp", "return (m + p).T * 2.0", 1),
        ("ab", "return ((a + 1.0)[:, None] * b).sum()", 0),
        ("an", "return (np.arange(n)[:, None] * a).sum()", 0),
        ("a", "return a[a > 1.5].sum()", 0),
        ("mp", "return m + p, m - p, m * p", 3),
        ("a", "e = np.exp(a)\nreturn e, e.sum()", 1),
        ("a", "return a.sum(), (a * a).sum(), (a * a * a).sum()", 0),
        ("m", "return m.min(), m.max()", 0),
        ("m", "return m[1:, 1:] + m[:-1, :-1], m[1:, 1:] - m[:-1, :-1]", 2),
        ("m", "return m[:, 1:].min(), m[:, 1:].max()", 0),
        ("m", "return m + m[0], m * m[0]", 2),
        ("m", "e = np.exp(m[:, 1:])\nreturn e, e.sum()", 1),
        ("mp", "return ((m * p)[m > 1.5] ** 2).sum()", 0),
    ],
)
def test_one_vectorised_loop(parameters, body, arrays):
    f = compiled(parameters, body)
    assert (sinks(f), allocations(f)) == (1, arrays)
    assert is_vectorised(f)


def test_statistics_of_a_selection_need_no_compaction():
    assert allocations(compiled("a", "s = a[a > 1.5]\nreturn s.mean(), s.max(), len(s)")) == 0


@pytest.mark.parametrize(
    "body",
    [
        "m = a > 1.2\nreturn len(b[m][(b < 2.8)[m]])",
        "s = a[a > 1.2]\nreturn s[s < 1.8].sum(), len(s)",
        "m = a > 1.2\nreturn len(b[:29][(b < 2.8)[m]])",
    ],
)
def test_a_selection_from_a_selection(body):
    compiled("ab", body)


def test_a_costly_function_sees_only_the_selected_items():
    assert count(compiled("a", "return np.log(a[a > 1.5]).sum()"), "fused", "selected") == 1


def test_a_dying_temporary_becomes_the_result():
    f = compiled("a", "e = np.exp(a)\nreturn e / e.sum()")
    assert allocations(f) == 1
    assert count(f, "scalar", "call_c fr_rt_scatter") == 0


@pytest.mark.parametrize(
    "statement",
    [
        "v = np.array([a[i], 1.0, 2])",
        "v = np.array([[a[i], 0.0], [1.0, a[0]]])[0]",
        "v = np.zeros(3)\n    v[i % 3] += a[i]",
    ],
)
def test_a_small_array_in_a_loop_is_on_the_stack(statement):
    body = f"t = 0.0\nfor i in range(n):\n    {statement}\n    t += (v * v).sum() + v[1]\nreturn t"
    assert heap_calls(compiled("an", body)) == 0


def test_a_display_needs_no_list_however_numpys_function_is_named():
    source = "def f(x): return joined([make([x, 1.0]), make([[2, x]])[0]]).sum()"
    f = njit(function_from(source, make=np.array, joined=np.concatenate))
    check(f, 0.5)
    assert count(f, "scalar", "fr_rt_list_new") == 0


def test_the_heap_is_counted():
    assert heap_calls(compiled("n", "return np.zeros(3)")) == 1


@pytest.mark.parametrize("parallel", [False, True])
def test_an_array_whose_size_decides_where_it_is(parallel):
    source = """
    def f(out):
        for i in prange(len(out)):
            v = np.zeros(i + 1)
            for j in range(i):
                v[j + 1] += v[j] + j
            out[i] = v.sum()
    """
    check(njit(parallel=parallel)(function_from(source, prange=prange)), np.ones(70))


# Each keeps x, y and z square matrices.
STATEMENTS = [
    "{0} = np.floor(np.sqrt(np.abs({1} + {2})))",
    "{0} = {1} - {2}",
    "{0} = ({1} + 1.0).T.copy()",
    "{0} = {1} - {2}.max(axis=1, keepdims=True)",
    "{0} = {1} + ({2}[0] * 2.0)[:, None]",
    "{0} = {1} + {2}.sum(axis=0) % 7",
    "{0} = {1}.cumsum(axis=n % 2) % 9",
    "{0} = {1}[::-1] + {2}",
    "{0} = {1} + {2}[{1} > 2].sum() % 5",
    "{0} = {1} + {1}.sum() % 3 + {1}.max()",
    "s = {1}[{2} > 1]; {1}[0] += 1.0; n += int(s.sum()) % 3",
    "u = np.floor(np.sqrt(np.abs({1}))); v = u * {1}; {0} = v + u.sum(); {2}[0] = u[1] + v[2]",
    "u = {1} * 2.0; {0} += {1}; {2} = u",
    "n += int({1}.max() - {1}.min()) % 2 + int({2}.sum() + ({2} * {1}).sum()) % 2",
    "{0}[1:] = {1}[:-1]",
    "{0}[n % 3, 1] = {1}[2, 2]",
    "{0} += {1}.T",
    "{0}, {1} = {1}, {0}",
    "{0} = np.array([[n, 1.0, 2.0], [{1}[0, 1], 0.0, 1.0], [2.0, 2.0, {2}[1, 1]]])",
]


@pytest.mark.parametrize("seed", range(24))
def test_random_programs(seed):
    rng = np.random.default_rng(seed)
    lines, indent = ["x, y, z = a, a * 2.0, a + 1.0"], ""
    for _ in range(7):
        if rng.random() < 0.3:
            lines += [] if indent else [rng.choice(["for _ in range(2):", "if n % 2:"])]
            indent = "" if indent else "    "
        lines.append(indent + rng.choice(STATEMENTS).format(*rng.choice(list("xyz"), 3)))
    body = "".join(f"    {line}\n" for line in [*lines, "return x + 0.0, y.sum(), n"])
    f = njit(function_from(f"def f(a, n):\n{body}"))
    for n in range(2):
        check(f, rng.integers(0, 5, (3, 3)).astype(float), n)


def resident_megabytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * resource.getpagesize() >> 20


@measures_memory
@isolated
def test_large_buffers_are_reused_in_a_call_and_not_kept_after_it():
    @njit
    def f(size, rounds):
        total = 0.0
        for i in range(rounds):
            a = np.zeros(size)
            total += a[i]
            a[::512] = 1.0
        return total

    def faults(rounds):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        assert f(12 << 20, rounds) == 0
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    f(1, 1)
    before = resident_megabytes()
    assert faults(12) < 4 * faults(1)
    assert resident_megabytes() - before < 32


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.complex128])
def test_a_column_that_is_known_only_at_run_time(dtype):
    f = njit(function_from("def f(m, p): return m * p + m, (m * p).sum(), (m * p).sum(0)"))
    rng = np.random.default_rng(0)
    for width in (0, 1, 3, 700):
        wide, column = (rng.integers(0, 9, (5, n)).astype(dtype) for n in (width, 1))
        for operands in [(wide, column), (column, wide), (wide, wide), (wide, column[:1])]:
            check(f, *operands)


@pytest.mark.parametrize(
    ("parameters", "body"),
    [("mp", "return m * p"), ("m", "return m - m.max(axis=1, keepdims=True)")],
)
def test_broadcasting_along_rows_needs_no_strided_loop(parameters, body):
    report = str(compiled(parameters, body).explain())
    assert "is vectorised" in report
    assert "unless" not in report


def test_a_slice_of_one_item_is_broadcast():
    f = njit(function_from("def f(m, k): return m[:, k : k + 1] + m[k : k + 1, :], m[:, 1:2] * m"))
    for k in (-3, 0, 3):
        check(f, np.arange(16.0).reshape(4, 4), k)
    g = njit(function_from("def f(m, k): return m[:, k : k + 1] * 2.0, m[:, k : k + 1].sum(0)"))
    for k in (-1, 2, 4):
        check(g, np.arange(16.0).reshape(4, 4), k)


def test_siblings_share_a_strided_loop_only_if_both_have_one():
    assert sinks(compiled("m", "v = m[:, 0]\nreturn v + 1.0, v * v, v.sum()")) == 1
    assert sinks(compiled("m", "return m[0, :5] * m[:, 0], np.exp(m[0, :5])")) == 2


def test_sum_of_copies_does_not_keep_them_all_alive():
    f = njit(lambda a: np.roll(a, 1, 0) + np.roll(a, 2, 0) + np.roll(a, 3, 0) + np.roll(a, 4, 0))
    check(f, np.arange(12.0).reshape(6, 2))
    before_last_copy, _, _ = f._listing("fused").rpartition("fr_rt_move")
    assert before_last_copy.count("fill ") >= 2
