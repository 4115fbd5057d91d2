/* Hashing, and what tells this build of the extension from others. */
#pragma once

#include "cache/entry.h"

typedef struct {
    const void *at;
    size_t size;
} FrPiece;

/* Of the pieces and of where each one ends. */
FrDigest fr_digest(const FrPiece *pieces, size_t count);

/* The linker's hash of the extension, which includes LLVM. Empty if it made none. */
FrPiece fr_build_id(void);
