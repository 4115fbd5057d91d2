"""The kinds of program, and the one that each seed gives."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from fuzz import (
    arrays,
    batches,
    calls,
    choices,
    containers,
    dtypes,
    nests,
    statements as st,
    sweeps,
    threads,
    uneven,
)
from fuzz.inputs import Parameter, draw_input
from fuzz.program import Program
from fuzz.scope import Dim, Scope, Variable, indented

N, M, THREE = Dim("n"), Dim("m"), Dim("3")
BLOCK = 4

_NUMBERS = ((2, st.define_scalar), (5, st.update_scalar), (3, st.store_item))
_CONTROL = (
    *((2.5, st.branch), (4, st.for_loop), (1, st.while_loop), (1.5, st.jump)),
    (1, choices.choosing_loop),
)
_ARRAYS = (
    *((4, st.define_array), (1.5, st.define_view), (1.5, st.rebind_array)),
    *((5, st.store_view), (1.2, st.store_selected), (1, st.store_item)),
)
_FUSING = (*_ARRAYS, (0.7, st.branch), (0.7, st.short_loop), (0.5, st.update_scalar))
_CONTAINERS = ((1, containers.create), (10, containers.change))
_EXCEPTIONS = ((5, st.catch), (1, st.throw))
_FLAVOURS = ("small", "long", "extreme", "tiny", "misfit")


def _scope(rng: Random, **settings: object) -> Scope:
    common = ("int64", "int64", "float64", "float64", "int32", "float32")
    palette = [rng.choice(common + dtypes.ALL[1:]) for _ in range(rng.choice((1, 2, 2, 3)))]
    s = Scope(rng, palette, rng.choice(([N], [N], [N], [N, M], [N, M], [N, THREE])), **settings)
    s.is_weak, s.checks_bounds, s.rounds = s.chance(0.15), s.chance(0.2), s.chance(0.25)
    return s


def _parameters(s: Scope) -> list[Parameter]:
    """Declare the arguments. The first has every extent, so any shape can be made from it."""
    parameters = []
    for name in "abc"[: s.one_of(1, 2, 2, 3)]:
        shape = tuple(s.dims) if name == "a" or s.chance(0.5) else (s.rng.choice(s.dims),)
        dtype = s.dtypes[0] if name == "a" else s.one_of(s.dtypes[0], s.dtype(), s.dtype())
        array = Variable(name, "array", "bool" if name == "c" and s.chance(0.2) else dtype, shape)
        layout = "F" if len(shape) > 1 and s.chance(0.1) else s.one_of(*"CCCA")
        parameters.append(Parameter(array, layout, array.dtype))
    parameters += [
        Parameter(Variable(*each)) for each in (("j", "int"), ("k", "int"), ("y", "float"))
    ]
    s.variables += [parameter.variable for parameter in parameters]
    s.variables += [Variable(dim.base, "int", is_writable=False) for dim in s.dims if dim != THREE]
    return parameters


def _output(s: Scope) -> Parameter:
    return Parameter(
        Variable("out", "array", s.dtype(), tuple(s.dims[: s.one_of(1, 2)])), "C", "out"
    )


def _returned(s: Scope) -> list[str]:
    """An array that has been read is mostly left out, since returning it would stop its fusion."""
    names = [
        v.name
        for v in s.variables
        if v.name not in "abcnm" and (v.kind != "array" or v.name not in s.read or s.chance(0.15))
    ]
    return [f"return ({', '.join(names)})"]


class Draft(NamedTuple):
    scope: Scope
    parameters: list[Parameter]
    body: list[str]
    ways: list[str]
    flavours: tuple[str, ...] = _FLAVOURS

    def source(self) -> str:
        head = f"def f({', '.join(parameter.variable.name for parameter in self.parameters)}):"
        sizes = "n, m = a.shape" if M in self.scope.dims else "n = len(a)"
        return "\n".join([*self.scope.callees, head, *indented([sizes, *self.body])])

    def with_inputs(self) -> Program:
        s = self.scope
        options = {"boundscheck": True} if s.checks_bounds else {}
        return Program(
            source=self.source(),
            signature=f"({', '.join(parameter.type_text() for parameter in self.parameters)})",
            inputs=tuple(draw_input(s, self.parameters, flavour) for flavour in self.flavours),
            ways=tuple(self.ways),
            options={**options, "promotion": "numpy"} if s.is_weak else options,
            sorts=s.sorts,
        )


def _statements(s: Scope, least: int, most: int) -> list[str]:
    return [line for _ in range(s.rng.randint(least, most)) for line in st.statement(s)]


def _scalar_program(rng: Random) -> Draft:
    s = _scope(rng, statements=(*_NUMBERS, *_CONTROL, (0.3, st.throw)), may_allocate=False)
    parameters = _parameters(s)
    return Draft(s, parameters, _statements(s, 2, 3) + _returned(s), ["fused"])


def _nest_program(rng: Random) -> Draft:
    s = _scope(rng)
    s.dtypes = [s.one_of("float64", "float64", "int64")]
    parameters = _parameters(s)
    return Draft(s, parameters, nests.nest(s) + _returned(s), ["fused"])


def _array_body(s: Scope) -> list[str]:
    body = st.delayed_read(s) if s.chance(0.4) else _statements(s, 1, 3)
    if s.chance(0.1):
        body.append(f"{s.declare('r', 'result')} = {arrays.ragged(s, s.dtype(), 1)}")
    return body + _returned(s)


def _array_program(rng: Random) -> Draft:
    s = _scope(rng, statements=_FUSING)
    parameters = _parameters(s)
    return Draft(s, parameters, _array_body(s), ["fused"] + ["unfused"] * s.chance(0.2))


def _container_program(rng: Random) -> Draft:
    s = _scope(rng, statements=(*_CONTAINERS, *_CONTROL, *_NUMBERS[:2], (1.5, st.catch)))
    parameters = _parameters(s)
    body = containers.create(s) + _statements(s, 1, 2)
    return Draft(s, parameters, body + _returned(s), ["fused"])


def _exception_program(rng: Random) -> Draft:
    s = _scope(rng, statements=(*_EXCEPTIONS, *_NUMBERS, *_CONTROL[1::2], *_ARRAYS[:4]))
    parameters = _parameters(s)
    body = _statements(s, 0, 1) + st.catch(s)
    return Draft(s, parameters, body + _returned(s), ["fused"])


def _calling_program(rng: Random) -> Draft:
    s = _scope(
        rng, statements=(*_NUMBERS, *_ARRAYS, (2, st.for_loop), (2, st.throw), (3, calls.call))
    )
    parameters = _parameters(s)
    body = calls.call(s) + _statements(s, 0, 1)
    return Draft(s, parameters, body + _returned(s), ["fused"])


def _row_program(rng: Random, body: Callable[[Random], list[str]], size: str = "batched") -> Draft:
    s = Scope(rng, ["float64"], [N, M], rounds=True, checks_bounds=rng.random() < 0.1)
    given = [("a", "float64", (N, M)), ("b", "float64", (N,)), ("c", "int64", (N,))]
    parameters = [
        Parameter(Variable(name, "array", dtype, shape), s.one_of(*"CCCA"), dtype)
        for name, dtype, shape in [*given, ("out", "float64", (N,))]
    ]
    parameters += [
        Parameter(Variable(*each)) for each in (("j", "int"), ("k", "int"), ("y", "float"))
    ]
    return Draft(s, parameters, body(rng), ["fused"], ("small", *[size] * 5))


def _looping(s: Scope, ways: list[str]) -> Draft:
    s.may_raise, s.statements = False, (*_NUMBERS, *_CONTROL, (2, st.define_array), (1, calls.call))
    parameters, out = _parameters(s), _output(s)
    body = threads.prange_loop(s, out.variable)
    return Draft(s, [*parameters, out], body + _returned(s), ways, _FLAVOURS[:4])


def _prange_program(rng: Random) -> Draft:
    s = _scope(rng)
    return _looping(s, ["parallel"] + ["fused"] * s.chance(0.2))


def _threaded_array_program(rng: Random) -> Draft:
    s = _scope(rng, statements=_FUSING)
    parameters = _parameters(s)
    ways = ["parallel"] + ["fused"] * s.chance(0.2)
    return Draft(s, parameters, _array_body(s), ways, ("small", "threaded", "tiny"))


def _offloaded_program(rng: Random, ways: list[str]) -> Draft:
    s = _scope(rng, statements=_FUSING, is_offloaded=True, may_raise=False)
    if s.chance(0.4):
        return _looping(s, ways)
    parameters = _parameters(s)
    return Draft(s, parameters, _array_body(s), ways)


def _kernel_program(rng: Random) -> Draft:
    s = _scope(rng, statements=(*_NUMBERS, *_CONTROL, (1, calls.call)), may_allocate=False)
    parameters, out = _parameters(s), _output(s)
    tally = Parameter(Variable("tally", "array", "int64", (N,)), "C", "tally")
    body = threads.kernel_body(s, out.variable, BLOCK)
    return Draft(s, [*parameters, out, tally], body, ["kernel"], _FLAVOURS[:4])


class Kind(NamedTuple):
    share: int  # of a thousand seeds
    length: int  # the usual limit on its source, which holds down the time to compile it
    make: Callable[[Random], Draft]


KINDS = {
    "scalars": Kind(205, 420, _scalar_program),
    "nests": Kind(30, 400, _nest_program),
    "batches": Kind(40, 620, partial(_row_program, body=batches.body)),
    "uneven": Kind(60, 420, partial(_row_program, body=uneven.body)),
    "sweeps": Kind(60, 480, partial(_row_program, body=sweeps.body, size="swept")),
    "arrays": Kind(260, 210, _array_program),
    "containers": Kind(100, 360, _container_program),
    "exceptions": Kind(70, 400, _exception_program),
    "calls": Kind(60, 330, _calling_program),
    "prange": Kind(60, 300, _prange_program),
    "threaded": Kind(20, 200, _threaded_array_program),
    "kernels": Kind(25, 600, _kernel_program),
    "executor": Kind(8, 280, lambda rng: _offloaded_program(rng, ["cuda:0"])),
    "opencl": Kind(2, 280, lambda rng: _offloaded_program(rng, ["opencl:0", "parallel"])),
}
_KIND_BY_SEED = [name for name, kind in KINDS.items() for _ in range(kind.share)]
LONG_SHARE = 0.05


def kind_of(seed: int) -> str:
    """Any thousand seeds in a row have each kind's exact share, evenly mixed."""
    return _KIND_BY_SEED[seed * 617 % len(_KIND_BY_SEED)]


def candidates(seed: int) -> Iterator[Program]:
    """Give programs without end. The seed's is the first that has an exact oracle."""
    rng, kind = Random(seed), KINDS[kind_of(seed)]
    limit = kind.length * (10 if rng.random() < LONG_SHARE else 1)
    while True:
        draft = kind.make(rng)
        if 0.6 * kind.length <= len(draft.source()) <= limit:
            yield draft.with_inputs()
