"""What lets Ferrule stand in for Numba, and those of Numba's modules that it has only then."""
