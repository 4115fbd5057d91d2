"""Import this first, and ``import numba`` gives Ferrule, whether or not Numba is installed.

It also works as ``pytest -p ferrule.as_numba``. To cover child processes, use ``ferrule run``.
"""

from ferrule._numba import stand_in as _stand_in

__all__: list[str] = []

if _stand_in.is_numba_imported():
    raise ImportError(
        "Numba itself is already imported, so Ferrule cannot take its place. Import "
        "ferrule.as_numba before anything that uses Numba, or start with `ferrule run`.",
        name=__name__,
    )

_stand_in.install_if_possible()
