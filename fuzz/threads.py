"""`prange` loops and kernels. No thread touches what another writes, so they have one answer."""

from fuzz import arrays, scalars, statements, views
from fuzz.dtypes import FLOATS
from fuzz.scope import Dim, Scope, Variable, indented
from fuzz.statements import Lines

# The screen knows a sum that threads reorder by this name.
TOTAL = "total"


def _thread_scope(s: Scope, counter: Variable) -> Scope:
    outer = [v._replace(is_writable=False) for v in s.variables]
    return s.inner(
        variables=[*outer, counter],
        is_threaded=True,
        in_loop=False,
        may_raise=False,
        may_allocate=s.may_allocate and not s.is_offloaded,
    )


def _private_work(inner: Scope) -> Lines:
    lines = statements.define_scalar(inner)
    return lines + (statements.statement(inner) if inner.chance(0.7) else [])


def _store(inner: Scope, out: Variable, counter: str) -> Lines:
    shape = views.broadcastable(inner, out.shape[1:])
    return statements.assignment(inner, f"{out.name}[{counter}]", shape, out.dtype, 2)


def _reduction(s: Scope, inner: Scope) -> tuple[Variable, str, Lines]:
    """Give the variable, its first value and its update."""
    name, found = s.fresh(TOTAL), s.find("array")
    if s.chance(0.2) and not (s.rounds and found[0].dtype in FLOATS):
        shape, dtype = found[0].shape[-1:], "float64" if found[0].dtype in FLOATS else "int64"
        update = f"{name} += {arrays.value(inner, shape, dtype, 1)}"
        return Variable(name, "array", dtype, shape), arrays.zeros(shape, dtype), [update]
    if s.chance(0.3) and not s.rounds:
        return Variable(name, "float"), "0.5", [f"{name} += {scalars.real(inner, 2)}"]
    forms = ("{0} += {1}", "{0} += {1}", "{0} -= {1}", "{0} ^= {1}", "{0} |= {1}", "{0} &= {1}")
    form = s.one_of(*forms, "{0} = max({0}, {1})", "{0} = min({1}, {0})")
    update = [form.format(name, scalars.integer(inner, 2))]
    if s.chance(0.3):
        update = [f"if {scalars.condition(inner, 1)}:", *indented(update)]
    return Variable(name, "int"), scalars.integer(s, 0), update


def prange_loop(s: Scope, out: Variable) -> Lines:
    """Give a loop that reduces, and either writes the rows of `out` or raises."""
    counter = Variable(s.fresh("i"), "int", "", out.shape[:1], False)
    inner, raises = _thread_scope(s, counter), s.chance(0.1)
    before, body = [], _private_work(inner)
    if s.chance(0.15):
        body += [f"if {scalars.condition(inner, 0)}:", "    continue"]
    stores = not raises and s.chance(0.75)
    body += _store(inner, out, counter.name) if stores else []
    for _ in range(s.one_of(0, 1) if stores else s.one_of(1, 2)):
        total, first, update = _reduction(s, inner)
        before.append(f"{total.name} = {first}")
        body += update
        s.variables.append(total._replace(is_writable=False))
    if raises:
        body += [f"if {scalars.condition(inner, 1)}:", "    raise RuntimeError('stop')"]
    s.variables.append(out)
    steps = s.one_of("{}", "{}", "{}", "1, {}").format(out.shape[0])
    return [*before, f"for {counter.name} in prange({steps}):", *indented(body)]


def _exchange(s: Scope, block: int) -> Lines:
    """Pass a value between threads. The shrinker keeps or drops the whole `for`."""
    place = s.one_of(f"(t + {s.rng.randint(1, 3)}) % {block}", f"{block - 1} - t", "0")
    body = [
        f"cells[t] = {scalars.integer(s, 1)}",
        "cuda.syncthreads()",
        f"k {s.one_of('+=', '^=')} int(cells[{place}])",
        "cuda.syncthreads()",
        *(statements.statement(s.inner()) if s.chance(0.5) else []),
    ]
    rounds = s.one_of("1", "2", "1 + cuda.blockIdx.x % 2")
    return [f"for {s.fresh('i')} in range({rounds}):", *indented(body)]


def kernel_body(s: Scope, out: Variable, block: int) -> Lines:
    """Threads past the end of `out` take part in barriers, and store nothing."""
    inner = _thread_scope(s, Variable("t", "int", is_writable=False))
    inner.variables = [v._replace(is_writable=v.name == "k") for v in inner.variables]
    inner.variables.append(Variable("i", "int", "", (Dim("n"),), False))
    lines = [
        f"cells = cuda.shared.array({block}, np.int64)",
        "t, i = cuda.grid(1) % cuda.blockDim.x, cuda.grid(1) % n",
        *_private_work(inner),
    ]
    for _ in range(s.one_of(0, 1, 1, 2)):
        lines += _exchange(inner, block)
    lines += ["if cuda.grid(1) >= n:", "    return", *_store(inner, out, "i")]
    return [*lines, f"cuda.atomic.add(tally, {scalars.integer(inner, 0)} % n, k)"]
