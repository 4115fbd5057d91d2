"""Packages that were written for Numba, from their import to a first answer and then warm."""

import ast
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.measure import JITS, Pair
from bench.table import PAIR_HEADING, format_pair, print_means, print_row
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


def report() -> bool:
    """Print the table, and say whether all answers agree."""
    print(f"\n{'':16}{'import to first answer (s)':>26}{'a later answer (ms)':>26}")
    print(f"{GROUP:16}{PAIR_HEADING * 2}")
    rows, all_agree = [], True
    for package in WORKLOADS:
        first, later, answers = zip(*(_run(jit, package) for jit in JITS), strict=True)
        agrees = bool(np.allclose(*answers, rtol=1e-4))
        rows.append((Pair(*first), Pair(*later)))
        pairs = format_pair(Pair(*first), 1) + format_pair(Pair(*later), 1e3)
        all_agree &= print_row(f"{package:16}{pairs}", agrees)
    print_means(rows)
    return all_agree
