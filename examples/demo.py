"""Draw the Mandelbrot set and estimate its area, compiled and in plain Python."""

import time

import numpy as np

from ferrule import njit

LIMIT = 200
SHADES = " .:-=+*#%@"


@njit
def escape_times(rows, columns):
    """Count the steps until each point of [-2, 0.5] x [-1.25, 1.25] escapes."""
    steps = np.empty((rows, columns), np.int32)
    for row in range(rows):
        for column in range(columns):
            c = complex(2.5 * (column + 0.5) / columns - 2.0, 2.5 * (row + 0.5) / rows - 1.25)
            z, n = 0j, 0
            while n < LIMIT and z.real * z.real + z.imag * z.imag <= 4.0:
                z = z * z + c
                n += 1
            steps[row, column] = n
    return steps


def timed(function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    return result, (time.perf_counter() - began) * 1e3


def main():
    picture, first_call = timed(escape_times, 25, 72)
    for row in np.log(picture) / np.log(LIMIT):
        print("".join(SHADES[int(depth * (len(SHADES) - 1))] for depth in row).rstrip())

    steps, compiled = timed(escape_times, 500, 500)
    expected, interpreted = timed(escape_times.py_func, 500, 500)
    if not np.array_equal(steps, expected):
        raise SystemExit("Ferrule and plain Python disagree")

    print(f"\nArea of the set on a 500 x 500 grid: {2.5**2 * np.mean(steps == LIMIT):.4f}")
    print(f"Compiling, with the first call {first_call:8.1f} ms")
    print(f"Plain Python                   {interpreted:8.1f} ms")
    print(f"Ferrule                        {compiled:8.1f} ms")
    print(f"The same result, {interpreted / compiled:.0f} times as fast.")


if __name__ == "__main__":
    main()
