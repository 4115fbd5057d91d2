"""Statistics, signals and finance."""

import numpy as np
from numba import njit


@njit
def correlation(samples):
    centred = samples - np.sum(samples, axis=0) / len(samples)
    scaled = centred / np.sqrt(np.sum(centred**2, axis=0))
    return scaled.T @ scaled


@njit
def clipped_mean(values, rounds):
    kept = values
    for _ in range(rounds):
        kept = kept[np.abs(kept - kept.mean()) < 2.5 * kept.std()]
    return kept.mean(), np.median(kept), len(kept)


@njit
def radial_profile(radius, intensity, bins):
    counts, _ = np.histogram(radius, bins)
    totals, _ = np.histogram(radius, bins, weights=intensity)
    return totals / counts


@njit
def drawdowns(returns, window):
    price = np.cumprod(1 + returns)
    sums = np.cumsum(price)
    average = (sums[window:] - sums[:-window]) / window
    is_long = price[window:] > average
    gains = np.where(is_long[:-1], np.diff(np.log(price[window:])), 0.0)
    return gains.sum(), gains.std(), np.count_nonzero(is_long[1:] != is_long[:-1])


@njit
def asian_option(shocks, strike):
    paths = 100 * np.exp(np.cumsum(0.0001 + 0.01 * shocks, axis=1))
    return np.maximum(paths.mean(axis=1) - strike, 0).mean()


@njit
def kernel_density(samples, grid, width):
    distance = (grid[:, None] - samples[None, :]) / width
    return np.exp(-0.5 * distance**2).sum(axis=1) / (len(samples) * width * np.sqrt(2 * np.pi))


PROGRAMS = {
    "correlation": lambda rng: (correlation, rng.random((20_000, 100))),
    "clipped_mean": lambda rng: (clipped_mean, rng.standard_t(3, 1_000_000), 4),
    "radial_profile": lambda rng: (radial_profile, *rng.random((2, 2_000_000)), 500),
    "drawdowns": lambda rng: (drawdowns, rng.normal(0, 1e-4, 2_000_000), 50),
    "asian_option": lambda rng: (asian_option, rng.normal(size=(20_000, 120)), 100.0),
    "kernel_density": lambda rng: (
        kernel_density,
        rng.normal(size=5000),
        np.linspace(-4, 4, 800),
        0.2,
    ),
}
