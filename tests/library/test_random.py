"""np.random, the random module and Generators give the interpreter's streams."""

import copy
import os
import random
import sys
import threading

import numpy as np
import pytest
from samples import agree, both_raise, compiled, refused, run
from support import assert_same, function_from, isolated

import ferrule

# Parameters that between them take each branch of each method.
DISTRIBUTIONS = {
    "beta": [(0.3, 0.6), (0.002, 0.001), (2.5, 0.5)],
    "binomial": [(9, 0.3), (900, 0.4), (900, 0.99), (0, 0.5), (7, 0.0), (7, 1.0)],
    "chisquare": [(0.5,), (2.0,), (7.0,)],
    "exponential": [(2.0,)],
    "f": [(3.0, 8.0)],
    "gamma": [(0.0, 1.0), (0.4, 2.0), (1.0, 2.0), (9.0, 0.5)],
    "geometric": [(0.5,), (0.01,), (1.0,)],
    "gumbel": [(1.0, 2.0)],
    "hypergeometric": [
        (5, 9, 4),
        (9, 5, 10),
        (90, 300, 50),
        (300, 90, 350),
        (6, 6, 12),
        (0, 20, 15),
    ],
    "laplace": [(1.0, 2.0)],
    "logistic": [(1.0, 2.0)],
    "lognormal": [(1.0, 0.5)],
    "logseries": [(0.0,), (0.4,), (0.99,)],
    "negative_binomial": [(3.5, 0.2), (2.0, 1.0)],
    "noncentral_chisquare": [(3.0, 0.0), (3.0, 2.0), (0.5, 2.0)],
    "noncentral_f": [(3.0, 8.0, 2.0)],
    "normal": [(1.0, 2.0)],
    "pareto": [(3.0,)],
    "poisson": [(0.0,), (3.0,), (80.0,)],
    "power": [(3.0,)],
    "random": [()],
    "rayleigh": [(2.0,)],
    "standard_cauchy": [()],
    "standard_exponential": [()],
    "standard_gamma": [(0.4,), (3.0,)],
    "standard_normal": [()],
    "standard_t": [(4.0,)],
    "triangular": [(0.0, 1.0, 4.0)],
    "uniform": [(-1.0, 3.0)],
    "vonmises": [(1.0, 0.0), (1.0, 1e-6), (3.0, 4.0)],
    "wald": [(2.0, 3.0)],
    "weibull": [(0.0,), (1.5,)],
    "zipf": [(1.1,), (3.0,)],
}


def same_stream(source, seeds=(0,), **arguments):
    """`r` is np.random, then a Generator. The draw that follows shows how much was used."""
    for seed in seeds:
        same_legacy_stream(source, seed, **arguments)
        same_generator_stream(source, np.random.default_rng(seed), **arguments)


def same_legacy_stream(source, seed=0, **arguments):
    body = f"np.random.seed(s); return ({source}), r.random()".replace("r.", "np.random.")
    agree(body, rtol=1e-13, s=seed, **arguments)


def same_generator_stream(source, generator, **arguments):
    f, twin = compiled(source, ("r", *arguments)), copy.deepcopy(generator)
    want = f.py_func(twin, *copy.deepcopy(arguments).values())
    assert_same(f(generator, *arguments.values()), want)
    assert generator.random(3, "f4").tolist() == twin.random(3, "f4").tolist()


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions(name):
    for parameters in DISTRIBUTIONS[name]:
        same_stream(
            f"r.{name}(*p), r.{name}(*p, size=(2, 400))", seeds=(0, 2**32 - 1), p=parameters
        )


@pytest.mark.parametrize(
    "source",
    [
        "r.normal(), r.normal(scale=2), r.uniform(high=n), r.poisson(size=n), r.exponential(2, ())",
        "r.normal(v, 2), r.uniform(v[:, None], (7, 8)), r.binomial([3, 9], 0.5, (n, 2)), r.gamma(v)",
        "r.multinomial(20, v / v.sum()), r.multinomial(n, (0.5, 0.5), 2), r.dirichlet(v, (2, n))",
        "r.permutation(n), r.permutation(v), r.permutation(m), r.permutation(m.T), r.permutation(0)",
        "r.choice(n), r.choice(v), r.choice(v, n), r.choice(9, (2, 2), False), r.choice(0, 0)",
        "r.choice(v, p=v / v.sum()), r.choice(3, 50, p=(0.1, 0, 0.9)), r.choice(n, replace=False)",
        "r.choice(20, 15, False, np.arange(20) / 190), r.choice(20000, 900, False)",
    ],
)
def test_sizes_arrays_and_choices(source):
    same_stream(source, n=5, v=np.array([0.5, 1.0, 2.5]), m=np.arange(12).reshape(4, 3))


