"""`cache=True`. A new dispatcher stands for a new process, except where a test starts one."""

import ctypes
import os
import resource
import signal
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from support import check, function_from, run_python

import ferrule
from ferrule import config, cuda, float64, int64, njit
from ferrule.extending import intrinsic, overload


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "not" / "there"))
    return tmp_path / "not" / "there" / f"ferrule-{os.geteuid()}"


def counts(f):
    """(hits, misses)"""
    return f.stats.cache_hits.total(), f.stats.cache_misses.total()


HIT, MISS = (1, 0), (0, 1)


def run(function, *args, **options):
    f = njit(function, cache=True, **options)
    return f(*args), counts(f)


def double(x):
    return 2 * x


def entries(folder):
    return sorted(folder.glob("*.entry"))


def test_a_large_function_is_lightly_optimised():
    """Only the full optimiser takes fast-math's leave to reorder the sum."""

    def total(idle_loops):
        lines = [
            "def f(a, n):\n    s = 0.0\n    for x in a: s += x",
            *(f"for i in range(n): a[i] += {k}" for k in range(idle_loops)),
            "return s",
        ]
        a = np.array([1e16, *[1.0] * 1023])
        return run(function_from("\n    ".join(lines)), a, 0, fastmath=True)

    assert total(1)[0] > 1e16
    with pytest.warns(ferrule.NumbaPerformanceWarning, match="only lightly optimised"):
        assert [total(210), total(210)] == [(1e16, MISS), (1e16, HIT)]


EVERY_KIND = """
import sys
import numpy as np
import ferrule
from ferrule import cuda, dpjit, njit, prange

for _ in range(int(sys.argv[1])):
    njit(lambda: 0)()  # so that every later symbol has another name

TABLE = np.arange(4.0)
a = np.arange(64.0)

def adder(k):
    return njit(lambda x: x + k + TABLE[2], cache=True)

@njit(inline="never")
def apart(x):
    if x < 0:
        raise ValueError("negative", x)
    return x + 1

@njit(cache=True)
def holds_callee(x):
    return apart(x)

@njit(cache=True)
def shares_callee(x):
    return apart(x) * 2

@njit(cache=True)
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

@njit(cache=True, parallel=True)
def waves(a):
    total = 0.0
    for i in prange(a.size):
        total += np.sin(a[i])
    return total

@cuda.jit(cache=True)
def reverse(a):
    shared = cuda.shared.array(64, np.float64)
    shared[cuda.threadIdx.x] = a[cuda.threadIdx.x] + TABLE[1]
    cuda.syncthreads()
    a[cuda.threadIdx.x] = shared[63 - cuda.threadIdx.x]

@dpjit(cache=True)
def offloaded(a):
    return (a * a).sum()

made = {}
exec("def größe(x): return [x] * 3", made)
closure, from_text = adder(5), njit(made["größe"], cache=True)

assert (closure(1), from_text(1), factorial(5)) == (8.0, [1, 1, 1], 120)
assert (holds_callee(1), shares_callee(1), njit(lambda x: apart(x))(3)) == (2, 4, 4)
try:
    print(shares_callee(-3))
except ValueError as error:
    assert error.args == ("negative", -3)
assert np.isclose(waves(a), np.sin(a).sum())
assert offloaded(ferrule.to_device(a, "cpu")) == (a * a).sum()
reverse[1, 64](a)
assert a.tolist() == list(range(64, 0, -1))
assert ".visible .entry" in reverse.inspect_asm(reverse.signatures[0])

functions = closure, from_text, factorial, holds_callee, shares_callee, waves, offloaded, reverse
print(*(f"{len(f.stats.cache_hits)}/{len(f.stats.cache_misses)}" for f in functions))
"""


def test_every_kind_of_function_hits_in_another_process(tmp_path):
    env = {"FERRULE_CACHE_DIR": str(tmp_path), "FERRULE_ENABLE_CUDASIM": "1"}
    assert run_python("-c", EVERY_KIND, "0", env=env).split() == ["0/1"] * 8
    assert run_python("-c", EVERY_KIND, "11", env=env).split() == ["1/0"] * 8


