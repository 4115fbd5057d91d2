"""The ``ferrule`` command."""

import argparse
import os
import platform
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NoReturn

import numpy as np

import ferrule
from ferrule import _core
from ferrule._cli.cache import run as run_cache_command
from ferrule._numba.stand_in import API_LEVEL

_STARTUP_FOLDER = Path(__file__).absolute().parents[1] / "_startup"
_FLAGS_THAT_SKIP_STARTUP = {"-E", "-I", "-S"}
_REPORT_WIDTH = 100


def _run(python_arguments: list[str]) -> NoReturn:
    """Becomes a fresh Python, so the program sees just what `python` would have given it."""
    folders = filter(None, [str(_STARTUP_FOLDER), os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    own_flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    flags = [flag for flag in own_flags if flag not in _FLAGS_THAT_SKIP_STARTUP]
    os.execv(sys.executable, [sys.executable, *flags, *python_arguments])


def _describe(name: str) -> str:
    from ferrule._devices.lookup import find

    return name if name == "cpu" else f"{name} ({find(name).name})"


def _print_info() -> None:
    machine = _core.machine()
    features = sorted(name[1:] for name in machine["features"].split(",") if name.startswith("+"))
    rows = {
        "Ferrule": ferrule.__version__,
        "Numba API": API_LEVEL,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "LLVM": machine["llvm_version"],
        "Target": machine["triple"],
        "CPU": machine["cpu"],
        "Features": " ".join(features) or "none reported",
        "Threads": str(ferrule.get_num_threads()),
        "Devices": ", ".join(map(_describe, ferrule.devices())),
    }
    indent = max(map(len, rows)) + 2
    for label, value in rows.items():
        lines = textwrap.wrap(value, _REPORT_WIDTH - indent, break_on_hyphens=False)
        print(label.ljust(indent) + ("\n" + " " * indent).join(lines))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ferrule", description="A just-in-time compiler for numerical Python."
    )
    parser.add_argument("--version", action="version", version=f"ferrule {ferrule.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="command")
    commands.add_parser("info", help="print versions, CPU features, threads and devices")
    cache = commands.add_parser("cache", help="list or clear the code that cache=True has kept")
    cache.add_argument("action", nargs="?", choices=("list", "clear"), default="list")
    run = commands.add_parser(
        "run",
        help="run a program with Ferrule in place of Numba",
        description="Run a program, and its child processes, with Ferrule in place of Numba.",
        usage="ferrule run [-h] [--explain] (script.py | -m module) [argument ...]",
    )
    run.add_argument(
        "--explain", action="store_true", help="at exit, explain each function that was compiled"
    )
    run.add_argument("-m", dest="is_module", action="store_true", help="run a module by name")
    run.add_argument("program", nargs=argparse.REMAINDER, help="what to run, and its arguments")
    run.set_defaults(refuse=run.error)
    return parser


def main() -> None:
    """Runs the command line in ``sys.argv``."""
    options = _parser().parse_args()
    if options.command == "info":
        _print_info()
        return
    if options.command == "cache":
        run_cache_command(options.action)
        return
    program = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not program:
        options.refuse("name a script, or a module after -m")
    if options.explain:
        os.environ["FERRULE_EXPLAIN"] = "1"
    _run(["-m" if options.is_module else "--", *program])
