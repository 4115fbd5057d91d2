"""Run each package's own tests on Ferrule. Those that do not pass then run on Numba."""

import argparse
import importlib.metadata
import json
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ecosystem.suites import EXCEPTIONS, SUITES

ROOT = Path(__file__).parents[1]
PYTEST = ["-m", "pytest", "-q", "--tb=short", "--rootdir=.", "--continue-on-collection-errors"]
PLUGINS = ["-p", "ecosystem.outcomes", "-p", "no:cacheprovider", "--benchmark-skip"]
NO_TESTS = 5  # pytest's status when every module was skipped


def source_release(package: str) -> Path:
    version = importlib.metadata.version(package)
    home = ROOT / "build" / "ecosystem" / f"{package}-{version}"
    if not any(home.glob("*/")):
        fetch = ["download", "-q", "--no-deps", "--no-binary", package, "-d", str(home)]
        subprocess.run([sys.executable, "-m", "pip", *fetch, f"{package}=={version}"], check=True)
        with tarfile.open(next(home.glob("*.tar.gz"))) as archive:
            archive.extractall(home, filter="data")
    return next(home.glob("*/"))


def run_tests(
    jit: str, folder: Path, tests: Iterable[str], only: list[str] | None = None
) -> dict[str, str]:
    """Give the outcome of each test, or of those in `only`. Each run has an empty code cache."""
    launcher = ["-m", "ferrule", "run"] if jit == "ferrule" else []
    with tempfile.TemporaryDirectory() as scratch:
        outcomes, listed = Path(scratch, "outcomes"), Path(scratch, "only")
        listed.write_text(json.dumps(only))
        env = os.environ | {
            "ECOSYSTEM_ONLY": str(listed),
            "ECOSYSTEM_OUTCOMES": str(outcomes),
            "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
            "NUMBA_CACHE_DIR": scratch,
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "python", ROOT))),
        }
        command = [sys.executable, *launcher, *PYTEST, *PLUGINS, "-c", os.devnull, *tests]
        outcomes.touch()
        status = subprocess.run(command, cwd=folder, env=env, check=False).returncode
        if status not in (0, 1) and not (only and status == NO_TESTS):
            raise SystemExit(f"pytest ended with status {status} on {jit}")
        return dict(map(json.loads, outcomes.read_text().splitlines()))


def check(package: str, is_quick: bool) -> tuple[str, bool]:
    """Give the package's report, and whether Ferrule passes all that it should."""
    suite = SUITES[package]
    folder = (
        source_release(package) if suite.in_source_release else Path(sysconfig.get_path("purelib"))
    )
    tests = suite.quick if is_quick else suite.tests
    ours = run_tests("ferrule", folder, tests)
    doubtful = [test for test, outcome in ours.items() if outcome != "passed"]
    theirs = run_tests("numba", folder, tests, doubtful) if doubtful else {}
    lost = [test for test, outcome in theirs.items() if outcome == "passed"]
    causes = Counter(
        next((cause for start, cause in EXCEPTIONS.items() if test.startswith(start)), test)
        for test in lost
    )
    counts = ", ".join(f"{n} {outcome}" for outcome, n in sorted(Counter(ours.values()).items()))
    lines = [f"{package}: {counts}; {len(lost)} pass only on Numba"]
    lines += [f"  {count} x {cause}" for cause, count in causes.items()]
    return "\n".join(lines), causes.keys() <= set(EXCEPTIONS.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ecosystem", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run one part of each suite")
    parser.add_argument("packages", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.packages) - SUITES.keys():
        parser.error(f"no such package: {', '.join(sorted(unknown))}")
    results = [check(package, options.quick) for package in options.packages or SUITES]
    print("", *(report for report, _ in results), sep="\n")
    return 0 if all(passes for _, passes in results) else 1


if __name__ == "__main__":
    sys.exit(main())
