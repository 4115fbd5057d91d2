"""What `literally` and `literal_unroll` mean in compiled code."""

from typing import Any

from ferrule import literal_unroll, literally, types
from ferrule._literals import NEED
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import Impl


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
