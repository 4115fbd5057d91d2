"""Indexing with arrays, lists and masks."""

import random

import numpy as np
import pytest
from samples import agree, both_raise, compiled, refused, run
from support import assert_same, check

from ferrule import njit, prange

CUBE = np.arange(60.0).reshape(3, 4, 5)
RECORD = np.dtype([("x", "f4"), ("n", "i1")])


def outcome(function, arguments):
    """The result or the error's class, and the first argument afterwards, in a layout like its own."""
    target = np.empty_like(arguments[0])
    if arguments[0].ndim and not arguments[0].flags.forc:
        target = np.repeat(target, 2, -1)[..., ::-2]
    target[...] = arguments[0]
    try:
        return function(target, *arguments[1:]), target
    except (IndexError, ValueError) as error:
        return "IndexError" if isinstance(error, IndexError) else "ValueError", target


def same_outcome(source, **arguments):
    f = compiled(source, tuple(arguments))
    values = tuple(arguments.values())
    assert_same(outcome(f, values), outcome(f.py_func, values))


@pytest.mark.parametrize(
    "source",
    [
        "a[i, i, i], a[i[:, None], i], a[i, :, i], a[..., i, 1], a[None, 1, ..., i], a[i, None, i]",
        "a[[0, -1], (1, 2)], a[range(2)], a[[[0], [1]], 1:, [2, 3]], a[abs(i).astype('u1')], a[i[:0]]",
        "a[a[..., 0] > 9], a[:, a[0] > 9], a[[True, False, True], :, i[1:]], a[a > 99], a.T[a.T > 7]",
        "a[True], a[False, i[:1]], a[:, np.array(True), 1], np.array(2)[np.array(True)], a[i, np.array(1)]",
        "a[np.where(a > 50)], np.nonzero(a % 7), np.argwhere(a[0] % 2), np.flatnonzero(a.T < 9)",
    ],
)
def test_load(source):
    agree(source, a=CUBE, i=np.array([2, 0, -2]))


@pytest.mark.parametrize(
    "statements",
    [
        "a[i, i, i] = 1; a[i, :, i] = a[0, :, 0]; a[:, i, 1] += i",
        "a[0, 0, [1, 1, 1]] = i; a[[1, 1]] = a[:2]; a[True, 2] = np.ones((1, 1, 1, 5))",
        "a[a > 30] *= 2; a[a < 9] = a[a < 9] ** 2 + 1; a[a > 100] = [7]; a[a[..., 0] > 9] -= a[0, 0]",
        "k = a.astype('u1'); k[k > 9] -= 11; k[k < 9] |= True; k[k > 50] = 1.5; a[:] = k; a[a > 3] /= 4",
        "v = a.ravel(); v[v >= 20] = v[:40]; v[i] = v[:3]",
        "k = np.array([1, 2, 0]); k[k] = k; a[0, 0, k] = k",
        # These fail, and leave the array as it was.
        "a[i + 1] = 0",
        "a[i, i[1:]] = 0",
        "a[i, 9] = 0",
        "a[i] = a[1:]",
        "a[a > 9] = i",
        "a[a[1:] > 9] = 0",
        "a[a[1:] > 9] += 1",
        "a[:, a[0, :3] > 9] = 0",
    ],
)
def test_store(statements):
    same_outcome(f"{statements}; return 0", a=CUBE, i=np.array([2, 0, -2]))


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "c16", "M8[s]", RECORD], ids=str)
def test_each_size_of_item(dtype):
    a = np.arange(300).astype(dtype)
    for density in (0.02, 0.5, 0.995):
        m = np.random.default_rng(1).random(300) < density
        source = "b = a[m]; a[m[::-1]] = b; a[i] = a[i + 1]; a[~m] = a[7]; return b"
        same_outcome(source, a=a, m=m, i=np.array([5, 1]))


def test_a_mask_that_overlaps_its_target_is_read_first():
    m = np.arange(200) % 3 == 0
    for value in ("True", "m[:1]"):
        assert_same(run(f"m[1:][m[:-1]] = {value}; return m", m=m.copy()), m | np.roll(m, 1))


