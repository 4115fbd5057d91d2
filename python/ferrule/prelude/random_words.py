"""Reading a Mersenne Twister's words in place, for draws that are too cheap to be worth a call.

`src/random/twister.h` has the layout. A draw that finds too few words left makes its usual call.
"""

from typing import Any

from ferrule._intrinsics import array_at, cast
from ferrule.extending import register_jitable
from ferrule.prelude.common import INT64, UINT32, UINT64

_END_OF_WORDS = 24 + 4 * 624


@register_jitable
def has_word(twister: int) -> Any:
    return array_at(twister, INT64)[()] > 0


@register_jitable
def take_word(twister: int) -> Any:
    unread = array_at(twister, INT64)
    count = unread[()]
    unread[()] = count - 1
    return cast(array_at(twister + _END_OF_WORDS - 4 * count, UINT32)[()], UINT64)
