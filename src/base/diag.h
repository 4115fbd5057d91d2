/* Source positions and diagnostics. A diagnostic is data until it reaches Python. */
#pragma once

#include "base/vec.h"

typedef struct {
    const char *file, *function;
    uint32_t first_line;
    bool is_library; /* prelude code: its faults are shown at the user's call */
} FrSource;

/* Columns are UTF-8 offsets into `line`. end_column is 0 if unknown, and UINT16_MAX if the
 * expression goes on to another line. */
typedef struct {
    const FrSource *source;
    uint32_t line;
    uint16_t column, end_column;
} FrSpan;

typedef enum {
    FR_TYPING_ERROR,
    FR_UNSUPPORTED,    /* a construct that is not compiled for any types */
    FR_INTERNAL_ERROR, /* a fault of the compiler */
    FR_HOST_ERROR,     /* Python raised; the host holds the exception */
    FR_PERFORMANCE_WARNING,
} FrDiagKind;

typedef struct {
    FrSpan span;
    const char *text; /* may be NULL */
} FrLabel;

typedef struct {
    FrDiagKind kind;
    bool is_final; /* typing stops at once, and does not wait for wider types */
    const char *message;
    const char *help;    /* may be NULL */
    const char *missing; /* "numpy.sum" or ".sum" if nothing of that name took a call */
    FR_VEC(FrLabel) labels;
    FR_VEC(FrSpan) callers; /* innermost first */
    FrArena *arena;
} FrDiag;

FrDiag *fr_diag(FrArena *arena, FrDiagKind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4), returns_nonnull));
void fr_label(FrDiag *diag, FrSpan span, const char *text);
void fr_help(FrDiag *diag, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A callee's diagnostic as seen from a call of it, copied to `arena`. */
FrDiag *fr_diag_at_call(FrArena *arena, const FrDiag *diag, FrSpan call);
