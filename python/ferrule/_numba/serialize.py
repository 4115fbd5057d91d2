"""What packages take from ``numba.core.serialize``: pickling that handles functions by value."""

from cloudpickle import dumps, loads  # type: ignore[import-untyped]

__all__ = ["dumps", "loads"]