def test_functions_that_only_np_random_has():
    source = (
        "r.rand(), r.rand(2, n), r.randn(), r.randn(n), r.ranf(2), r.sample(), r.random_sample(n)"
    )
    same_legacy_stream(source, n=3)
    same_legacy_stream(
        "r.randint(n), r.randint(-n, n, 9), r.randint(0, v), r.randint(1)",
        n=7,
        v=np.array([3, 2**40]),
    )
    for seed in (np.array([1, 2, 3]), np.array([5]), (5,), np.arange(700), np.uint8(4)):
        same_legacy_stream("r.normal()", seed)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8"])
def test_integers(dtype):
    low, top = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    legacy = f"r.randint(a, b, dtype='{dtype}'), r.randint(a, b, 9, '{dtype}')"
    modern = f"r.integers(a, b, dtype='{dtype}', endpoint=e), r.integers(a, b, 9, '{dtype}', e)"
    for a, b in (0, 1), (low, top), (0, top // 3 + 2):
        same_legacy_stream(legacy, a=a, b=b)
        same_generator_stream(modern, np.random.default_rng(1), a=a, b=b, e=False)
    same_generator_stream(modern, np.random.default_rng(1), a=low, b=top, e=True)


@pytest.mark.parametrize(
    "source",
    [
        "r.random(dtype='f4'), r.random(3, np.float32), r.standard_normal(3, 'f4'), r.integers(v)",
        "r.standard_gamma(0.3, 4, 'f4'), r.standard_gamma(v), r.standard_exponential(dtype='f4')",
        "r.standard_exponential(method='inv'), r.standard_exponential(3, 'f4', 'inv')",
        "r.random(out=m) is m, r.standard_normal(m.T.shape, out=m.T).copy(), r.standard_gamma(2, out=m)",
        "r.shuffle(m, 1), m, r.permutation(m, axis=-1), r.choice(m), r.choice(m, 2, axis=1)",
        "r.choice(10**12, 40, False), r.choice(50, 50, False, shuffle=False), r.dirichlet(v / 100, 9)",
    ],
)
def test_options_that_only_a_generator_has(source):
    arrays = {"v": np.array([3, 9]), "m": np.arange(12.0).reshape(4, 3)}
    same_generator_stream(source, np.random.default_rng(2), **arrays)


@pytest.mark.parametrize("kind", ["MT19937", "PCG64DXSM", "Philox", "SFC64"])
def test_any_bit_generator(kind):
    generator = np.random.Generator(getattr(np.random, kind)(3))
    same_generator_stream("r.normal(), r.integers(9), r.random(3)", generator)


def test_a_generator_is_a_value_like_any_other():
    step = ferrule.njit(lambda rng: rng.normal())

    @ferrule.njit
    def walk(pair, spare=None):
        rng, total = pair[0], 0.0
        for i in range(5):
            total += step(rng)
            rng = [pair[1], pair[0]][i % 2]
        if spare is not None:
            total += spare.random()
        return total, rng, isinstance(rng, np.random.Generator)

    ours, theirs = ((np.random.default_rng(1), np.random.default_rng(2)) for _ in range(2))
    references = sys.getrefcount(ours[1])
    assert walk(ours, ours[0]) == (walk.py_func(theirs, theirs[0])[0], ours[1], True)
    afterwards = sys.getrefcount(ours[1])
    assert afterwards == references
    assert ferrule.typeof(ours[0]) == ferrule.types.npy_rng


def test_a_global_generator_is_refused():
    f = ferrule.njit(function_from("def f(): return g.random()", g=np.random.default_rng()))
    with pytest.raises(ferrule.errors.TypingError, match="pass it as an argument"):
        f()


@pytest.mark.parametrize(
    "x",
    [
        np.arange(40)[::-3],
        np.arange(24, dtype="i2").reshape(4, 3, 2).transpose(1, 0, 2),
        np.array([(i, i / 2) for i in range(9)], "i1,f8"),
    ],
    ids=["strided", "3-d", "records"],
)
def test_shuffles_in_place(x):
    order = np.random.RandomState(4).permutation(len(x))
    want = x[order]
    run("np.random.seed(4); np.random.shuffle(x); return None", x=x)
    assert np.array_equal(x, want)


@pytest.mark.parametrize(
    "source",
    [
        "r.normal(0, -x)",
        "r.beta(x, 0)",
        "r.binomial(3, 1 + x, 0)",
        "r.poisson(x * np.nan)",
        "r.gamma(np.array([x, -x]))",
        "r.normal(np.ones(3), x, 2)",
        "r.random(-1)",
        "r.zipf(x)",
        "r.hypergeometric(1, 1, 3)",
        "r.multinomial(3, (x, x, x))",
        "r.choice(0)",
        "r.choice(2, 3, False)",
        "r.choice(2, p=(x, x))",
        "r.choice(2, 2, False, (x, 0.0))",
    ],
)
def test_bad_parameters(source):
    both_raise(ValueError, source, r=np.random.default_rng(), x=1.0)


def test_bad_seeds_and_bounds():
    for seed in -1, 2**32:
        both_raise(ValueError, "np.random.seed(s)", "Seed must be between", s=seed)
    for a, b, match in (3, 3, "low >= high"), (-129, 0, "low is out"), (0, 129, "high is out"):
        both_raise(ValueError, "np.random.randint(a, b, None, 'i1')", match, a=a, b=b)
    refused("expected integers", "np.random.randint(x)", x=2.5)
    refused("real numbers", "np.random.normal(x)", x=1j)
    refused("writable array", "np.random.shuffle(x)", x=np.broadcast_to(1, 3))


def with_random(expression):
    source = f"def f(s, x):\n    random.seed(s)\n    return [({expression}) for _ in range(300)]"
    return ferrule.njit(function_from(source, random=random))


@pytest.mark.parametrize(
    "expression",
    [
        "random.random(), random.uniform(x, 4), random.triangular(), random.triangular(0, 9, x)",
        "random.gauss(x, 2), random.normalvariate(sigma=x), random.lognormvariate(0, x)",
        "random.expovariate(x), random.paretovariate(x), random.weibullvariate(2, x)",
        "random.gammavariate(x, 2), random.betavariate(x, 3), random.vonmisesvariate(1, x - 0.5)",
        "random.getrandbits(0), random.getrandbits(7), random.getrandbits(45), random.getrandbits(64)",
        "random.randrange(8), random.randrange(-3, 2**40), random.randrange(9, -9, -4)",
        "random.randint(1, 6), random.randint(-2**63, 2**63 - 1), random.choice((x, 2.0, 3.0))",
    ],
)
def test_the_random_module(expression):
    f = with_random(expression)
    for seed, x in (0, 0.5), (-7, 1.0), (2**40 + 3, 2.5):
        assert_same(f(seed, x), f.py_func(seed, x), rtol=1e-13)


def test_the_random_module_shuffles_lists_and_arrays():
    @ferrule.njit
    def shuffled():
        random.seed(1)
        items, array = [i for i in range(20)], np.arange(20)
        random.shuffle(items)
        random.shuffle(array)
        return items, array

    assert_same(shuffled(), shuffled.py_func())


@pytest.mark.parametrize(
    ("error", "expression"),
    [
        (ValueError, "random.randrange(x)"),
        (ValueError, "random.randrange(1, 5, x)"),
        (ValueError, "random.randint(1, x)"),
        (ValueError, "random.gammavariate(x, 1)"),
        (ZeroDivisionError, "random.expovariate(x)"),
        (IndexError, "random.choice(np.ones(x))"),
    ],
)
def test_errors_of_the_random_module(error, expression):
    f = with_random(expression)
    for version in f, f.py_func:
        with pytest.raises(error):
            version(0, 0)


@ferrule.njit
def seed_both(n):
    np.random.seed(n)
    random.seed(n)


@ferrule.njit
def draw_both():
    return np.random.random(), random.random()


FIRST_DRAWS = np.random.RandomState(1).random(), random.Random(1).random()


def test_states_are_apart_from_the_interpreters():
    np.random.seed(2)
    seed_both(1)
    assert np.random.random() == np.random.RandomState(2).random()
    np.random.seed(3)
    random.seed(3)
    assert draw_both() == FIRST_DRAWS


def test_each_thread_has_its_own_states():
    seed_both(1)
    draws = list(FIRST_DRAWS)
    for _ in range(2):
        thread = threading.Thread(target=lambda: draws.extend(draw_both()))
        thread.start()
        thread.join()
    assert len(set(draws)) == 6
    assert draw_both() == FIRST_DRAWS


def test_parallel_iterations_draw_apart_unless_each_is_seeded():
    @ferrule.njit(parallel=True)
    def draws(n, seeds):
        out = np.empty(n)
        for i in ferrule.prange(n):
            if seeds:
                np.random.seed(i)
            out[i] = np.random.random()
        return out

    assert np.unique(draws(5000, False)).size == 5000
    assert_same(draws(50, True), draws.py_func(50, True))


@isolated
def test_a_forked_child_is_seeded_anew():
    draw_both()
    seed_both(1)
    if (child := os.fork()) == 0:
        os._exit(bool(set(draw_both()) & set(FIRST_DRAWS)))
    assert os.waitpid(child, 0)[1] == 0
    assert draw_both() == FIRST_DRAWS


@pytest.mark.parametrize("n", [1, 2, 64, 2**32, 2**33])
def test_draws_of_whole_bits_across_refills(n):
    same_legacy_stream("[(r.randint(n) + r.randint(3), r.rand()) for _ in range(1500)]", n=n)
    draws = "[(int(random.getrandbits(k)), random.random()) for _ in range(1500)]"
    f = function_from(f"def f(k): random.seed(1); return {draws}", random=random)
    assert ferrule.njit(f)(n.bit_length() - 1) == f(n.bit_length() - 1)
