"""How the benchmarks print their figures."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from bench.measure import Pair

PAIR_HEADING = f"{'Numba':>9}{'Ferrule':>9}{'ratio':>8}"


def format_pair(pair: Pair, scale: float, digits: int = 1) -> str:
    return f"{pair.peer * scale:9.{digits}f}{pair.ferrule * scale:9.{digits}f}{pair.ratio:7.2f}x"


def print_row(text: str, agrees: bool) -> bool:
    """Mark a row whose results differ. Gives `agrees`."""
    print(text if agrees else f"{text}  RESULTS DIFFER", flush=True)
    return agrees


def print_means(rows: Iterable[Sequence[Pair]]) -> None:
    means = (geometric_mean(pair.ratio for pair in column) for column in zip(*rows, strict=True))
    print(f"{'geometric mean':16}" + "".join(f"{mean:25.2f}x" for mean in means))
