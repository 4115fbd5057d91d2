"""np.errstate. Compiled code lets floating-point errors pass, so it takes only modes that do."""

from collections import namedtuple
from typing import Any

import numpy as np

from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import Impl, constant

# The compiler knows this class by name.
errstate = namedtuple("errstate", "")


@overload(np.errstate, prefer_literal=True)
def _errstate(
    *, all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Impl:
    for given in (all, divide, over, under, invalid):
        if (mode := constant(given, "a mode of np.errstate")) not in (None, "ignore", "warn"):
            raise TypingError(f"compiled code ignores floating-point errors; it cannot {mode!r}")
    return lambda *, all=None, divide=None, over=None, under=None, invalid=None: errstate()
