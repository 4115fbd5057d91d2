"""The code that kernels become on a GPU, and what inspection says about it."""

import math
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ferrule import TypingError, cuda, float32, float64, int32, njit, types
from ferrule.cuda import _targets, _toolkit
from ferrule.cuda._resources import assemble

SINGLES, DOUBLES = np.zeros(4, np.float32), np.zeros(4)
SIGNATURE = (float32[::1], float32[::1])


def ptx_of(function, *args, **options):
    (ptx,) = cuda.jit(function, **options).specialize(*args).inspect_asm().values()
    return ptx


def add_constant(x, y):
    x[0] += 2.0


def add_both(x, y):
    x[0] += y[0] + 2.0


def test_float64_shows_only_where_it_changes_the_result():
    narrow = ptx_of(add_constant, SINGLES, SINGLES)
    assert "add.rn.f32" in narrow and "f64" not in narrow
    wide = ptx_of(add_both, SINGLES, SINGLES)
    assert "cvt.f64.f32" in wide and "add.rn.f64" in wide
    assert "f64" not in ptx_of(add_both, SINGLES, SINGLES, promotion="numpy")


def test_explain_points_at_the_constant_and_counts():
    report = str(cuda.jit(add_both).explain(SIGNATURE))
    assert "the constant `2.0` is float64" in report and "np.float32(2.0)" in report
    assert re.search(r"on sm_\d+: registers \d+, spills 0 bytes", report)
    assert "theoretical occupancy" in report and "256 threads 100%" in report
    assert "float64" not in str(cuda.jit(add_both, promotion="numpy").explain(SIGNATURE))


def test_listings_are_the_gpu_s_after_any_launch(capsys):
    kernel = cuda.jit(add_both)
    kernel[128, 1](cuda.to_device(SINGLES), cuda.to_device(SINGLES))
    assert list(kernel.inspect_asm()) == list(kernel.inspect_llvm()) == [SIGNATURE]
    assert ".visible .entry" in kernel.inspect_asm(SIGNATURE)
    assert 'target triple = "nvptx64-nvidia-cuda"' in kernel.inspect_llvm(SIGNATURE)
    kernel.inspect_types()
    assert "float64" in capsys.readouterr().out


def make_hungry():
    def hungry(x, y):
        kept = cuda.local.array(48, np.float32)
        for i in range(48):
            kept[i] = x[i]
        cuda.syncthreads()
        for i in range(48):
            x[i] = kept[47 - i] * y[i]

    return hungry


def test_max_registers_lowers_the_count_and_spills():
    free = cuda.jit(make_hungry()).specialize(SINGLES, SINGLES)
    capped = cuda.jit(make_hungry(), max_registers=24).specialize(SINGLES, SINGLES)
    assert free.get_regs_per_thread() > 48 and free.get_local_mem_per_thread() == 0
    assert capped.get_regs_per_thread() == capped._func.get().attrs.regs == 24
    assert capped.get_local_mem_per_thread() > 0
    assert re.search(r"spills [1-9]\d+ bytes", str(capped.explain()))


def test_memory_counts():
    table = np.arange(100, dtype=np.int32)

    @cuda.jit(launch_bounds=(128, 2))
    def kernel(x):
        shared, own = cuda.shared.array(8000, float32), cuda.local.array(200, int32)
        shared[x[0]] = own[x[1]] = table[x[2]]
        x[0] = shared[x[3]] + own[x[4]]

    signature = (int32[::1],)
    kernel.compile(signature)
    assert kernel.get_shared_mem_per_block() == {signature: 32000}
    assert kernel.get_local_mem_per_thread(signature) == 800
    assert kernel.get_const_mem_size(signature) == 400
    assert kernel.get_max_threads_per_block(signature) == 128
    assert "(shared memory)" in str(kernel.explain())
    ptx = kernel.inspect_asm(signature)
    assert ".maxntid 128" in ptx and ".minnctapersm 2" in ptx
    spaces = set(re.findall(r"\b(?:ld|st)\.([a-z]+)", ptx))
    assert spaces == {"param", "global", "shared", "local", "const"}


def test_constants_past_constant_memory_go_to_global_memory():
    large = np.arange(10000.0)

    def look_up(x):
        x[0] = large[int(x[0])]

    assert re.search(r"\.global .*\[80000\]", ptx_of(look_up, DOUBLES))


