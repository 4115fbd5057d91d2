"""What the functions that instruct the compiler or the pool mean in compiled code."""

from typing import Any

from ferrule import types
from ferrule._compiler.literals import NEED
from ferrule._intrinsics import call_c, cast, require
from ferrule._language.hints import literal_unroll, literally
from ferrule._language.threads import get_parallel_chunksize, set_parallel_chunksize
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import INT64, Impl, is_scalar


@overload(literally, prefer_literal=True)
def _literally(obj: Any) -> Impl:
    if not isinstance(obj, types.Literal):
        raise TypingError(f"{NEED}: a constant, or an int, bool or str argument")
    return lambda obj: obj


@overload(literal_unroll, prefer_literal=True)
def _literal_unroll(container: Any) -> Impl:
    """The front end unrolls the loop."""
    if not isinstance(container, types.BaseTuple):
        raise TypingError(f"literal_unroll() takes a tuple, not {container}")
    return lambda container: container


@overload(get_parallel_chunksize)
def _get_chunk_size() -> Impl:
    return lambda: call_c("fr_rt_swap_chunk_size", INT64, -1)


@overload(set_parallel_chunksize)
def _set_chunk_size(n: Any) -> Impl:
    def swap(n: int) -> int:
        require(n >= 0, ValueError, "a chunk size cannot be negative")
        return call_c("fr_rt_swap_chunk_size", INT64, cast(n, INT64))

    return swap if is_scalar(n, "iu") else None
