"""What a kernel uses of a GPU."""

import re
from typing import NamedTuple

from ferrule.cuda import _toolkit
from ferrule.cuda._errors import CudaDriverError, CudaSupportError
from ferrule.cuda._targets import Target, registers_per_block


class Resources(NamedTuple):
    """Memory is in bytes. The first five have the names and the order that Numba gives them."""

    regs: int
    shared: int
    local: int
    const: int
    maxthreads: int
    spilled: int | None = None  # only ptxas tells


def assemble(ptx: str, target: Target) -> str:
    """Run ptxas, and give its report."""
    import subprocess
    import tempfile

    ptxas = _toolkit.ptxas()
    if not ptxas:
        raise CudaSupportError(f"without a GPU this needs ptxas. {_toolkit.ADVICE}")
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/kernel.ptx", "w", encoding="utf-8") as file:
            file.write(ptx)
        command = [ptxas, "-v", f"-arch=sm_{target.sm}", file.name, "-o", f"{folder}/kernel.cubin"]
        result = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if result.returncode:
        raise CudaDriverError(f"ptxas refused the kernel:\n{result.stderr}")
    return result.stdout + result.stderr


def resources_from_ptxas(ptx: str, target: Target, most_threads: int) -> Resources:
    report = assemble(ptx, target)

    def most(what: str) -> int:
        return max(map(int, re.findall(rf"(\d+) {what}", report)), default=0)

    registers, threads = most("registers"), most_threads
    while registers_per_block(registers, threads) > 64 << 10:
        threads = (threads - 1) // 32 * 32
    return Resources(
        regs=registers,
        shared=most("bytes smem"),
        local=most("bytes (?:stack frame|cumulative stack size)"),
        const=most(r"bytes cmem\[3\]"),
        maxthreads=threads,
        spilled=most("bytes spill stores"),
    )
