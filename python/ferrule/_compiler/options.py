"""The decorators' options, checked and put as the compiler takes them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ferrule import _core, types
from ferrule.errors import UnsupportedError

_FASTMATH = {
    "nnan": _core.NNAN,
    "ninf": _core.NINF,
    "nsz": _core.NSZ,
    "arcp": _core.ARCP,
    "contract": _core.CONTRACT,
    "afn": _core.AFN,
    "reassoc": _core.REASSOC,
    "fast": _core.FASTMATH,
}
_HONOURED = (
    *("boundscheck", "cache", "error_model", "fastmath", "forceinline", "forceobj", "inline"),
    *("locals", "nogil", "nopython", "parallel", "promotion", "_unfused"),
)
# No value of these can change a result.
_WITHOUT_EFFECT = (
    *("debug", "looplift", "no_cfunc_wrapper", "no_cpython_wrapper", "no_rewrites"),
    *("_nrt", "_dbg_extend_lifetimes", "_dbg_optnone"),
)
_PARALLEL_PARTS = (
    *("comprehension", "fusion", "inplace_binop", "numpy", "prange", "reduction"),
    *("setitem", "stencil"),
)


def _refuse_name(name: str, known: tuple[str, ...] = _HONOURED + _WITHOUT_EFFECT) -> TypeError:
    from difflib import get_close_matches

    nearest = get_close_matches(name, known, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    return TypeError(f"unknown option {name!r}{hint}")


def _flag(options: Mapping[str, Any], name: str) -> bool:
    value = options.get(name)
    if value not in (None, False, True):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _parallel(options: Mapping[str, Any]) -> bool:
    parts = options.get("parallel")
    if not isinstance(parts, dict):
        return _flag(options, "parallel")
    for name in parts:
        if name not in _PARALLEL_PARTS:
            raise _refuse_name(name, _PARALLEL_PARTS)
    # Array operations give the same values on any number of threads, but for rounding.
    return bool(parts.get("prange", True))


def _fastmath(value: Any) -> int:
    if isinstance(value, dict):
        value = {name for name, is_on in value.items() if is_on}
    if not isinstance(value, (set, frozenset)):
        if value not in (None, False, True):
            raise TypeError(f"fastmath must be True, False or a set of flags, not {value!r}")
        value = {"fast"} if value else set()
    flags = 0
    for name in value:
        if name not in _FASTMATH:
            raise ValueError(f"unknown fastmath flag {name!r}; use {', '.join(_FASTMATH)}")
        flags |= _FASTMATH[name]
    return flags


def _inlining(value: Any, default: int) -> int:
    if value is None:
        return default
    if callable(value):  # A cost model, for which the compiler's own stands in.
        return _core.INLINE_IF_SMALL
    if value in ("always", True):
        return _core.INLINE_AS_PART
    if value in ("never", False):
        return _core.INLINE_NEVER
    raise ValueError(f"inline must be 'always' or 'never', not {value!r}")


def _local_type(typ: types.Type | str) -> _core.NativeType:
    if not isinstance(typ, str):
        return types._native_of(typ)
    lone_type, params = _core.parse_signature(typ)
    if lone_type is None or params is not None:
        raise TypeError(f"{typ!r} is a signature, not a type")
    return lone_type


def compiler_options(options: Mapping[str, Any], is_library: bool = False) -> dict[str, Any]:
    """Give the keyword arguments of `_core.Specialization`."""
    for name in options:
        if name not in _HONOURED and name not in _WITHOUT_EFFECT:
            raise _refuse_name(name)
    if _flag(options, "forceobj"):
        raise UnsupportedError("forceobj=True is not supported: there is no object mode")
    error_model = options.get("error_model", "numpy" if is_library else "python")
    if error_model not in ("python", "numpy"):
        raise ValueError(f"error_model must be 'python' or 'numpy', not {error_model!r}")
    promotion = options.get("promotion", "numba")
    if promotion not in ("numba", "numpy"):
        raise ValueError(f"promotion must be 'numba' or 'numpy', not {promotion!r}")
    prefers_inlining = is_library or _flag(options, "forceinline")
    return {
        "locals": {name: _local_type(typ) for name, typ in (options.get("locals") or {}).items()},
        "is_library": is_library,
        "fastmath": _fastmath(options.get("fastmath")),
        "inlining": _inlining(
            options.get("inline"),
            _core.INLINE_ALWAYS if prefers_inlining else _core.INLINE_IF_SMALL,
        ),
        "parallel": _parallel(options),
        "boundscheck": _flag(options, "boundscheck"),
        "numpy_errors": error_model == "numpy",
        "nogil": _flag(options, "nogil"),
        "weak_scalars": promotion == "numpy",
        "unfused": _flag(options, "_unfused"),
    }


@cache
def default_options(is_library: bool) -> dict[str, Any]:
    """Give `compiler_options` for none at all. The answer is shared, so it must not be changed."""
    return compiler_options({}, is_library)
