"""Stencils, fluids, particles and fractals."""

import numpy as np
from numba import njit


@njit
def diffuse_3d(start, steps):
    u, v = start.copy(), start.copy()
    for _ in range(steps):
        centre = u[1:-1, 1:-1, 1:-1]
        v[1:-1, 1:-1, 1:-1] = centre + 0.1 * (
            u[2:, 1:-1, 1:-1]
            + u[:-2, 1:-1, 1:-1]
            + u[1:-1, 2:, 1:-1]
            + u[1:-1, :-2, 1:-1]
            + u[1:-1, 1:-1, 2:]
            + u[1:-1, 1:-1, :-2]
            - 6 * centre
        )
        u, v = v, u
    return u


@njit
def maxwell(start, steps):
    hz = start.copy()
    ex, ey = np.zeros_like(hz), np.zeros_like(hz)
    for t in range(steps):
        ey[0, :] = np.sin(0.1 * t)
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return hz


@njit
def laplacian(field):
    return (
        np.roll(field, 1, axis=0)
        + np.roll(field, -1, axis=0)
        + np.roll(field, 1, axis=1)
        + np.roll(field, -1, axis=1)
        - 4 * field
    )


@njit
def gray_scott(seed, steps):
    u, v = 1 - seed / 2, seed / 4
    for _ in range(steps):
        reaction = u * v * v
        u += 0.16 * laplacian(u) - reaction + 0.035 * (1 - u)
        v += 0.08 * laplacian(v) + reaction - 0.095 * v
    return v


@njit
def relax_pressure(p, source, sweeps):
    for _ in range(sweeps):
        old = p.copy()
        p[1:-1, 1:-1] = (
            old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]
        ) / 4 - source
        p[:, -1] = p[:, -2]
        p[:, 0] = p[:, 1]
        p[0, :] = p[1, :]
        p[-1, :] = 0


@njit
def lid_driven_cavity(n, steps):
    u, v, p = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n))
    h, dt, viscosity = 2 / (n - 1), 1e-4, 0.1
    for _ in range(steps):
        dudx = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * h)
        dvdy = (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * h)
        relax_pressure(p, h * h / 4 * ((dudx + dvdy) / dt - dudx**2 - dvdy**2), 10)
        un, vn = u.copy(), v.copy()
        uc, vc = un[1:-1, 1:-1], vn[1:-1, 1:-1]
        u[1:-1, 1:-1] = (
            uc
            - dt / h * (uc * (uc - un[1:-1, :-2]) + vc * (uc - un[:-2, 1:-1]))
            - dt / (2 * h) * (p[1:-1, 2:] - p[1:-1, :-2])
            + viscosity
            * dt
            / h**2
            * (un[1:-1, 2:] + un[1:-1, :-2] + un[2:, 1:-1] + un[:-2, 1:-1] - 4 * uc)
        )
        v[1:-1, 1:-1] = (
            vc
            - dt / h * (uc * (vc - vn[1:-1, :-2]) + vc * (vc - vn[:-2, 1:-1]))
            - dt / (2 * h) * (p[2:, 1:-1] - p[:-2, 1:-1])
            + viscosity
            * dt
            / h**2
            * (vn[1:-1, 2:] + vn[1:-1, :-2] + vn[2:, 1:-1] + vn[:-2, 1:-1] - 4 * vc)
        )
        u[-1, :] = 1
    return u, v


@njit
def shallow_water(start, steps):
    depth, flow = start.copy(), np.zeros_like(start)
    for _ in range(steps):
        speed = np.max(np.abs(flow / depth) + np.sqrt(9.81 * depth))
        flux = flow**2 / depth + 0.5 * 9.81 * depth**2
        mean_depth = (depth[2:] + depth[:-2]) / 2 - 0.25 / speed * (flow[2:] - flow[:-2])
        flow[1:-1] = (flow[2:] + flow[:-2]) / 2 - 0.25 / speed * (flux[2:] - flux[:-2])
        depth[1:-1] = mean_depth
    return depth


@njit
def lattice_boltzmann(start, steps):
    cx = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
    cy = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
    weights = np.array([16.0, 4, 4, 4, 4, 1, 1, 1, 1]) / 36
    f = start * weights[:, None, None]
    for _ in range(steps):
        density = f.sum(axis=0)
        ux = np.sum(f * cx[:, None, None], axis=0) / density
        uy = np.sum(f * cy[:, None, None], axis=0) / density
        for k in range(9):
            along = 3 * (cx[k] * ux + cy[k] * uy)
            settled = weights[k] * density * (1 + along + along**2 / 2 - 1.5 * (ux**2 + uy**2))
            f[k] = np.roll(f[k] + 1.2 * (settled - f[k]), (cy[k], cx[k]), axis=(0, 1))
    return f.sum(axis=0)


@njit
def spectral_heat(start, steps):
    k = 2 * np.pi * np.fft.fftfreq(len(start))
    decay = np.exp(-0.05 * (k[:, None] ** 2 + k[None, :] ** 2))
    u = start
    for _ in range(steps):
        u = np.fft.ifft2(np.fft.fft2(u + 0.1 * (u - u**3)) * decay).real.copy()
    return u


@njit
def gravity(start, mass, steps):
    position, velocity = start.copy(), np.zeros_like(start)
    for _ in range(steps):
        gap = position[None, :, :] - position[:, None, :]
        pull = mass / (np.sum(gap**2, axis=2) + 0.01) ** 1.5
        velocity += 1e-3 * np.sum(gap * pull[:, :, None], axis=1)
        position += 1e-3 * velocity
    return position


@njit
def mandelbrot_masks(n, limit):
    y, x = np.mgrid[0:n, 0:n]
    c = (x * 3 / n - 2) + 1j * (y * 3 / n - 1.5)
    z, counts = np.zeros_like(c), np.zeros(c.shape, np.int64)
    for step in range(limit):
        alive = np.abs(z) < 2
        z[alive] = z[alive] ** 2 + c[alive]
        counts[alive] = step
    return counts


@njit
def julia_where(n, limit):
    axis = np.linspace(-1.5, 1.5, n)
    z = axis[None, :] + 1j * axis[:, None]
    counts = np.zeros(z.shape, np.int64)
    for _ in range(limit):
        alive = z.real**2 + z.imag**2 < 4
        z = np.where(alive, z * z + (-0.4 + 0.6j), z)
        counts += alive
    return counts


PROGRAMS = {
    "diffuse_3d": lambda rng: (diffuse_3d, rng.random((80, 80, 80)), 10),
    "maxwell": lambda rng: (maxwell, rng.random((400, 500)), 30),
    "gray_scott": lambda rng: (gray_scott, rng.random((300, 300)), 30),
    "cavity": lambda rng: (lid_driven_cavity, 160, 30),
    "shallow_water": lambda rng: (shallow_water, 1 + rng.random(100_000) / 10, 40),
    "boltzmann": lambda rng: (lattice_boltzmann, 1 + rng.random((9, 128, 256)) / 10, 10),
    "spectral_heat": lambda rng: (spectral_heat, rng.random((256, 256)), 8),
    "gravity": lambda rng: (gravity, rng.normal(size=(400, 3)), rng.random(400), 4),
    "fractal_masks": lambda rng: (mandelbrot_masks, 300, 30),
    "fractal_where": lambda rng: (julia_where, 300, 40),
}
