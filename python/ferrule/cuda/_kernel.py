"""A kernel for one list of argument types."""

from collections.abc import Mapping
from typing import Any

from ferrule import _core
from ferrule._compiler.template import Params, compiling


class CompiledKernel:
    """Typed and known to be a valid kernel. A device makes its code at the first launch there."""

    def __init__(
        self, name: str, params: Params, source: _core.Specialization, settings: Mapping[str, Any]
    ) -> None:
        self.name, self.params = name, params
        self.native = _core.Kernel(source, **settings)
        self._is_on_cpu = False
        self.on_gpus: dict[Any, Any] = {}  # by device
        self.assembled: dict[Any, Any] = {}  # what ptxas counted, by target

    def launch_on_cpu(
        self, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int, args: Any
    ) -> None:
        if not self._is_on_cpu:
            with compiling:
                self.native.compile_for_cpu()
            self._is_on_cpu = True
        self.native.launch_on_cpu(grid, block, shared_bytes, args)
