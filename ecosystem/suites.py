"""Where each package keeps its tests, and which of them may fail on Ferrule alone."""

from typing import NamedTuple


class Suite(NamedTuple):
    """`tests` and `quick` are pytest's arguments, in the folder that holds the package."""

    in_source_release: bool
    tests: tuple[str, ...]
    quick: tuple[str, ...]


SUITES = {
    "numpy-groupies": Suite(
        True,
        ("numpy_groupies",),
        tuple(
            f"numpy_groupies/tests/{name}.py"
            for name in ("test_grouping", "test_quantile", "test_nunique", "mt/test_groups")
        ),
    ),
    "resampy": Suite(True, ("tests",), ("tests/test_core.py",)),
    "numbagg": Suite(False, ("numbagg",), ("numbagg/test/test_moving_exp.py",)),
    "quantecon": Suite(False, ("quantecon",), ("quantecon/optimize",)),
    "pynndescent": Suite(
        True,
        ("pynndescent",),
        (
            "pynndescent/tests/test_leaf_join.py",
            "pynndescent/tests/test_pynndescent_.py::test_cached_search_matches_closure[cosine-kwargs1]",
        ),
    ),
}

# The start of the names of tests that pass on Numba and not here, and the cause.
EXCEPTIONS: dict[str, str] = {
    **{
        f"numpy_groupies/tests/test_cache.py::test_{name}": "tests Numba's private cache files"
        for name in (
            *("cache_of_kernel_lands", "cache_revision_is", "cache_that_cannot_be_written"),
            *("every_dispatcher_caches", "every_key_of_contended_cache", "hit_of_cache_marks"),
            *("index_naming_what_is_gone", "purged_cache_is_a_miss"),
        )
    },
    **{
        f"numpy_groupies/tests/test_cache.py::test_{name}": "reads a dispatcher's private _uuid"
        for name in (
            *("dispatcher_identity_covers", "dispatcher_without_pin", "identities_are_the_same"),
            *("identity_of_dispatcher", "jitted_callables_of_backend_are_pinned"),
        )
    },
    "numpy_groupies/tests/kernels/test_temporal.py::test_sort_of_numba_makes_no_move_with_nat": (
        "expects Numba's fault of leaving times unsorted around a NaT; Ferrule sorts as NumPy does"
    ),
    "numpy_groupies/tests/test_benchmarks.py::test_pandas_callable_numba_refuses": (
        "expects the refusal of a function that Ferrule compiles"
    ),
}
