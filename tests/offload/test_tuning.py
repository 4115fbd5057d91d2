import json
from pathlib import Path

import numpy as np
import pytest
from support import assert_same, function_from

from ferrule import NumbaWarning, _core, dpjit, njit, to_device, tune

X = np.arange(120.0).reshape(12, 10)


def scale_and_sum(x):
    x *= 2
    return x.sum(axis=1)


def double(x):
    return x * 2


def sizes_after_a_call(function):
    f = dpjit(function)
    assert_same(f(to_device(X, "cpu")).copy_to_host(), function(X.copy()))
    [made] = f._offloaded.values()
    return {name: value for name, _, _, value, _ in _core.tunables(made.native)}


def test_tune_tries_each_version_and_leaves_the_arguments(tuning_file, capsys):
    f, x = dpjit(scale_and_sum), to_device(X, "cpu")
    sizes = tune(f, x)
    assert_same(x.copy_to_host(), X)
    [made] = f._offloaded.values()
    launched = {name.partition(".")[2] for name, count in _core.launches(made.native) if count}
    assert {"thread_per_row", "group_per_row"} < launched
    progress = capsys.readouterr().err
    assert "[1/" in progress
    assert f"saved in {tuning_file}" in progress
    saved = json.loads(tuning_file.read_text())
    assert (saved["format"], list(saved["functions"].values())) == (1, [sizes])


def test_a_later_run_loads_its_own_sizes(tuning_file):
    tuning_file.write_text('{"format": 1, "functions": {"other": {"map1.groups": 3}}}')
    tune(dpjit(double), to_device(X, "cpu"))
    saved = json.loads(tuning_file.read_text())
    other, own = saved["functions"].values()
    assert other == {"map1.groups": 3}
    wanted = dict.fromkeys(own, 7)
    own.update(wanted | {"gone.groups": 1})
    tuning_file.write_text(json.dumps(saved), encoding="utf-8-sig")
    assert sizes_after_a_call(double) == wanted


def test_a_file_of_the_first_release_applies(tuning_file):
    text = (Path(__file__).parents[1] / "stored/format1/tuning.json").read_text()
    tuning_file.write_text(text)
    function = function_from(
        "def f(x): return (x * 2).cumsum(axis=1), x.sum(axis=1)", __name__="app"
    )
    [wanted] = json.loads(text)["functions"].values()
    f = dpjit(function)
    f(to_device(X, "cpu"))
    [made] = f._offloaded.values()
    assert {name: value for name, _, _, value, _ in _core.tunables(made.native)} == wanted


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"format": 2, "functions": {}}', "has format 2, and this Ferrule reads format 1"),
        ('{"format": 1,\n"functi', "is damaged: .*line 2"),
        ("[]", 'is damaged: it needs "format"'),
        ('{"format": 1, "functions": {"f": {"size": 1.5}}}', "'f' needs whole numbers"),
    ],
)
def test_an_unusable_file_warns_and_is_kept(tuning_file, text, reason):
    tuning_file.write_text(text)
    f, x = dpjit(double), to_device(X, "cpu")
    with pytest.warns(NumbaWarning, match=f"{reason}.*default sizes are used"):
        assert_same(f(x).copy_to_host(), X * 2)
    with pytest.warns(NumbaWarning, match=f"{reason}.*not saved"):
        tune(f, x)
    assert tuning_file.read_text() == text


def test_tune_needs_dpjit_and_a_device():
    with pytest.raises(TypeError, match="made by dpjit"):
        tune(njit(double), X)
    with pytest.raises(ValueError, match="needs an array on a device"):
        tune(dpjit(double), X)
