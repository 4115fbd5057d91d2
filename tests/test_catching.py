"""try, except, else and finally."""

import itertools
import warnings

import numpy as np
import pytest
from support import check, check_raises, function_from

import ferrule as nb
from ferrule.errors import TypingError, UnsupportedError


class Shortage(LookupError):
    pass


class Famine(Shortage):
    pass


@nb.njit(inline="never")
def fail(kind):
    scratch = [np.ones(kind + 1)]
    if kind == 1:
        raise ValueError("bad", scratch[0])
    if kind == 2:
        raise Famine(kind)
    if kind == 3:
        return len(scratch[kind])
    if kind == 4:
        return 1 // (kind - 4)
    if kind == 5:
        raise KeyboardInterrupt
    return 0


def compiled(source, **options):
    return nb.njit(**options)(function_from(source, fail=fail, prange=nb.prange))


def outcome(f, *args):
    try:
        return f(*args)
    except BaseException as error:  # noqa: BLE001
        return type(error), type(error.__cause__)


def test_handler_is_chosen_by_class():
    @nb.njit(nogil=True)
    def f(kind):
        try:
            fail(kind)
        except Shortage:
            return 1
        except (LookupError, ArithmeticError):
            return 2
        except Exception:  # noqa: BLE001
            return 3
        except:  # noqa: E722
            return 4
        else:
            return 5

    assert [f(kind) for kind in range(6)] == [5, 3, 1, 2, 2, 4]


EXITS = ["pass", "continue", "break", "return i + 100", "raise", "raise OSError(i)", "fail(b)"]


@pytest.mark.parametrize("shift", range(len(EXITS)))
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_every_way_out_of_every_clause(shift):
    handler, otherwise, final = (EXITS[(shift * k + k) % len(EXITS)] for k in (1, 2, 3))
    otherwise, final = (text if text != "raise" else "pass" for text in (otherwise, final))
    f = compiled(f"""
        def f(log, a, b):
            for i in range(3):
                held = np.full(200, i)
                try:
                    try:
                        log[0] += 1
                        if fail(a if i != 1 else 0) + i == 2:
                            return held[0]
                        log[1] += 1
                    except (ValueError, LookupError) as e:
                        log[2] += held[1] + 1
                        {handler}
                    else:
                        log[3] += 1
                        {otherwise}
                    finally:
                        log[4] += held[2] + 1
                        if b == 3:
                            {final}
                except IndexError:
                    log[5] += 1
                log[6] += 1
            return -1
    """)
    for a, b in itertools.product(range(5), repeat=2):
        ours, theirs = np.zeros(7, int), np.zeros(7, int)
        assert outcome(f, ours, a, b) == outcome(f.py_func, theirs, a, b)
        assert list(ours) == list(theirs)


def test_variables_and_stores_are_those_of_the_moment():
    @nb.njit
    def f(out, n):
        x, row = 0, np.zeros(2)
        try:
            while True:
                x += 1
                out[x] = x
                row = row + 10 // (n - x)
                out[x] = -x
                x += 1
        except ZeroDivisionError:
            return x, row

    check(f, np.zeros(9), 1)
    check(f, np.zeros(9), 5)


def test_variable_that_was_not_reached_is_unbound():
    @nb.njit
    def f(kind):
        try:
            x = fail(kind)
        except ValueError:
            pass
        try:
            return x
        except NameError:
            return -1

    check(f, 0)
    check(f, 1)


def test_array_work_stays_on_its_side_of_the_border():
    @nb.njit
    def f(a, b, c):
        before = a * 2
        sure = a + b
        try:
            a[0] = 100
            inside = a + c
        except ValueError:
            return before + 1
        return inside + sure

    one, two = np.arange(3.0), np.ones(2)
    check(f, one, one * 2, one * 3)
    check(f, one, one * 2, two)
    check_raises(ValueError, f, one, two, one * 3)


def test_unused_result_still_raises():
    @nb.njit
    def f(a, b):
        try:
            a + b
        except ValueError:
            return True
        return False

    check(f, np.ones(2), np.ones(3))
    check(f, np.ones(2), np.ones(2))


def test_expression_inside_try_is_fused():
    @nb.njit
    def f(a, b):
        try:
            return np.sum(a * b + a)
        except ValueError:
            return 0.0

    check(f, np.ones(3), np.ones(3))
    check(f, np.ones(3), np.ones(2))
    assert "allocate" not in f._listing("scalar")


