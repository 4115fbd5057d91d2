"""The distributions of np.random and of a Generator. `src/random` draws from them."""

from functools import partial
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, array_at, call_c, cast, each, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT32,
    FLOAT64,
    INT64,
    INTEGRAL,
    Function,
    Impl,
    absent,
    as_shape,
    chosen_dtype,
    constant,
    dtype_of,
    is_array,
    is_scalar,
    jitable,
)
from ferrule.prelude.random_draws import (
    check_parameters,
    define_function,
    define_method,
    fill,
    sample,
    shape_for,
    source_of,
)
from ferrule.prelude.random_words import take_53_bits

_LARGEST_POISSON = 2.0**63 - 10 * 2.0**31.5
_with_names = register_jitable(prefer_literal=True)


# As in NumPy, NaN passes these two.
@_with_names
def _positive(x: Any, name: str) -> None:
    require(not x <= 0, ValueError, "{} <= 0", name)


@_with_names
def _not_negative(x: Any, name: str) -> None:
    require(not x < 0, ValueError, "{} < 0", name)


@register_jitable
def _probability(p: Any) -> None:
    require((p >= 0) & (p <= 1), ValueError, "p < 0, p > 1 or p is NaN")


@register_jitable
def _chance(p: Any) -> None:
    require((p > 0) & (p <= 1), ValueError, "p <= 0, p > 1 or p contains NaNs")


def _rate(lam: Any) -> None:
    require(lam >= 0, ValueError, "lam < 0 or lam is NaN")
    require(lam <= _LARGEST_POISSON, ValueError, "lam value too large")


@register_jitable
def _finite_range(low: Any, high: Any) -> None:
    require(np.isfinite(float(high) - low), OverflowError, "Range exceeds valid bounds")


def _triangle(left: Any, mode: Any, right: Any) -> None:
    require(not left > mode, ValueError, "left > mode")
    require(not mode > right, ValueError, "mode > right")
    require(left != right, ValueError, "left == right")


@register_jitable
def _urn(ngood: Any, nbad: Any, nsample: Any) -> None:
    require((ngood >= 0) & (nbad >= 0), ValueError, "ngood < 0 or nbad < 0")
    require(ngood + nbad >= nsample, ValueError, "ngood + nbad < nsample")


def _legacy_urn(ngood: Any, nbad: Any, nsample: Any) -> None:
    require(nsample >= 1, ValueError, "nsample < 1")
    _urn(ngood, nbad, nsample)


def _generator_urn(ngood: Any, nbad: Any, nsample: Any) -> None:
    require(max(ngood, nbad) < 10**9, ValueError, "ngood and nbad must be less than 10**9")
    _not_negative(nsample, "nsample")
    _urn(ngood, nbad, nsample)


def _successes(n: Any, p: Any) -> None:
    require(n > 0, ValueError, "n <= 0 or n is NaN")
    _chance(p)
    is_small = (1 - p) / p * (n + 10 * np.sqrt(float(n))) <= _LARGEST_POISSON
    require(is_small, ValueError, "n too large or p too small")


_PLACED = "loc=0.0, scale=1.0", lambda loc, scale: _not_negative(scale, "scale")
_SCALED = "scale=1.0", lambda scale: _not_negative(scale, "scale")
_FREEDOM = "df", lambda df: _positive(df, "df")
_EXPONENT = "a", lambda a: _positive(a, "a")
_FIXED = "", lambda: None

# The parameters of each distribution, and their check.
_CONTINUOUS: dict[str, tuple[str, Function]] = {
    "beta": ("a, b", lambda a, b: (_positive(a, "a"), _positive(b, "b"))),
    "chisquare": _FREEDOM,
    "exponential": _SCALED,
    "f": ("dfnum, dfden", lambda n, d: (_positive(n, "dfnum"), _positive(d, "dfden"))),
    "gamma": (
        "shape, scale=1.0",
        lambda k, s: (_not_negative(k, "shape"), _not_negative(s, "scale")),
    ),
    "gumbel": _PLACED,
    "laplace": _PLACED,
    "logistic": _PLACED,
    "lognormal": ("mean=0.0, sigma=1.0", lambda mean, sigma: _not_negative(sigma, "sigma")),
    "noncentral_chisquare": (
        "df, nonc",
        lambda df, c: (_positive(df, "df"), _not_negative(c, "nonc")),
    ),
    "noncentral_f": (
        "dfnum, dfden, nonc",
        lambda n, d, c: (_positive(n, "dfnum"), _positive(d, "dfden"), _not_negative(c, "nonc")),
    ),
    "normal": _PLACED,
    "pareto": _EXPONENT,
    "power": _EXPONENT,
    "rayleigh": _SCALED,
    "standard_cauchy": _FIXED,
    "standard_t": _FREEDOM,
    "triangular": ("left, mode, right", _triangle),
    "uniform": ("low=0.0, high=1.0", _finite_range),
    "vonmises": ("mu, kappa", lambda mu, kappa: _not_negative(kappa, "kappa")),
    "wald": ("mean, scale", lambda m, s: (_positive(m, "mean"), _positive(s, "scale"))),
    "weibull": ("a", lambda a: _not_negative(a, "a")),
}
_DISCRETE: dict[str, tuple[str, Function]] = {
    "binomial": ("n, p", lambda n, p: (_not_negative(cast(n, INT64), "n"), _probability(p))),
    "geometric": ("p", _chance),
    "hypergeometric": ("ngood, nbad, nsample", _legacy_urn),
    "logseries": ("p", lambda p: require(0 <= p < 1, ValueError, "p < 0, p >= 1 or p is NaN")),
    "negative_binomial": ("n, p", _successes),
    "poisson": ("lam=1.0", _rate),
    "zipf": ("a", lambda a: require(a > 1, ValueError, "a <= 1 or a is NaN")),
}
# A Generator can give these as float32, and into `out`.
_STANDARD: dict[str, tuple[str, Function]] = {
    "random": _FIXED,
    "standard_exponential": _FIXED,
    "standard_gamma": ("shape", lambda shape: _not_negative(shape, "shape")),
    "standard_normal": _FIXED,
}
_LEADING_INTEGERS = {"binomial": 1, "hypergeometric": 3}
_GENERATOR_CHECKS: dict[str, Function] = {
    "uniform": lambda a, b: (_finite_range(a, b), _not_negative(float(b) - a, "high - low")),
    "hypergeometric": _generator_urn,
}


