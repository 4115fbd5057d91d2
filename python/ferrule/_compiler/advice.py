"""Ways out of a typing error. They are worked out only when the error is shown."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from ferrule import _core
from ferrule._compiler import registry

_SPELLINGS = {"numpy": "np.", "builtins": "", "": "."}


def nearest(name: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(name, sorted(set(known)), n=1, cutoff=0.7)), None)


def _supported(prefix: str) -> set[str]:
    """Give the names that compiled code knows in a module, or as members if `prefix` is empty."""
    from ferrule import prelude

    names = {*prelude.names(), *(name.replace("@", ".") for name in _core.rule_names())}
    names |= {f".{name}" for name in (*registry.methods, *registry.attributes)}
    parts = (name.rpartition(".") for name in names)
    return {member for module, _, member in parts if module == prefix}


def for_missing(name: str) -> str:
    """Advise on a canonical name ("numpy.sum") or a member (".sum") that took no such call."""
    prefix, _, member = name.rpartition(".")
    known, spelling = _supported(prefix), _SPELLINGS.get(prefix, f"{prefix}.")
    if member in known and prefix == "math" and member in _supported("numpy"):
        return f"{name} takes real scalars; np.{member} takes arrays too"
    if member in known:
        return f"{spelling}{member} is supported for other types; convert what it is given"
    if found := nearest(member, known):
        return f"the nearest name that compiled code supports is {spelling}{found}"
    return "do this outside the compiled function, or define it with ferrule.extending"


def for_keywords(function: Callable[..., Any], keywords: Iterable[str]) -> str | None:
    """Advise on a call whose arguments do not fit the function's parameters."""
    code = getattr(function, "__code__", None)
    if code is None:
        return None
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for keyword in keywords:
        if keyword not in names and (found := nearest(keyword, names)):
            return f"did you mean '{found}'?"
    return f"in compiled code it takes ({', '.join(names)})"