def test_lack_of_memory_is_caught():
    @nb.njit
    def f(n):
        held = np.ones(300)
        try:
            return np.ones(n, np.uint8), held
        except MemoryError:
            return np.zeros(1, np.uint8), held

    check(f, 2)
    check(f, 2**55)


def test_raising_again_keeps_the_arguments():
    @nb.njit
    def f(kind):
        try:
            return fail(kind)
        except ValueError as e:
            try:
                fail(2)
            except Famine:
                pass
            if kind:
                raise e  # noqa: TRY201
            raise

    with pytest.raises(ValueError) as caught:
        f(1)
    assert caught.value.args[0] == "bad"
    assert list(caught.value.args[1]) == [1, 1]


def test_raise_from_sets_the_cause():
    @nb.njit
    def f(kind):
        try:
            fail(kind)
        except Famine as e:
            raise RuntimeError("gave up", kind) from e
        except ValueError:
            raise TypeError from None
        raise OSError from KeyError(kind)

    for kind in range(3):
        assert outcome(f, kind) == outcome(f.py_func, kind)
    with pytest.raises(RuntimeError) as caught:
        f(2)
    assert (caught.value.args, caught.value.__cause__.args) == (("gave up", 2), (2,))


def test_caught_exception_is_a_value(capsys):
    @nb.njit
    def f(kind):
        last = None
        for i in range(kind + 1):
            try:
                fail(i)
            except Exception as e:  # noqa: BLE001
                last = e
        print(last)
        return isinstance(last, Shortage), last

    assert f(0) == (False, None)
    is_shortage, error = f(2)
    assert (is_shortage, type(error), error.args) == (True, Famine, (2,))
    assert capsys.readouterr().out == "None\n2\n"


def test_inner_functions_and_comprehensions_are_covered():
    @nb.njit
    def f(n):
        def safe(k):
            try:
                return 6 // k
            except ZeroDivisionError:
                return fail(n)

        try:
            pairs = enumerate(range(3))
            with np.errstate(all="ignore"):
                return [safe(k) + i + 8 // (n - k - 2) for i, k in pairs]
        except (ValueError, ZeroDivisionError):
            return [n]

    for n in (0, 1, 4, 9):
        check(f, n)


def test_try_in_a_small_callee_nests():
    inner = compiled("""
        def f(a):
            try:
                return fail(a)
            except ValueError:
                return 7
    """)

    @nb.njit
    def f(a):
        try:
            return inner(a) + fail(a // 4)
        except (Famine, ValueError):
            return 9

    for a in (0, 1, 2, 7):
        check(f, a)


THREADED = """
    def f(kinds):
        total = 0
        try:
            for i in prange(len(kinds)):
                try:
                    total += fail(kinds[i]) + 1
                except ValueError:
                    total += 100
        except LookupError:
            return {}
        return total
"""


def test_faults_of_threads_are_caught():
    f = compiled(THREADED.format("-1"), parallel=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(f, np.array([0, 1] * 50))
    check(f, np.array([0, 1] * 50 + [2]))
    check_raises(ZeroDivisionError, f, np.array([0] * 50 + [4]))
    assert "fr_rt_parallel" in f._listing("scalar")


def test_loop_whose_variables_a_handler_needs_runs_in_order():
    f = compiled(THREADED.format("total"), parallel=True)
    with pytest.warns(Warning, match="'total', which a handler needs"):
        check(f, np.array([0, 1] * 20 + [2, 0]))


@pytest.mark.parametrize(
    ("clause", "words"),
    [("except* ValueError", r"'except\*'"), ("except int", "only with classes of exceptions")],
)
def test_refused_clauses(clause, words):
    f = compiled(f"def f(a):\n try:\n  fail(a)\n {clause}:\n  pass")
    with pytest.raises((TypingError, UnsupportedError), match=words):
        f(0)


def test_kernel_refuses_try():
    from ferrule import cuda

    def kernel(a):
        try:
            a[0] = 1
        except IndexError:
            a[1] = 1

    with pytest.raises((TypingError, UnsupportedError), match="'try' is not supported in a kernel"):
        cuda.compile_ptx(kernel, (nb.float32[:],), cc=(7, 5))


def test_handler_sees_a_list_as_it_was_left():
    @nb.njit
    def f(kind):
        items, total = [np.ones(200)], 0.0
        for item in items:
            try:
                if len(items) < 3:
                    items[0] = np.zeros(200)
                    items.append(np.full(200, 7.0))
                fail(kind)
            except ValueError:
                total += item[0] + len(items)
        return total

    check(f, 1)
