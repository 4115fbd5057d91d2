"""Array style."""

import numpy as np
from numba import njit


@njit
def heat(start, steps):
    u = start.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


@njit
def haversine(latitude, longitude, from_latitude, from_longitude):
    north = np.sin((latitude - from_latitude) / 2) ** 2
    east = np.sin((longitude - from_longitude) / 2) ** 2
    chord = north + np.cos(from_latitude) * np.cos(latitude) * east
    return 2 * 6371.0 * np.arcsin(np.sqrt(chord))


@njit
def softmax_rows(scores):
    out = np.empty_like(scores)
    for i in range(len(scores)):
        weights = np.exp(scores[i] - scores[i].max())
        out[i] = weights / weights.sum()
    return out


@njit
def fit_line(x, y, steps):
    slope = intercept = 0.0
    for _ in range(steps):
        error = slope * x + intercept - y
        slope -= 0.5 * np.mean(error * x)
        intercept -= 0.5 * np.mean(error)
    return slope, intercept


@njit
def game_of_life(start, steps):
    board = start.copy()
    for _ in range(steps):
        columns = board[:-2] + board[1:-1] + board[2:]
        block = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]
        board[1:-1, 1:-1] = (block == 3) | ((block == 4) & (board[1:-1, 1:-1] == 1))
    return board


@njit
def coulomb_energy(x, y, charge):
    n = len(x)
    distance = np.sqrt((x.reshape(n, 1) - x) ** 2 + (y.reshape(n, 1) - y) ** 2 + 0.01)
    return np.sum(charge.reshape(n, 1) * charge / distance)


PROGRAMS = {
    "heat": lambda rng: (heat, rng.random((300, 300)), 150),
    "haversine": lambda rng: (haversine, *rng.uniform(-1.5, 1.5, (2, 600_000)), 0.9, 0.1),
    "softmax": lambda rng: (softmax_rows, rng.normal(size=(10_000, 300))),
    "fit_line": lambda rng: (fit_line, *rng.random((2, 50_000)), 300),
    "game_of_life": lambda rng: (game_of_life, rng.integers(0, 2, (400, 400), np.uint8), 150),
    "coulomb": lambda rng: (coulomb_energy, *rng.random((3, 2000))),
}