def test_a_hit_runs_no_pass_of_llvm():
    def seconds_in_llvm():
        f = njit(double, cache=True)
        f(1)
        [made] = f._template.specializations.values()
        return made.explain()[1]["LLVM's optimiser"]

    assert seconds_in_llvm() > 0
    assert seconds_in_llvm() == 0


def test_stats_count_by_argument_types(folder):
    run(double, 1)
    f = njit(double, cache=True)
    assert (f(1), f(1.5), f(2)) == (2, 3.0, 4)
    assert f.stats == (str(folder), {(int64,): 1}, {(float64,): 1})


def test_nothing_is_kept_until_caching_is_enabled(folder):
    f = njit(double)
    f(1)
    assert f.stats == (None, {}, {(int64,): 1}) and not folder.exists()
    f.enable_caching()
    f(1.5)
    assert run(double, 1.5) == (3.0, HIT)
    f.recompile()
    assert run(double, 1) == (2, HIT)


def test_a_callee_is_kept_with_the_caller_that_holds_its_code():
    for expected in (MISS, HIT):
        callee = njit(double, cache=True, inline="never")
        assert njit(function_from("def f(x): return g(x) + 1", g=callee))(2) == 5
        assert counts(callee) == expected


# Never stale


def test_a_changed_global_or_cell_misses():
    def scaled(gain, offset):
        return function_from("def f(k): return lambda x: GAIN * x + k", GAIN=gain)(offset)

    assert run(scaled(2, 0), 7) == (14, MISS)
    assert run(scaled(3, 0), 7) == (21, MISS)
    assert run(scaled(2, 1), 7) == (15, MISS)
    assert run(scaled(2, 0), 7) == (14, HIT)
    assert run(scaled(2.0, 0), 7) == (14.0, MISS)


def test_a_hit_has_this_process_s_arrays_and_exceptions():
    source = """
        def f(i):
            if i < 0:
                raise Error(MESSAGE)
            return TABLE[i]
    """
    for error, first, expected in ((KeyError, 1, MISS), (OSError, 5, HIT)):
        table = np.arange(first, first + 3)
        f = njit(function_from(source, Error=error, MESSAGE=f"m{first}", TABLE=table), cache=True)
        assert (f(1), counts(f)) == (first + 1, expected)
        with pytest.raises(error, match=f"m{first}"):
            f(-1)


def test_a_changed_array_reaches_a_gpu_s_code():
    def ptx_with(value):
        kernel = function_from("def f(a, i): a[i] = TABLE[i]", TABLE=np.full(3, value, np.int8))
        kernel = cuda.jit("void(i1[:], i8)", cache=True)(kernel)
        return kernel.inspect_asm(kernel.signatures[0]), counts(kernel)

    (first, cold), (second, changed), again = map(ptx_with, (71, 72, 71))
    assert "71" in first and first.replace("71", "72") == second
    assert (cold, changed, again) == (MISS, MISS, (first, HIT))


@pytest.mark.parametrize("inline", ["always", "never"])
def test_a_changed_callee_misses(inline):
    for step in (1, 2):
        callee = njit(function_from(f"def f(x): return x + {step}"), inline=inline)
        assert run(function_from("def f(x): return g(x)", g=callee), 0) == (step, MISS)


def test_what_was_compiled_before_plays_no_part():
    for step, is_compiled, expected in ((1, False, MISS), (1, True, HIT), (2, True, MISS)):
        callee = njit(function_from(f"def f(x): return x + {step}"), inline="never")
        if is_compiled:
            njit(function_from("def f(x): return g(x)", g=callee))(0)
        assert run(function_from("def f(x): return -g(x)", g=callee), 0) == (-step, expected)


def test_a_changed_overload_misses():
    for answer in (1, 2):
        stub = function_from("def stub(): ...", "stub")
        overload(stub)(function_from(f"def f(): return lambda: {answer}"))
        assert run(function_from("def f(): return stub()", stub=stub)) == (answer, MISS)


