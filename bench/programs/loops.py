"""Explicit loops."""

import math

import numpy as np
from numba import njit


@njit
def mandelbrot(size, limit):
    counts = np.zeros((size, size), np.int32)
    for row in range(size):
        for column in range(size):
            c = complex(-2.0 + 2.5 * column / size, -1.25 + 2.5 * row / size)
            z = 0j
            n = 0
            while n < limit and z.real * z.real + z.imag * z.imag <= 4.0:
                z = z * z + c
                n += 1
            counts[row, column] = n
    return counts


@njit
def jacobi(start, steps):
    a, b = start.copy(), start.copy()
    rows, columns = a.shape
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                b[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                a[i, j] = 0.25 * (b[i - 1, j] + b[i + 1, j] + b[i, j - 1] + b[i, j + 1])
    return a


@njit
def matrix_product(a, b):
    out = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            scale = a[i, k]
            for j in range(b.shape[1]):
                out[i, j] += scale * b[k, j]
    return out


@njit
def gravity(position, mass):
    n = len(mass)
    force = np.zeros((n, 3))
    for i in range(n):
        for j in range(i + 1, n):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            squared = dx * dx + dy * dy + dz * dz + 1e-3
            pull = mass[i] * mass[j] / (squared * math.sqrt(squared))
            force[i, 0] += pull * dx
            force[i, 1] += pull * dy
            force[i, 2] += pull * dz
            force[j, 0] -= pull * dx
            force[j, 1] -= pull * dy
            force[j, 2] -= pull * dz
    return force


@njit
def edit_distance(a, b):
    previous = np.arange(len(b) + 1)
    current = np.empty_like(previous)
    for i, x in enumerate(a):
        current[0] = i + 1
        for j, y in enumerate(b):
            cost = 0 if x == y else 1
            current[j + 1] = min(previous[j + 1] + 1, current[j] + 1, previous[j] + cost)
        previous, current = current, previous
    return previous[-1]


@njit
def longest_collatz(limit):
    best, best_steps = 1, 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            steps += 1
        if steps > best_steps:
            best, best_steps = start, steps
    return best, best_steps


@njit
def sift_down(heap, root, end):
    while 2 * root + 1 < end:
        child = 2 * root + 1
        if child + 1 < end and heap[child] < heap[child + 1]:
            child += 1
        if heap[root] >= heap[child]:
            return
        heap[root], heap[child] = heap[child], heap[root]
        root = child


@njit
def heapsort(values):
    heap = values.copy()
    for root in range(len(heap) // 2 - 1, -1, -1):
        sift_down(heap, root, len(heap))
    for end in range(len(heap) - 1, 0, -1):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(heap, 0, end)
    return heap


@njit
def find_root(parent, node):
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@njit
def count_components(nodes, edges):
    parent = np.arange(nodes)
    components = nodes
    for k in range(len(edges)):
        a, b = find_root(parent, edges[k, 0]), find_root(parent, edges[k, 1])
        if a != b:
            parent[max(a, b)] = min(a, b)
            components -= 1
    return components


@njit
def search_tree_depths(keys):
    left = np.full(len(keys), -1, np.int32)
    right = np.full(len(keys), -1, np.int32)
    total = 0
    for new in range(1, len(keys)):
        node = 0
        while True:
            total += 1
            if keys[new] < keys[node]:
                if left[node] < 0:
                    left[node] = new
                    break
                node = left[node]
            else:
                if right[node] < 0:
                    right[node] = new
                    break
                node = right[node]
    return total


@njit
def normal_cdf(x):
    return 0.5 * (1.0 + math.erf(x / math.sqrt(2.0)))


@njit
def black_scholes(spot, strike, years, rate, volatility):
    price = np.empty(len(spot))
    for i in range(len(spot)):
        spread = volatility * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * volatility**2) * years[i]) / spread
        discounted = strike[i] * math.exp(-rate * years[i])
        price[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return price


@njit
def periodogram(times, signal, frequencies):
    power = np.empty(len(frequencies))
    for k, frequency in enumerate(frequencies):
        real = imaginary = 0.0
        for t, y in zip(times, signal):
            real += y * math.cos(frequency * t)
            imaginary += y * math.sin(frequency * t)
        power[k] = real * real + imaginary * imaginary
    return power


@njit
def queens(full, columns, rising, falling):
    if columns == full:
        return 1
    count = 0
    free = full & ~(columns | rising | falling)
    while free:
        bit = free & -free
        free ^= bit
        count += queens(full, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
    return count


@njit
def nearest_centre(points, centres):
    labels = np.empty(len(points), np.int64)
    for i in range(len(points)):
        best = np.inf
        for k in range(len(centres)):
            offset = points[i] - centres[k]
            distance = np.sum(offset * offset)
            if distance < best:
                best = distance
                labels[i] = k
    return labels


@njit
def crc32(data):
    table = np.empty(256, np.uint32)
    for byte in range(256):
        entry = byte
        for _ in range(8):
            entry = (entry >> 1) ^ 0xEDB88320 if entry & 1 else entry >> 1
        table[byte] = entry
    crc = 0xFFFFFFFF
    for value in data:
        crc = table[(crc ^ value) & 0xFF] ^ (crc >> 8)
    return crc ^ 0xFFFFFFFF


PROGRAMS = {
    "mandelbrot": lambda rng: (mandelbrot, 400, 200),
    "jacobi": lambda rng: (jacobi, rng.random((300, 300)), 150),
    "matrix_product": lambda rng: (matrix_product, *rng.random((2, 450, 450))),
    "gravity": lambda rng: (gravity, rng.random((3000, 3)), rng.random(3000)),
    "edit_distance": lambda rng: (edit_distance, *rng.integers(0, 4, (2, 4000), np.uint8)),
    "collatz": lambda rng: (longest_collatz, 200_000),
    "heapsort": lambda rng: (heapsort, rng.random(250_000)),
    "union_find": lambda rng: (count_components, 500_000, rng.integers(0, 500_000, (10**6, 2))),
    "search_tree": lambda rng: (search_tree_depths, rng.random(150_000)),
    "black_scholes": lambda rng: (black_scholes, *rng.uniform(1, 3, (3, 600_000)), 0.03, 0.3),
    "periodogram": lambda rng: (periodogram, *rng.random((2, 2000)), np.linspace(1, 90, 800)),
    "queens": lambda rng: (queens, 2**13 - 1, 0, 0, 0),
    "nearest_centre": lambda rng: (nearest_centre, rng.random((40_000, 4)), rng.random((16, 4))),
    "crc32": lambda rng: (crc32, rng.integers(0, 256, 10**7, np.uint8)),
}
