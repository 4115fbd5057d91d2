"""Every name without an underscore is a promise, so each is listed in `public_names.txt`.

After adding one on purpose, run this file as a script to print the new list. Never remove one.
"""

import inspect
import os
import pickle
import pkgutil
import re
import textwrap
from importlib import import_module
from pathlib import Path

import numpy as np
from support import run_python

import ferrule
from ferrule import _cli, cuda, typed, types
from ferrule._compiler import options
from ferrule._numba import stand_in

ROOT = Path(__file__).parents[1]


def is_public(name):
    return not any(part.startswith("_") or part == "prelude" for part in name.split("."))


def modules():
    found = (each.name for each in pkgutil.walk_packages(ferrule.__path__, "ferrule."))
    names = ["ferrule", *filter(is_public, found)]
    return {name: import_module(name) for name in names if name != "ferrule.as_numba"}


def objects():
    """One of each kind of object that users are given."""

    def first(a, out):
        out[0] = a[0]

    f = ferrule.njit(lambda a: a + 1)
    report = f.explain((types.float64[::1],))
    kernel, signature = cuda.jit(first), types.float64(types.float64)
    return {
        "cfunc": ferrule.cfunc(signature)(lambda x: x),
        "cuda.get_current_device": cuda.get_current_device(),
        "cuda.event": cuda.event(),
        "cuda.jit": kernel,
        "cuda.jit[...]": kernel.configure(1, 1),
        "cuda.stream": cuda.stream(),
        "dpjit": ferrule.dpjit(first),
        "explain[i]": report[0],
        "explain[i].notes[i]": report[0].notes[0],
        "guvectorize": ferrule.guvectorize("(n)->()")(first),
        "njit": f,
        "njit.overloads[...]": f.overloads[f.signatures[0]],
        "njit.stats": f.stats,
        "signature": signature,
        "stencil": ferrule.stencil(lambda a: a[0]),
        "to_device": (array := ferrule.to_device(np.ones(1), "cpu")),
        "to_device.device": array.device,
        "typed.Dict": typed.Dict(),
        "typed.List": typed.List(),
        "vectorize": ferrule.vectorize(lambda x: x),
        "vectorize(target=cuda)": ferrule.vectorize([signature], target="cuda")(lambda x: x),
    }


def spelt(owner, name):
    """Give a function's name with its parameters'."""
    value = (getattr if inspect.ismodule(owner) else inspect.getattr_static)(owner, name, None)
    value = getattr(value, "__func__", value)
    if not inspect.isfunction(value) or not value.__module__.startswith("ferrule"):
        return name
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = inspect.signature(value).parameters.values()
    names = (marks.get(p.kind, "") + p.name for p in parameters if p.name not in ("self", "cls"))
    return f"{name}({','.join(names)})"


def members(owner):
    return [spelt(owner, name) for name in dir(owner) if is_public(name)]


def variables():
    sources = [*(ROOT / "python").rglob("*.py"), *(ROOT / "src").rglob("*.c")]
    text = "".join(file.read_text() for file in sources)
    read = re.findall(r'\b_read\("(\w+)"', (ROOT / "python/ferrule/config.py").read_text())
    return {*re.findall(r'"(FERRULE_[A-Z_]+)"', text), *(f"FERRULE_{name}" for name in read)}


def flags(parser):
    for action in parser._actions:
        yield from action.option_strings
        for name in action.choices or ():
            below = flags(action.choices[name]) if isinstance(action.choices, dict) else ()
            yield from (name, *(f"{name}:{flag}" for flag in below))


def listing():
    groups = {name: members(module) for name, module in modules().items()}
    for name in dir(types):
        if is_public(name) and isinstance(cls := getattr(types, name), type) and name[0].isupper():
            inherited = {
                m for base in cls.__mro__[1:] if is_public(base.__name__) for m in dir(base)
            }
            groups[f"types.{name}"] = [m for m in members(cls) if m.split("(")[0] not in inherited]
    groups |= {f"object {name}": members(value) for name, value in objects().items()}
    groups["options"] = filter(is_public, options._HONOURED + options._WITHOUT_EFFECT)
    groups["environment"] = variables()
    groups["command"] = flags(_cli._parser())
    groups["stand-ins"] = stand_in._TARGETS
    rows = {title: " ".join(sorted(names)) for title, names in groups.items()}
    indented = {"initial_indent": "  ", "subsequent_indent": "  ", "break_on_hyphens": False}
    return "".join(
        f"{title}\n{textwrap.fill(row, 100, break_long_words=False, **indented)}\n"
        for title, row in rows.items()
        if row
    )


def test_the_names_are_those_listed():
    printed = run_python(__file__, env={"FERRULE_CUDA_DEVICE": "cpu"})
    assert printed.splitlines() == (ROOT / "tests/public_names.txt").read_text().splitlines()


def test_one_import_reaches_what_it_does_in_numba():
    program = """if True:
        import sys
        import ferrule as nb
        print("ferrule.typed" in sys.modules, "ferrule.experimental" in sys.modules)
        print(nb.njit(lambda: nb.typed.List([1, 2]))(), nb.experimental.jitclass.__name__, nb.bool)
        print(nb.NumbaValueError is nb.errors.NumbaValueError, nb.extending.overload.__name__)
    """
    assert run_python("-c", program).splitlines() == [
        "False False",
        "[1, 2] jitclass bool",
        "True overload",
    ]


def test_the_manual_has_each_module_and_variable():
    manual = (ROOT / "docs/interface.md").read_text() + (ROOT / "docs/settings.md").read_text()
    for name in (*modules(), *variables()):
        assert f"`{name}`" in manual


def test_each_class_and_function_pickles_by_a_public_name():
    for module in modules().values():
        for name in filter(is_public, dir(module)):
            if hasattr(value := getattr(module, name), "__qualname__"):
                assert is_public(value.__module__), name
                assert pickle.loads(pickle.dumps(value)) is value


if __name__ == "__main__":
    os.environ["FERRULE_CUDA_DEVICE"] = "cpu"
    print(listing(), end="")
