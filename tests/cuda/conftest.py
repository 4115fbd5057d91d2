"""Whatever device runs a test's kernels, ptxas must accept their PTX."""

import pytest

from ferrule import cuda
from ferrule.cuda._kernel import CompiledKernel
from ferrule.cuda._limits import Limits
from ferrule.cuda._resources import assemble
from ferrule.cuda._targets import target_for

pytest.register_assert_rewrite("array_cases")


def pytest_report_header():
    try:
        return f"kernels run on {cuda.get_current_device()!r}"
    except cuda.CudaSupportError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.fixture(autouse=True)
def _assembles_every_kernel():
    kernels, make = [], CompiledKernel.__init__

    def make_and_note(self, *args):
        make(self, *args)
        kernels.append(self.native)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CompiledKernel, "__init__", make_and_note)
        yield
    target = target_for((7, 5))
    for kernel in kernels:
        if kernel.static_shared_bytes <= Limits().static_shared_bytes:
            assemble(target.compile(kernel).text, target)
