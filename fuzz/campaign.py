"""Checks a range of seeds, and reports as it goes."""

from collections import Counter
from collections.abc import Iterable

from fuzz.generate import KINDS, kind_of
from fuzz.oracle import program_of
from fuzz.program import FAILURES, Verdict
from fuzz.shrink import as_test, shrink
from fuzz.worker import Worker

REPORT_EVERY = 1000


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.programs: Counter[str] = Counter()
        self.seconds: Counter[str] = Counter()
        self.runs = 0
        self.seeds = range(0)

    def add(self, seed: int, verdict: Verdict, seconds: float) -> None:
        self.seeds = range(self.seeds.start if self.seeds else seed, seed + 1)
        self.statuses[verdict.status] += 1
        self.programs[kind_of(seed)] += 1
        self.seconds[kind_of(seed)] += seconds
        self.runs += verdict.runs

    def is_clean(self) -> bool:
        return self.statuses["clean"] == self.statuses.total()

    def __str__(self) -> str:
        if not self.seeds:
            return "no seeds"
        statuses = ", ".join(f"{self.statuses[each]} {each}" for each in ("clean", *FAILURES))
        kinds = ", ".join(
            f"{kind} {count} ({1000 * self.seconds[kind] / count:.0f} ms)"
            for kind in KINDS
            if (count := self.programs[kind])
        )
        cost = 1000 * self.seconds.total() / self.programs.total()
        return (
            f"seeds {self.seeds.start}:{self.seeds.stop}: {statuses}; {self.runs} runs; "
            f"{cost:.1f} CPU-ms a program; {kinds}"
        )


def explain(worker: Worker, seed: int, verdict: Verdict, seconds: float) -> str:
    """Give the seed's failure as a test, shrunk for at most that long."""
    program, verdict = shrink(program_of(seed)[0], verdict, lambda p: worker.judge(p)[0], seconds)
    detail = "\n".join(f"# {line}" for line in verdict.detail[:1500].splitlines())
    return f"{detail}\n{as_test(program, f'seed_{seed}')}\n"


def run(worker: Worker, seeds: Iterable[int], shrinking_seconds: float) -> Tally:
    tally = Tally()
    try:
        for count, seed in enumerate(seeds, 1):
            verdict, seconds = worker.judge(seed)
            tally.add(seed, verdict, seconds)
            if verdict.status != "clean":
                print(f"seed {seed} ({kind_of(seed)}): {verdict.status} {verdict.way}", flush=True)
                print(explain(worker, seed, verdict, shrinking_seconds), flush=True)
            if count % REPORT_EVERY == 0:
                print(f"so far, {tally}", flush=True)
    finally:
        print(tally, flush=True)
    return tally
