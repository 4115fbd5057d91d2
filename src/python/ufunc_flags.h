/* The floating-point exceptions that NumPy turns into warnings.
 *
 * A vectorised loop computes both arms of a branch, so `log(x) if x > 0 else 0` raises "invalid"
 * for no good reason. An exception counts only if some result shows it. */
#pragma once

#include "python/core.h"

typedef struct {
    const void *dtype; /* only to compare */
    int type_number;
    npy_intp size;
} FrOperandItem;

/* The output follows the inputs. */
typedef struct {
    int ninputs;
    npy_intp count;
    const FrOperandItem *items;
    char *const *data;
    const npy_intp *steps;
} FrItemwise;

int fr_reported_flags(void);
/* Of the flags that were not set `before` the loop ran. With NULL, no result can vouch for one. */
void fr_clear_unfounded_flags(int before, const FrItemwise *loop);
