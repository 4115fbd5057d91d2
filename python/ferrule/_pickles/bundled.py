"""cloudpickle: the user's if there is one, or else the copy that the build puts in the package.

The user's comes first because it remembers the classes and modules that Dask and others send.
"""

import pickle
from importlib import import_module
from typing import Any

_USERS, _BUNDLED = "cloudpickle", "ferrule._bundled.cloudpickle"


def _choose() -> Any:
    try:
        users = import_module(_USERS)
    except ImportError:
        return import_module(_BUNDLED)
    return users if int(users.__version__.partition(".")[0]) >= 3 else import_module(_BUNDLED)


cloudpickle = _choose()


class Unpickler(pickle.Unpickler):
    """Reads what either one wrote."""

    def find_class(self, module: str, name: str) -> Any:
        if module in (f"{_USERS}.cloudpickle", f"{_BUNDLED}.cloudpickle"):
            module = f"{cloudpickle.__name__}.cloudpickle"
        return super().find_class(module, name)
