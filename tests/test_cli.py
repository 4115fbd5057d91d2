"""The `ferrule` command."""

import os
import platform
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from support import CHILD_TIMEOUT

import ferrule

WHO_COMPILES = "import numba; print(numba.njit.__module__.partition('.')[0])"


@pytest.fixture
def command(tmp_path):
    """Run `ferrule` in a temporary folder, after writing `files` there."""

    def run(*args, files=None, first_on_path=(), flags=(), **env):
        for name, source in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(source))
        package_root = os.path.dirname(os.path.dirname(ferrule.__file__))
        path = [*(str(tmp_path / folder) for folder in first_on_path), package_root]
        inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
        return subprocess.run(
            [sys.executable, *flags, "-m", "ferrule", *args],
            cwd=tmp_path,
            env={**inherited, "PYTHONPATH": os.pathsep.join(path), **env},
            capture_output=True,
            text=True,
            check=False,
            timeout=CHILD_TIMEOUT,
        )

    return run


def output_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def test_run_compiles_a_script_with_ferrule(command):
    script = WHO_COMPILES + "; print(numba.njit(lambda x: 2 * x)(21))"
    assert output_of(command("run", "a.py", files={"a.py": script})) == ["ferrule", "42"]


def test_script_sees_what_python_would_give_it(command, tmp_path):
    arguments = ["-m", "--help", "--", "two words", "$HOME;"]
    script = "import sys; print(__name__, sys.argv, sys.path[0], sep='\\n')"
    printed = output_of(command("run", "sub/a.py", *arguments, files={"sub/a.py": script}))
    assert printed == ["__main__", str(["sub/a.py", *arguments]), str(tmp_path / "sub")]


def test_run_takes_a_module(command):
    files = {"pkg/__main__.py": WHO_COMPILES + "; import sys; print(sys.argv[1:])"}
    printed = output_of(command("run", "-m", "pkg", "-h", "x", files=files))
    assert printed == ["ferrule", "['-h', 'x']"]


def test_interpreter_flags_reach_the_program(command):
    result = command("run", "a.py", files={"a.py": "print(__debug__)"}, flags=["-O"])
    assert output_of(result) == ["False"]


def test_exit_status_is_the_programs(command):
    assert command("run", "a.py", files={"a.py": "raise SystemExit(7)"}).returncode == 7


def test_traceback_holds_only_the_programs_frames(command):
    result = command("run", "a.py", files={"a.py": "1 / 0"})
    assert result.returncode == 1
    assert result.stderr.count("File ") == 1 and "ZeroDivisionError" in result.stderr


def test_child_processes_get_ferrule(command):
    script = f"""
        import multiprocessing, subprocess, sys

        if __name__ == "__main__":
            subprocess.run([sys.executable, "-c", {WHO_COMPILES!r}], check=True)
            for method in multiprocessing.get_all_start_methods():
                context = multiprocessing.get_context(method)
                child = context.Process(target=exec, args=({WHO_COMPILES!r}, {{}}))
                child.start()
                child.join()
    """
    assert output_of(command("run", "a.py", files={"a.py": script})) == ["ferrule"] * 4


def test_existing_sitecustomize_still_runs(command):
    files = {
        "site/sitecustomize.py": "MARK = 'theirs'",
        "a.py": WHO_COMPILES + "; import sitecustomize; print(sitecustomize.MARK)",
    }
    printed = output_of(command("run", "a.py", files=files, first_on_path=["site"]))
    assert printed == ["ferrule", "theirs"]


def test_run_may_be_nested(command):
    result = command("run", "-m", "ferrule", "run", "a.py", files={"a.py": WHO_COMPILES})
    assert output_of(result) == ["ferrule"]


def test_script_can_set_variables_before_it_imports_numba(command):
    script = """
        import os, sys
        print("numpy" in sys.modules)
        os.environ["NUMBA_NUM_THREADS"] = "5"
        import numba.core.types
        print(numba.get_num_threads())
    """
    assert output_of(command("run", "a.py", files={"a.py": script})) == ["False", "5"]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ([], "required: command"),
        (["walk"], "invalid choice"),
        (["run"], "name a script"),
        (["run", "-m"], "name a script"),
        (["run", "--fast", "a.py"], "unrecognized arguments: --fast"),
        (["run", "absent.py"], "absent.py"),
        (["run", "-m", "absent"], "No module named absent"),
    ],
)
def test_bad_command_line_is_refused(command, args, complaint):
    result = command(*args)
    assert result.returncode != 0
    assert complaint in result.stderr and "Traceback" not in result.stderr


def test_info_describes_this_machine(command):
    lines = output_of(command("info", FERRULE_NUM_THREADS="3"))
    rows = {line[:11].strip(): line[11:] for line in lines}
    assert rows["Ferrule"] == ferrule.__version__
    assert rows["Python"] == platform.python_version()
    assert rows["NumPy"] == np.__version__
    assert rows["LLVM"].startswith("22.")
    assert rows["Target"].startswith(platform.machine())
    assert rows["Threads"] == "3"
    assert rows["Devices"].startswith("cpu, ") and "opencl:0 (" in " ".join(lines)
    assert {"sse2", "neon"} & set(" ".join(lines).split())
