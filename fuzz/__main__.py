"""The command line: `python -m fuzz --help`."""

import argparse
import sys

from fuzz import campaign
from fuzz.generate import KINDS, kind_of
from fuzz.oracle import program_of
from fuzz.shrink import as_test
from fuzz.worker import Worker


def seed_range(text: str) -> range:
    first, colon, stop = text.partition(":")
    seeds = range(int(first), int(stop) if colon else int(first) + 1)
    if not seeds or seeds.start < 0:
        raise ValueError(text)
    return seeds


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m fuzz", description="Compare random programs with CPython and NumPy."
    )
    add = parser.add_argument
    add("seeds", nargs="?", type=seed_range, default="0:10000", help="N, or FIRST:STOP (0:10000)")
    add("--kind", action="append", choices=KINDS, help="only the seeds of this kind")
    add("--skip", action="append", choices=KINDS, default=[], help="no seeds of this kind")
    add("--timeout", type=float, default=120, help="seconds after which a program has hung (120)")
    add("--shrink", type=float, default=60, help="seconds to spend shrinking a failure (60)")
    add("--show", action="store_true", help="print the programs as tests, and compile nothing")
    add("--planted", action="store_true", help="plant faults in a copy of the source and find them")
    return parser


def main() -> int:
    args = _parser().parse_args()
    kinds = set(args.kind or KINDS) - set(args.skip)
    seeds = [seed for seed in args.seeds if kind_of(seed) in kinds]
    if args.show:
        for seed in seeds:
            print(as_test(program_of(seed)[0], f"seed_{seed}"), end="\n\n")
        return 0
    if args.planted:
        from fuzz import planted

        return 0 if planted.all_are_caught(seeds, args.timeout, args.shrink) else 1
    with Worker(args.timeout) as worker:
        return 0 if campaign.run(worker, seeds, args.shrink).is_clean() else 1


if __name__ == "__main__":
    sys.exit(main())