def test_a_changed_intrinsic_misses():
    for operation, result, expected in (("add", 9, MISS), ("mul", 18, MISS), ("add", 9, HIT)):
        source = f"def f(_, x, y): return x(x, y), lambda _, b, sig, args: b.{operation}(*args)"
        g = intrinsic(function_from(source))
        assert run(function_from("def f(x, y): return g(x, y)", g=g), 3, 6) == (result, expected)


def test_a_hit_calls_this_process_s_c_function():
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64)
    for answer, expected in ((1, MISS), (2, HIT)):
        g = prototype(lambda answer=answer: answer)
        assert run(function_from("def f(): return g()", g=g)) == (answer, expected)


def test_a_c_callback_is_kept():
    for expected in (MISS, HIT):
        callback = ferrule.cfunc("f8(f8)", cache=True)(double)
        assert (callback.ctypes(2), counts(callback._adapter.finder)) == (4, expected)


def test_a_ufunc_s_loops_are_kept(folder):
    def files():
        return [(entry.name, entry.stat().st_ino) for entry in entries(folder)]

    def negate(row, out):
        out[:] = -row

    def run_both():
        mapped = ferrule.vectorize(cache=True)(double)
        by_rows = ferrule.guvectorize("(f8[:], f8[:])", "(n)->(n)", cache=True)(negate)
        assert by_rows(mapped(np.ones((1, 2)))).tolist() == [[-2, -2]]
        return files()

    assert len(first := run_both()) == 2 and run_both() == first


def test_a_changed_option_or_version_misses(monkeypatch):
    def divide(a):
        return 1.0 / a[0]

    options = {"nogil": True, "fastmath": True, "boundscheck": True, "error_model": "numpy"}
    assert run(divide, np.ones(1)) == (1.0, MISS)
    for name, value in options.items():
        assert run(divide, np.ones(1), **{name: value}) == (1.0, MISS)
    for owner, name in ((ferrule, "__version__"), (np, "__version__"), (sys, "version")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, "0.0.1")
            assert run(divide, np.ones(1)) == (1.0, MISS)
    assert run(divide, np.ones(1)) == (1.0, HIT)


def test_identical_code_is_loaded_twice_with_its_own_data():
    source = "def f(i): return TABLE[i]"
    both = [njit(function_from(source, TABLE=np.full(2, n)), cache=True) for n in (1, 2)]
    assert [f(0) for f in both * 2] == [1, 2, 1, 2]
    del both[0]
    check(both[0], 1)


# The files


def test_a_damaged_entry_is_rebuilt(folder):
    run(lambda x: -x, 1)
    [other] = entries(folder)
    run(double, 1)
    [entry] = set(entries(folder)) - {other}
    good = entry.read_bytes()
    places = [0, 7, 8, 40, 43, 44, 47, 48, len(good) // 2, len(good) - 1]
    flipped = [good[:i] + bytes([good[i] ^ 0x80]) + good[i + 1 :] for i in places]
    cut = [good[:size] for size in (0, 47, 48, len(good) - 1)]
    for bad in (*flipped, *cut, good + b"\0", bytes(len(good)), other.read_bytes()):
        entry.write_bytes(bad)
        assert run(double, 1) == (2, MISS)
        assert entry.read_bytes() == good


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("moved")])
def test_only_a_plain_file_is_read(folder, make):
    run(double, 1)
    [entry] = entries(folder)
    entry.rename(folder / "moved")
    make(entry)
    assert run(double, 1) == (2, MISS)
    assert not list(folder.glob("*.draft"))


def test_the_cache_is_private_whatever_the_umask(folder):
    before = os.umask(0)
    try:
        run(double, 1)
    finally:
        os.umask(before)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    assert (stat.S_IMODE(folder.stat().st_mode), modes) == (0o700, {0o600})


