#if defined(__x86_64__)
#define REAL_BITS 64
#define LANES 4
#define SYMBOLS fr_vecmath_f64x4
#include "vecmath/forms.h"
#endif
