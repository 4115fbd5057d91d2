"""Run programs under Numba and Ferrule, check that the results agree, and compare the costs."""

import argparse
import compileall
import importlib.metadata
import importlib.resources
import platform
import subprocess
import sys
from statistics import geometric_mean

from bench import (
    algorithms,
    algorithms_gpu,
    churn,
    compiling,
    cuda,
    gpu,
    growth,
    measure,
    offload,
    packages,
    peers,
    plain_numpy,
)
from bench.measure import Measurement, Pair

SMALL = "small"
SMALL_COSTS = {
    "start": ("import and first call, after NumPy (ms)", 1e3),
    "start_with_numpy": ("the same with NumPy's import (ms)", 1e3),
    "call": ("call with an array and a scalar (ns)", 1e9),
    "memory": ("peak memory (MB)", 1.0),
}
PAIR_HEADING = f"{'Numba':>9}{'Ferrule':>9}{'ratio':>8}"


def format_pair(pair: Pair, scale: float) -> str:
    return f"{pair.numba * scale:9.1f}{pair.ferrule * scale:9.1f}{pair.ratio:7.2f}x"


def report_group(group: str, names: list[str]) -> list[Measurement]:
    print(f"\n{'':16}{'compile (ms)':>26}{'run (ms)':>26}{'peak memory (MB)':>26}")
    print(f"{group:16}{PAIR_HEADING * 3}")
    rows = []
    for name in names:
        row = measure.measure_program(group, name)
        rows.append(row)
        pairs = format_pair(row.compile, 1e3) + format_pair(row.run, 1e3)
        verdict = "" if row.agrees else "  RESULTS DIFFER"
        print(f"{name:16}{pairs}{format_pair(row.memory, 1)}{verdict}", flush=True)
    columns = zip(*((row.compile, row.run, row.memory) for row in rows), strict=True)
    means = (geometric_mean(pair.ratio for pair in column) for column in columns)
    print(f"{'geometric mean':16}" + "".join(f"{mean:25.2f}x" for mean in means))
    return rows


def report_small_function() -> None:
    print(f"\n{'one small function':42}{PAIR_HEADING}", flush=True)
    for cost, pair in measure.measure_small_function().items():
        label, scale = SMALL_COSTS[cost]
        print(f"{label:42}{format_pair(pair, scale)}")


def report_machine() -> None:
    print(f"\nNumba {importlib.metadata.version('numba')} on {platform.platform()}", flush=True)
    subprocess.run([sys.executable, "-m", "ferrule", "info"], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"programs, groups or '{SMALL}' (default: all); or '{gpu.GROUP}' alone",
    )
    wanted = set(parser.parse_args().names)
    # As an installer does. Otherwise the prelude might be compiled from source at each import.
    compileall.compile_dir(str(importlib.resources.files("ferrule")), quiet=1)
    if wanted == {gpu.GROUP}:
        kernels_agree = gpu.report(PAIR_HEADING, format_pair)
        return 0 if kernels_agree & offload.report() & algorithms_gpu.report() else 1
    programs = measure.list_programs()
    groups = [*programs, cuda.GROUP, algorithms.GROUP, packages.GROUP, SMALL]
    groups += [compiling.PHASES, compiling.SCALING, churn.GROUP, peers.GROUP, growth.GROUP]
    known = [*groups, *(name for names in programs.values() for name in names)]
    if unknown := wanted.difference(known):
        parser.error(f"no such program: {', '.join(sorted(unknown))}. Try: {', '.join(known)}")
    wanted = wanted or set(known)

    print("Each ratio is Numba's figure over Ferrule's: above 1, Ferrule is ahead.")
    print("Compile times are from a warm process; run times are the best of several.")
    all_agree = True
    for group, names in programs.items():
        chosen = [name for name in names if wanted & {name, group}]
        if chosen and group == plain_numpy.GROUP:
            all_agree &= plain_numpy.report(chosen)
        elif chosen:
            all_agree &= all(row.agrees for row in report_group(group, chosen))
    if cuda.GROUP in wanted:
        all_agree &= cuda.report(PAIR_HEADING, format_pair)
    if algorithms.GROUP in wanted:
        all_agree &= algorithms.report()
    if packages.GROUP in wanted:
        all_agree &= packages.report(PAIR_HEADING, format_pair)
    if peers.GROUP in wanted:
        all_agree &= peers.report()
    if growth.GROUP in wanted:
        growth.report(programs["parallel"])
    if compiling.PHASES in wanted:
        compiling.report_phases(programs)
    if compiling.SCALING in wanted:
        all_agree &= compiling.report_scaling()
    if churn.GROUP in wanted:
        subprocess.run([sys.executable, "-m", churn.__name__], check=True)
    if SMALL in wanted:
        report_small_function()
    report_machine()
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
