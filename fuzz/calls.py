"""Calls of other compiled functions, each of which is generated for its call."""

from fuzz import arrays, scalars, statements, views
from fuzz.scope import Scope, Variable, indented
from fuzz.statements import Lines


def _begin(s: Scope) -> tuple[Scope, list[str], list[str]]:
    """Give the callee's scope, its parameters and the call's arguments."""
    sizes = [dim.base for dim in s.dims if dim.base.isidentifier()]
    params, args = [Variable("k", "int")], [scalars.integer(s, 1)]
    for array in s.find("array")[: s.one_of(1, 1, 2)]:
        shape = views.shape_within(s, array)
        params.append(Variable(s.fresh("p"), "array", array.dtype, shape, not s.is_threaded))
        # A computed array needs memory of its own to be passed on.
        args.append(arrays.value(s, shape, array.dtype, s.one_of(0, 0, 1) * s.may_allocate))
    inner = s.inner(
        variables=[*params, *(Variable(size, "int", is_writable=False) for size in sizes)],
        statements=[each for each in s.statements if each[1] is not call],
        in_loop=False,
        nesting=1,
    )
    return inner, [v.name for v in params] + sizes, args + sizes


def call(s: Scope) -> Lines:
    inner, params, args = _begin(s)
    name, given = s.fresh("g"), inner.find("array")
    body = statements.statement(inner)
    form = s.pick(
        (3, lambda: "scalar"),
        (3 * (bool(given) and s.may_allocate), lambda: "array"),
        (s.may_raise and not s.is_offloaded, lambda: s.one_of("recursive", "generator")),
    )
    text = f"{name}({', '.join(args)})"
    if form == "array":
        shape, dtype = views.shape_within(s, given[0]), given[0].dtype
        body.append(f"return {arrays.value(inner, shape, dtype, s.one_of(0, 1))}")
        lines = [f"{s.declare('v', 'array', dtype, shape, not s.is_threaded)} = {text}"]
    elif form == "generator":
        body = [f"yield {scalars.integer(inner, 0)}", *body, f"yield {scalars.integer(inner, 1)}"]
        each = Variable(s.fresh("e"), "int", is_writable=False)
        lines = [
            f"for {each.name} in {text}:",
            *statements.block(s.inner(each, in_loop=True), 1, 1),
        ]
    else:
        if form == "recursive":
            again = f"{name}({', '.join(['k - 1', *params[1:]])})"
            twice = f" ^ {again}" * s.chance(0.3)
            base = ["if k < 1:", "    return k - 3"] * s.chance(0.5)
            body = [*base, "if 0 < k < 5:", f"    k += {again}{twice}", *body]
        body.append(f"return {scalars.integer(inner, 1)}")
        lines = [f"{s.declare('x', 'int')} = {text}"]
    decorator = s.one_of("@jit()", "@jit(inline='never')")
    s.callees.append("\n".join([decorator, f"def {name}({', '.join(params)}):", *indented(body)]))
    return lines
