"""Shows that the search finds faults: each is planted in a copy of the source, built and sought."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign import explain
from fuzz.generate import kind_of
from fuzz.worker import ROOT, Worker


class Fault(NamedTuple):
    description: str
    file: str
    right: str
    wrong: str


FAULTS = (
    Fault(
        "fusion moves a read past a store to the same array",
        "src/arrays/fusible.c",
        "        return fr_outputs_matter(f, p, inst);",
        "        return false;",
    ),
    Fault(
        "two arguments are taken never to alias",
        "src/opt/alias.c",
        "if (are_separate_params(",
        "if ((x != y && roots_of(a, x) == roots_of(a, y)) || are_separate_params(",
    ),
    Fault(
        "the test for overlap forgets negative strides",
        "src/arrays/overlap.c",
        "fr_binary_int(b, FR_OP_MIN, reach, 0)",
        "fr_i64(b, 0)",
    ),
    Fault(
        "the range of a remainder is one too small",
        "src/opt/interval.c",
        "most(y.high - 1, 0)",
        "most(y.high - 2, 0)",
    ),
    Fault(
        "floor division truncates when only the divisor is known to be positive",
        "src/opt/ranges.c",
        "if (x.low >= 0 && y.low > 0)",
        "if (y.low > 0)",
    ),
    Fault(
        "an array that dies on a branch is not released",
        "src/opt/references.c",
        "    FR_EACH (owner, *released)\n        count(c, FR_OP_RELEASE, *owner);\n",
        "",
    ),
    Fault(
        "an item in a register is lost when an inner loop is empty",
        "src/loops/promote.c",
        "is_stored_if_run(p, *ref) && covers_accesses(p, *ref)",
        "is_stored_if_run(p, *ref) && (covers_accesses(p, *ref) || p->loop)",
    ),
    Fault(
        "a segment ends one iteration late for `<=`",
        "src/loops/segments.c",
        "(inst->op == FR_OP_LE) != is_second",
        "is_second",
    ),
    Fault(
        "a search tests only the first half of each block that it skips",
        "src/loops/skips.c",
        "skipped < BLOCK;",
        "skipped < BLOCK / 2;",
    ),
)


def _copy_source(copy: Path) -> None:
    for folder in ("cmake", "python", "scripts", "src"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(ROOT / "CMakeLists.txt", copy)


def _build(copy: Path) -> None:
    """Without the verifier, so that only the search can notice."""
    environment = {**os.environ, "RELEASE": "1", "PYTHON": sys.executable}
    subprocess.run([copy / "scripts/dev-build"], env=environment, check=True)


def _is_caught(worker: Worker, seeds: Sequence[int], shrinking_seconds: float) -> bool:
    for count, seed in enumerate(seeds, 1):
        verdict, _ = worker.judge(seed)
        if verdict.status == "clean":
            continue
        with Worker(worker.timeout) as unchanged:
            if unchanged.judge(seed)[0].status != "clean":
                print(f"  seed {seed} fails without the fault too", flush=True)
                return False
        print(f"  caught by program {count}: seed {seed} ({kind_of(seed)}), {verdict.status}")
        print(explain(worker, seed, verdict, shrinking_seconds), flush=True)
        return True
    print(f"  MISSED by {len(seeds)} programs", flush=True)
    return False


def all_are_caught(seeds: Sequence[int], timeout: float, shrinking_seconds: float) -> bool:
    caught = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        _copy_source(copy)
        for fault in FAULTS:
            print(f"{fault.file}: {fault.description}", flush=True)
            file = copy / fault.file
            text = file.read_text()
            if text.count(fault.right) != 1:
                print("  CANNOT BE PLANTED: the source has changed", flush=True)
                continue
            file.write_text(text.replace(fault.right, fault.wrong))
            _build(copy)
            with Worker(timeout, copy / "python") as worker:
                caught += _is_caught(worker, seeds, shrinking_seconds)
            file.write_text(text)
    print(f"{caught} of {len(FAULTS)} planted faults were caught")
    return caught == len(FAULTS)
