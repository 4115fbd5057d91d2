"""Runs the test suites of packages that were written for Numba."""
