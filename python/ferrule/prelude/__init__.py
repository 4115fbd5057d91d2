"""The library, written in the compiled subset and registered as a user's overloads are.

Nothing here is public. A module is imported when a program first needs a name that it defines.
"""

from functools import cache
from importlib import import_module

_DISTRIBUTIONS = """beta binomial chisquare dirichlet exponential f gamma geometric gumbel
hypergeometric laplace logistic lognormal logseries multinomial negative_binomial
noncentral_chisquare noncentral_f normal pareto poisson power random rayleigh standard_cauchy
standard_exponential standard_gamma standard_normal standard_t triangular uniform vonmises wald
weibull zipf"""

# For each module, the names it defines under each prefix. Methods and attributes have no prefix.
_DEFINITIONS = {
    "arithmetic": {
        "operator": "mul truediv floordiv mod",
        "builtins": "abs divmod",
        "": "conjugate item astype view",
    },
    "powers": {"operator": "pow", "builtins": "pow"},
    "modular": {"builtins": "pow"},
    "rounding": {"builtins": "round"},
    "iterables": {"builtins": "sum min max any all", "operator": "contains"},
    "generators": {"builtins": "iter min max map filter"},
    "unpacking": {"ferrule._intrinsics": "unpack_starred"},
    "reflection": {"builtins": "getattr hasattr type", "": "_fields _replace"},
    "lists": {
        "operator": "add iadd mul imul eq ne lt le gt ge getitem setitem delitem",
        "builtins": "list",
        "": "pop insert extend clear remove index count reverse copy",
    },
    "list_sorting": {"builtins": "sorted", "": "sort"},
    "strings": {
        "operator": "eq ne lt le gt ge add mul contains getitem",
        "builtins": "min max ord chr",
    },
    "string_methods": {
        "builtins": "list",
        "": """find index rfind rindex count startswith endswith removeprefix removesuffix isalnum
        isalpha isdecimal isdigit isnumeric isspace islower isupper lower upper strip lstrip rstrip
        split rsplit partition rpartition splitlines join replace""",
    },
    "formatting": {
        "operator": "mod",
        "builtins": "str format repr ascii bin oct hex int float",
        "": """capitalize casefold center expandtabs format isascii isidentifier isprintable istitle
        ljust rjust swapcase title zfill""",
    },
    "dicts": {"builtins": "dict", "typed.Dict": "empty", "dict": "fromkeys", "": "update"},
    "mixed_dicts": {"ferrule._intrinsics": "mixed_dict"},
    "sets": {
        "builtins": "set",
        "ferrule._intrinsics": "spread_in_set",
        "": """union intersection difference symmetric_difference update intersection_update
        difference_update symmetric_difference_update issubset issuperset isdisjoint""",
    },
    "heaps": {"heapq": "heapify heappop heappush heappushpop heapreplace nlargest nsmallest"},
    "math_functions": {
        "math": """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh degrees erf
        erfc exp exp2 expm1 fabs floor fma fmod gamma hypot isclose isfinite isinf isnan lgamma log
        log10 log1p log2 nextafter pow radians remainder sin sinh sqrt tan tanh trunc"""
    },
    "math_parts": {"math": "frexp ldexp modf ulp"},
    "math_integers": {"math": "comb factorial gcd isqrt lcm perm"},
    "math_sums": {"math": "dist fsum prod sumprod"},
    "cmath_functions": {
        "cmath": """acos acosh asin asinh atan atanh cos cosh exp isclose isfinite isinf isnan log
        log10 phase polar rect sin sinh sqrt tan tanh"""
    },
    "operators": {
        "operator": """add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor iadd isub
        imul itruediv ifloordiv imod ipow ilshift irshift iand ior ixor eq ne lt le gt ge neg pos
        invert""",
        "builtins": "abs divmod pow",
    },
    "ufuncs_arithmetic": {
        "numpy": """add subtract multiply divide floor_divide remainder fmod divmod negative
        positive absolute sign conjugate square reciprocal gcd lcm"""
    },
    "ufuncs_powers": {"numpy": "power float_power"},
    "ufuncs_logic": {
        "numpy": """equal not_equal less less_equal greater greater_equal maximum minimum fmax fmin
        logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor invert
        left_shift right_shift bitwise_count"""
    },
    "ufuncs_math": {
        "numpy": """sqrt cbrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sin cos tan
        arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh hypot degrees rad2deg
        radians deg2rad"""
    },
    "ufuncs_floats": {
        "numpy": """isnan isinf isfinite signbit fabs floor ceil trunc rint copysign nextafter
        spacing heaviside ldexp frexp modf"""
    },
    "pointwise": {
        "numpy": "where clip round around isclose allclose nan_to_num real imag",
        "": "clip round conj conjugate",
    },
    "reductions": {
        "numpy": "sum prod min amin max amax any all count_nonzero ptp",
        "": "sum prod min max any all",
    },
    "moments": {"numpy": "mean var std nanmean nanvar nanstd", "": "mean var std"},
    "skipping": {"numpy": "nansum nanprod nanmin nanmax nanargmin nanargmax nancumsum nancumprod"},
    "scans": {"numpy": "argmin argmax cumsum cumprod", "": "argmin argmax cumsum cumprod"},
    "creation": {
        "numpy": """ndarray empty zeros ones full empty_like zeros_like ones_like full_like eye
        identity""",
        "": "fill",
    },
    "sequences": {"numpy": "arange linspace logspace geomspace"},
    "conversion": {
        "numpy": """array asarray ascontiguousarray asfortranarray asanyarray copy bool int8 int16
        int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128""",
        "": "astype copy",
    },
    "views": {
        "numpy": "reshape ravel may_share_memory",
        "ferrule._intrinsics": "with_shape reshape_argument",
        "": "reshape ravel flatten flags view real imag",
    },
    "arranging": {
        "numpy": """transpose swapaxes moveaxis expand_dims squeeze atleast_1d atleast_2d atleast_3d
        flip flipud fliplr rot90 broadcast_to broadcast_shapes broadcast_arrays rollaxis
        matrix_transpose""",
        "numpy.lib.stride_tricks": "as_strided sliding_window_view",
        "": "transpose swapaxes squeeze mT",
    },
    "traversal": {
        "numpy": "ndindex ndenumerate nditer",
        "ferrule": "pndindex",
        "builtins": "setattr",
        "": "flat",
    },
    "grids": {"numpy": "indices fromfunction meshgrid ix_ mgrid ogrid r_ c_"},
    "joining": {
        "numpy": """concatenate stack hstack vstack dstack column_stack block append insert delete
        split array_split hsplit vsplit dsplit"""
    },
    "repeating": {"numpy": "repeat tile resize roll pad", "": "repeat"},
    "triangles": {
        "numpy": """diagonal trace diag diagflat fill_diagonal tri tril triu tril_indices
        triu_indices diag_indices tril_indices_from triu_indices_from diag_indices_from""",
        "": "diagonal trace",
    },
    "taking": {
        "numpy": """take compress extract take_along_axis put_along_axis put putmask place copyto
        choose select unravel_index ravel_multi_index""",
        "": "take compress put choose",
    },
    "closures": {"ferrule._intrinsics": "closure inner_function call_closure call_operator"},
    "stencils": {"ferrule": "stencil"},
    "buffers": {"numpy": "frombuffer", "": "tobytes"},
    "tuples": {"": "index count indices"},
    "pointers": {"ferrule": "carray farray"},
    "special": {
        "ferrule": "get_parallel_chunksize set_parallel_chunksize literal_unroll literally"
    },
    "folding": {"ferrule._intrinsics": "fold_rows"},
    "error_state": {"numpy": "errstate"},
    "queries": {
        "numpy": "shape size ndim iinfo finfo array_equal isscalar dtype issubdtype result_type",
        "operator": "truth not_",
        "builtins": "bool",
        "": "item tolist nbytes kind char name itemsize",
    },
    "selection": {"operator": "getitem setitem", "ferrule._intrinsics": "blend"},
    "masks": {"numpy": "nonzero flatnonzero argwhere", "": "nonzero"},
    "products": {
        "numpy": "matmul dot vdot inner outer tensordot kron cross",
        "numpy.linalg": "matrix_power multi_dot",
        "operator": "matmul imatmul",
        "": "dot",
    },
    "einstein": {"numpy": "einsum"},
    "applying": {"numpy": "apply_along_axis"},
    "fitting": {"numpy": "vander polyfit"},
    "solvers": {"numpy.linalg": "solve inv det slogdet lstsq pinv matrix_rank"},
    "factorisations": {"numpy.linalg": "cholesky qr svd eigh eigvalsh eig eigvals"},
    "norms": {"numpy.linalg": "norm cond"},
    "fourier": {
        "numpy.fft": """fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftfreq
        rfftfreq fftshift ifftshift"""
    },
    "time_values": {"numpy": "datetime64 timedelta64"},
    "kernels": {
        "cuda": "popc clz ffs brev fma cbrt selp lanemask_lt",
        "cuda.const": "array_like",
        "cuda.cg": "this_grid",
    },
    "sorting": {
        "numpy": "sort argsort partition argpartition lexsort",
        "": "sort argsort partition argpartition",
    },
    "searching": {
        "numpy": "searchsorted digitize bincount histogram histogram_bin_edges",
        "": "searchsorted",
    },
    "distinct": {"numpy": "unique isin union1d intersect1d setdiff1d setxor1d"},
    "quantiles": {"numpy": "median nanmedian quantile nanquantile percentile nanpercentile"},
    "statistics": {"numpy": "average cov corrcoef"},
    "differences": {"numpy": "diff ediff1d gradient trapezoid unwrap"},
    "signals": {
        "numpy": "convolve correlate interp polyval sinc angle bartlett blackman hamming hanning"
    },
    "predicates": {"numpy": "isposinf isneginf isreal iscomplex isrealobj iscomplexobj isclose"},
    "vector_products": {"numpy": "vecdot matvec vecmat"},
    "random_distributions": {
        "numpy.random": f"{_DISTRIBUTIONS} rand randn random_sample ranf sample",
        "": _DISTRIBUTIONS,
    },
    "random_sampling": {
        "numpy.random": "seed randint shuffle permutation choice",
        "": "integers shuffle permutation choice",
    },
    "random_stdlib": {
        "random": """seed random getrandbits randrange randint choice shuffle uniform triangular
        gauss normalvariate lognormvariate vonmisesvariate expovariate paretovariate weibullvariate
        gammavariate betavariate"""
    },
}


# The modules that have no operator or method for such operands.
_OF_SEQUENCES = ("lists", "list_sorting", "strings", "string_methods", "formatting")
_NOT_FOR = {"any": (), "arrays": _OF_SEQUENCES, "numbers": (*_OF_SEQUENCES, "operators")}


@cache
def _members_under(prefix: str) -> list[tuple[str, str]]:
    return [(module, each[prefix]) for module, each in _DEFINITIONS.items() if prefix in each]


def load(name: str, operands: str = "any") -> None:
    """Register the overloads of a canonical name ("numpy.sum") or of a method (".sum").

    Of an operator or a method, `operands` may say that they are "numbers" or "arrays" of them.
    """
    prefix, _, member = name.rpartition(".")
    for module, members in _members_under(prefix):
        if member in members and member in members.split() and module not in _NOT_FOR[operands]:
            import_module(f"{__name__}.{module}")


def names() -> list[str]:
    """Give every name that `load` knows."""
    return [
        f"{prefix}.{member}"
        for prefixes in _DEFINITIONS.values()
        for prefix, members in prefixes.items()
        for member in members.split()
    ]
