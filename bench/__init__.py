"""Ferrule beside Numba: compile time, run time and memory. Run it with `python -m bench`."""
