"""Assignments such as `first, *rest = items`."""

from typing import Any

from ferrule import types
from ferrule._compiler.generating import generate, listed
from ferrule._intrinsics import require, unpack_starred
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import Impl, constant

_TOO_FEW = "not enough values to unpack (expected at least {}, got {})"


@overload(unpack_starred, prefer_literal=True)
def _unpack_starred(items: Any, before: Any, after: Any) -> Impl:
    head, tail = constant(before, "before"), constant(after, "after")
    least = head + tail
    is_tuple = isinstance(items, types.BaseTuple)
    if is_tuple and len(items) < least:
        raise TypingError(_TOO_FEW.format(least, len(items)))
    rest = f"items[{head}:{-tail or ''}]"
    lines = []
    if not is_tuple or len(set(types.unliteral(items))) == 1:
        lines = [
            "items = list(items)",
            f"require(len(items) >= {least}, ValueError, message, {least}, len(items))",
        ]
    else:
        rest = f"list({rest})"
    values = [
        *map("items[{}]".format, range(head)),
        rest,
        *map("items[{}]".format, range(-tail, 0)),
    ]
    lines.append(f"return ({listed(values)})")
    return generate("unpack", "items, before, after", lines, require=require, message=_TOO_FEW)
