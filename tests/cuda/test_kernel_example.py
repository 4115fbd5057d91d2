"""The scans of examples/scans.py, and what is built on them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support import assert_same

from ferrule import cuda

pytestmark = pytest.mark.filterwarnings("ignore:Grid size")

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "scans.py"))


def test_the_example_agrees_with_numpy(capsys):
    EXAMPLE["main"](70_001)
    assert capsys.readouterr().out.count("agrees with NumPy") == 4


@pytest.mark.parametrize(("reverse", "exclusive"), [(False, False), (True, True)])
def test_an_operator_that_does_not_commute(reverse, exclusive):
    scan = EXAMPLE["make_scan"](lambda a, b: b or a, 0, reverse=reverse, exclusive=exclusive)
    for count in (1, 256, 257, 3000):
        items = np.arange(1, count + 1) * (np.random.default_rng(count).random(count) < 0.01)
        want = np.maximum.accumulate(items)
        if reverse:
            want = np.where(np.arange(1, count + 1) < want[-1], want[-1], 0)
        assert_same(scan(cuda.to_device(items)).copy_to_host(), want)
