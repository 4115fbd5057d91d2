"""Reading a Mersenne Twister's words in place, for draws that are too cheap to be worth a call.

`src/random/twister.h` has the layout, and a bitgen_t starts with its twister's address. Each
function gives -1 if too few words are left, and the draw then makes its usual call.
"""

from ferrule._intrinsics import array_at, cast
from ferrule.extending import register_jitable
from ferrule.prelude.common import INT64, UINT32

_END_OF_WORDS = 24 + 4 * 624


@register_jitable
def take_word(twister: int) -> int:
    unread = array_at(twister, INT64)
    count = unread[()]
    if count < 1:
        return -1
    unread[()] = count - 1
    return cast(array_at(twister + _END_OF_WORDS - 4 * count, UINT32)[()], INT64)


@register_jitable
def take_53_bits(twister: int) -> int:
    """Give those that `fr_twister_real` takes from two words."""
    unread = array_at(twister, INT64)
    count = unread[()]
    if count < 2:
        return -1
    unread[()] = count - 2
    first = twister + _END_OF_WORDS - 4 * count
    high, low = array_at(first, UINT32)[()], array_at(first + 4, UINT32)[()]
    return cast(high >> 5 << 26 | low >> 6, INT64)