def _legacy_real(owner: Any, parameters: Any) -> float:
    source = call_c("fr_legacy_source", INT64)
    bits = take_53_bits(array_at(source, INT64)[()])
    return bits * 2.0**-53 if bits >= 0 else call_c("fr_legacy_random", FLOAT64, source)


# These are so quick that one more call would show.
_DRAWN_HERE: dict[str, Function] = {
    "fr_legacy_random": _legacy_real,
    "fr_generator_normal": lambda owner, p: p[0] + p[1] * owner[0].standard_normal(),
    "fr_generator_uniform": lambda owner, p: p[0] + (float(p[1]) - p[0]) * owner[0].random(),
    "fr_generator_exponential": lambda owner, p: p[0] * owner[0].standard_exponential(),
}


def _drawer(symbol: str, result: np.dtype, dtypes: tuple[np.dtype, ...]) -> Function:
    if symbol in _DRAWN_HERE:
        return jitable(_DRAWN_HERE[symbol])
    return register_jitable(
        lambda owner, parameters: call_c(
            symbol, result, source_of(owner), *each(cast, (), parameters, dtypes)
        )
    )


def _sampler(
    symbol: str, check: Function, result: np.dtype, nintegers: int, *given: Any
) -> Function:
    """`given` is the parameters, then the size."""
    check_parameters(given[:-1])
    check_parameters(given[:nintegers], INTEGRAL)
    dtypes = (INT64,) * nintegers + (FLOAT64,) * (len(given) - 1 - nintegers)
    draw, check = _drawer(symbol, result, dtypes), jitable(check)
    return lambda owner, *given: sample(draw, check, result, owner, given[-1], given[:-1])


def _with_size(parameters: str) -> str:
    return f"{parameters}, size=None".removeprefix(", ")


for _name, (_parameters, _check) in (_CONTINUOUS | _DISCRETE | _STANDARD).items():
    _types = INT64 if _name in _DISCRETE else FLOAT64, _LEADING_INTEGERS.get(_name, 0)
    _implement = partial(_sampler, f"fr_legacy_{_name}", _check, *_types)
    for _alias in ("random", "random_sample", "ranf", "sample") if _name == "random" else (_name,):
        define_function(_alias, _with_size(_parameters), _implement)
    if _name not in _STANDARD:
        _check = _GENERATOR_CHECKS.get(_name, _check)
        _implement = partial(_sampler, f"fr_generator_{_name}", _check, *_types)
        define_method(_name, _with_size(_parameters), _implement)


def _define_by_extents(function: Function, with_size: Function) -> None:
    @overload(function)
    def typer(*extents: Any) -> Impl:
        return (lambda *extents: with_size(extents)) if extents else lambda *extents: with_size()


_define_by_extents(np.random.rand, np.random.random)
_define_by_extents(np.random.randn, np.random.standard_normal)


def _output(size: Any, dtype: Any, out: Any) -> Any:
    """Give `out` in the order of its memory, once checked, or else a new array."""


@overload(_output)
def _output_by_type(size: Any, dtype: Any, out: Any) -> Impl:
    if absent(out):
        return lambda size, dtype, out: allocate(as_shape(size), dtype, "C", False)
    is_dense = is_array(out) and out.is_contig and out.mutable and out.aligned
    if not is_dense or dtype_of(out) != chosen_dtype(dtype):
        raise TypingError(f"'out' must be a contiguous, writable array of {dtype.dtype}, not {out}")
    is_transposed = out.layout == "F"

    def checked(size: Any, dtype: Any, out: Any) -> Any:
        if size is not None:
            require(as_shape(size) == out.shape, ValueError, "size must match out.shape")
        return out.T if is_transposed else out

    return checked


