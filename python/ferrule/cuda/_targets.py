"""The generations of GPU: what code to make for each, and how many blocks each can hold."""

from typing import NamedTuple

from ferrule import _core
from ferrule._compiler.template import compiling
from ferrule.cuda import _toolkit
from ferrule.cuda._errors import CudaSupportError
from ferrule.cuda._limits import WARP_SIZE, round_up

# A multiprocessor has four register files, and gives a warp registers in whole units.
_REGISTER_FILES, _REGISTERS_PER_FILE, _REGISTER_UNIT = 4, 16 << 10, 256


def registers_per_warp(registers: int) -> int:
    return round_up(max(registers, 1) * WARP_SIZE, _REGISTER_UNIT)


def registers_per_block(registers: int, threads: int) -> int:
    return registers_per_warp(registers) * round_up(-(-threads // WARP_SIZE), _REGISTER_FILES)


class Target(NamedTuple):
    sm: int
    ptx_version: int  # the oldest that will do, so that old drivers can read it
    driver_version: int  # the first to read that
    threads: int  # this and the rest are for one multiprocessor
    blocks: int
    shared_kib: int

    def compile(self, kernel: _core.Kernel, as_llvm: bool = False) -> _core.Ptx:
        try:
            with compiling:
                return _core.Ptx(kernel, self.sm, self.ptx_version, _toolkit.libdevice(), as_llvm)
        except OSError as error:
            message = f"this kernel's math needs NVIDIA's library: {error}. {_toolkit.ADVICE}"
            raise CudaSupportError(message) from None

    def occupancy(self, threads: int, registers: int, shared_bytes: int) -> tuple[float, str]:
        """Give the share of a multiprocessor's warps that can be resident, and what limits it."""
        warps = -(-threads // WARP_SIZE)
        reserved, unit = (1024, 128) if self.sm >= 80 else (0, 256)
        warps_per_file = _REGISTERS_PER_FILE // registers_per_warp(registers)
        blocks = {
            "block size": min(self.threads // WARP_SIZE // warps, self.blocks),
            "registers": _REGISTER_FILES * warps_per_file // warps,
            "shared memory": (self.shared_kib << 10)
            // round_up(shared_bytes + reserved or 1, unit),
        }
        limit = min(blocks, key=blocks.__getitem__)
        return blocks[limit] * warps * WARP_SIZE / self.threads, limit


# Before 7.0 a warp's threads cannot wait apart, which the kernel language needs.
TARGETS = (
    Target(70, 63, 10000, 2048, 32, 96),
    Target(75, 63, 10000, 1024, 16, 64),
    Target(80, 70, 11000, 2048, 32, 164),
    Target(86, 71, 11010, 1536, 16, 100),
    Target(87, 74, 11040, 1536, 16, 164),
    Target(89, 78, 11080, 1536, 24, 100),
    Target(90, 78, 11080, 2048, 32, 228),
    Target(100, 86, 12070, 2048, 32, 228),
    Target(103, 88, 12090, 2048, 32, 228),
    Target(110, 90, 13000, 1536, 24, 228),
    Target(120, 87, 12080, 1536, 24, 100),
    Target(121, 88, 12090, 1536, 24, 100),
)


def target_for(capability: tuple[int, int], driver_version: int | None = None) -> Target:
    """Give the newest that suits. A driver compiles PTX for any later GPU."""
    major, minor = capability
    for target in reversed(TARGETS):
        is_readable = driver_version is None or target.driver_version <= driver_version
        if divmod(target.sm, 10) <= (major, minor) and is_readable:
            return target
    raise CudaSupportError(f"compute capability {major}.{minor} is too old; 7.0 is the least")
