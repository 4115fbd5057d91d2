"""What an object provides so that it can be pickled and sent to another process."""

import sys
from collections.abc import Callable
from typing import Any, Self


class Portable:
    """Pickles by name where another process can import it, and otherwise with all that it uses.

    Functions refer to each other in cycles, so a copy is made in three steps. Each step is taken
    for every object of a pickle before the next begins: `_recipe`'s call, `_restore`, `_resume`.
    A process that loads the same pickle again gets the same object, with the code that it has.
    """

    def _recipe(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """Give a call that makes a bare copy. Functions among its arguments lack their globals."""
        raise NotImplementedError

    def _state(self) -> Any:
        """Give `_restore`'s argument. It must not change merely because the object was called."""

    def _restore(self, state: Any) -> None:
        """Complete a copy, without typing or compiling anything."""

    def _resume(self) -> None:
        """Do what needs the other objects to be complete. A scheduler never calls its copy."""

    def __reduce__(self) -> tuple[Any, ...]:
        from ferrule._pickles.parcels import reduce

        pickler = sys._getframe(1).f_globals.get("__name__", "")
        return reduce(self, is_for_cloudpickle="cloudpickle" in pickler)

    def __copy__(self) -> Self:
        return self  # As for any function.

    def __deepcopy__(self, memo: object) -> Self:
        return self
