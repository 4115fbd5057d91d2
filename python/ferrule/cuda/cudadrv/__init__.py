"""The paths under `numba.cuda.cudadrv` that programs import."""
