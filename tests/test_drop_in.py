"""After `import ferrule.as_numba`, Numba's names lead to Ferrule. Each case has its own process."""

import importlib.util
import textwrap

import pytest
from support import run_python


def run_as_numba(source):
    head = "import ferrule.as_numba, sys\n"
    return run_python("-c", head + textwrap.dedent(source))


def test_program_written_for_numba_is_compiled_by_ferrule():
    printed = run_as_numba("""
        import numba as nb
        import numpy as np
        from numba import float64, njit

        @njit(float64(float64[:]), parallel=True)
        def total(a):
            s = nb.float64(0)
            for i in nb.prange(a.size):
                s += a[i]
            return s

        print(total(np.arange(5.0)), njit is ferrule.njit, "llvmlite" in sys.modules)
    """)
    assert printed == "10.0 True False"


def test_version_is_the_api_level():
    printed = run_as_numba("import numba; print(numba.__version__, ferrule.__version__)")
    api_level, own = printed.split()
    assert api_level == "0.68.0" != own


def test_version_info_is_the_api_level():
    printed = run_as_numba("from numba import version_info as v; print(v.short, v.minor, v.string)")
    assert printed == "(0, 68) 68 0.68.0"


SUBMODULES = [
    ("numba.types", "ferrule.types", "float64"),
    ("numba.core.types", "ferrule.types", "int32"),
    ("numba.errors", "ferrule.errors", "TypingError"),
    ("numba.core.errors", "ferrule.errors", "TypingError"),
    ("numba.core.config", "ferrule.config", "DISABLE_JIT"),
    ("numba.extending", "ferrule.extending", "overload"),
    ("numba.core.extending", "ferrule.extending", "register_jitable"),
    ("numba.np.numpy_support", "ferrule.numpy_support", "as_dtype"),
    ("numba.core.dispatcher", "ferrule.dispatcher", "Dispatcher"),
    ("numba.core.registry", "ferrule.dispatcher", "CPUDispatcher"),
    ("numba.core.decorators", "ferrule", "jit"),
]


@pytest.mark.parametrize(
    "form",
    [
        "import {theirs}; found = {theirs}.{name}",
        "import numba; found = {theirs}.{name}",
        "from {theirs} import {name} as found",
        "from {theirs} import *; found = {name}",
    ],
)
def test_submodules_resolve(form):
    lines = [
        f"{form.format(theirs=theirs, name=name)}; import {ours}; print(found is {ours}.{name})"
        for theirs, ours, name in SUBMODULES
    ]
    assert run_as_numba("\n".join(lines)).split() == ["True"] * len(SUBMODULES)


def test_setting_made_through_numba_reaches_ferrule():
    printed = run_as_numba("""
        from unittest import mock
        import numba

        def f():
            pass

        with mock.patch("numba.core.config.DISABLE_JIT", True):
            print(numba.njit(f) is f, numba.config.DISABLE_JIT)
        print(numba.njit(f) is f)
    """)
    assert printed.split() == ["True", "True", "False"]


@pytest.mark.parametrize(
    ("statement", "error", "name"),
    [
        ("import numba.core.datamodel", "ModuleNotFoundError", "numba.core.datamodel"),
        ("from numba.pycc import CC", "ModuleNotFoundError", "numba.pycc"),
        ("from numba import gdb", "ImportError", "numba.gdb"),
        ("from numba.types import Poison", "ImportError", "numba.types.Poison"),
        ("import numba; numba.core.imputils.Any", "AttributeError", "numba.core.imputils.Any"),
        ("import numba; numba.core.ir", "AttributeError", "numba.core.ir"),
    ],
)
def test_missing_name_is_said_to_be_missing_from_ferrule(statement, error, name):
    printed = run_as_numba(f"""
        try:
            {statement}
        except {error} as error:
            print(error)
    """)
    assert printed == f"Ferrule stands in for Numba here, and lacks {name}"


def test_cache_file_class_can_be_subclassed_but_not_used():
    printed = run_as_numba("""
        import pytest
        from numba.core import caching

        class Locked(caching.IndexDataCacheFile):
            pass

        with pytest.raises(NotImplementedError, match="cache files"):
            Locked(cache_path=".")
        print(caching.NullCache().cache_path)
    """)
    assert printed == "None"


def test_works_where_numba_is_not_installed():
    printed = run_as_numba("""
        import os

        sys.path[:] = [path for path in sys.path if not os.path.isdir(f"{path}/numba")]
        import numba
        print(numba.njit(lambda x: x + 1)(1))
    """)
    assert printed == "2"


@pytest.mark.skipif(not importlib.util.find_spec("numba"), reason="needs Numba")
def test_refuses_when_numba_itself_is_imported():
    source = """
        import numba
        try:
            import ferrule.as_numba
        except ImportError as error:
            print(error)
    """
    assert "Numba itself is already imported" in run_python("-c", textwrap.dedent(source))


def test_works_as_a_pytest_plugin(tmp_path):
    (tmp_path / "test_theirs.py").write_text(
        "import ferrule, numba\ndef test_njit():\n    assert numba.njit is ferrule.njit\n"
    )
    assert "1 passed" in run_python("-m", "pytest", "-q", "-p", "ferrule.as_numba", cwd=tmp_path)
