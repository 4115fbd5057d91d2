"""Where `cache=True` keeps code, and what it has kept. The extension reads and writes entries."""

import os
import sys
from collections import Counter
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

import ferrule
from ferrule import _core, config, types
from ferrule._compiler.template import Params, heading


class Stats(NamedTuple):
    """How often a function's code was found in the cache, and made anew, by argument types."""

    cache_path: str | None
    cache_hits: Counter[tuple[types.Type, ...]]
    cache_misses: Counter[tuple[types.Type, ...]]


def folder() -> str | None:
    """Give the cache's folder, which need not exist, or None if the user has no home."""
    if config.CACHE_DIR:
        # The chosen folder may be shared with other users, and with Numba.
        return os.path.abspath(os.path.join(config.CACHE_DIR, f"ferrule-{os.geteuid()}"))
    for home in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(home):
            return os.path.join(home, "ferrule")
    return None


def limit() -> int:
    return min(max(int(config.CACHE_SIZE * 2**20), 0), 2**62)


class FunctionCache:
    """The cache as one function uses it."""

    def __init__(self) -> None:
        self._folder = folder()
        self._served: list[tuple[Params, _core.Cache]] = []

    def serve(
        self, made: _core.Specialization, function: FunctionType, params: Params, options: Any
    ) -> None:
        if self._folder is None:
            return
        label = f"{function.__module__}.{heading(function, params)}"
        # Whatever of these changes the code is in the key already, so this is only a precaution.
        flags = {name: value for name, value in options.items() if isinstance(value, int)}
        context = repr((ferrule.__version__, sys.version, np.__version__, flags))
        native = _core.Cache(
            os.fsencode(self._folder), limit(), label.encode(errors="replace"), context.encode()
        )
        native.serve(made)
        self._served.append((params, native))

    def stats(self) -> Stats:
        stats = Stats(self._folder, Counter(), Counter())
        for params, native in self._served:
            args = tuple(map(types._wrap, params))
            stats.cache_hits[args] += native.hits
            stats.cache_misses[args] += native.misses
        return Stats(self._folder, +stats.cache_hits, +stats.cache_misses)
