"""A child process that does all the compiling, so that a crash or a hang is only a verdict."""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from fuzz.program import Program, Verdict

ROOT = Path(__file__).parents[1]


class Worker:
    """Starts a child when there is none. `package` is the folder to import Ferrule from."""

    def __init__(self, timeout: float, package: Path | None = None) -> None:
        self.timeout = timeout
        folders = [package, ROOT, os.environ.get("PYTHONPATH")]
        self._environment = {
            "FERRULE_NUM_THREADS": "2",
            "FERRULE_CUDA_DEVICE": "cpu",
            "OPENBLAS_NUM_THREADS": "1",
            "POCL_KERNEL_CACHE": "0",
            "POCL_WORK_GROUP_SPECIALIZATION": "0",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(folder) for folder in folders if folder),
        }
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._child:
            with suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None

    def judge(self, task: int | Program) -> tuple[Verdict, float]:
        """Check a program, or a seed's. Also gives the CPU seconds that it took."""
        self._child = child = self._child or subprocess.Popen(
            [sys.executable, "-m", "fuzz.worker"],
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        # A child that has died since its last answer is noticed below.
        with suppress(BrokenPipeError):
            child.stdin.write(pickle.dumps(task))
            child.stdin.flush()
        if not select.select([child.stdout], [], [], self.timeout)[0]:
            self._stop()
            return Verdict("hang", detail=f"no answer in {self.timeout:g} s"), 0.0
        try:
            verdict, seconds = pickle.load(child.stdout)
        except EOFError:
            code = child.wait()
            ending = signal.Signals(-code).name if code < 0 else f"exit status {code}"
            verdict, seconds = Verdict("crash", detail=ending), 0.0
        # Wrong code may have damaged the heap, which must not count against the next seed.
        if verdict.status == "crash" or (verdict.status == "mismatch" and isinstance(task, int)):
            self._stop()
        return verdict, seconds


def _cpu_seconds() -> float:
    """With the linkers that an OpenCL driver runs."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _serve(tasks: Any, answers: Any) -> None:
    from fuzz.check import check
    from fuzz.oracle import exact_cases, program_of

    while tasks.peek():
        task, start = pickle.load(tasks), _cpu_seconds()
        verdict = (
            check(*program_of(task)) if isinstance(task, int) else check(task, exact_cases(task))
        )
        pickle.dump((verdict, _cpu_seconds() - start), answers)
        answers.flush()


if __name__ == "__main__":
    # Whatever a driver prints must not be taken for an answer.
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)
        _serve(sys.stdin.buffer, pipe)
