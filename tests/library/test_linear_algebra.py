"""Matrix products, np.linalg and np.fft against NumPy."""

import numpy as np
import pytest
import samples
from numpy.linalg import LinAlgError
from support import check, check_raises

from ferrule import njit

RNG = np.random.default_rng(7)


def sample(shape, dtype="f8"):
    values = RNG.uniform(1, 9, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RNG.uniform(1, 9, shape)
    return (values > 5 if dtype == "?" else values).astype(dtype)


def compiled(expression, parameters="a, b"):
    return samples.compiled(expression, tuple(parameters.split(", ")))


def tolerance(dtype):
    return 1e-4 if dtype in ("f4", "c8") else 1e-11


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4,), (4,)),
        ((3, 4), (4,)),
        ((4,), (4, 5)),
        ((3, 4), (4, 5)),
        ((2, 3, 4), (4,)),
        ((4,), (2, 4, 5)),
        ((2, 1, 3, 4), (6, 4, 5)),
        ((3, 0), (0, 5)),
        ((0, 3, 4), (4, 5)),
    ],
)
def test_products_of_every_rank(left, right):
    products = compiled("a @ b, np.dot(a, b), np.inner(a, a), np.outer(a, b), np.kron(a, b)")
    check(products, sample(left), sample(right), rtol=1e-12)


@pytest.mark.parametrize(
    ("left", "right"),
    [("?", "?"), ("i1", "i1"), ("u2", "i4"), ("f4", "f4"), ("i8", "f4"), ("c8", "f8")],
)
def test_products_of_every_dtype_and_layout(left, right):
    products = compiled("a @ b, a.T[::-1].T.dot(b[:, ::2]), a[0] @ b[:, 0], np.vdot(a, b)")
    check(products, sample((3, 4), left), np.asfortranarray(sample((4, 3), right)), rtol=1e-5)


def test_product_into_its_own_operand():
    @njit
    def step(a, b):
        a @= b
        np.dot(b, b, b)

    check(step, sample((3, 4)), sample((4, 4)))


def test_tensordot_cross_and_power():
    products = compiled(
        "np.tensordot(a, b, 1), np.tensordot(a, b, ((1, 2), (1, 0))), np.cross(a, b[0]),"
        "np.cross(b[0], b[1]), np.dot(a, 2.0)"
    )
    check(products, sample((2, 3, 3)), sample((3, 3)), rtol=1e-12)
    power = compiled("np.linalg.matrix_power(a, b)")
    for exponent in (0, 1, 5, -2):
        check(power, sample((3, 3)), exponent, rtol=1e-9)


def test_mismatched_products_raise():
    product = compiled("a @ b")
    check_raises(ValueError, product, sample((2, 3, 4)), sample((2, 5, 4)))
    check_raises(ValueError, product, sample((2, 3, 4)), sample((3, 4, 4)))


@pytest.mark.parametrize("dtype", ["i4", "f4", "f8", "c16"])
@pytest.mark.parametrize("stack", [(), (2,)])
def test_square_matrices(dtype, stack):
    a = sample((*stack, 4, 4), dtype) + 20 * np.eye(4, dtype=dtype)
    positive = a @ np.conj(a.swapaxes(-1, -2))
    solvers = compiled(
        "np.linalg.solve(a, b), np.linalg.solve(a, b[0]), np.linalg.inv(a), np.linalg.det(a),"
        "np.linalg.slogdet(a)"
    )
    check(solvers, a, sample((4, 4), dtype))
    factors = compiled(
        "np.linalg.cholesky(a), np.linalg.cholesky(a, upper=True), np.linalg.eigh(a),"
        "np.linalg.eigvalsh(a, 'U'), np.linalg.eig(a), np.linalg.eigvals(a)",
        "a",
    )
    check(factors, positive)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_rectangular_matrices(dtype):
    factors = compiled(
        "np.linalg.qr(a), np.linalg.qr(a, 'complete'), np.linalg.qr(a, mode='r'), np.linalg.svd(a),"
        "np.linalg.svd(a, full_matrices=False), np.linalg.svd(a, compute_uv=False),"
        "np.linalg.lstsq(a, b), np.linalg.lstsq(a, b[:, 0], 0.3), np.linalg.matrix_rank(a),"
        "np.linalg.pinv(a)"
    )
    for rows, columns in ((5, 3), (3, 5), (1, 1)):
        a, b = sample((rows, columns), dtype), sample((rows, 2), dtype)
        check(factors, a, b, rtol=tolerance(dtype))


@pytest.mark.parametrize(
    ("call", "a"),
    [
        ("inv(a)", np.ones((2, 2))),
        ("solve(a, a)", np.ones((2, 2))),
        ("det(a)", np.ones((2, 3))),
        ("cholesky(a)", -np.eye(2)),
        ("eig(a)", np.full((2, 2), np.nan)),
        ("lstsq(a, a.T)", np.ones((2, 3))),
    ],
)
def test_lapack_failures_raise(call, a):
    check_raises(LinAlgError, compiled(f"np.linalg.{call}", "a"), a)


def test_an_earlier_nan_is_not_taken_for_a_failure():
    assert compiled("np.linalg.inv(a + 0 * np.isnan(np.sqrt(b)))")(np.eye(1), -1.0) == 1


@pytest.mark.parametrize("dtype", ["i4", "f4", "c16"])
def test_norms(dtype):
    vectors = compiled(
        "np.linalg.norm(a), np.linalg.norm(a, axis=0), np.linalg.norm(a[0], b),"
        "np.linalg.norm(a, b, -1, keepdims=True)"
    )
    for order in (np.inf, -np.inf, 0.0, 1.0, 2.0, 3.0, -1.5):
        check(vectors, sample((3, 4), dtype), order, rtol=tolerance(dtype))
    matrices = compiled(
        "np.linalg.norm(a[0], b), np.linalg.norm(a, b, (2, 0), True), np.linalg.norm(a[0], 'fro'),"
        "np.linalg.norm(a, 'nuc', (0, 1))"
    )
    for order in (np.inf, -np.inf, 1.0, -1.0, 2.0, -2.0):
        check(matrices, sample((2, 3, 4), dtype), order, rtol=tolerance(dtype))


@pytest.mark.parametrize("dtype", ["i4", "f4", "f8"])
def test_fourier_transforms(dtype):
    transforms = compiled(
        "np.fft.fft(a), np.fft.ifft(a, b, 0), np.fft.rfft(a, b, norm='ortho'), np.fft.irfft(a),"
        "np.fft.irfft(a, b, axis=0, norm='forward'), np.fft.fft2(a), np.fft.ifftn(a),"
        "np.fft.irfft2(np.fft.rfft2(a), (b, 4)), np.fft.rfftn(a, axes=(1, 0))"
    )
    for size in (3, 8):
        a = sample((5, 6), dtype)
        for got, want in zip(transforms(a, size), transforms.py_func(a, size), strict=True):
            np.testing.assert_allclose(got, want, atol=10 * tolerance(dtype), strict=True)
    check_raises(ValueError, transforms, sample((5, 6), dtype), 0)


def test_frequencies_and_shifts():
    helpers = compiled(
        "np.fft.fftfreq(b), np.fft.rfftfreq(b, 0.5), np.fft.fftshift(a), np.fft.ifftshift(a, 1)"
    )
    for size in (4, 5):
        check(helpers, sample((size, 3)), size)
