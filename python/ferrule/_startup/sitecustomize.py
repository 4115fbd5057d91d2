"""``ferrule run`` puts this folder on PYTHONPATH, so every Python below it starts here.

Ferrule is loaded only when ``numba`` is imported. Until then a program can still set environment
variables for it and for NumPy, and a child that needs neither pays nothing.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType


class _LazyImporter:
    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name != "numba":
            return None
        return ModuleSpec(name, self, origin="Ferrule", is_package=True)  # type: ignore[arg-type]

    # Not in find_spec, which holds the lock that every thread's imports need.
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        import_module("ferrule.as_numba")
        return import_module("ferrule._numba.stand_in").Importer().create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        """A stand-in has no code to run."""


def _run_next_sitecustomize() -> None:
    """Runs the module of this name that Python would have found otherwise."""
    later_folders = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    spec = PathFinder.find_spec(__name__, later_folders)
    if spec and spec.loader:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, _LazyImporter())
_run_next_sitecustomize()
