"""Einstein sums, modular powers, and other things that NumPy programs write in passing."""

import itertools

import numpy as np
import pytest
from samples import agree, both_raise, compiled, refused

SQUARE = (np.arange(16.0).reshape(4, 4) * 7) % 11 - 3
CUBE = np.arange(32).reshape(2, 4, 4) % 5
VECTOR = np.array([3, 1, 0, 2])


@pytest.mark.parametrize(
    "source",
    [
        "np.einsum('ij,jk->ik', a, a), np.einsum('ij,kj', a, a, optimize=True), np.einsum('ij, ij -> i', a, a)",
        "np.einsum('ii', a), np.einsum('ii->i', a), np.einsum('ji', a), np.einsum('i,j->ji', v, a[:, :1].sum(1))",
        "np.einsum('...ij,...j->...i', c, v), np.einsum('i,ij,j', v, a, v), np.einsum(',i', 2, v)",
        "np.einsum('bij,ij->jb', c, a[:1]), np.einsum('ij,jk', a > 0, a > 5), np.einsum('ij->j', a[:0], out=np.ones(4))",
    ],
)
def test_einsum(source):
    for a in (SQUARE, SQUARE[::-1]):
        agree(source, a=a, c=CUBE, v=VECTOR)


def test_einsum_of_one_operand_is_a_view():
    agree("b = a.copy(); np.einsum('ii->i', b)[:] = 0; return b", a=SQUARE)


def test_einsum_reports_what_does_not_fit():
    both_raise(ValueError, "np.einsum('ii', a)", a=SQUARE[:3])
    both_raise(ValueError, "np.einsum('ij,jk', a, a)", a=SQUARE[:3])
    for subscripts in ("ijk", "ij,j", "ij->k", "ij->ii", "i1", "...->"):
        refused("subscripts", f"np.einsum({subscripts!r}, a)", a=SQUARE)


def test_pow_takes_a_modulus():
    f = compiled("pow(b, e, m)", "bem")
    numbers = [0, 1, -1, 2, -7, 12, 2**32, 2**32 + 15, 2**63 - 25, -(2**63)]
    for arguments in itertools.product(numbers, repeat=3):
        try:
            want = pow(*arguments)
        except ValueError:
            with pytest.raises(ValueError):
                f(*arguments)
        else:
            assert f(*arguments) == want
    assert f(3, -5, np.uint64(2**64 - 59)) == pow(3, -5, 2**64 - 59)


@pytest.mark.parametrize(
    "source",
    [
        "sum(a), sum([a * i for i in range(3)]), sum((a, v, 1)), sum([v > 0, v > 1]), sum(a, v)",
        "np.add.reduceat(v, [0, 2, 1]), np.maximum.reduceat(a, v, 1), np.subtract.reduceat(a, [0, 3])",
        "np.vander(v), np.vander(a[0], 2, True), np.polyfit(v, a[0], 2), np.polyfit(a[0], a, 1)",
        "a.reshape([2, v[3], -1]), a.transpose([1, 0]), np.fft.fftn(a, axes=[1]), a @ [1, 2, 3, 4], (1, 0, 2, 1) @ a",
        "np.linalg.norm([1, 2.5]), np.fft.rfftn(a, s=[2, 4], axes=[0, 1])",
        "np.random.seed(3); return np.random.normal(size=[2, 2]), np.random.choice([4, 5], 3, p=[0.2, 0.8]), np.random.permutation([1, 2, 3])",
        "np.linalg.multi_dot([a, a.T, v]), np.linalg.multi_dot((v, a, a)), np.linalg.cond(a[:2]), np.linalg.cond(a * 0)",
        "np.apply_along_axis(np.sum, 0, a), np.apply_along_axis(np.outer, 0, a, v), np.apply_along_axis(np.sort, -1, v)",
        "np.geomspace(2, 50, 4), np.geomspace(-1, -9.0, 3, False), np.geomspace(2, 3, 1)",
        "np.issubdtype(a.dtype, np.floating), np.issubdtype(v.dtype, np.floating), np.issubdtype(v.dtype, int)",
    ],
)
def test_idiom(source):
    agree(source, rtol=1e-10, a=SQUARE, v=VECTOR)


def test_reduceat_checks_its_indices():
    both_raise(IndexError, "np.add.reduceat(v, v + 1)", v=VECTOR)
