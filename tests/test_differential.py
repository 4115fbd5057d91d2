"""Random programs against the interpreter, and the tool that makes, judges and shrinks them."""

from dataclasses import replace

import numpy as np
import pytest
from support import function_from, run_python

from ferrule import njit
from fuzz import campaign
from fuzz.check import check
from fuzz.generate import KINDS, kind_of
from fuzz.oracle import exact_cases, program_of
from fuzz.outcomes import is_same
from fuzz.planted import FAULTS
from fuzz.program import Program, Verdict
from fuzz.shrink import as_test, shrink
from fuzz.worker import ROOT, Worker

PATIENCE = 240


def program(body, items="1.0, 2.0, 3.0", **options):
    lines = "".join(f"\n    {line}" for line in body.split("\n"))
    given = f"memory = [buffer('float64', 3, [{items}])]\nargs = [memory[0], 2]"
    return Program(f"def f(a, k):{lines}", "(float64[::1], int64)", (given,), options=options)


def judged(made):
    return check(made, exact_cases(made))


def test_random_programs_agree_with_the_interpreter():
    firsts = [next(seed for seed in range(1000) if kind_of(seed) == kind) for kind in KINDS]
    seeds = sorted({*range(300), *firsts})
    with Worker(PATIENCE) as worker:
        tally = campaign.run(worker, seeds, shrinking_seconds=10)
    assert tally.statuses == {"clean": len(seeds)}
    assert tally.runs > 4 * len(seeds)


def test_a_seed_gives_the_same_program_in_every_process():
    shown = run_python("-m", "fuzz", "0:20", "--show", env={"PYTHONHASHSEED": "7"})
    assert shown == "\n\n".join(as_test(program_of(seed)[0], f"seed_{seed}") for seed in range(20))


def test_the_unfused_way_keeps_its_temporaries():
    def allocations(**options):
        f = njit("(float64[::1],)", **options)(lambda a: ((a + 1) * a).sum())
        return f._listing("fused").count("allocate")

    assert (allocations(), allocations(_unfused=True)) == (0, 2)


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (0.0, -0.0),
        (1, 1.0),
        (True, 1),
        ((1, 2), [1, 2]),
        ({1: 0, 2: 0}, {2: 0, 1: 0}),
        (np.zeros(2), -np.zeros(2)),
        (np.zeros(2), np.zeros(2, np.int64)),
        (np.zeros(2), np.zeros((1, 2))),
        (np.ones(2), np.nextafter(np.ones(2), 2)),
    ],
)
def test_the_comparison_is_exact(got, want):
    assert is_same(want, want)
    assert not is_same(got, want)


@pytest.mark.parametrize(
    ("body", "items"),
    [
        ("return k << 62", "1.0"),
        ("return k if k else (2**40) ** 2", "1.0"),
        ("return float(a.sum())", "0.1, 0.2, 0.3"),
        ("return float(a.max())", "0.0, -0.0"),
        ("return a.astype(np.int64)", "np.nan"),
        ("return float(a[k + 1])", "1.0"),
        ("return a[a[:0] > 0]", "1.0"),
        ("while k:\n    pass", "1.0"),
    ],
)
def test_an_input_with_no_single_answer_is_screened_out(body, items):
    assert judged(program(body, items)).status == "outside"


# Each relies on a documented difference that the generator avoids.
@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("return int(~(k > 0))", "gave 0"),
        ("a[0] = ~(k > 0)", "left the memory"),
        ("return math.sqrt(-k)", "ValueError"),
    ],
)
def test_results_arguments_and_exceptions_are_all_compared(body, complaint):
    verdict = judged(program(body))
    assert verdict.status == "mismatch"
    assert complaint in verdict.detail


def test_a_refusal_is_not_clean():
    assert judged(program("return k if k else a")).status == "refused"


def test_a_crash_and_a_hang_are_verdicts():
    with Worker(PATIENCE) as worker:
        verdict, _ = worker.judge(program("import os\nos.kill(os.getpid(), 9)"))
        assert (verdict.status, verdict.detail) == ("crash", "SIGKILL")
        assert worker.judge(program("return k"))[0].status == "clean"
        worker.timeout = 0.2
        assert worker.judge(program("import signal\nsignal.pause()"))[0].status == "hang"


def test_a_failure_shrinks_to_a_test_that_fails():
    body = "a[0] = k\nfor i in range(3):\n    k += 1\n    if k > 3:\n        k = (i + ~(k > 0)) * 2"
    sorts = dict.fromkeys(("(i + ~(k > 0)) * 2", "i + ~(k > 0)", "~(k > 0)"), "int")
    large = replace(program(f"{body}\nreturn (a, k)"), sorts=sorts)
    small, verdict = shrink(large, Verdict("mismatch"), judged, PATIENCE)
    assert small.source == "def f(a, k):\n    k = ~(k > 0)\n    return (k,)"
    with pytest.raises(AssertionError, match="mismatch: gave"):
        function_from(as_test(small, "it"), "test_it")()
    assert verdict.detail == "gave (False,), not (-2,)"


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.description)
def test_each_planted_fault_still_has_its_place(fault):
    assert (ROOT / fault.file).read_text().count(fault.right) == 1
