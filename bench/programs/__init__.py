"""The benchmark's programs, written for Numba; Ferrule runs them through `ferrule.as_numba`.

Each of `GROUPS` is a module. Its `PROGRAMS` maps a name to a function that takes a random generator
and gives the compiled function followed by its arguments. No program changes its arguments.
"""

GROUPS = ("loops", "arrays", "parallel", "plain")
