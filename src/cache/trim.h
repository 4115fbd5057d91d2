/* Keeps the cache's folder within its limit. */
#pragma once

#include "cache/entry.h"

/* The name of an entry, or of a draft of one, is its key in hexadecimal and then a dot. */
enum { FR_KEY_DIGITS = 2 * sizeof(FrDigest) };

/* Call after adding a file of `added` bytes. Removes the entries that were used longest ago. */
void fr_trim_cache(int folder, size_t added, uint64_t limit);
