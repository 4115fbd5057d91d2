/* Large blocks from malloc that were freed, kept so that their pages need not be faulted in again.
 */
#pragma once

#include <stddef.h>

enum { FR_LEAST_SPARE = 64 << 10 };

/* A block of about this size. If there is none, all are freed, so keeping them raises no peak. */
void *fr_take_spare(size_t size);
/* In place of free. */
void fr_keep_spare(void *block);