def test_any_nonzero_byte_is_true():
    agree("a[m], np.nonzero(m)", a=np.arange(256), m=np.arange(256, dtype="u1").view(bool))


def test_bounds_errors_name_the_axis():
    message = "index 5 is out of bounds for axis 2 with size 5"
    both_raise(IndexError, "a[None, i, :, i + 5]", message, a=CUBE, i=np.array([0]))
    both_raise(IndexError, "a[i, i, i + 5]", message, a=CUBE, i=np.array([0]))


def test_a_gather_fuses():
    f = compiled("(2 * a[i + 1]).sum()", ("a", "i"))
    assert f(np.arange(4.0), np.array([0, 2])) == 8
    assert "allocate" not in f._listing("fused")


@pytest.mark.parametrize("statement", ["a[a > 1] = x", "a[a > 1] *= 2 * x"])
def test_a_number_goes_through_a_mask_in_one_loop(statement):
    same_outcome(f"{statement}; return 0", a=CUBE, x=2.5)
    listing = compiled(f"{statement}; return 0", ("a", "x"))._listing("fused")
    assert listing.count(" fill") == 1
    assert "allocate" not in listing


@pytest.mark.parametrize("options", [{"parallel": True}, {"nogil": True}], ids=str)
def test_threads_store_only_what_their_masks_select(options):
    @njit(**options)
    def paint(out, labels):
        for label in prange(4):
            out[labels == label] = label
            out[labels == label] += 1

    check(paint, np.zeros(10_000), np.arange(10_000) % 4)
    assert paint._listing("scalar").count("fr_rt_move_selected") == 3


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("single ellipsis", "a[[0], ..., ...]"),
        ("integers or booleans", "a[[0], 1.5]"),
        ("too many indices", "a[[0], a > 0]"),
        ("0-d or 1-d", "a[a > 0] = a; return a"),
        ("cannot convert", "a[a > 0] = 1j; return a"),
    ],
)
def test_refused(reason, source):
    refused(reason, source, a=CUBE)


def random_index(chance, shape):
    """Give the text of an index, and the arrays that it names."""
    items, arrays, axis = [], {}, 0
    rng = np.random.default_rng(chance.getrandbits(32))
    while not arrays or (axis < len(shape) and chance.random() < 0.8):
        name = f"i{len(arrays)}"
        kinds = ["array", "array", "mask", "int", "slice"] if axis < len(shape) else []
        kind = chance.choice(kinds * 2 + ["None", "bool"] + ["..."] * ("..." not in items))
        if kind == "array":
            size = chance.choice([(2,), (2,), (1,), (3, 1), (0,), (1, 2)])
            high = shape[axis] + (chance.random() < 0.1)
            arrays[name] = rng.integers(-shape[axis], high, size, chance.choice(["i8", "i2"]))
        elif kind in ("mask", "bool"):
            rank = chance.randint(1, len(shape) - axis) if kind == "mask" else 0
            mask = np.zeros(shape[axis : axis + rank], bool)
            mask.flat[rng.permutation(mask.size)[:2]] = kind == "mask" or chance.random() < 0.8
            arrays[name] = mask
            axis += rank
        elif kind == "...":
            axis = chance.randint(axis, len(shape))
        texts = {"int": ["0", "-1"], "slice": [":", "1:", "::-2"], "None": [kind], "...": [kind]}
        items.append(chance.choice(texts.get(kind, [name])))
        axis += kind in ("array", "int", "slice")
    if "..." in items:
        items += [":"] * (len(shape) - axis)
    return ", ".join(items), arrays


@pytest.mark.parametrize("seed", range(40))
def test_random_index(seed):
    chance = random.Random(seed)
    shape = tuple(chance.randint(2, 4) for _ in range(chance.randint(1, 4)))
    a = np.arange(np.prod(shape), dtype=chance.choice(["f8", "i2"])).reshape(shape)
    a = chance.choice([a, np.asfortranarray(a), a[::-1]])
    index, arrays = random_index(chance, shape)
    same_outcome(f"b = a[{index}]; a[{index}] = b[::-1]; return b", a=a, **arrays)
