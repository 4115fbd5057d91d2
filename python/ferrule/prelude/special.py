"""What `literally` means in compiled code."""

from typing import Any

from ferrule import literally, types
from ferrule._literals import NEED
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import Impl


@overload(literally, prefer_literal=True)
def _literally(obj: Any) -> Impl:
    if not isinstance(obj, types.Literal):
        raise TypingError(f"{NEED}: a constant, or an int, bool or str argument")
    return lambda obj: obj
