/* Signatures written as text, such as "f8(f8[:, ::1], i4)". Nothing is evaluated. */
#pragma once

#include "types/type.h"

enum {
    FR_MAX_SIGNATURE_SIZE = 16384, /* bytes */
    FR_MAX_SIGNATURE_DEPTH = 32,   /* types inside types */
    FR_MAX_SIGNATURE_VALUES = 4096 /* in one tuple, counting those of nested tuples */
};

typedef struct {
    const FrType *result; /* NULL if not given */
    const FrType *const *params;
    uint32_t nparams;
    bool is_lone_type; /* the text was just a type, which is in `result` */
} FrSignature;

typedef struct {
    const char *message;
    const char *help;    /* may be NULL */
    uint32_t start, end; /* the bytes at fault; equal at the end of the text */
} FrSignatureError;

/* Takes "result(params)", "(params)", "params," and a lone type. `text` is UTF-8 and need not end
 * in NUL. Both answers are in `arena`. Call under fr_guarded. */
bool fr_parse_signature(FrArena *arena, const char *text, size_t size, FrSignature *signature,
                        FrSignatureError *error);
