"""Import this first, and ``import numba`` gives Ferrule, whether or not Numba is installed.

It also works as ``pytest -p ferrule.as_numba``. To cover child processes, use ``ferrule run``.
"""

import sys

from ferrule import _stand_in

__all__: list[str] = []

if (_loaded := sys.modules.get("numba")) and not isinstance(_loaded, _stand_in.StandIn):
    raise ImportError(
        "Numba itself is already imported, so Ferrule cannot take its place. Import "
        "ferrule.as_numba before anything that uses Numba, or start with `ferrule run`.",
        name=__name__,
    )

sys.meta_path.insert(0, _stand_in.Importer())
