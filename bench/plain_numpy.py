"""Programs in plain NumPy style, under NumPy itself, Numba where it accepts them, and Ferrule."""

from contextlib import ExitStack
from statistics import geometric_mean
from typing import Any, NamedTuple

from bench import measure, worker
from bench.table import print_row

GROUP = "plain"
RUNS = 5


class Costs(NamedTuple):
    compile: float
    run: float
    array_megabytes: float
    result: Any


def measure_program(name: str) -> dict[str, Costs]:
    """Give the costs under each runner. Numba's are missing if it refuses the program."""
    with ExitStack() as stack:
        children, compile_times = {}, {}
        for runner in ("numpy", "numba", "ferrule"):
            child = stack.enter_context(measure.child(runner))
            task = worker.try_to_compile if runner == "numba" else worker.compile_program
            if (seconds := child.submit(task, GROUP, name).result()) is not None:
                children[runner], compile_times[runner] = child, seconds

        def in_turn(task: Any) -> dict[str, Any]:
            answers = {}
            for runner, child in children.items():
                answers[runner] = child.submit(task).result()
                child.submit(worker.settle).result()
            return answers

        first_runs = in_turn(worker.first_run)
        rounds = [in_turn(worker.time_run) for _ in range(RUNS)]
    return {
        runner: Costs(compile_times[runner], min(times[runner] for times in rounds), *first)
        for runner, first in first_runs.items()
    }


def _ratio(value: float | None) -> str:
    return f"{'-':>8}" if value is None else f"{value:7.2f}x"


def report(names: list[str]) -> bool:
    """Print the table, and say whether every result agreed with NumPy's."""
    print(f"\n{'':16}{'compile (ms)':>26}{'run (ms)':>43}{'array memory (MB)':>20}")
    print(
        f"{GROUP:16}{'Numba':>9}{'Ferrule':>9}{'ratio':>8}{'NumPy':>9}{'Numba':>9}{'Ferrule':>9}"
        f"{'/NumPy':>8}{'/Numba':>8}{'NumPy':>10}{'Ferrule':>10}"
    )
    ratios: list[tuple[float | None, ...]] = []
    all_agree = True
    for name in names:
        costs = measure_program(name)
        numpy, numba, ours = costs["numpy"], costs.get("numba"), costs["ferrule"]
        sooner = numba and numba.compile / ours.compile
        ratios.append((sooner, numpy.run / ours.run, numba and numba.run / ours.run))
        agrees = measure.agree(numpy.result, ours.result)
        all_agree &= print_row(
            f"{name:16}{f'{numba.compile * 1e3:.1f}' if numba else 'refused':>9}"
            f"{ours.compile * 1e3:9.1f}{_ratio(sooner)}{numpy.run * 1e3:9.1f}"
            f"{f'{numba.run * 1e3:.1f}' if numba else '-':>9}{ours.run * 1e3:9.1f}"
            f"{_ratio(ratios[-1][1])}{_ratio(ratios[-1][2])}"
            f"{numpy.array_megabytes:10.1f}{ours.array_megabytes:10.1f}",
            agrees,
        )
    columns = [[ratio for ratio in column if ratio] for column in zip(*ratios, strict=True)]
    sooner_mean, *run_means = (_ratio(geometric_mean(each) if each else None) for each in columns)
    print(f"{'geometric mean':34}{sooner_mean}{'':27}{''.join(run_means)}")
    return all_agree
