"""Ferrule beside Pythran and beside tuned C, in one process."""

import ctypes
import importlib
import inspect
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench import measure, worker
from bench.table import print_row

GROUP = "peers"
PROGRAMS = {
    "loops": "mandelbrot jacobi matrix_product gravity edit_distance collatz heapsort nearest_centre",
    "arrays": "heat",
}
OPTIONS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno"]


def _in_c(function: Any, model: Any, arguments: list[Any]) -> Callable[[], Any]:
    """A C version takes room for its result, then each argument; an array's shape follows it."""
    passed: list[Any] = []
    for value in arguments:
        is_array = isinstance(value, np.ndarray)
        passed += (
            [value.ctypes, *map(ctypes.c_int64, value.shape)]
            if is_array
            else [ctypes.c_int64(value)]
        )

    def call() -> Any:
        result = np.empty_like(model)
        function(result.ctypes, *passed)
        return tuple(result) if isinstance(model, tuple) else result

    return call


def _source_of(function: Any) -> str:
    plain = function.py_func
    callees = [plain.__globals__.get(name) for name in plain.__code__.co_names]
    before = "".join(_source_of(callee) for callee in callees if hasattr(callee, "py_func"))
    return before + inspect.getsource(plain).partition("\n")[2]


def _in_pythran(function: Any, arguments: list[Any], folder: str) -> Any:
    def spelt(value: Any) -> str:
        rank = np.ndim(value)
        return "int" if rank == 0 else f"{value.dtype}{'[]' if rank == 1 else '[:,:] order(C)'}"

    name = function.__name__
    export = f"#pythran export {name}({', '.join(map(spelt, arguments))})"
    Path(folder, f"{name}.py").write_text(
        f"{export}\nimport math\nimport numpy as np\n{_source_of(function)}"
    )
    command = [sys.executable, "-m", "pythran.run", *OPTIONS, "-DUSE_XSIMD", f"{name}.py"]
    environment = os.environ | {"CC": "gcc", "CXX": "g++"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:  # Otherwise it has said nothing but g++'s warnings.
        raise RuntimeError(f"Pythran cannot build {name}:\n{done.stdout}{done.stderr}")
    return getattr(importlib.import_module(name), name)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def measure_program(group: str, name: str, folder: str) -> tuple[list[float], list[float], bool]:
    """Give Pythran's and Ferrule's compile times, the run times of C and those two, and a verdict."""
    sys.path.insert(0, folder)
    ours = worker.compile_program(group, name)
    function, *arguments = worker.load_program(group, name)
    theirs, translated = _timed(lambda: _in_pythran(function, arguments, folder))
    expected = function(*arguments)
    in_c = _in_c(getattr(ctypes.CDLL(f"{folder}/tuned.so"), name), expected, arguments)
    calls = [in_c, lambda: translated(*arguments), lambda: function(*arguments)]
    rounds = [[measure.seconds(call) for call in calls] for _ in range(measure.RUNS)]
    agrees = all(measure.agree(expected, call()) for call in calls)
    return [theirs, ours], list(np.min(rounds, axis=0)), agrees


def report() -> bool:
    """Print the table, and say whether all results agree."""
    print(f"\n{'':16}{'compile (ms)':>18}{'run (ms)':>27}")
    print(
        f"{GROUP:16}"
        + "".join(
            f"{h:>9}" for h in ("Pythran", "Ferrule", "C", "Pythran", "Ferrule", "/C", "/Pythran")
        )
    )
    ratios, all_agree = [], True
    with tempfile.TemporaryDirectory() as folder, measure.child("ferrule") as child:
        source = Path(__file__).with_name("tuned.c")
        subprocess.run(
            ["gcc", *OPTIONS, "-shared", "-fPIC", source, "-o", f"{folder}/tuned.so", "-lm"],
            check=True,
        )
        for group, names in PROGRAMS.items():
            for name in names.split():
                compiling, running, agrees = child.submit(
                    measure_program, group, name, folder
                ).result()
                ratios.append([peer / running[-1] for peer in running[:-1]])
                times = "".join(f"{seconds * 1e3:9.1f}" for seconds in compiling + running)
                shown = "".join(f"{ratio:8.2f}x" for ratio in ratios[-1])
                all_agree &= print_row(f"{name:16}{times}{shown}", agrees)
    means = (geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"{'geometric mean':61}" + "".join(f"{mean:8.2f}x" for mean in means))
    return all_agree
