"""Lists, dicts and sets of numbers, and lists of arrays."""

from fuzz import arrays, scalars, views
from fuzz.scope import Scope, Variable

KINDS = ("list", "dict", "set")


def _key(s: Scope) -> str:
    """Few keys, so that lookups often succeed."""
    return scalars.integer(s, 0) + s.one_of("", " % 3", " & 3")


def _place(s: Scope) -> str:
    return s.one_of("0", "-1", "-1", "1", _key(s))


def item(s: Scope, kind: str, depth: int) -> str | None:
    found = [v for v in s.find(*KINDS) if kind in (v.dtype, "int")]
    if not found:
        return None
    name, holds = s.use(found[0]), found[0].dtype == kind
    is_list, is_dict = (found[0].kind == each and holds for each in ("list", "dict"))
    return s.pick(
        (kind == "int", lambda: f"len({name})"),
        (3 * is_list * s.may_raise, lambda: f"{name}[{_place(s)}]"),
        (is_list * (kind == "int"), lambda: f"{name}.count({_key(s)})"),
        (is_list * (kind == "int"), lambda: f"sum({name})"),
        (is_list * s.may_raise, lambda: f"{s.one_of('min', 'max')}({name})"),
        (is_dict * s.may_raise, lambda: f"{name}[{_key(s)}]"),
        (3 * is_dict, lambda: f"{name}.get({_key(s)}, {scalars.of_kind(s, kind, depth)})"),
        (0.01, lambda: f"{kind}(len({name}))"),
    )


def membership(s: Scope) -> str | None:
    found = [v for v in s.find(*KINDS) if v.kind == "dict" or v.dtype == "int"]
    return f"({_key(s)} {s.one_of('in', 'not in')} {s.use(found[0])})" if found else None


def _list_of_arrays(s: Scope) -> list[str] | None:
    found = s.find("array")
    if not found:
        return None
    shape, dtype = views.shape_within(s, found[0])[:1], found[0].dtype
    first = arrays.value(s, shape, dtype, 1)
    return [f"{s.declare('rows', 'arrays', dtype, shape)} = [{first}.copy()]"]


def create(s: Scope) -> list[str] | None:
    kind = s.one_of("list", "list", "dict", "set", "arrays")
    if kind == "arrays":
        return _list_of_arrays(s)
    values = "int" if kind == "set" else s.one_of("int", "int", "float")
    opening, closing = "[]" if kind == "list" else "{}"

    def entry(scope: Scope) -> str:
        return f"{_key(scope)}: " * (kind == "dict") + scalars.of_kind(scope, values, 1)

    if s.chance(0.3):
        counter = Variable(s.fresh("i"), "int", "", (s.dim(),), False)
        inner = s.inner(counter)
        text = f"{entry(inner)} for {counter.name} in range({counter.shape[0]})"
        # A constant condition could be pruned, and leave the items without a type.
        test = f"{counter.name} {s.one_of(*scalars.COMPARISONS)} {scalars.integer(s, 0)}"
        text += f" if {test}" * s.chance(0.4)
    else:
        text = ", ".join(entry(s) for _ in range(s.rng.randint(1, 2)))
    return [f"{s.declare(kind, kind, values)} = {opening}{text}{closing}"]


# `c` is the container, `k` a key, `p` a position, `v` a value and `x` a new variable.
_CHANGES = {
    "list": (
        *("{c}.append({v})", "{c}.append({v})", "{c}[{p}] = {v}", "{c}.insert({k}, {v})"),
        *("{x} = {c}.pop()", "{x} = {c}.pop({p})", "del {c}[{p}]", "{c}.reverse()"),
        *("{c}.extend([{v}, {v}])", "{c} = {c}[{slice}]", "del {c}[{slice}]", "{c} = [{v}] + {c}"),
    ),
    "dict": (
        *("{c}[{k}] = {v}", "{c}[{k}] = {v}", "{c}[{k}] = {c}.get({k}, {v}) + 1", "del {c}[{k}]"),
        *("{x} = {c}.pop({k}, {v})", "{x} = {c}.setdefault({k}, {v})", "{x} = {c}.popitem()[1]"),
        "{c} = {c}.copy()",
    ),
    "set": (
        *("{c}.add({v})", "{c}.add({v})", "{c}.add({k})", "{c}.discard({k})", "{c}.remove({k})"),
        *("{c} |= {{{k}, {v}}}", "{c} = {c} - {{{k}}}", "{c} ^= {{{k}}}"),
    ),
}


def _change_rows(s: Scope, rows: Variable) -> list[str]:
    name, row = s.use(rows), arrays.value(s, rows.shape, rows.dtype, 1) + ".copy()"

    def take(source: str) -> str:
        return f"{s.declare('v', 'array', rows.dtype, rows.shape)} = {source}"

    line = s.pick(
        (3, lambda: f"{name}.append({row})"),
        (1, lambda: f"{name}[{_place(s)}] = {row}"),
        (1, lambda: f"{name}.append({name}[0])"),
        (2, lambda: take(f"{name}[{_place(s)}]")),
        (1, lambda: take(f"{name}.pop()")),
    )
    return [line]


def change(s: Scope) -> list[str] | None:
    found = s.find(*KINDS, "arrays", to_write=True)
    if not found:
        return None
    target = found[0]
    if target.kind == "arrays":
        return _change_rows(s, target)
    form = s.rng.choice(_CHANGES[target.kind])
    value = scalars.of_kind(s, target.dtype, 1)
    parts = {"k": _key(s), "p": _place(s), "v": value, "slice": views.any_slice(s)}
    result = s.declare("x", target.dtype) if "{x}" in form else ""
    return [form.format(c=target.name, x=result, **parts)]


def loop_head(s: Scope) -> tuple[str, Scope] | None:
    """Give a loop over a container, and a scope in which it cannot be changed."""
    found = s.find(*KINDS, "arrays")
    if not found:
        return None
    source, name = found[0], s.fresh("e")
    frozen = [v._replace(is_writable=False) if v is source else v for v in s.variables]
    if source.kind == "arrays":
        each = Variable(name, "array", source.dtype, source.shape)
    else:
        each = Variable(name, source.dtype, is_writable=False)
    if source.kind == "dict" or (source.kind == "list" and s.chance(0.3)):
        key = Variable(s.fresh("i"), "int", is_writable=False)
        pairs = f"{source.name}.items()" if source.kind == "dict" else f"enumerate({source.name})"
        return f"for {key.name}, {name} in {pairs}:", s.inner(variables=[*frozen, key, each])
    return f"for {name} in {source.name}:", s.inner(variables=[*frozen, each])
