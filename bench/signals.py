"""What looking for Ctrl-C costs: each program is compiled with and without it, in one process."""

import importlib
import sys
from functools import partial
from statistics import geometric_mean

from bench import measure, worker

GROUP = "signals"
ROUNDS = 11


def _time_both(group: str, name: str) -> tuple[float, float]:
    config = importlib.import_module("ferrule").config
    _, *arguments = worker.load_program(group, name)
    calls = []
    for config._IGNORE_SIGNALS in (False, True):
        del sys.modules[f"bench.programs.{group}"]
        calls.append(partial(worker.load_program(group, name)[0], *arguments))
        calls[-1]()
    polling, deaf = zip(*([measure.seconds(call) for call in calls] for _ in range(ROUNDS)))
    return min(polling), min(deaf)


def report(programs: dict[str, list[str]]) -> None:
    print(f"\n{'time to look for signals':28}{'mean':>8}{'worst':>8}")
    for group, names in programs.items():
        times = {name: measure.in_child("ferrule", _time_both, group, name) for name in names}
        ratios = {name: polling / deaf for name, (polling, deaf) in times.items()}
        worst = max(ratios, key=ratios.__getitem__)
        mean = geometric_mean(ratios.values())
        print(f"{group:28}{mean - 1:8.1%}{ratios[worst] - 1:8.1%}  {worst}", flush=True)