def give_away(path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(path, 12345, -1)


@pytest.mark.parametrize(
    "expose", [lambda path: path.chmod(0o720), lambda path: path.chmod(0o702), give_away]
)
def test_what_others_can_write_is_not_loaded(folder, expose):
    run(double, 1)
    expose(*entries(folder))
    assert [run(double, 1), run(double, 1)] == [(2, MISS), (2, HIT)]
    expose(folder)
    assert [run(double, 1), run(double, 1.5)] == [(2, MISS), (3.0, MISS)]
    assert len(entries(folder)) == 1


def test_a_read_only_folder_is_only_read(folder):
    run(double, 1)
    folder.chmod(0o500)
    assert [run(double, x)[1] for x in (1, 1.5, 1.5)] == [HIT, MISS, MISS]
    folder.chmod(0o700)


def test_a_folder_that_cannot_be_made_turns_caching_off(tmp_path):
    (tmp_path / "not").write_text("a file")
    assert [run(double, 1), run(double, 1)] == [(2, MISS), (2, MISS)]


def test_a_write_that_fails_leaves_nothing(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        outcome = run(double, 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (outcome, list(folder.iterdir())) == ((2, MISS), [])


def test_the_entries_used_longest_ago_make_room(folder, monkeypatch):
    monkeypatch.setattr(config, "CACHE_SIZE", 32 / 1024)
    run(double, 1)
    (folder / "notes.txt").write_text("the user's")
    for n in range(20):
        for entry in entries(folder):  # A file's clock may be too coarse to order them.
            os.utime(entry, (0, entry.stat().st_mtime - 10))
        assert run(double, 1) == (2, HIT)
        assert run(function_from(f"def f(): return {n}")) == (n, MISS)
        assert len(entries(folder)) <= 8  # of 4 KiB
        if n == 10:
            (folder / "usage").unlink()
    assert run(function_from("def f(): return 19"))[1] == HIT
    assert run(function_from("def f(): return 0"))[1] == MISS
    assert (folder / "notes.txt").exists()


def test_processes_share_a_folder_that_keeps_overflowing(tmp_path):
    program = """if True:
        import os
        from ferrule import config, njit
        config.CACHE_SIZE = 24 / 1024
        def work():
            return all(njit(eval(f"lambda: {n % 8}"), cache=True)() == n % 8 for n in range(24))
        for _ in range(4):
            if not os.fork():
                os._exit(not work())
        print([os.wait()[1] for _ in range(4)])
    """
    assert run_python("-c", program, env={"FERRULE_CACHE_DIR": str(tmp_path)}) == "[0, 0, 0, 0]"
    assert not list(tmp_path.glob("*/*.draft"))


def test_the_folder_follows_the_environment(tmp_path, monkeypatch):
    program = "import ferrule; print(ferrule.njit(lambda: 0, cache=True).stats.cache_path)"
    env = {"NUMBA_CACHE_DIR": "theirs", "FERRULE_CACHE_DIR": ""}
    mine = f"ferrule-{os.geteuid()}"
    assert Path(run_python("-c", program, cwd=tmp_path, env=env)) == tmp_path / "theirs" / mine
    env["FERRULE_CACHE_DIR"] = "ours"
    assert Path(run_python("-c", program, cwd=tmp_path, env=env)) == tmp_path / "ours" / mine

    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", "/home/ada")
    for xdg, path in (("/fast", "/fast/ferrule"), ("relative", "/home/ada/.cache/ferrule")):
        monkeypatch.setenv("XDG_CACHE_HOME", xdg)
        assert njit(double, cache=True).stats.cache_path == path
    monkeypatch.setenv("HOME", "nowhere")
    assert run(double, 1) == (2, (0, 0))


def test_the_command_lists_and_clears(folder, monkeypatch, capsys):
    from ferrule._cli import main

    def command(*args):
        monkeypatch.setattr(sys, "argv", ["ferrule", "cache", *args])
        main()
        return capsys.readouterr().out

    assert command() == f"0 entries, 0.0 of 512 MiB, in {folder}\n"
    run(double, 1.5)
    entries(folder)[0].write_bytes(b"torn")
    run(double, 1)
    (folder / f"{'0' * 64}.1.2.draft").touch()
    (folder / "notes.txt").touch()
    listing = command("list")
    for part in ("KiB  test_cache.double (int64,)\n", "(unusable)", "(unfinished)", "3 entries"):
        assert part in listing
    folder.chmod(0o777)
    assert "others can write to it" in command()
    assert command("clear") == f"Removed 3 entries from {folder}\n"
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
