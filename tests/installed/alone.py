"""The package works with nothing beside it but NumPy."""

import multiprocessing
import pickle
import subprocess
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np
from common import SAMPLES, check_sleef_is_bundled, check_waves, is_installed_here, loaded, waves

import ferrule


def power(n):
    return ferrule.njit(lambda x: x**n)


@ferrule.njit(parallel=True, cache=True)
def total(x):
    result = 0.0
    for i in ferrule.prange(len(x)):
        result += x[i]
    return result


def check_contents():
    assert is_installed_here(ferrule.__file__)
    packages = {each.name for each in metadata.distributions()} - {"pip", "setuptools"}
    assert packages == {"ferrule", "numpy"}, packages
    licences = {file.stem for file in metadata.files("ferrule") if "licenses" in file.parts}
    assert licences == {"LICENSE", "LLVM", "NumPy", "SLEEF", "Zstandard", "cloudpickle"}, licences


def check_compiling():
    check_waves(ferrule.njit(waves)(SAMPLES))
    assert total(np.arange(100.0)) == 4950
    draw = ferrule.njit(lambda generator: generator.normal())
    assert draw(np.random.default_rng(1)) == np.random.default_rng(1).normal()
    check_sleef_is_bundled()
    assert not loaded("llvm|clang|libz3|libxml"), loaded("llvm|clang|libz3|libxml")


def check_pickling():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(power(3), range(4))) == [0, 1, 8, 27]
    Path("cube.pickle").write_bytes(pickle.dumps(power(3)))  # for with_others.py


def check_command():
    Path("script.py").write_text("import numba; print(numba.njit(lambda: 6 * 7)())")
    assert subprocess.check_output(["ferrule", "run", "script.py"], text=True) == "42\n"


if __name__ == "__main__":
    check_contents()
    check_compiling()
    check_pickling()
    check_command()
    print("works alone")
