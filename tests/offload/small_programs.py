"""Runs the benchmark's array programs under `dpjit`, unchanged, on small arguments.

Usage: small_programs.py DEVICE GROUP. Fails if a program disagrees with NumPy.
"""

import sys
from pathlib import Path

import numpy as np
from offloading import assemble_kernels, fetched, moved

import ferrule
import ferrule.as_numba

sys.path.insert(0, str(Path(__file__).parents[2]))
from bench import measure, offload
from bench.programs import arrays
from bench.programs.plain import algebra, fields, learning, statistics

rng = np.random.default_rng(0)


def some(*shape):
    return rng.random(shape)


SMALL = {
    "arrays.heat": (arrays.heat, some(9, 11), 3),
    "arrays.haversine": (arrays.haversine, some(70), some(70), 0.9, 0.1),
    "arrays.softmax": (arrays.softmax_rows, some(5, 70)),
    "arrays.fit_line": (arrays.fit_line, some(70), some(70), 4),
    "arrays.game_of_life": (arrays.game_of_life, rng.integers(0, 2, (9, 11), np.uint8), 3),
    "arrays.coulomb": (arrays.coulomb_energy, some(13), some(13), some(13)),
    "plain.diffuse_3d": (fields.diffuse_3d, some(5, 6, 7), 3),
    "plain.maxwell": (fields.maxwell, some(9, 11), 3),
    "plain.gray_scott": (fields.gray_scott, some(9, 11), 2),
    "plain.shallow_water": (fields.shallow_water, 1 + some(70) / 10, 3),
    "plain.boltzmann": (fields.lattice_boltzmann, 1 + some(9, 4, 5) / 10, 2),
    "plain.gravity": (fields.gravity, some(7, 3), some(7), 2),
    "plain.cg": (algebra.conjugate_gradient, algebra._dominant(rng, 12), some(12), 3),
    "plain.lu": (algebra.lu_factors, algebra._dominant(rng, 7)),
    "plain.gram_schmidt": (algebra.gram_schmidt, some(4, 9)),
    "plain.shortest_paths": (algebra.shortest_paths, some(7, 7)),
    "plain.sparse_product": (algebra.sparse_product, *algebra._sparse(rng, 9, 3)),
    "plain.page_rank": (algebra.page_rank, *rng.integers(0, 9, (2, 70)), 9, 3),
    "plain.correlation": (statistics.correlation, some(20, 4)),
    "plain.radial_profile": (statistics.radial_profile, some(200), some(200), 5),
    "plain.drawdowns": (statistics.drawdowns, (some(200) - 0.5) / 100, 5),
    "plain.asian_option": (statistics.asian_option, some(9, 11), 100.0),
    "plain.kernel_density": (statistics.kernel_density, some(70), some(9), 0.2),
    "plain.softmax": (learning.softmax, some(2, 3, 4, 9).astype(np.float32)),
    "plain.layer_norm": (learning.layer_norm_gelu, some(5, 9), some(9), some(9)),
    "plain.attention": (learning.attention, *some(3, 2, 5, 4)),
    "plain.convolution": (learning.convolution, some(2, 5, 5, 2), some(3, 3, 2, 3)),
    "plain.max_pool": (learning.max_pool, some(2, 4, 6, 3)),
    "plain.k_means": (learning.k_means, some(40, 3), 3, 2),
    "plain.logistic": (learning.logistic_regression, some(30, 4), some(30).round(), 3),
}


def agrees(device, function, *args):
    f, ours = ferrule.dpjit(function.py_func), moved(args, device)
    if device.startswith("cuda"):
        assemble_kernels(f, ours)
    return measure.agree(function.py_func(*args), fetched(f(*ours), device))


if __name__ == "__main__":
    device, group = sys.argv[1:]
    names = offload.PROGRAMS[group].split()
    if wrong := [name for name in names if not agrees(device, *SMALL[f"{group}.{name}"])]:
        sys.exit(f"{', '.join(wrong)} disagree with NumPy on {device}")
    print(f"{len(names)} programs agree with NumPy on {device}")
