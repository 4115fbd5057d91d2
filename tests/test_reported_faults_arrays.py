"""Ordinary programs that a JIT for Python must not get wrong: overlap, shapes and bounds."""

import numpy as np
from support import check, check_raises, isolated

from ferrule import njit


def test_overlapping_slice_assignment_reads_the_old_values():
    @njit
    def push_front(history, value):
        history[1:] = history[:-1]
        history[0] = value
        history[:] = history[::-1]

    check(push_front, np.arange(9.0), -1.0)


def test_inplace_operator_on_overlapping_slices_reads_the_old_values():
    @njit
    def to_steps(levels):
        levels[1:] -= levels[:-1]

    check(to_steps, np.arange(8) ** 2)


def test_inplace_operator_with_own_transpose_reads_the_old_values():
    @njit
    def net_flow(flow):
        flow -= flow.T

    check(net_flow, np.arange(16.0).reshape(4, 4) ** 2)


def test_permuting_an_array_onto_itself_reads_the_old_values():
    @njit
    def scatter(a, destination):
        a[destination] = a

    check(scatter, np.array([10, 20, 30, 40, 50]), np.array([2, 0, 4, 1, 3]))


@isolated
def test_inplace_operator_rejects_mismatched_shapes():
    @njit
    def deposit(balance, amounts):
        balance += amounts

    check_raises(ValueError, deposit, np.zeros(6), np.ones(4))


@isolated
def test_clip_broadcasts_against_larger_limits():
    @njit
    def bound(row, floors):
        return np.clip(row, floors, 4.0)

    check(bound, np.array([[0.0, 5.0]]), np.array([[1.0], [2.0], [3.0]]))


@isolated
def test_boundscheck_rejects_a_mask_of_the_wrong_length():
    @njit(boundscheck=True)
    def keep(values, wanted):
        return values[wanted]

    check_raises(IndexError, keep, np.arange(6.0), np.array([True, False, True, True]))


@isolated
def test_boundscheck_catches_each_end_of_each_axis():
    @njit(boundscheck=True)
    def cell(grid, i, j):
        return grid[i, j]

    grid = np.arange(12).reshape(3, 4)
    check(cell, grid, -3, -4)
    for i, j in ((3, 0), (0, 4), (-4, 0), (1, -5), (10**12, 0)):
        check_raises(IndexError, cell, grid, i, j)


def test_zero_dimensional_array_may_become_a_scalar_in_a_loop():
    @njit
    def decay(level, steps):
        for _ in range(steps):
            level = level * 0.5
        return float(level)

    check(decay, np.array(48.0), 3)


def test_reshape_takes_a_strided_array():
    @njit
    def pairs(table):
        return table[:, 1:].reshape(-1, 2)

    check(pairs, np.arange(15).reshape(3, 5))


def test_two_index_arrays_pick_and_store_points():
    @njit
    def take_out(grid, rows, cols):
        taken = grid[rows, cols]
        grid[rows, cols] = 0
        return taken

    check(take_out, np.arange(20).reshape(4, 5), np.array([3, 0, -2]), np.array([1, 4, 2]))


def test_errstate_block_is_accepted():
    @njit
    def rates(events, exposure):
        with np.errstate(divide="ignore", invalid="ignore"):
            out = events / exposure
        return out

    check(rates, np.array([1.0, 0.0, 6.0]), np.array([0.0, 0.0, 3.0]))


def test_concatenate_takes_a_list_built_in_a_loop():
    @njit
    def ramps(lengths):
        parts = []
        for n in lengths:
            parts.append(np.arange(n))
        return np.concatenate(parts)

    check(ramps, np.array([3, 0, 2]))


def test_mean_and_max_take_an_axis():
    @njit
    def summary(table):
        return table.mean(axis=0), np.max(table, axis=1)

    check(summary, np.arange(12.0).reshape(4, 3))


def test_sum_takes_keepdims():
    @njit
    def to_shares(counts):
        return counts / counts.sum(axis=1, keepdims=True)

    check(to_shares, np.arange(1.0, 13.0).reshape(3, 4))


def test_matrix_product_takes_integers_and_mixed_dtypes():
    @njit
    def two_steps(links, weights):
        return links @ links, np.dot(links, weights)

    check(two_steps, np.arange(9).reshape(3, 3) % 2, np.array([0.5, 1.0, 2.0]))


def test_overlapping_store_into_a_new_array_reads_the_old_values_beside_a_sibling():
    @njit
    def shifted(samples):
        x, line = samples.reshape(40), np.zeros(41)
        line[1:] = line[:-1] + x
        energy = (x * x).sum()
        rows, grid = samples.reshape(5, 8), np.zeros((5, 8))
        grid[:] = grid[:1] + rows
        return line, energy, grid, rows * rows

    check(shifted, np.arange(40.0))
