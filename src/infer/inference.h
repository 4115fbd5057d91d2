/* The state of inferring one function. */
#pragma once

#include "infer/infer.h"
#include "lower/lowering.h"

/* An item type that later use decides. */
typedef struct {
    const FrType *type; /* the FR_OPEN that stands for it */
    const FrTyped *typed;
    FrSite site;
    const FrType *stored, *closed;
    bool is_in_use; /* since inference last started over */
    bool is_exact;  /* `stored` may not widen */
    bool is_wanted; /* an operation fails for want of it */
    bool is_busy;
} FrOpenType;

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
    const char **names;                  /* by ref, once something is traced */
    FrRef current;
    FrRef waiting; /* a recursive call that had no type in the last sweep */
    bool changed;

    FrInference *owner;              /* itself, or for a probe its caller's owner */
    FR_VEC(FrOpenType *) open_types; /* in an owner */
    uint32_t stores;                 /* in an owner: counts the changes to what is stored */

    bool is_called_back; /* something that it calls has used its unfinished result */
    bool is_unsettled;   /* it has used an unfinished result */
    uint32_t epoch;
};

/* Sweeps until the types are stable. Gives the error that stands, or NULL. */
FrDiag *fr_propagate_types(FrInference *in);

/* Merging types. Each gives NULL with l.error set if they conflict. */
const FrType *fr_type_phi(FrInference *in, FrRef ref);
const FrType *fr_type_yield(FrInference *in, FrRef ref); /* gives the generator's type */
const FrType *fr_type_return(FrInference *in, FrRef ref);

/* Open types. The first three are hooks. */
const FrType *fr_type_at_site(FrLowering *l, uint32_t index);
void fr_store_in_open(FrLowering *l, const FrType *open, const FrType *type, bool is_exact);
const FrType *fr_stored_so_far(FrLowering *l, const FrType *open);
/* With an open type of its own for each empty list that Python passed in it. */
const FrType *fr_parameter_type(FrInference *in, uint32_t index);
/* Could a wider type for a list such as `[0]` be the way out of an error? */
bool fr_may_need_open_displays(const FrInference *in);
bool fr_has_open_types(const FrInference *in);
/* Each says whether it closed any. What nothing was stored in holds None. */
bool fr_close_open_types(FrInference *in);
bool fr_close_unused_types(FrInference *in);
void fr_reset_open_types(FrInference *in);
FrDiag *fr_blame_open_type(FrInference *in);
bool fr_is_probe(const FrTyped *typed);
/* A function that passes an empty container of its own to itself would be probed for ever. */
bool fr_is_probed_too_deep(const FrInference *in, const FrTyped *callee);

/* After a failure: true if the function has been changed so that another try may succeed. */
bool fr_part_first_pass(FrInference *in, bool may_retry);

/* `help` may be NULL. */
FrDiag *fr_error_at(FrInference *in, FrSpan span, const char *message, const char *help);
/* Puts l.error at the instruction, with the types of the user's variables that it involves. */
void fr_place_error(FrInference *in, FrRef ref);

/* An error if an enumerate, zip or reversed object could be consumed twice. */
FrDiag *fr_check_iterators(FrInference *in);
