"""ferrule.algorithms on the CPU, beside NumPy's sorts and a plain copy."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench import measure
from bench.measure import Pair, seconds
from bench.table import format_pair, print_row

GROUP = "algorithms"
SIZE, RUNS = 1 << 25, 3

KEYS: dict[str, Callable[[Any], Any]] = {
    "uniform": lambda rng: rng.integers(-(2**31), 2**31, SIZE),
    "skewed": lambda rng: np.minimum(rng.pareto(0.5, SIZE), 2**31 - 1),
    "few-valued": lambda rng: rng.choice(rng.integers(-(2**31), 2**31, 16), SIZE),
    "sorted": lambda rng: np.arange(SIZE),
    "narrow-range": lambda rng: rng.integers(10**6, 10**6 + 1000, SIZE),
}


def keys_of(kind: str) -> Any:
    return KEYS[kind](np.random.default_rng(0)).astype(np.int32)


def is_even(x: int) -> bool:
    return x & 1 == 0


def partitioned(keys: Any) -> Any:
    mask = is_even(keys)
    return np.concatenate([keys[mask], keys[~mask]])


def compare(name: str, keys: Any, ours: Any, peer: Any, expected: Any = None) -> bool:
    """Print one row, and say whether the result is right. The peer is the oracle by default."""
    agrees = measure.agree((expected or peer)(keys), ours(keys))
    times = [[seconds(partial(f, keys)) for f in (peer, ours)] for _ in range(RUNS)]
    return print_row(f"{name:50}{format_pair(Pair(*np.min(times, axis=0)), 1e3)}", agrees)


def report() -> bool:
    """Say whether the results agree."""
    from ferrule import algorithms, get_num_threads

    title = f"{GROUP}, {SIZE} int32, {get_num_threads()} threads (ms)"
    print(f"\n{title:50}{'NumPy':>9}{'Ferrule':>9}{'ratio':>8}")
    verdicts = [
        compare(
            f"radix_sort, {kind}, against np.sort", keys_of(kind), algorithms.radix_sort, np.sort
        )
        for kind in KEYS
    ]
    keys = keys_of("uniform")
    verdicts += [
        compare(
            "radix_argsort, against the stable np.argsort",
            keys,
            algorithms.radix_argsort,
            partial(np.argsort, kind="stable"),
        ),
        compare(
            "scan, against a copy",
            keys,
            lambda a: algorithms.scan(operator.add, a, 0),
            np.copy,
            partial(np.cumsum, dtype=np.int32),
        ),
        compare(
            "partition, against a copy",
            keys,
            lambda a: algorithms.partition(is_even, a)[0],
            np.copy,
            partitioned,
        ),
    ]
    return all(verdicts)
