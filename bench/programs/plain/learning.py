"""Clustering, regression and the layers of neural networks."""

import numpy as np
from numba import njit


@njit
def softmax(scores):
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@njit
def layer_norm_gelu(x, gain, bias):
    y = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    y = y * gain + bias
    return 0.5 * y * (1 + np.tanh(0.7978845608 * (y + 0.044715 * y**3)))


@njit
def attention(queries, keys, values):
    return softmax(queries @ keys.transpose(0, 2, 1) / np.sqrt(queries.shape[-1])) @ values


@njit
def convolution(images, filters):
    size = filters.shape[0]
    height, width = images.shape[1] - size + 1, images.shape[2] - size + 1
    out = np.empty((images.shape[0], height, width, filters.shape[3]))
    for i in range(height):
        for j in range(width):
            patch = images[:, i : i + size, j : j + size, :, np.newaxis]
            out[:, i, j, :] = np.sum(patch * filters[np.newaxis], axis=(1, 2, 3))
    return np.maximum(out, 0)


@njit
def max_pool(images):
    count, height, width, channels = images.shape
    return images.reshape(count, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))


@njit
def k_means(points, count, steps):
    centres = points[:count].copy()
    for _ in range(steps):
        nearest = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2).argmin(axis=1)
        for k in range(count):
            members = points[nearest == k]
            centres[k] = members.sum(axis=0) / len(members)
    return centres


@njit
def logistic_regression(features, labels, steps):
    weights = np.zeros(features.shape[1])
    for _ in range(steps):
        odds = 1 / (1 + np.exp(-(features @ weights)))
        weights -= 0.5 * ((odds - labels) @ features) / len(labels)
    return weights


PROGRAMS = {
    "softmax": lambda rng: (softmax, rng.normal(size=(16, 8, 128, 128)).astype(np.float32)),
    "layer_norm": lambda rng: (
        layer_norm_gelu,
        rng.normal(size=(2000, 512)),
        *rng.random((2, 512)),
    ),
    "attention": lambda rng: (attention, *rng.normal(size=(3, 16, 256, 32))),
    "convolution": lambda rng: (
        convolution,
        rng.random((8, 32, 32, 4)),
        rng.normal(size=(3, 3, 4, 16)),
    ),
    "max_pool": lambda rng: (max_pool, rng.random((16, 96, 96, 32))),
    "k_means": lambda rng: (k_means, rng.normal(size=(20_000, 8)), 12, 4),
    "logistic": lambda rng: (
        logistic_regression,
        rng.normal(size=(100_000, 10)),
        rng.random(100_000).round(),
        15,
    ),
}
