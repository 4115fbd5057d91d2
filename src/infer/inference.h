/* The state of inferring one function. */
#pragma once

#include "infer/infer.h"
#include "lower/lowering.h"

typedef struct FrInference FrInference;
struct FrInference {
    FrLowering l; /* first, so that the hooks can get back here */
    FrTypingSession *session;
    FrTyped *typed;
    FrInference *caller;
    uint32_t depth;

    FrValue *operands;
    uint32_t clock;
    uint32_t *evaluated_at, *changed_at; /* by ref */
    uint32_t *sizes;                     /* by ref: with what it inlines */
    FrDiag **errors;                     /* by ref: why it has no type, for now */
    const FrType **fed_items;            /* by ref of an empty list */
    const char **names;                  /* by ref, once something is traced */
    FrRef current;
    FrRef waiting; /* a recursive call that had no type in the last sweep */
    bool changed;

    bool is_called_back; /* something that it calls has used its unfinished result */
    bool is_unsettled;   /* it has used an unfinished result */
    uint32_t epoch;
};

/* Merging types. Each gives NULL with l.error set if they conflict. */
const FrType *fr_type_phi(FrInference *in, FrRef ref);
const FrType *fr_type_return(FrInference *in, FrRef ref);
void fr_feed_list(FrLowering *l, const FrType *open_list, const FrType *item);

/* Puts l.error at the instruction, with the types of the user's variables that it involves. */
void fr_place_error(FrInference *in, FrRef ref);

/* An error if an enumerate, zip or reversed object could be consumed twice. */
FrDiag *fr_check_iterators(FrInference *in);
