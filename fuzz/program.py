"""What the generator makes, and what comes of running it. Both are plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Program:
    """`source` defines `f`. Each input is text that sets `memory`, and `args` from views of it."""

    source: str
    signature: str
    inputs: tuple[str, ...]
    ways: tuple[str, ...] = ("fused",)
    options: dict[str, Any] = field(default_factory=dict)
    # By the text of an expression: a label that it shares with all that can take its place.
    sorts: dict[str, str] = field(default_factory=dict)


class Verdict(NamedTuple):
    status: str  # "clean", "outside" the exact domain, or one of FAILURES
    way: str = ""
    detail: str = ""
    runs: int = 0


FAILURES = ("mismatch", "leak", "refused", "internal error", "crash", "hang")
