"""Each kind of kernel on small arrays. CI also runs this file under Oclgrind, which finds races."""

import numpy as np
import pytest
from test_versions import VERSIONS, launched, numbers

import ferrule
from ferrule import prange


def along_rows(a):
    return np.cumsum(a, axis=1)


def sharing_a_row(a):
    for i in prange(a.shape[0]):
        a[i, 0] = a[i, 1] + a[i].sum()
        a[i, 1:] = a[i, :-1]


@pytest.mark.parametrize("function", [along_rows, sharing_a_row])
def test_groups_on_opencl(function):
    sizes = VERSIONS["group_per_row"] | {"group_size": 32, "groups": 2}
    assert launched(ferrule.dpjit(function), "opencl:0", sizes, numbers(3, 600))
