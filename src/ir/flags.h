/* Every flag of an instruction, declared once. Each has the next bit of an FrFlags. */
#pragma once

#include <stdint.h>

typedef uint64_t FrFlags;

/* clang-format off */
#define FR_FLAGS(X) \
    /* Fast-math, on any operation on floats. These come first. */ \
    X(NNAN,           "nnan") \
    X(NINF,           "ninf") \
    X(NSZ,            "nsz") \
    X(ARCP,           "arcp") \
    X(CONTRACT,       "contract") \
    X(AFN,            "afn") \
    X(REASSOC,        "reassoc") \
    \
    /* Scalars. */ \
    X(NO_WRAP,        "no_wrap")     /* signed ADD, SUB, MUL or a narrowing CONVERT loses nothing */ \
    X(FITS_INT32,     "fits_int32")  /* so does the integer of a CONVERT to or from a float */ \
    X(EXTENT,         "extent")      /* an int64 in [0, FR_MAX_EXTENT] */ \
    X(BRANCHLESS,     "branchless")  /* a SELECT that must stay one; a trace in loops/adaptive.h */ \
    \
    /* Memory. */ \
    X(UNALIGNED,      "unaligned")   /* LOAD, STORE */ \
    X(ZEROED,         "zeroed")      /* ALLOCATE */ \
    X(RESHAPED,       "reshaped")    /* ALLOCATE: some view of it is no slice or transpose */ \
    /* An owner from LOAD or CALL_C that comes with a reference; otherwise those are borrowed. */ \
    X(OWNED,          "owned") \
    /* An owner that a task loads from its parent: the task reaches its memory through no other. */ \
    X(SEPARATE,       "separate") \
    /* A PHI of a new owner, or of null for stack memory in its place. */ \
    X(OR_STACK,       "or_stack") \
    /* A LOAD or STORE, and the back edge of the innermost loop around it: no iteration touches \
     * memory that another writes. An owner PARAM: no other parameter owns its memory. */ \
    X(INDEPENDENT,    "independent") \
    \
    /* A BRANCH. */ \
    X(LIKELY,         "likely")      /* it nearly always takes its first successor */ \
    \
    /* A loop's back edge. */ \
    X(SCALAR_LOOP,    "scalar_loop") /* not worth vectorising or unrolling */ \
    X(SHORT_LOOP,     "short_loop")  /* several vectors at a time may be too many */ \
    X(UNPOLLED,       "unpolled")    /* memory is out of date until it ends, so it may not poll */ \
    X(UNROLLED,       "unrolled")    /* its body is to become part of the loop around it */ \
    X(SKIPS,          "skips")       /* see loops/skips.c */ \
    X(BUILT_IN,       "built_in")    /* the user did not write it */ \
    /* It runs in a batch, or is left for when one cannot; see loops/batch.h. A MATH: it gives the \
     * same bits with lanes and without. */ \
    X(BATCHED,        "batched") \
    \
    /* A sink. */ \
    /* Threads share the space. On an ALLOCATE in a kernel, a group's threads share the memory. */ \
    X(THREADED,       "threaded") \
    X(COMPENSATED,    "compensated")  /* each part is a float sum, at least as good as pairwise */ \
    X(MEMORY_ORDER,   "memory_order") /* the first axis varies fastest in memory */ \
    X(ORDERED,        "ordered")      /* items are combined in C order */ \
    /* Of (value, place) pairs, it keeps the first with a NaN or else an extreme value. */ \
    X(FINDS_LEAST,    "finds_least") \
    X(FINDS_GREATEST, "finds_greatest") \
    X(COUNTS,         "counts")       /* REDUCE: of a MAP from a mask, it counts the true items */ \
    X(NO_RUNTIME,     "no_runtime")   /* in a kernel: its loops may call nothing */ \
    \
    /* The GPU level. */ \
    X(ON_DEVICE,      "on_device")     /* see gpu/segments.h */ \
    X(ROWS_ADJACENT,  "rows_adjacent") /* work with rows: they lie side by side, not end to end */

enum {
#define X(id, text) FR_BIT_##id,
    FR_FLAGS(X)
#undef X
    FR_FLAG_COUNT
};
/* clang-format on */

_Static_assert(FR_FLAG_COUNT <= 64, "an FrFlags has a bit for each");

/* Not enumerators, which must fit an int. */
#define X(id, text) static const FrFlags FR_##id = (FrFlags)1 << FR_BIT_##id;
FR_FLAGS(X)
#undef X

static const FrFlags FR_FASTMATH = ((FrFlags)2 << FR_BIT_REASSOC) - 1;
