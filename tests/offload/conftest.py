"""Tests that take `device` run on OpenCL and on CUDA, which without a GPU is the CPU executor."""

import pytest

pytest.register_assert_rewrite("offloading")


@pytest.fixture(params=["opencl:0", "cuda:0"])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def tuning_file(tmp_path, monkeypatch):
    file = tmp_path / "tuning.json"
    monkeypatch.setenv("FERRULE_TUNING_FILE", str(file))
    return file
