"""`vectorize` and `guvectorize` with target="cuda"."""

import numpy as np
import pytest
from support import assert_same

from ferrule import cuda, guvectorize, vectorize

A = np.arange(60.0).reshape(3, 4, 5)


@cuda.jit(device=True)
def half(x):
    return x / 2


@vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")
def blend(a, b):
    return half(a) - b


@guvectorize(["f8[:, :], f8[:], f8, f8[:], f8[:]"], "(m,n),(n),()->(m),()", target="cuda")
def product(m, v, start, out, count):
    count[0] = m.size
    for i in range(m.shape[0]):
        out[i] = start
        for j in range(m.shape[1]):
            out[i] += m[i, j] * v[j]


def test_host_operands_give_host_results():
    for a, b in [(A, A), (A, 1), (A.T, A[0].T[:, :, None]), (A[:0], A[0]), (A.astype("f4"), 2.0)]:
        assert_same(blend(a, b), a / 2 - b)
    assert_same(blend(3.0, 1.0), 0.5)
    out = np.zeros((3, 4, 10))[..., ::2]
    assert blend(A, [1, 2, 3, 4, 5], out=out) is out
    assert_same(out, A / 2 - [1, 2, 3, 4, 5])


def test_device_operands_give_device_results():
    stream = cuda.stream()
    on_device = cuda.to_device(A, stream)
    result = blend(on_device[:, ::2], A[0, 0], stream=stream)
    assert_same(result.copy_to_host(), A[:, ::2] / 2 - A[0, 0])
    assert blend(on_device, 1.0, out=on_device) is on_device
    assert_same(on_device.copy_to_host(), A / 2 - 1)


def test_reduction_keeps_the_order_of_the_items():
    last = vectorize(["i8(i8, i8)"], target="cuda")(lambda a, b: b)
    total = vectorize(["i8(i8, i8)"], target="cuda", identity=0)(lambda a, b: a + b)
    for count in (1, 2, 7, 300):
        assert last.reduce(np.arange(count)) == count - 1
        assert total.reduce(cuda.to_device(np.arange(count))) == sum(range(count))
    assert total.reduce(np.arange(0)) == 0


def test_generalised_ufunc():
    assert_same(product(A, A[0, 0], 1), (A @ A[0, 0] + 1, np.full(3, 20.0)))
    out, count = product(cuda.to_device(A[0].T.copy()).T, A[:, 0], np.arange(3))
    assert_same(out.copy_to_host(), A[:, 0] @ A[0].T + np.arange(3)[:, None])
    assert count.shape == (3,)


def test_kernel_calls_a_ufunc():
    @cuda.jit
    def kernel(a):
        a[cuda.grid(1)] = blend(a[cuda.grid(1)], 1.0)

    on_device = cuda.to_device(A[0, 0])
    kernel.forall(5, 5)(on_device)
    assert_same(on_device.copy_to_host(), A[0, 0] / 2 - 1)


@pytest.mark.parametrize(
    ("error", "match", "call"),
    [
        (TypeError, "takes 2 inputs", lambda: blend(A)),
        (TypeError, "not supported", lambda: blend(A, 1j)),
        (TypeError, "cannot cast", lambda: blend(A, A, out=A.astype(int))),
        (ValueError, "broadcast", lambda: blend(A, A.T)),
        (ValueError, "is written", lambda: blend(A, A, out=np.empty(5))),
        (ValueError, "core dimension n", lambda: product(A, np.ones(4), 0)),
        (ValueError, "lacks the core axes", lambda: product(A[0, 0], A[0, 0], 0)),
        (TypeError, "device array of", lambda: product(cuda.to_device(A > 0), A[0, 0], 0)),
    ],
)
def test_refusals(error, match, call):
    with pytest.raises(error, match=match):
        call()
