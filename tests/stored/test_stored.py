"""What the first release wrote still opens. Never rewrite a sample; add others beside it."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from support import run_python

from ferrule import _stored, typed

pytest.importorskip("cloudpickle")  # Only an installed package has a copy of its own.

HERE = Path(__file__).parent
SAMPLES = HERE / "format1"
PYTHON = "{}.{}".format(*sys.version_info)

# Fails if a pickle names a private module, of which only `_stored` is promised to stay.
OPENING = f"""
import importlib.util, pathlib, pickle, sys
import numpy as np
sys.path.insert(0, {str(HERE)!r})

def audit(event, args):
    if event == "pickle.find_class" and args[0].startswith("ferrule"):
        name = ".".join(args)
        assert args[0] == "ferrule._stored" or "._" not in name, name

sys.addaudithook(audit)

def sample(name):
    return pickle.loads(pathlib.Path({str(SAMPLES)!r}, name + ".pickle").read_bytes())
"""

VALUES = """
old = sample("values")
import stored_values
new = stored_values.make()
for loaded in (old, pickle.loads(pickle.dumps(new))):
    for group in ("functions", "types", "containers"):
        assert loaded[group] == new[group], group
    for group in ("containers", "errors"):
        assert list(map(repr, loaded[group])) == list(map(repr, new[group]))
    first, second = loaded["instances"]
    first.mass += 1
    assert second.mass == 3.5
"""

FUNCTIONS = f"""
globals().update(sample("functions-{PYTHON}"))
a = np.arange(3.0)
assert (total(a), offloaded(a), callback.ctypes(1.0)) == (26.0, 6.0, 2.0)
assert not importlib.util.find_spec('llvmlite') or negated(2) == -2
assert (add.reduce(a), last(a), paired(1.5), list(on_cuda(a))) == (3.0, 2.0, 1.5, [0, -1, -2])
assert list(shift(a)) == [1, 2, 7] and "a: float64" in str(struct_type.py_func.__defaults__)
kernel[1, 3](a)
assert list(a) == [1, 2, 3]
assert sample("instance-{PYTHON}").bump() == 5
"""


def test_values_open():
    run_python("-c", OPENING + VALUES)


@pytest.mark.skipif(not any(SAMPLES.glob(f"*-{PYTHON}.pickle")), reason="no sample for this Python")
def test_functions_and_classes_open():
    run_python("-c", OPENING + FUNCTIONS, env={"FERRULE_CUDA_DEVICE": "cpu"})


def test_another_python_s_functions_are_refused():
    other = "3.12" if PYTHON == "3.11" else "3.11"
    with pytest.raises(pytest.fail.Exception, match=f"pickled as Python {other}'s bytecode"):
        run_python("-c", OPENING + f"sample('functions-{other}')")


def test_a_later_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_stored, "FORMAT", 2)
        pickled = pickle.dumps(typed.List([1]))
    with pytest.raises(pickle.UnpicklingError, match="format 2, and this Ferrule reads format 1"):
        pickle.loads(pickled)
    with pytest.raises(pickle.UnpicklingError, match="holds 'novelty'"):
        _stored.rebuild(1, "novelty", np.ones(1))


def test_every_key_leads_somewhere_and_is_in_a_sample():
    stored = b"".join(file.read_bytes() for file in SAMPLES.glob("*.pickle"))
    for key in _stored._HOMES:
        assert callable(_stored.find(1, key))
        assert bytes([len(key)]) + key.encode() in stored, key
