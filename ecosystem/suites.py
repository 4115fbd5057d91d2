"""Where each package keeps its tests, and which of them may fail on Ferrule alone."""

from typing import NamedTuple


class Suite(NamedTuple):
    """`tests` and `quick` are pytest's arguments, in the folder that holds the package."""

    in_source_release: bool
    tests: tuple[str, ...]
    quick: tuple[str, ...]


SUITES = {
    "numpy-groupies": Suite(True, ("numpy_groupies",), ("numpy_groupies/tests/test_axis.py",)),
    "resampy": Suite(True, ("tests",), ("tests/test_core.py",)),
    "numbagg": Suite(False, ("numbagg",), ("numbagg/test/test_moving_exp.py",)),
    "quantecon": Suite(False, ("quantecon",), ("quantecon/optimize",)),
    "pynndescent": Suite(True, ("pynndescent",), ("pynndescent/tests/test_rp_trees.py",)),
}

# The start of the names of tests that pass on Numba and not here, and the cause.
EXCEPTIONS: dict[str, str] = {}
