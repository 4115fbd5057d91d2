"""`guvectorize` gives a generalised ufunc."""

import numpy as np
import pytest
from support import assert_same

from ferrule import float64, guvectorize, int64

A = np.arange(60.0).reshape(3, 4, 5)


def running(x, start, out):
    for i in range(len(x)):
        start += x[i]
        out[i] = start


def product(m, v, out):
    for i in range(m.shape[0]):
        out[i] = (m[i] * v).sum()


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_outer_axes_broadcast_and_core_axes_move(target):
    signatures = [(int64[:], int64, int64[:]), "void(f8[:], f8, f8[:])"]
    f = guvectorize(signatures, "(n), () -> (n)", target=target)(running)
    assert (f.signature, f.nin, f.nout, f.types) == ("(n),()->(n)", 2, 1, ["ll->l", "dd->d"])
    assert_same(f(A, 1), A.cumsum(-1) + 1)
    assert_same(f(A[0, 0], A[:, 0, 0]), A[0, 0].cumsum() + A[:, 0, :1])
    assert_same(f(A, 0, axes=[0, (), 0]), A.cumsum(0))
    assert_same(f(A[:, :0], 0), A[:, :0])
    assert_same(f(A[..., :0], 0), A[..., :0])
    assert_same(f(np.ones(3, np.int8), 1), np.array([2, 3, 4]))
    with pytest.raises(ValueError, match="core dimension"):
        f(A, 0, np.empty((3, 4, 6)))


def test_several_outputs_and_scalar_ones():
    @guvectorize(["f8[:], f8[:], i8[:]"], "(n)->(),()")
    def peak(x, value, place):
        value[0], place[0] = x.max(), x.argmax()

    assert_same(peak(A, axis=1), (A.max(1), A.argmax(1)))
    assert_same(peak(A[0, 0]), (4.0, 4))


def test_fixed_size_and_layout_of_scalars():
    @guvectorize(["f8[:], f8[:]"], "(2)->(3)")
    def lifted(point, out):
        out[:2], out[2] = point, 1

    @guvectorize(["f8, f8[:], f8[:]"], "(),()->()")
    def difference(a, b, out):
        out[0] = a - b[0]

    assert_same(lifted([5, 6]), np.array([5.0, 6.0, 1.0]))
    assert_same(difference(A, A[::-1]), A - A[::-1])
    assert_same(difference.reduce(A, 2), np.subtract.reduce(A, 2))


@pytest.mark.parametrize("matrix", [float64[:, :], float64[:, ::1], float64[::1, :]])
def test_declared_layout_holds_for_any_strides(matrix):
    f = guvectorize([(matrix, float64[::1], float64[::1])], "(m,n),(n)->(m)")(product)
    out = np.zeros((3, 10))
    f(A.transpose(0, 2, 1), A[0, :, 0], out[:, ::2])
    assert_same(out[:, ::2], A.transpose(0, 2, 1) @ A[0, :, 0])
    assert_same(f(A, A[0, 0]), A @ A[0, 0])


def test_dense_core_is_vectorised_though_declared_with_any_strides():
    @guvectorize(["f8[:], f8[:]"], "(n)->(n)")
    def doubled(x, out):
        for i in range(len(x)):
            out[i] = 2 * x[i]

    assert_same(doubled(A), 2 * A)
    [form] = doubled._loops[0]._forms.values()
    assert "store <" in form._listing("llvm")


def test_lazy_loop_takes_its_types_from_the_outputs_too():
    f = guvectorize("(n),()->(n)")(running)
    for dtype in (np.float64, np.int16, np.float32):
        out = np.empty(A.shape, dtype)
        assert f(A, 1, out=out) is out
        assert_same(out, (A.cumsum(-1) + 1).astype(dtype))
    assert f.types == ["dl->d", "dl->h", "dl->f"]
    with pytest.raises(TypeError, match="Too few arguments"):
        f(A, 1)


@pytest.mark.parametrize("writable", [("x",), (0,)])
def test_writable_input_is_copied_back_after_a_cast(writable):
    @guvectorize(["f8[:], f8[:]"], "(n)->()", writable_args=writable)
    def drain(x, total):
        total[0] = x.sum()
        x[:] = 0

    single = A.astype(np.float32)
    assert_same(drain(single), A.sum(-1))
    assert not single.any()
    with pytest.raises(ValueError, match="read-only"):
        drain(np.broadcast_to(1.0, 3))


def test_branch_that_is_not_taken_gives_no_warning():
    @guvectorize(["f8[:], i8[:], f8[:]"], "(n),(n)->(n)")
    def means(totals, counts, out):
        for i in range(len(out)):
            out[i] = totals[i] / counts[i] if counts[i] else np.nan

    with np.errstate(all="raise"):
        assert np.isnan(means(np.zeros(100), np.zeros(100, int))).all()


def test_layout_may_have_no_outputs():
    f = guvectorize(["f8[:], f8, f8[:]"], "(n),(),(n)", target="parallel")(running)
    out = np.empty_like(A)
    assert f(A, 0, out) == ()
    assert_same(out, A.cumsum(-1))


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_exception_reaches_the_caller_and_frees_temporaries(target):
    @guvectorize(["f8[:], f8[:]"], "(n)->()", target=target)
    def checked(x, out):
        ordered = np.sort(x)
        if ordered[0] > 20:
            raise OverflowError(ordered[0])
        out[0] = ordered[-1]

    with pytest.raises(OverflowError, match="25"):
        checked(A)


@pytest.mark.parametrize(
    ("error", "match", "arguments", "options"),
    [
        (TypeError, "takes a layout", (["f8[:], f8, f8[:]"],), {}),
        (ValueError, "is not a layout", ("(n),(->(n)",), {}),
        (ValueError, "is not a layout", ("(n),(a-b)->(n)",), {}),
        (NameError, "undefined output symbols: m", ("(n),()->(m)",), {}),
        (TypeError, "has 2 operands", ("(n)->(n)",), {}),
        (TypeError, "arg #1", (["f8[:, :], f8, f8[:]"], "(n),()->(n)"), {}),
        (TypeError, "void return type", (["f8(f8[:], f8, f8[:])"], "(n),()->(n)"), {}),
        (RuntimeError, "writable arg out", ("(n),()->(n)",), {"writable_args": ("out",)}),
    ],
)
def test_refusals(error, match, arguments, options):
    with pytest.raises(error, match=match):
        guvectorize(*arguments, **options)(running)
