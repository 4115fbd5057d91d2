"""Seeds, integers, shuffles and choices, for np.random and a Generator."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, array_at, call_c, cast, indices, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT32,
    FLOAT64,
    INT64,
    INTEGRAL,
    UINT32,
    UINT64,
    Function,
    Impl,
    absent,
    as_shape,
    chosen_dtype,
    is_scalar,
    nested_dtype,
)
from ferrule.prelude.random_draws import (
    check_parameters,
    define_function,
    define_method,
    sample,
    shape_for,
    source_of,
)
from ferrule.prelude.random_shuffles import shuffle_along
from ferrule.prelude.random_words import take_word
from ferrule.prelude.strided import checked_axis

_BAD_SEED = "Seed must be between 0 and 2**32 - 1"


@overload(np.random.seed)
def _seed(seed: Any = None) -> Impl:
    if absent(seed):
        return lambda seed=None: call_c("fr_legacy_unseed", None, source_of(()))
    check_parameters((seed,), INTEGRAL)
    is_array = isinstance(seed, types.Array)

    def by_number(seed: Any = None) -> None:
        require((seed >= 0) & (seed < 2**32), ValueError, _BAD_SEED)
        call_c("fr_legacy_seed", None, source_of(()), cast(seed, UINT64))

    def by_key(seed: Any = None) -> None:
        key = np.ravel(seed)
        require(key.size > 0, ValueError, "Seed must be non-empty")
        require(np.all((key >= 0) & (key < 2**32)), ValueError, _BAD_SEED)
        if is_array and key.size == 1:
            np.random.seed(key[0])
        else:
            require(np.ndim(seed) == 1, ValueError, "Seed array must be 1-d")
            call_c("fr_legacy_seed_by_key", None, source_of(()), key.astype(UINT32), key.size)

    return by_number if is_scalar(seed) else by_key


# Integers


@register_jitable
def _up_to(owner: Any, last: Any) -> Any:
    span, zero = cast(last, UINT64), cast(0, UINT64)
    if len(owner) == 0:
        source = source_of(())
        takes_any_word = (span & (span + 1) == 0) & (span > 0) & (span < 2**32)
        if takes_any_word and (word := take_word(array_at(source, INT64)[()])) >= 0:
            return cast(word, UINT64) & span
        return call_c("fr_legacy_up_to", UINT64, source, span)
    return call_c("fr_generator_bounded_uint64", UINT64, owner[0], zero, span, zero, False)


@register_jitable
def _start_and_span(low: Any, high: Any, endpoint: Any) -> Any:
    start = cast(low, UINT64)
    return start, cast(high, UINT64) - start - cast(not endpoint, UINT64)


def _range_checker(dtype: np.dtype) -> Function:
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    too_low, too_high = (f"{end} is out of bounds for {dtype}" for end in ("low", "high"))

    def check(low: Any, high: Any, endpoint: Any) -> None:
        require(low >= least, ValueError, too_low)
        require(select(endpoint, low <= high, low < high), ValueError, "low >= high")
        require((high <= most) | ((not endpoint) & (high - 1 <= most)), ValueError, too_high)

    return register_jitable(check)


def _integers(low: Any, high: Any, size: Any, dtype: Any, endpoint: Any = False) -> Function:
    item = chosen_dtype(dtype, INT64)
    if item.kind not in INTEGRAL:
        raise TypingError(f"random integers cannot have the dtype {item}")
    ends = (low,) if absent(high) else (low, high)
    check_parameters(ends, INTEGRAL)
    bits, are_numbers = 1 if item.kind == "b" else 8 * item.itemsize, all(map(is_scalar, ends))
    if bits < 32 and not are_numbers:
        raise TypingError(f"arrays of bounds need a dtype of 32 bits or more, not {item}")
    check, fills = _range_checker(item), are_numbers and not absent(size)

    @register_jitable
    def draw(owner: Any, bounds: Any) -> Any:
        start, span = _start_and_span(*bounds)
        if bits >= 32:
            return cast(start + _up_to(owner, span), item)
        return cast(call_c("fr_random_integer", UINT64, source_of(owner), start, span, bits), item)

    def integers(
        owner: Any, low: Any, high: Any, size: Any, dtype: Any, endpoint: Any = False
    ) -> Any:
        bounds = (0, low, bool(endpoint)) if high is None else (low, high, bool(endpoint))
        if not fills:
            return sample(draw, check, item, owner, size, bounds)
        out = allocate(as_shape(size), item, "C", False)
        if out.size > 0:
            check(*bounds)
            start, span = _start_and_span(*bounds)
            call_c("fr_random_integers", None, source_of(owner), start, span, bits, out.size, out)
        return out

    return integers


define_function("randint", "low, high=None, size=None, dtype=None", _integers)
define_method("integers", "low, high=None, size=None, dtype=None, endpoint=False", _integers)


# Shuffles


def _shuffle(owner: Any, x: Any, axis: Any = 0) -> None:
    shuffle_along(source_of(owner), x, axis)


def _permutation(x: Any, axis: Any = 0) -> Function:
    is_count = is_scalar(x, INTEGRAL)

    def permutation(owner: Any, x: Any, axis: Any = 0) -> Any:
        out = indices(max(cast(x, INT64), 0)) if is_count else np.array(x)
        shuffle_along(source_of(owner), out, 0 if is_count else axis)
        return out

    return permutation


define_function("shuffle", "x", lambda x: _shuffle)
define_method("shuffle", "x, axis=0", lambda x, axis: _shuffle)
define_function("permutation", "x", _permutation)
define_method("permutation", "x, axis=0", _permutation)


# Choices


@register_jitable
def _checked_weights(p: Any, n: int, ndistinct: int, tolerance: float) -> Any:
    weights = np.ascontiguousarray(p, FLOAT64)
    require(weights.ndim == 1, ValueError, "'p' must be 1-dimensional")
    require(weights.size == n, ValueError, "'a' and 'p' must have same size")
    total, npositive = 0.0, 0
    for weight in weights.ravel():
        require(weight >= 0, ValueError, "probabilities must be non-negative, and not NaN")
        total += weight
        npositive += weight > 0
    require(abs(total - 1) <= tolerance, ValueError, "probabilities do not sum to 1")
    require(npositive >= ndistinct, ValueError, "Fewer non-zero entries in p than size")
    return weights


def _chooser(p: Any) -> Function:
    """Give a function that fills `out` with positions below `n`."""
    tolerance = float(np.finfo(FLOAT32 if nested_dtype(p) == FLOAT32 else FLOAT64).eps) ** 0.5

    def choose(source: Any, out: Any, n: int, replace: Any, p: Any, shuffle: Any) -> Any:
        count, is_done = out.size, 1
        require(
            (n > 0) | (count == 0), ValueError, "'a' cannot be empty unless no samples are taken"
        )
        is_enough = bool(replace) | (count <= n)
        require(
            is_enough, ValueError, "Cannot take a larger sample than population without replacing"
        )
        if p is not None:
            weights = _checked_weights(p, n, 0 if replace else count, tolerance)
            replaces = cast(bool(replace), INT64)
            is_done = call_c(
                "fr_random_choose_weighted", INT64, source, weights, n, count, replaces, out
            )
        elif replace:
            call_c("fr_random_integers", None, source, 0, n - 1, 64, count, out)
        else:
            shuffles = cast(bool(shuffle), INT64)
            is_done = call_c(
                "fr_random_choose_distinct", INT64, source, max(n, 0), count, shuffles, out
            )
        require(is_done, MemoryError, "out of memory while choosing")
        return out

    return register_jitable(choose)


def _choice(
    a: Any, size: Any, replace: Any, p: Any, axis: Any = None, shuffle: Any = True
) -> Function:
    is_count = is_scalar(a, "iu")
    if nested_dtype(a) is None or (is_scalar(a) and not is_count):
        raise TypingError(f"'a' must be an integer or an array, not {a}")
    check_parameters(() if absent(p) else (p,))
    choose = _chooser(p)

    def choice(
        owner: Any, a: Any, size: Any, replace: Any, p: Any, axis: Any = None, shuffle: Any = True
    ) -> Any:
        if is_count:
            n = cast(a, INT64)
        else:
            items = np.asarray(a)
            require((items.ndim == 1) | (len(owner) > 0), ValueError, "a must be 1-dimensional")
            n = len(items) if axis is None else items.shape[checked_axis(axis, items.ndim)]
        if size is None and p is None and replace:
            require(n > 0, ValueError, "'a' cannot be empty unless no samples are taken")
            at = cast(_up_to(owner, n - 1), INT64)
        else:
            out = allocate(shape_for(size), INT64, "C", False)
            choose(source_of(owner), out, n, replace, p, shuffle)
            at = out[()] if size is None else out
        if is_count:
            return at
        return items[at] if axis is None else np.take(items, at, axis)

    return choice


define_function("choice", "a, size=None, replace=True, p=None", _choice)
define_method("choice", "a, size=None, replace=True, p=None, axis=None, shuffle=True", _choice)