def test_floats_keep_their_order_unless_asked():
    def multiply_add(x):
        x[0] = x[1] * x[2] + math.sin(x[3]) / x[0]

    def plain(x):
        x[0] = x[1] * x[2] + x[3]

    assert "fma" not in ptx_of(plain, SINGLES)
    assert "fma.rn.f32" in ptx_of(plain, SINGLES, fastmath={"contract"})
    assert "approx" not in ptx_of(multiply_add, SINGLES)
    assert "sin.approx" in ptx_of(multiply_add, SINGLES, fastmath=True)


@pytest.mark.parametrize("array", [SINGLES, DOUBLES], ids=["float32", "float64"])
def test_all_math_is_linked_in(array):
    def everything(x):
        a, b = x[0], x[1]
        x[0] = math.sin(a) + math.cos(a) + math.tan(a) + math.asin(a) + math.acos(a) + math.atan(a)
        x[1] = math.sinh(a) + math.cosh(a) + math.tanh(a) + math.asinh(a) + math.acosh(a)
        x[2] = math.exp(a) + math.exp2(a) + math.expm1(a) + math.log(a) + math.log2(a) + a**b
        x[3] = math.log10(a) + math.log1p(a) + math.cbrt(a) + math.hypot(a, b) + math.fmod(a, b)
        x[4] = math.erf(a) + math.erfc(a) + math.gamma(a) + math.lgamma(a) + math.atan2(a, b)
        x[5] = math.remainder(a, b) + math.nextafter(a, b) + math.atanh(a) + math.sqrt(a)
        x[6] = np.minimum(a, b) + np.maximum(a, b) * np.fmin(a, b) + np.fmax(a, b) + np.rint(a)
        x[7] = np.floor(a) + np.ceil(a) + np.trunc(a) + math.copysign(a, b) + a // b + a % b

    ptx, _ = cuda.compile_ptx(everything, (types.typeof(array),))
    assert ".extern" not in ptx and "sqrt.rn" in ptx


def test_libdevice_is_needed_only_for_its_math(monkeypatch, tmp_path):
    @cuda.jit
    def wave(x):
        x[0] = math.sin(x[0])

    wave.compile((float64[::1],))
    (tmp_path / "bad.bc").write_text("not bitcode")
    for path in (None, str(tmp_path / "bad.bc"), str(tmp_path / "absent.bc")):
        with monkeypatch.context() as patch:
            patch.setattr(_toolkit, "libdevice", lambda path=path: path)
            assert "add" in ptx_of(add_both, SINGLES, SINGLES)
            with pytest.raises(cuda.CudaSupportError, match="nvidia-nvvm"):
                wave.inspect_asm()
    assert "fma.rn.f64" in wave.inspect_asm((float64[::1],))


def cooperate(x, y):
    i, everyone = cuda.threadIdx.x, 0xFFFFFFFF
    y[0] = cuda.shfl_up_sync(everyone, y[i], 1) + cuda.shfl_xor_sync(everyone, x[i], 2)
    x[1] = cuda.syncthreads_count(i > 1) + cuda.syncthreads_or(i > 2) + cuda.syncthreads_and(i > 3)
    x[2] = cuda.ballot_sync(everyone, i > 1) + cuda.match_any_sync(everyone, i)
    cuda.atomic.add(y, 0, 1.0)
    cuda.atomic.max(x, 3, i)
    cuda.atomic.add(cuda.shared.array(1, float32), 0, 1.0)
    cuda.threadfence()
    cuda.cg.this_grid().sync()
    if i == 7:
        print("100% of", i, y[0], i > x[0])
        raise ValueError(i)


@pytest.mark.parametrize("target", _targets.TARGETS[1:], ids=lambda target: f"sm_{target.sm}")
def test_every_target_assembles(target):
    cc = divmod(target.sm, 10)
    ptx, result = cuda.compile_ptx(cooperate, (int32[::1], float64[::1]), cc=cc, lineinfo=True)
    assert f".target sm_{target.sm}\n" in ptx and result == types.none
    assert "registers" in assemble(ptx, target)


