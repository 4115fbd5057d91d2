"""Compiling again with more literals, once a function has called `literally`."""

from collections.abc import Sequence

from ferrule import _core
from ferrule._compiler.template import Template, compiling
from ferrule.errors import TypingError

NEED = "literally() needs a value that is known at compile time"

_MOST_PARAMETERS = 64


def _is_satisfied(template: Template, values: Sequence[object], chosen: set[int]) -> bool:
    """Type the call with these arguments as literals. Callees that fail keep theirs from then on."""
    params = tuple(_core.typeof(value, i in chosen) for i, value in enumerate(values))
    while True:
        with compiling:
            try:
                template.instantiate(params, None).infer()
                return True
            except TypingError as error:
                if NEED not in str(error):
                    return True  # The call itself reports this.
            failed = [
                callee
                for callee, args in compiling.made
                if callee.specializations[args].result is None and not callee.needs_literals
            ]
        if not failed:
            return False
        for callee in failed:
            callee.needs_literals = True


def needed_arguments(template: Template, values: Sequence[object]) -> set[int] | None:
    """Give the positions of the arguments that must be literals; None if no choice will do."""
    candidates = [i for i, v in enumerate(values[:_MOST_PARAMETERS]) if type(v) in (bool, int, str)]
    chosen = set(candidates)
    if not _is_satisfied(template, values, chosen):
        return None
    for i in candidates:
        if _is_satisfied(template, values, chosen - {i}):
            chosen.remove(i)
    return chosen
