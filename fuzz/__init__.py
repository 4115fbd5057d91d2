"""Differential testing: random programs, with CPython and NumPy as the oracle."""
