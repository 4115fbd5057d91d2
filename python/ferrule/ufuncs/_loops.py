"""A ufunc's function for one list of types, and the loops around it."""

from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from ferrule import _core, types
from ferrule._compiler.generating import generate, indented, listed
from ferrule._compiler.template import Params, compiled_property, compiling
from ferrule._functions.dispatcher import Dispatcher
from ferrule._intrinsics import view
from ferrule._types.numpy_support import as_dtype
from ferrule.errors import TypingError
from ferrule.ufuncs._layout import Layout

_MAKE_DENSE = {"C": "np.ascontiguousarray", "F": "np.asfortranarray"}


def _dtype_of(native: _core.NativeType) -> np.dtype[Any]:
    dtype = as_dtype(types._wrap(native.item if native.kind == "array" else native))
    if dtype.kind in "SU":
        raise TypingError(f"a ufunc cannot have the string dtype {dtype}")
    return dtype


class Loop:
    """It is typed once, so every form of it has the same frozen globals.

    A pattern has a letter for each operand: those of `python/ufunc_loop.h`, or W for a scalar.
    """

    def __init__(
        self,
        function: FunctionType,
        options: Mapping[str, Any],
        layout: Layout,
        written: Sequence[int],
        params: Params,
        result: _core.NativeType | None,
    ) -> None:
        self.layout, self.written, self.params = layout, written, params
        self.maps_items = len(params) < len(layout.cores)
        # Inlined, it sees the strides of dense operands as constants.
        self.body = Dispatcher(
            function, {"error_model": "numpy", "forceinline": True, **options, "inline": None}
        )
        self._typed = self.body._template.specialize(params, result)
        self.body._template.can_specialize = False
        self._declared_result, self._options = result, options
        self._forms: dict[str, Dispatcher] = {}

    def infer(self) -> None:
        with compiling:
            self._typed.infer()
            if self._typed.result is not None and self._typed.result.kind == "defined":
                self._return_members_as_integers()

    def _return_members_as_integers(self) -> None:
        if isinstance(types._wrap(self._typed.result), types.IntEnumMember):
            template = self.body._template
            del template.specializations[self.params]
            self._typed = template.specialize(self.params, types.int64._native)
            self._typed.infer()

    @compiled_property
    def result(self) -> _core.NativeType:
        if self._declared_result is not None:
            return self._declared_result
        self.infer()
        assert self._typed.result is not None
        return self._typed.result.plain

    @compiled_property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        if not self.maps_items:
            return tuple(map(_dtype_of, self.params))
        if not hasattr(types._wrap(self.result), "__numpy_dtype__"):
            raise TypingError(
                f"{self.body.__name__}() returns {self.result.name}, which an array cannot hold"
            )
        return tuple(map(_dtype_of, (*self.params, self.result)))

    @compiled_property
    def classes(self) -> tuple[type, ...]:
        return tuple(map(type, self.dtypes))

    @property
    def signature(self) -> types.Signature:
        return types.Signature(types._wrap(self.result), map(types._wrap, self.params))

    def __str__(self) -> str:
        letters, count = "".join(dtype.char for dtype in self.dtypes), len(self.layout.inputs)
        return f"{letters[:count]}->{letters[count:]}"

    @property
    def names(self) -> dict[str, Any]:
        """The globals that `step` uses."""
        return {"body": self.body, "view": view}

    def function(self, lines: Sequence[str], **names: Any) -> FunctionType:
        """Give a function of the operands a0, a1, ... that runs these lines."""
        operands = listed(f"a{k}" for k in range(len(self.dtypes)))
        return generate(self.body.__name__, operands, lines, **self.names, **names)

    def step(self, pattern: str, rank: int) -> list[str]:
        """Give the lines that call the body at the point i0, i1, ... of `rank` outer axes."""
        point = listed(f"i{axis}" for axis in range(rank))
        before, arguments, after = [], [], []
        for k, (letter, param) in enumerate(zip(pattern, self.params, strict=False)):
            if param.kind != "array":
                arguments.append(f"a{k}" if letter == "W" else f"a{k}[({point})]")
                continue
            core = self._core_view(k, letter, rank)
            if param.layout == "A" or param.layout == letter or not self.layout.cores[k]:
                arguments.append(core)
                continue
            before.append(f"dense{k} = {_MAKE_DENSE[param.layout]}({core})")
            arguments.append(f"dense{k}")
            after += [f"{core}[...] = dense{k}"] * (k in self.written)
        target = f"a{len(self.params)}[({point})] = " if self.maps_items else ""
        return [*before, f"{target}body({listed(arguments)})", *after]

    def _core_view(self, k: int, letter: str, rank: int) -> str:
        offset = " + ".join(f"i{axis} * a{k}.strides[{axis}]" for axis in range(rank)) or "0"
        shape, strides = f"a{k}.shape[{rank}:]", f"a{k}.strides[{rank}:]"
        if not self.layout.cores[k]:
            shape, letter = "(1,)", "C"
        strides = "None" if letter == "C" else strides
        return f"view(a{k}, {offset}, {shape}, {strides}, a{k}.dtype, '{letter}')"

    def _lines(self, pattern: str) -> list[str]:
        header = "for i0 in range(len(a0)):"
        if "S" not in pattern and "O" not in pattern:
            return [header, *indented(self.step(pattern, 1))]
        out = f"a{len(self.params)}"
        if pattern.endswith("S"):
            return ["x = a2[0]", header, "    x = body(x, a1[i0])", "a2[0] = x"]
        items = {"S": "x{}", "O": f"{out}[i0]", "C": "a{}[i0]"}
        arguments = listed(items[letter].format(k) for k, letter in enumerate(pattern[:-1]))
        fixed = [f"x{k} = a{k}[0]" for k, letter in enumerate(pattern) if letter == "S"]
        return [*fixed, f"for i0 in range(len({out})):", f"    {out}[i0] = body({arguments})"]

    def compile(self, pattern: str) -> _core.Specialization:
        """Give the form that NumPy runs for a pattern of strides."""
        cores = self.layout.cores
        params = tuple(
            _core.array_type(
                _core.typeof(dtype).item,
                1 + len(core),
                "C" if letter == "C" and not any(cores) else "A",
                False,
                False,
            )
            for dtype, core, letter in zip(self.dtypes, cores, pattern, strict=True)
        )
        with compiling:
            if pattern not in self._forms:
                options = {"nogil": True, "cache": self._options.get("cache", False)}
                self._forms[pattern] = Dispatcher(self.function(self._lines(pattern)), options)
            return self._forms[pattern]._compile_for(params)
