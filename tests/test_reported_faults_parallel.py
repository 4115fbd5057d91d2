"""Ordinary programs that a JIT for Python must not get wrong: parallel results, exceptions, threads and processes."""

import math
import multiprocessing
import threading

import numpy as np
import pytest
from support import check, check_raises, isolated

from ferrule import njit, prange, vectorize
from ferrule.errors import NumbaPerformanceWarning


def test_conditional_reduction_counts_its_start_value_once():
    @njit(parallel=True)
    def runs(labels):
        count = 1
        for i in prange(1, labels.size):
            if labels[i] != labels[i - 1]:
                count += 1
        return count

    check(runs, np.arange(500) // 7)


def test_reduction_written_as_plain_subtraction_keeps_its_sign():
    @njit(parallel=True)
    def remaining(stock, orders):
        stock = stock + 5
        for i in prange(orders.size):
            stock = stock - orders[i]
        return stock

    check(remaining, 10_000, np.arange(100))


def test_array_reduction_written_as_plain_addition_is_kept():
    @njit(parallel=True)
    def net_force(forces):
        net = np.ones(3)
        for i in prange(forces.shape[0]):
            net = net + forces[i]
        return net

    check(net_force, np.arange(90.0).reshape(30, 3))


def test_reductions_on_two_branches_use_their_own_operators():
    @njit(parallel=True)
    def combine(a, multiply):
        result = 3
        if multiply:
            for i in prange(a.size):
                result *= a[i]
        else:
            for i in prange(a.size):
                result += a[i]
        return result

    check(combine, np.arange(1, 12), True)
    check(combine, np.arange(1, 12), False)


def test_second_parallel_loop_sees_all_of_the_first():
    @njit(parallel=True)
    def slopes(n):
        height = np.zeros(n)
        slope = np.zeros(n)
        for i in prange(n):
            height[i] = i * i
        for i in prange(n):
            if i < n - 1:
                slope[i] = height[i + 1] - height[i]
        return slope

    check(slopes, 200)


def test_scratch_array_in_a_parallel_loop_is_private():
    @njit(parallel=True)
    def digit_sums(n):
        out = np.empty(n, np.int64)
        for i in prange(n):
            digits = np.zeros(10, np.int64)
            rest = np.int64(i)
            while rest:
                digits[rest % 10] += rest % 10
                rest //= 10
            out[i] = digits.sum()
        return out

    check(digit_sums, 20_000)


@isolated
def test_negated_parallel_index_counts_from_the_end():
    @njit(parallel=True)
    def mirror_gap(spectrum):
        gap = np.empty(spectrum.size)
        for k in prange(spectrum.size):
            gap[k] = spectrum[k] - spectrum[-k]
        return gap

    check(mirror_gap, np.arange(12.0) ** 2)


def test_parallel_option_keeps_broadcasting():
    @njit(parallel=True)
    def centre(table, offsets):
        return table - offsets

    check(centre, np.arange(12.0).reshape(4, 3), np.arange(4.0).reshape(4, 1))


def test_parallel_sum_into_one_element_is_right():
    @njit(parallel=True)
    def tally(values, totals):
        for i in prange(values.size):
            totals[0] += values[i]
        return totals

    values = np.ones(3_000_000)
    with pytest.warns(NumbaPerformanceWarning, match="race"):
        sums = {tally(values, np.zeros(1))[0] for _ in range(10)}
    assert sums == {3_000_000.0}


@isolated
def test_exception_from_any_parallel_iteration_reaches_the_caller():
    @njit
    def side(area):
        if area < 0:
            raise ValueError("negative area")
        return math.sqrt(area)

    @njit(parallel=True)
    def sides(areas):
        out = np.zeros(areas.size)
        for i in prange(areas.size):
            out[i] = side(areas[i])
        return out

    for bad in (63, 0):
        areas = np.ones(64)
        areas[bad] = -1.0
        check_raises(ValueError, sides, areas, match="negative area")
    check(sides, np.arange(64.0))


@isolated
def test_parallel_function_works_in_a_forked_child():
    @njit(parallel=True)
    def sum_of_squares(a):
        total = 0
        for i in prange(a.size):
            total += a[i] * a[i]
        return total

    a = np.arange(1000)
    check(sum_of_squares, a)
    child = multiprocessing.get_context("fork").Process(target=check, args=(sum_of_squares, a))
    child.start()
    child.join()
    assert child.exitcode == 0
    check(sum_of_squares, a)


@isolated
def test_parallel_function_may_be_called_from_several_threads():
    @njit(parallel=True, nogil=True)
    def multiples(n, k):
        count = 0
        for i in prange(n):
            if i % k == 0:
                count += 1
        return count

    answers = {}

    def work(k):
        answers[k] = {multiples(60_000, k) for _ in range(20)}

    threads = [threading.Thread(target=work, args=(k,)) for k in (2, 3, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == {2: {30_000}, 3: {20_000}, 5: {12_000}}


def test_exception_in_a_parallel_ufunc_reaches_the_caller():
    @vectorize(["float64(float64)"], target="parallel")
    def odds(p):
        if p >= 1.0:
            raise ValueError("not a probability")
        return p / (1.0 - p)

    p = np.full(1000, 0.5)
    p[-1] = 2.0
    with pytest.raises(ValueError, match="not a probability"):
        odds(p)
