"""Ordinary programs that a JIT for Python must not get wrong: code that is kept between runs."""

import textwrap

import pytest
from support import run_python


@pytest.fixture
def write(tmp_path):
    def write(name, body):
        (tmp_path / f"{name}.py").write_text("from ferrule import njit\n" + textwrap.dedent(body))

    return write


@pytest.fixture
def run(tmp_path):
    env = {"FERRULE_CACHE_DIR": str(tmp_path)}
    return lambda *args: run_python("main.py", *args, cwd=tmp_path, env=env)


def test_cache_notices_an_edited_callee_in_another_file(write, run):
    main = """
        from tariff import fee

        @njit(cache=True)
        def bill(units):
            return units + fee(units)

        print(bill(100))
    """
    write("main", main)
    for divisor, want in ((10, "110"), (20, "105")):
        write("tariff", f"@njit(cache=True)\ndef fee(units):\n    return units // {divisor}")
        assert run() == want


def test_cache_notices_a_global_that_differs_between_runs(write, run):
    main = """
        import sys
        GAIN = int(sys.argv[1])

        @njit(cache=True)
        def amplify(x):
            return GAIN * x

        print(amplify(7))
    """
    write("main", main)
    assert (run("2"), run("3")) == ("14", "21")


def test_recursive_function_loads_from_the_cache(write, run):
    main = """
        @njit(cache=True)
        def halvings(x, strict=True):
            if x < 1.0:
                return 0
            return 1 + halvings(x / 2.0, False)

        print(halvings(40.0), halvings.stats.cache_hits.total())
    """
    write("main", main)
    assert (run(), run()) == ("6 0", "6 1")
