"""Packages that were written for Numba, from their import to a first answer and then warm."""

import ast
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench.measure import JITS, Pair
from bench.workloads import WORKLOADS

GROUP = "packages"


def _run(jit: str, package: str) -> Any:
    launcher = ["-m", "ferrule", "run"] if jit == "ferrule" else []
    with tempfile.TemporaryDirectory() as empty_cache:
        printed = subprocess.check_output(
            [sys.executable, *launcher, "-m", "bench.workloads", package],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"NUMBA_CACHE_DIR": empty_cache},
            text=True,
        )
    return ast.literal_eval(printed)


def report(heading: str, format_pair: Callable[[Pair, float], str]) -> bool:
    """Print the table, and say whether all answers agree."""
    print(f"\n{'':16}{'import to first answer (s)':>26}{'a later answer (ms)':>26}")
    print(f"{GROUP:16}{heading * 2}")
    rows, all_agree = [], True
    for package in WORKLOADS:
        first, later, answers = zip(*(_run(jit, package) for jit in JITS), strict=True)
        agrees = bool(np.allclose(*answers, rtol=1e-4))
        all_agree &= agrees
        rows.append((Pair(*first), Pair(*later)))
        verdict = "" if agrees else "  RESULTS DIFFER"
        pairs = format_pair(Pair(*first), 1) + format_pair(Pair(*later), 1e3)
        print(f"{package:16}{pairs}{verdict}", flush=True)
    means = (geometric_mean(pair.ratio for pair in column) for column in zip(*rows, strict=True))
    print(f"{'geometric mean':16}" + "".join(f"{mean:25.2f}x" for mean in means))
    return all_agree
