"""The GPU-level IR: what its verifier rejects, and what is printed."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from offloading import check

from ferrule import prange

SOURCE = Path(__file__).parents[2] / "src"
IR = ["builder", "cfg", "fold", "ir", "lanes", "levels", "ops", "verify", "verify_levels"]
NOT_INSIDE = "No segmented operation can be inside one at thread or in-group level."


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    program = tmp_path_factory.mktemp("levels") / "levels"
    files = [Path(__file__).with_name("levels.c"), *(SOURCE / "ir" / f"{name}.c" for name in IR)]
    files += [SOURCE / "base" / f"{name}.c" for name in ("arena", "map", "vec")]
    files.append(SOURCE / "types" / "scalars.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-I", SOURCE, *files, "-lm", "-o", program], check=True)
    return program


@pytest.mark.parametrize(
    ("nesting", "sentence"),
    [
        ("thread", "Valid."),
        ("body", "Valid."),
        ("group in_group", "Valid."),
        ("in_group", "An in-group operation must be inside a group operation."),
        ("thread thread", NOT_INSIDE),
        ("thread in_group", NOT_INSIDE),
        ("body thread", NOT_INSIDE),
        ("group in_group in_group", NOT_INSIDE),
        ("group thread", "Only in-group operations can be inside a group operation."),
        ("group group", "A group operation cannot be inside another operation."),
        ("thread group", "A group operation cannot be inside another operation."),
        ("group body", "A device body cannot be inside another operation."),
        ("int32_grid", "A size must be an int64."),
        ("group int32_width", "A size must be an int64."),
        ("sequential", "Only the axes of a full operation can be sequential."),
        ("wrong_result", "A body's results differ from its declared types."),
    ],
)
def test_verifier(verifier, nesting, sentence):
    said = subprocess.run([verifier, *nesting.split()], capture_output=True, text=True, check=True)
    assert said.stdout == sentence + "\n"


def listing(function, *args):
    text = io.StringIO()
    check(function, "cuda:0", *args, rtol=1e-12).inspect_gpu(file=text)
    return text.getvalue()


def test_rows_print_with_their_versions():
    text = listing(lambda a: a.sum(axis=1), np.ones((4, 3)))
    for expected in (
        "threshold fold1.short_row",
        "threshold fold1.many_rows",
        "size fold1.thread_per_row.group_size",
        "seg_map fold1.thread_per_row <thread, virtualised, grid, rank 1>",
        "seg_map fold1.group_per_row <group, virtualised, grid, rank 1>",
        "seg_reduce fold1 <in_group, virtualised, rank 1, along 1>",
        "seg_reduce fold1.flattened <thread, virtualised, grid, rank 2, along 1>",
    ):
        assert expected in text


def test_only_a_result_that_the_host_uses_is_fetched():
    assert "= fetch" not in listing(lambda x: x - 2 * x.sum(), np.ones(5))
    assert listing(lambda x: x.sum(), np.ones(5)).count("= fetch") == 1


def test_counting_is_a_histogram():
    assert "seg_hist" in listing(lambda x: np.bincount(x), np.arange(5))


def test_rows_of_a_new_array_need_no_temporary():
    def doubled(a, out):
        for i in prange(a.shape[0]):
            out[i] = a[i] * 2

    def doubled_anew(a):
        out = np.empty_like(a)
        for i in prange(a.shape[0]):
            out[i] = a[i] * 2
        return out

    assert "seg_map copy" in listing(doubled, np.ones((2, 2)), np.ones((2, 2)))
    assert "seg_map copy" not in listing(doubled_anew, np.ones((2, 2)))
