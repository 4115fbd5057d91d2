#define REAL_BITS 32
#define LANES 4
#define SYMBOLS fr_vecmath_f32x4
#include "vecmath/forms.h"
