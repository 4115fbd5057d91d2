"""Set-up shared by all tests. Loading this file also lets subfolders import `support`."""

import os
import tempfile

import pytest

pytest.register_assert_rewrite("support")

# Parallel loops must be cut into chunks even on a machine with one core.
os.environ.setdefault("FERRULE_NUM_THREADS", "2")

# Nothing is left in the user's cache.
_CACHE = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = _CACHE.name
os.environ.pop("FERRULE_CACHE_DIR", None)


@pytest.fixture(autouse=True)
def _frees_everything():
    from support import no_leaks

    with no_leaks():
        yield
