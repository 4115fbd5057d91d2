#if defined(__x86_64__)
#define REAL_BITS 32
#define LANES 8
#define SYMBOLS fr_vecmath_f32x8
#include "vecmath/forms.h"
#endif