def test_cooperation_uses_the_hardware_s_instructions():
    ptx, _ = cuda.compile_ptx(cooperate, (int32[::1], float64[::1]))
    assert len(re.findall(r"shfl\.sync\.up\.b32\s+%r\d+, %r\d+, 1, 0, -1;", ptx)) == 2
    assert re.search(r"shfl\.sync\.bfly\.b32\s+%r\d+, %r\d+, 2, 31, -1;", ptx)
    assert re.search(r"(atom|red)\S*\.global\.add\.f64", ptx) and ".cas." not in ptx
    assert not re.search(r"(atom|red)\S*\.sys", ptx)
    for text in ("bar.red.popc", "bar.red.or", "bar.red.and", "vote.sync.ballot", "vprintf"):
        assert text in ptx
    assert ", ".join(map(str, b"100%% of %lld %f %s\n")) in ptx


def test_a_barrier_is_not_copied_into_branches():
    def diverge(x):
        if cuda.threadIdx.x < x[0]:
            x[1] = 1
        cuda.syncthreads()
        if cuda.threadIdx.x < x[0]:
            x[2] = 2

    assert ptx_of(diverge, SINGLES).count("bar.sync") == 1


def test_lines_and_names():
    @njit
    def größe(n):
        return n if n < 2 else größe(n - 1) + größe(n - 2)

    def kernel(x):
        x[0] = größe(int(x[0]))

    kernel.__code__ = kernel.__code__.replace(co_name="<größe>", co_qualname="<größe>")
    ptx, line = ptx_of(kernel, DOUBLES, lineinfo=True), kernel.__code__.co_firstlineno + 1
    assert re.search(rf"\.loc\s+\d+ {line} ", ptx) and Path(__file__).name in ptx
    assert ", debug" not in ptx and ".loc\t" not in ptx_of(kernel, DOUBLES)


def test_what_has_no_ptx_is_refused():
    with pytest.raises(cuda.CudaSupportError, match="6.1 is too old"):
        cuda.compile_ptx(add_both, SIGNATURE, cc=(6, 1))
    with pytest.raises(TypingError, match="a kernel must return None"):
        cuda.compile_ptx(lambda x: x, (float32,))


def test_a_device_function_has_ptx_of_its_own():
    ptx, result = cuda.compile_ptx(lambda x, y: x + y, (float32, float32), device=True, cc=(7, 5))
    assert result == float32 and ".visible .func" in ptx and ".entry" not in ptx
    assert re.search(r"add\.rn\.f32\s+(%r\d+).*st\.b32\s+\[%rd\d+\], \1", ptx, re.DOTALL)
    assemble(ptx, _targets.target_for((7, 5)))


OCCUPANCY = """
#include <cuda_occupancy.h>
#include <cstdio>
int main() {
    int sm, threads, kib, block, registers, shared;
    while (scanf("%d %d %d %d %d %d", &sm, &threads, &kib, &block, &registers, &shared) == 6) {
        cudaOccDeviceProp device;
        device.computeMajor = sm / 10, device.computeMinor = sm % 10;
        device.maxThreadsPerBlock = 1024, device.maxThreadsPerMultiprocessor = threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32, device.numSms = 1;
        device.sharedMemPerBlock = device.sharedMemPerBlockOptin = 48 << 10;
        device.sharedMemPerMultiprocessor = kib << 10;
        device.reservedSharedMemPerBlock = sm >= 80 ? 1024 : 0;
        cudaOccFuncAttributes kernel;
        kernel.maxThreadsPerBlock = 1024, kernel.numRegs = registers;
        kernel.sharedSizeBytes = shared;
        cudaOccDeviceState state;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block, 0))
            return 1;
        printf("%d\\n", result.activeBlocksPerMultiprocessor * block);
    }
}
"""


def test_occupancy_is_what_the_toolkit_calculates(tmp_path):
    include, program = (
        Path(_toolkit.find("include/cuda_occupancy.h")).parent,
        tmp_path / "occupancy",
    )
    command = ["c++", "-x", "c++", "-", "-isystem", include, "-o", program]
    subprocess.run(command, input=OCCUPANCY, text=True, check=True)
    cases = [
        (target, block, registers, shared)
        for target in _targets.TARGETS
        for block in (32, 96, 256, 1024)
        for registers in (10, 41, 64, 200)
        for shared in (0, 5000, 33000)
    ]
    lines = "\n".join(f"{t.sm} {t.threads} {t.shared_kib} {b} {r} {s}" for t, b, r, s in cases)
    resident = subprocess.check_output([program], input=lines, text=True).split()
    ours = [round(target.occupancy(*use)[0] * target.threads) for target, *use in cases]
    assert ours == [*map(int, resident)]
