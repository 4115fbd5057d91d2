#define REAL_BITS 64
#define LANES 2
#define SYMBOLS fr_vecmath_f64x2
#include "vecmath/forms.h"
