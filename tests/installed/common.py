"""For the programs that scripts/test-wheel runs where Ferrule is installed and pytest is not."""

import re
import sys
from pathlib import Path

import numpy as np

SAMPLES = np.linspace(0, 10, 1000)


def waves(x):
    return np.sin(x) + np.exp(-x)


def check_waves(result):
    np.testing.assert_allclose(result, waves(SAMPLES), rtol=0, atol=1e-14)


def is_installed_here(path):
    return Path(path).resolve().is_relative_to(Path(sys.prefix).resolve())


def loaded(pattern):
    """Give the mapped files whose names match."""
    paths = re.findall(r"/.*", Path("/proc/self/maps").read_text())
    return {path for path in paths if re.search(pattern, Path(path).name, re.IGNORECASE)}


def check_sleef_is_bundled():
    [sleef] = loaded("sleef")
    assert is_installed_here(sleef), sleef
