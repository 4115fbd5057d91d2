"""Run compiled functions on the blocks of a Dask array.

python examples/cluster.py                       starts two worker processes here
python examples/cluster.py tcp://scheduler:8786  uses a cluster whose workers have Ferrule
"""

import argparse

import dask.array as da
import numpy as np
from dask.distributed import Client

from ferrule import guvectorize, njit

STEPS = 500


def make_orbit(start):
    @njit(nogil=True)
    def orbit(rates):
        """Follow the logistic map for each rate, and give its last values."""
        values = np.empty((rates.size, STEPS))
        for i in range(rates.size):
            x = start
            for step in range(-STEPS, STEPS):
                x = rates[i] * x * (1.0 - x)
                values[i, max(step, 0)] = x
        return values

    return orbit


@guvectorize("(f8, f8[:], f8[:])", "(),(n)->()")
def lyapunov_exponent(rate, values, out):
    """Give the mean rate at which nearby orbits part."""
    total = 0.0
    for x in values:
        total += np.log(abs(rate * (1.0 - 2.0 * x)))
    out[0] = total / values.size


def share_of_chaos(blocks=16):
    rates = da.linspace(3.0, 4.0, 1000 * blocks, chunks=1000)
    meta = np.empty((0, 0))
    values = rates.map_blocks(make_orbit(0.3), new_axis=1, chunks=(1000, STEPS), meta=meta)
    return (lyapunov_exponent(rates, values) > 0).mean().compute()


def connect(address):
    if address:
        return Client(address)
    return Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("address", nargs="?", help="a Dask scheduler's address")
    with connect(parser.parse_args().address):
        print(f"{share_of_chaos():.0%} of the rates from 3 to 4 are chaotic")
