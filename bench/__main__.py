"""Run programs under Numba and Ferrule, check that the results agree, and compare the costs."""

import argparse
import compileall
import importlib.metadata
import importlib.resources
import platform
import subprocess
import sys

from bench import (
    against_numba,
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
    signals,
)
from bench.against_numba import SMALL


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
        kernels_agree = gpu.report()
        return 0 if kernels_agree & offload.report() & algorithms_gpu.report() else 1
    programs = measure.list_programs()
    groups = [*programs, cuda.GROUP, algorithms.GROUP, packages.GROUP, signals.GROUP, SMALL]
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
            all_agree &= against_numba.report(group, chosen)
    if cuda.GROUP in wanted:
        all_agree &= cuda.report()
    if algorithms.GROUP in wanted:
        all_agree &= algorithms.report()
    if packages.GROUP in wanted:
        all_agree &= packages.report()
    if peers.GROUP in wanted:
        all_agree &= peers.report()
    if growth.GROUP in wanted:
        growth.report(programs["parallel"])
    if compiling.PHASES in wanted:
        compiling.report_phases(programs)
    if compiling.SCALING in wanted:
        all_agree &= compiling.report_scaling()
    if signals.GROUP in wanted:
        signals.report({group: programs[group] for group in ("loops", "arrays", "parallel")})
    if churn.GROUP in wanted:
        subprocess.run([sys.executable, "-m", churn.__name__], check=True)
    if SMALL in wanted:
        against_numba.report_small_function()
    report_machine()
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
