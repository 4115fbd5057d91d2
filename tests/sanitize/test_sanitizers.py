"""The sanitizers notice faults that are planted in a child."""

import os
import subprocess
import sys

import pytest
import reports
from support import IS_SANITIZED

from ferrule import _core

pytestmark = pytest.mark.skipif(not IS_SANITIZED, reason="run by `make sanitize`")


def findings_in(program, folder):
    options = f"{os.environ['ASAN_OPTIONS']} log_path={folder}/child"
    env = {**os.environ, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": ""}
    subprocess.run([sys.executable, "-c", program], env=env, check=False)
    return "".join(reports.findings_in(folder))


def test_an_overrun_by_compiled_code(tmp_path):
    program = "import ferrule, numpy as np; ferrule.njit(lambda a: np.sort(a)[1003])(np.ones(1003))"
    assert "READ of size 8" in findings_in(program, tmp_path)


def test_only_the_modules_leak_counts(tmp_path):
    program = f"""
import ctypes
module = ctypes.CDLL({_core.__file__!r})
for _ in range(10):
    module.scarce_malloc(1234)
    ctypes.CDLL(None).malloc(4321)
"""
    found = findings_in(program, tmp_path)
    assert found.count("Direct leak") == 1
    assert int(found.split()[3]) % 1234 == 0
