/* Runs the compiled loops of NumPy's generalised ufuncs: BLAS, LAPACK and the FFT. */
#pragma once

#include "runtime/abi.h"

/* `operands` holds the rank and then the parts of each array, inputs first. Their shapes suit the
 * ufunc's signature, and the last one's leading dimensions are those that the others broadcast to.
 * Gives 0 if the loop signalled an invalid operation, which is how LAPACK's failures show. Needs no
 * GIL. */
int64_t fr_host_run_gufunc(const void *ufunc, int64_t loop, const FrSlot *operands);
