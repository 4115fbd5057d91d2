"""`dpjit`, and the tuning of its kernels."""
