"""Modules that carry Numba's names and forward to Ferrule's."""

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

from ferrule import _stored

API_LEVEL = "0.68.0"

_PARTS_OF_TYPES = ("abstract", "containers", "functions", "misc", "npytypes", "scalars")

# The module behind each of Numba's; None for a package that only holds others.
_TARGETS = {
    "numba": "ferrule",
    "numba.config": "ferrule.config",
    "numba.core": None,
    "numba.core.caching": "ferrule._numba.caching",
    "numba.core.ccallback": "ferrule._foreign.cfunc",
    "numba.core.cgutils": "ferrule.cgutils",
    "numba.core.config": "ferrule.config",
    "numba.core.decorators": "ferrule",
    "numba.core.dispatcher": "ferrule.dispatcher",
    "numba.core.errors": "ferrule.errors",
    "numba.core.extending": "ferrule.extending",
    "numba.core.imputils": "ferrule._llvm.results",
    "numba.core.registry": "ferrule.dispatcher",
    "numba.core.serialize": "ferrule._numba.serialize",
    "numba.core.types": "ferrule.types",
    **{f"numba.core.types.{part}": "ferrule.types" for part in _PARTS_OF_TYPES},
    "numba.core.typing": "ferrule._numba.signatures",
    "numba.core.typing.cffi_utils": "ferrule._numba.signatures",
    "numba.core.typing.templates": "ferrule._numba.signatures",
    "numba.cpython": None,
    "numba.cpython.unsafe": None,
    "numba.cpython.unsafe.tuple": "ferrule.tuples",
    "numba.cuda": "ferrule.cuda",
    "numba.cuda.config": "ferrule.config",
    "numba.cuda.cudadrv": "ferrule.cuda.cudadrv",
    "numba.cuda.cudadrv.devicearray": "ferrule.cuda.cudadrv.devicearray",
    "numba.cuda.cudadrv.driver": "ferrule.cuda.cudadrv.driver",
    "numba.cuda.cudadrv.error": "ferrule.cuda._errors",
    "numba.cuda.random": "ferrule.cuda.random",
    "numba.errors": "ferrule.errors",
    "numba.experimental": "ferrule.experimental",
    "numba.experimental.structref": "ferrule.experimental.structref",
    "numba.extending": "ferrule.extending",
    "numba.misc": None,
    "numba.misc.special": "ferrule",
    "numba.np": None,
    "numba.np.arrayobj": "ferrule._llvm.results",
    "numba.np.linalg": "ferrule.prelude.lapack_hook",
    "numba.np.numpy_support": "ferrule.numpy_support",
    "numba.np.ufunc": "ferrule.ufuncs",
    "numba.np.ufunc.decorators": "ferrule.ufuncs",
    "numba.np.ufunc.dufunc": "ferrule.ufuncs",
    "numba.np.ufunc.gufunc": "ferrule.ufuncs",
    "numba.np.ufunc.parallel": "ferrule.ufuncs",
    "numba.np.ufunc.workqueue": None,
    "numba.np.unsafe": None,
    "numba.np.unsafe.ndarray": "ferrule.tuples",
    "numba.typed": "ferrule.typed",
    "numba.typed.typeddict": "ferrule.typed.typeddict",
    "numba.typed.typedlist": "ferrule.typed.typedlist",
    "numba.types": "ferrule.types",
    **{f"numba.types.{part}": "ferrule.types" for part in _PARTS_OF_TYPES},
}


class VersionInfo(NamedTuple):
    major: int
    minor: int
    patch: int
    short: tuple[int, int]
    full: tuple[int, int, int]
    string: str
    tuple: tuple[str, ...]
    git_revision: None = None


def _version_info() -> VersionInfo:
    parts = tuple(API_LEVEL.split("."))
    major, minor, patch = map(int, parts)
    return VersionInfo(major, minor, patch, (major, minor), (major, minor, patch), API_LEVEL, parts)


def _lacking(name: str) -> str:
    return f"Ferrule stands in for Numba here, and lacks {name}"


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_private(target: str | None) -> bool:
    """Such a module has more than Numba's names, and lists those in `__all__`."""
    return target is not None and ("._" in target or target.startswith("ferrule.prelude"))


def _target_of(module: ModuleType) -> ModuleType | None:
    target = _TARGETS[module.__name__]
    return import_module(target) if target else None


class StandIn(ModuleType):
    """Keeps its submodules and special names. Other names are read and set on its target."""

    def __getattr__(self, name: str) -> Any:
        path = f"{self.__name__}.{name}"
        if path in _TARGETS:
            return _module(path)
        target = _target_of(self)
        if name == "__all__":
            return getattr(target, name, [n for n in dir(target) if not n.startswith("_")])
        is_hidden = _is_private(_TARGETS[self.__name__]) and name not in self.__all__
        if _is_special(name) or is_hidden or not hasattr(target, name):
            raise AttributeError(_lacking(path), name=name, obj=self)
        return getattr(target, name)

    def __setattr__(self, name: str, value: object) -> None:
        target = self._holder_of(name)
        if target is None:
            super().__setattr__(name, value)
        else:
            setattr(target, name, value)

    def __delattr__(self, name: str) -> None:
        target = self._holder_of(name)
        if target is None:
            super().__delattr__(name)
        else:
            delattr(target, name)

    def __dir__(self) -> list[str]:
        paths = (path.rpartition(".") for path in _TARGETS)
        submodules = [name for parent, _, name in paths if parent == self.__name__]
        return sorted({*vars(self), *self.__all__, *submodules})

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.call(unpickle, self.__name__)

    def _holder_of(self, name: str) -> ModuleType | None:
        is_own = _is_special(name) or f"{self.__name__}.{name}" in _TARGETS
        return None if is_own else _target_of(self)


class Importer:
    """Finds and loads everything under ``numba``, so that none of the real one gets in."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "numba":
            return None
        if name not in _TARGETS:
            # Without `name=`, which would make `from numba import x` replace the message.
            raise ModuleNotFoundError(_lacking(name))
        # All are packages, so that a name missing from any of them comes here for its message.
        return ModuleSpec(name, self, origin="Ferrule", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> StandIn:
        module = StandIn(spec.name, f"Ferrule, standing in for {spec.name}.")
        if spec.name == "numba":
            vars(module).update(__version__=API_LEVEL, version_info=_version_info())
        return module

    def exec_module(self, module: ModuleType) -> None:
        """A stand-in has no code to run."""


def is_installed() -> bool:
    return any(isinstance(finder, Importer) for finder in sys.meta_path)


def is_numba_imported() -> bool:
    loaded = sys.modules.get("numba")
    return loaded is not None and not isinstance(loaded, StandIn)


def install_if_possible() -> None:
    if not is_installed() and not is_numba_imported():
        sys.meta_path.insert(0, Importer())


@cache
def _unlisted(name: str) -> StandIn:
    return Importer().create_module(ModuleSpec(name, None))


def _module(name: str) -> ModuleType:
    return _unlisted(name) if is_numba_imported() else import_module(name)


def private_holder_of(value: Any) -> ModuleType | None:
    """Give the stand-in that has a class or a function, if no public module of Ferrule's does."""
    holders = (name for name, target in _TARGETS.items() if target == value.__module__)
    if not _is_private(value.__module__) or (name := next(holders, None)) is None:
        return None
    return _unlisted(name) if getattr(_unlisted(name), value.__qualname__, None) is value else None


def unpickle(name: str) -> ModuleType:
    """Give a pickled function the stand-in that it had, even in a process that uses Numba."""
    install_if_possible()
    return _module(name)