def _standard(name: str, parameters: tuple[Any, ...], size: Any, dtype: Any, out: Any) -> Function:
    """Give a function of (owner, parameters, size, out)."""
    item = chosen_dtype(dtype, FLOAT64)
    if item not in (FLOAT32, FLOAT64):
        raise TypingError(f"the dtype must be float32 or float64, not {item}")
    check_parameters(parameters)
    suffix = "_f" if item == FLOAT32 else ""
    draw = _drawer(f"fr_generator_{name}{suffix}", item, (item,) * len(parameters))
    check, filler = jitable(_STANDARD.get(name, _FIXED)[1]), f"fr_generator_{name}_fill{suffix}"

    def filled(owner: Any, parameters: Any, size: Any, out: Any) -> Any:
        check(*parameters)
        items = _output(size, item, out)
        if len(parameters) == 0:
            call_c(filler, None, owner[0], items.size, items)
        else:
            fill(items, draw, owner, parameters)
        return items if out is None else out

    if absent(out) and (absent(size) or parameters):
        return jitable(
            lambda owner, given, size, out: sample(draw, check, item, owner, size, given)
        )
    if not all(map(is_scalar, parameters)):
        raise TypingError("'out' is supported only with a scalar shape")
    return jitable(filled)


def _without_parameters(name: str, size: Any, dtype: Any, out: Any) -> Function:
    run = _standard(name, (), size, dtype, out)
    return lambda owner, size, dtype, out: run(owner, (), size, out)


def _exponential(size: Any, dtype: Any, method: Any, out: Any) -> Function:
    suffix = {"zig": "", "inv": "_inv"}.get(constant(method, "method"))
    if suffix is None:
        raise TypingError("the method must be 'zig' or 'inv'")
    run = _standard(f"standard_exponential{suffix}", (), size, dtype, out)
    return lambda owner, size, dtype, method, out: run(owner, (), size, out)


def _gamma(shape: Any, size: Any, dtype: Any, out: Any) -> Function:
    run = _standard("standard_gamma", (shape,), size, dtype, out)
    return lambda owner, shape, size, dtype, out: run(owner, (shape,), size, out)


_OPTIONS = "size=None, dtype=None, out=None"
define_method("random", _OPTIONS, partial(_without_parameters, "standard_uniform"))
define_method("standard_normal", _OPTIONS, partial(_without_parameters, "standard_normal"))
define_method("standard_exponential", "size=None, dtype=None, method='zig', out=None", _exponential)
define_method("standard_gamma", f"shape, {_OPTIONS}", _gamma)


# Distributions of vectors


@register_jitable
def _draw_rows(draw: Any, leading: Any, weights: Any, size: Any, dtype: Any) -> Any:
    require(weights.ndim == 1, ValueError, "the weights must be 1-dimensional")
    out = allocate((*shape_for(size), weights.size), dtype, "C", True)
    items = out.ravel()
    for start in range(0, items.size, max(weights.size, 1)):
        draw(leading, (weights, weights.size, items[start:]))
    return out


def _caller(symbol: str) -> Function:
    return register_jitable(lambda leading, rest: call_c(symbol, None, *(leading + rest)))


def _multinomial(n: Any, pvals: Any, size: Any) -> Function:
    if not is_scalar(n, INTEGRAL):
        raise TypingError(f"'n' must be an integer, not {n}")
    check_parameters((pvals,))
    draw = _caller("fr_random_multinomial")

    def multinomial(owner: Any, n: Any, pvals: Any, size: Any) -> Any:
        p = np.ascontiguousarray(pvals, FLOAT64)
        _not_negative(n, "n")
        are_valid = np.all((p >= 0) & (p <= 1))
        require(are_valid, ValueError, "pvals < 0, pvals > 1 or pvals contains NaNs")
        require(p[:-1].sum() <= 1 + 1e-12, ValueError, "sum(pvals[:-1]) > 1.0")
        return _draw_rows(draw, (source_of(owner), cast(n, INT64)), p, size, INT64)

    return multinomial


def _dirichlet(prefix: str, alpha: Any, size: Any) -> Function:
    check_parameters((alpha,))
    draw = _caller(f"{prefix}_dirichlet")

    def dirichlet(owner: Any, alpha: Any, size: Any) -> Any:
        shapes = np.ascontiguousarray(alpha, FLOAT64)
        for shape in shapes.ravel():
            if len(owner) == 0:
                _positive(shape, "alpha")
            else:
                _not_negative(shape, "alpha")
        return _draw_rows(draw, (source_of(owner),), shapes, size, FLOAT64)

    return dirichlet


for _define, _prefix in (define_function, "fr_legacy"), (define_method, "fr_generator"):
    _define("multinomial", "n, pvals, size=None", _multinomial)
    _define("dirichlet", "alpha, size=None", partial(_dirichlet, _prefix))
