"""Makes the values of `format1/values.pickle`, which every Python can load."""

import numpy as np
from stored_library import Body, Colour, halve, triple

import ferrule
from ferrule import algorithms, cuda, errors, njit, typed, types
from ferrule.cuda._errors import OutOfMemoryError

RECORD = np.dtype([("x", "f8"), ("n", "i4")])


def _refusal():
    try:
        njit(lambda a: a)(np.ones(1, np.float16))
    except errors.TypingError as error:
        return error.with_traceback(None)


def _weak_type():
    f = njit(lambda x: x, promotion="numpy")
    f(1.0)
    return f.signatures[0][0]


def make():
    body = Body(2.5)
    return {
        "functions": [triple, halve, ferrule.prange, njit, algorithms.scan, cuda.atomic.add],
        "types": [
            *(types.int8, types.none, types.unicode_type, types.voidptr, _weak_type()),
            *(types.float32[::1, :], types.Optional(types.int64), types.literal("a")),
            *(types.Tuple((types.int8, types.boolean)), types.ListType(types.float64)),
            *(types.List(types.int64), types.Set(types.int64), types.Omitted(1)),
            *(types.DictType(types.int64, types.float64), types.CPointer(types.int32)),
            *(types.NPDatetime("s"), types.UnicodeCharSeq(3), ferrule.from_dtype(RECORD)),
            *(types.FunctionType("f8(i8)"), types.float64(types.int64), types.DType(types.int8)),
            *(ferrule.typeof(Colour.RED), ferrule.typeof(bytearray(1)), ferrule.typeof(body)),
        ],
        "containers": [
            typed.List([np.float32(1.5)]),
            typed.List(),
            typed.Dict({"a": typed.List([1, 2])}),
            typed.Dict.empty(types.int8, types.float64),
        ],
        "instances": typed.List([body, body]),
        "errors": [errors.TypingError("no"), _refusal(), OutOfMemoryError(2, "full")],
    }
