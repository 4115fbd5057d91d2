"""datetime64 and timedelta64 against NumPy."""

import itertools

import numpy as np
import pytest
from support import check

from ferrule import njit
from ferrule.errors import TypingError

NAT = np.iinfo(np.int64).min
TICKS = np.array([0, 1, -1, 7, -7, 59, 365, -366, 11017, NAT])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")


def times(dtype):
    return TICKS.view(dtype)


@pytest.mark.parametrize(("date", "span"), [("D", "D"), ("M", "h"), ("s", "5ms"), ("Y", "M")])
def test_arithmetic_and_comparison(date, span):
    @njit
    def operate(t, u, d, e):
        dates = t + d, d + t, t - d, t - u, t + 1, np.minimum(t, u), np.fmax(t, u)
        spans = d + e, d - e, d / e, d // e, d % e, np.maximum(d, e), np.fmin(d, e)
        scaled = d * 3, 2.5 * d, d / 2, d / 0.3, d // 4, d / 0, -d, abs(d), np.sign(d)
        order = t < u, t <= u, t == u, t != u, d > e, d >= e, np.isnat(t), np.isfinite(d)
        return dates, spans, scaled, order

    t, d = times(f"M8[{date}]"), times(f"m8[{span}]")
    check(operate, t[:, None], t, d, d[:, None])


def test_scalars():
    @njit
    def operate(t, d):
        total = np.timedelta64(0, "h")
        for _ in range(3):
            total += d
        return t + total, t - np.datetime64("2020-02-29"), bool(d), max(t, t + 1), d.astype("i8")

    for hours in (5, 0, -30):
        args = np.datetime64("2024-01-31"), np.timedelta64(hours, "h")
        got, want = operate(*args), operate.py_func(*args)
        assert got[:3] == want[:3]
        assert got[3:] == want[3:]
        assert (got[0].dtype, got[1].dtype) == (want[0].dtype, want[1].dtype)


@pytest.mark.parametrize("kind", "Mm")
def test_every_change_of_unit(kind):
    ticks = np.append(np.random.default_rng(0).integers(-(10**6), 10**6, 3000), TICKS)
    convert = njit(lambda a, dtype: a.astype(dtype))
    for units in itertools.permutations(["Y", "M", "W", "D", "3h", "s"], 2):
        source, target = (np.dtype(f"{kind}8[{unit}]") for unit in units)
        check(convert, ticks.view(source), target)


def test_months_of_every_day_in_a_cycle():
    check(njit(lambda days: days.astype("M8[M]")), np.arange(-80_000, 80_000).view("M8[D]"))


def test_moving_and_making():
    @njit
    def shuffle(t, seconds):
        seconds[0] = t[3]
        seconds[1:4] = t[:3]
        t[t > t[4]] += np.timedelta64(1, "W")
        made = np.zeros(2, t.dtype), np.full(2, t[1]), np.array([t[1], t[2]]), t[::-1].copy()
        return made, t.astype(np.int64), t.view(np.int64), np.where(t > t[0], t, t[0])

    check(shuffle, times("M8[D]"), times("M8[s]"))


@pytest.mark.parametrize("ticks", [TICKS[:-2], TICKS])
def test_reductions_and_ordering(ticks):
    @njit
    def summarise(t, d):
        totals = d.sum(), d.mean(), np.nansum(d), t.min(), np.nanmax(t), np.ptp(t), t.argmax()
        arrays = np.sort(t), np.diff(t), d.cumsum(), np.clip(t, t[2], t[3]), np.roll(t, 1)
        return np.array(totals[:3]), totals[3:], np.count_nonzero(d), arrays

    check(summarise, ticks.view("M8[D]"), ticks.view("m8[h]"))


def test_arange():
    span = njit(lambda start, stop, step: np.arange(start, stop, step))
    start, stop = np.datetime64("2024-02-27"), np.datetime64("2024-03-02")
    check(span, start, stop, np.timedelta64(18, "h"))
    check(span, stop, start, -2)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda t: t + t, "np.add is not defined for datetime64"),
        (lambda t: np.sqrt(t), "np.sqrt"),
        (lambda t: np.datetime64("now"), "fixed when it is compiled"),
    ],
)
def test_refusals(function, words):
    with pytest.raises(TypingError, match=words):
        njit(function)(times("M8[D]"))
