"""Branches, masks and array reductions inside a prange loop, in each version."""

import io

import numpy as np
import pytest
from offloading import assemble_kernels, check, moved
from test_versions import VERSIONS, launched, numbers

import ferrule
from ferrule import prange


def branching(a):
    out, total = np.zeros_like(a), 0.0
    for i in prange(a.shape[0]):
        if a[i, 0] < 0.7:
            continue
        if a[i].mean() > 1:
            scale = a[i].max()
        else:
            scale = 2.0
            out[i, : 3 * i] = np.cumsum(a[i, : 3 * i])
        out[i, 0] += scale
        row = a[i] if i % 2 else a[0]
        total += (row * scale).sum()
    return out, total


def accumulating(a):
    sums, count = np.ones(a.shape[1]), 0
    for i in prange(a.shape[0]):
        if a[i, 0] > 0.7:
            sums += a[i] * 2
            count += 1
    return sums, count


def masking(a):
    out = np.empty(a.shape[0])
    for i in prange(a.shape[0]):
        row = a[i]
        out[i] = row[row > 1].sum()
        row[row < 0.8] = i
    return out


@pytest.mark.parametrize("function", [branching, accumulating, masking])
def test_each_version(function):
    f = ferrule.dpjit(function)
    for shape in [
        (0, 2),
        (1, 1),
        (37, 130),
        (3, 10**5),
        (10**5 if function is accumulating else 999, 3),
    ]:
        for version, sizes in VERSIONS.items():
            names = launched(f, "cuda:0", sizes, numbers(*shape))
            if function is branching and version == "flattened" and shape[0]:
                assert "prange1.flattened" not in names
                assert any(".flattened.step" in name for name in names)


def test_on_opencl():
    """Its kernels are slow to build, so this takes one version of a small loop."""

    def function(a):
        sums = np.zeros(a.shape[1])
        for i in prange(len(a)):
            row = a[i, :9] if a[i, 0] > 1 else a[i, 5 + i :]
            row[:] = 2.0
        for i in prange(len(a)):
            sums += a[i]
        return sums

    launched(ferrule.dpjit(function), "opencl:0", VERSIONS["flattened"], numbers(9, 70))


def test_every_version_assembles():
    def function(a):
        return accumulating_rows(a), branching_rows(a)

    accumulating_rows, branching_rows = map(ferrule.dpjit, (accumulating, branching))
    assemble_kernels(ferrule.dpjit(function), moved((numbers(2, 2),), "cuda:0"))


def test_only_iterations_that_take_a_branch_can_fail_in_it():
    @ferrule.dpjit
    def f(a, least):
        for i in prange(len(a)):
            if a[i, 0] >= least:
                a[i, 1] = a[i].sum() // a[i, 0]

    a = np.arange(12).reshape(4, 3)
    launched(f, "cuda:0", VERSIONS["flattened"], a, 1)
    with pytest.raises(ZeroDivisionError):
        f(ferrule.to_device(a, "cuda:0"), 0)


def test_each_kind_of_array_reduction():
    def function(a, product):
        bits, seen, fresh = np.full(3, 255, np.uint8), np.zeros(3, np.bool_), np.zeros(3)
        for i in prange(len(a)):
            bits &= a[i]
            seen |= a[i] == 255
            product *= 1 + a[i, 0] / 1024
            if i % 2:
                continue
            fresh = fresh - a[i]
        return bits, seen, fresh

    a = np.random.default_rng(0).integers(0, 256, (40, 3), np.uint8) | 0x12
    check(function, "cuda:0", a, np.asfortranarray(numbers(2, 3)), rtol=1e-13)


def test_an_array_reduction_on_the_host_beside_a_device():
    @ferrule.dpjit
    def f(x, host):
        sums = np.zeros(3)
        for i in prange(len(host)):
            sums += host[i]
        return x * sums[1]

    host = np.arange(60000.0).reshape(-1, 3)
    assert f(ferrule.to_device(np.ones(1), "cpu"), host)[0] == host[:, 1].sum()


def test_a_map_that_fills_any_group_is_full(device):
    def function(a):
        out = np.empty((len(a), 2048))
        for i in prange(len(a)):
            out[i] = a[i, 0] * np.arange(2048)
        return out

    f = ferrule.dpjit(function)
    for size in (1, 64, 1024):
        launched(f, device, VERSIONS["group_per_row"] | {"group_size": size}, numbers(3, 1))
    f.inspect_gpu(file=(text := io.StringIO()))
    assert "<in_group, full, sequential 0, rank 2>" in text.getvalue()
