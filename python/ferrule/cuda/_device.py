"""The device that kernels run on."""

from typing import Any, NamedTuple

from ferrule.cuda._kernel import CompiledKernel


class Limits(NamedTuple):
    block_threads: int = 1024
    block: tuple[int, int, int] = (1024, 1024, 64)
    grid: tuple[int, int, int] = (2**31 - 1, 65535, 65535)
    shared_bytes: int = 48 << 10


class _Cpu:
    is_gpu = False
    limits = Limits()

    def launch(
        self, kernel: CompiledKernel, grid: Any, block: Any, stream: Any, shared: int, args: Any
    ) -> None:
        kernel.launch_on_cpu(grid, block, shared, args)


_cpu = _Cpu()


def current() -> _Cpu:
    return _cpu
