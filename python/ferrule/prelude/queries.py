"""Facts about arrays and dtypes, and arrays where one number is expected."""

import operator
from collections import namedtuple
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import require, view
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, overload_method
from ferrule.prelude.common import (
    ANY_ITEM,
    NUMERIC,
    Function,
    Impl,
    are_operands,
    chosen_dtype,
    dtype_of,
    implements,
    is_array,
    is_scalar,
    jitable,
    nested_dtype,
    nested_rank,
    real_part,
)

IntegerInfo = namedtuple("IntegerInfo", "min max bits")
FloatInfo = namedtuple(
    "FloatInfo",
    "eps epsneg max min tiny smallest_normal smallest_subnormal resolution "
    "bits iexp machep maxexp minexp negep nexp nmant precision",
)


@overload(np.shape)
def _shape(a: Any) -> Impl:
    if is_array(a):
        return lambda a: a.shape
    if nested_dtype(a) is None:
        return None
    rank = nested_rank(a)
    if rank < 2:
        return (lambda a: (len(a),)) if rank else lambda a: ()
    nothing = (0,) * rank
    return lambda a: (len(a),) + np.shape(a[0]) if len(a) else nothing


@overload(np.ndim)
def _ndim(a: Any) -> Impl:
    if nested_dtype(a) is None:
        return None
    rank = nested_rank(a)
    return lambda a: rank


@overload(np.size)
def _size(a: Any, axis: Any = None) -> Impl:
    if nested_dtype(a) is None:
        return None
    return lambda a, axis=None: np.asarray(a).size if axis is None else np.shape(a)[axis]


@implements(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    x, y = np.asarray(a1), np.asarray(a2)
    if x.ndim != y.ndim or x.shape != y.shape:
        return False
    return bool(np.all((x == y) | ((x != x) & (y != y) & bool(equal_nan))))


@overload(np.isscalar)
def _isscalar(element: Any) -> Impl:
    answer = is_scalar(element, ANY_ITEM) or isinstance(element, types.UnicodeType)
    return lambda element: answer


@overload(np.dtype, prefer_literal=True)
def _dtype(dtype: Any) -> Impl:
    chosen = chosen_dtype(dtype)
    return lambda dtype: chosen


@overload(np.result_type, prefer_literal=True)
def _result_type(*arrays_and_dtypes: Any) -> Impl:
    dtypes = (dtype_of(x) if are_operands(x) else chosen_dtype(x) for x in arrays_and_dtypes)
    chosen = np.result_type(*dtypes)
    return lambda *arrays_and_dtypes: chosen


@overload(np.issubdtype, prefer_literal=True)
def _issubdtype(arg1: Any, arg2: Any) -> Impl:
    # An abstract class, such as np.floating, is not a dtype.
    family = getattr(arg2, "typing_key", None)
    is_class = isinstance(family, type) and issubclass(family, np.generic)
    answer = np.issubdtype(chosen_dtype(arg1), family if is_class else chosen_dtype(arg2))
    return lambda arg1, arg2: answer


@overload_method(types.Array, "tolist")
def _tolist(a: Any) -> Impl:
    if dtype_of(a).kind not in NUMERIC:
        return None
    if a.ndim == 0:
        return lambda a: a[()]
    return (lambda a: list(a)) if a.ndim == 1 else lambda a: [row.tolist() for row in a]


def _define_fact(name: str) -> None:
    @overload_attribute(types.DType, name)
    def typer(dtype: Any) -> Impl:
        fact = getattr(chosen_dtype(dtype), name)
        return lambda dtype: fact


for _name in ("kind", "char", "name", "itemsize"):
    _define_fact(_name)


@overload_attribute(types.Array, "nbytes")
def _nbytes(a: Any) -> Impl:
    return lambda a: a.size * a.itemsize


def _define_unwrapping(register: Function, convert: Function, message: str) -> None:
    def unwrap(a: Any) -> Any:
        require(a.size == 1, ValueError, message)
        return convert(view(a, 0, (), None, a.dtype, "C")[()])

    register(lambda a: unwrap if is_array(a) else None)


_AMBIGUOUS = "The truth value of an array that has other than one element is ambiguous"
_define_unwrapping(
    overload_method(types.Array, "item"),
    jitable(lambda x: x),
    "can only convert an array of size 1 to a Python scalar",
)
for _test in (bool, operator.truth, operator.not_):
    _define_unwrapping(overload(_test), _test, _AMBIGUOUS)


def _described(argument: Any, kinds: str, name: str) -> np.dtype:
    dtype = dtype_of(argument) if is_scalar(argument) else chosen_dtype(argument)
    if dtype.kind not in kinds:
        raise TypingError(f"np.{name} does not describe {dtype}")
    return dtype


@overload(np.iinfo, prefer_literal=True)
def _iinfo(int_type: Any) -> Impl:
    dtype = _described(int_type, "iu", "iinfo")
    facts = np.iinfo(dtype)
    info = IntegerInfo(dtype.type(facts.min), dtype.type(facts.max), facts.bits)
    return lambda int_type: info


@overload(np.finfo, prefer_literal=True)
def _finfo(dtype: Any) -> Impl:
    facts = np.finfo(real_part(_described(dtype, "fc", "finfo")))
    info = FloatInfo._make(getattr(facts, field) for field in FloatInfo._fields)
    return lambda dtype: info
