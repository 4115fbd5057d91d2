/* Values and the state that rules work in.
 *
 * Each of Python's operations has one rule, which both types and lowers it. Inference runs the rule
 * on placeholders, into code that is thrown away, and keeps the type of the result. So a rule must
 * choose its result's type from its operands' types alone, never from folded values. */
#pragma once

#include "ir/builder.h"
#include "ir/kernel.h"
#include "lower/typed.h"

/* A NULL type is no value: with FrLowering.error a failure, and without it a rule that declines. */
typedef struct {
    const FrType *type;
    const FrRef *parts;
} FrValue;

#define FR_NO_VALUE ((FrValue){0})

typedef struct FrLowering FrLowering;

/* What inference does in place of lowering. */
typedef struct {
    /* The callee's result type. NULL with no error means that it is not known yet. */
    const FrType *(*result_of)(FrLowering *l, FrTyped *callee);
    /* Open types. A store that is exact overrules the others. */
    const FrType *(*type_at_site)(FrLowering *l, uint32_t index);
    void (*store_in_open)(FrLowering *l, const FrType *open, const FrType *type, bool is_exact);
    const FrType *(*stored_so_far)(FrLowering *l, const FrType *open); /* NULL if nothing is */
} FrTypingHooks;

/* Types the callees that only lowering calls, such as np.zeros_like for a reduction. */
typedef struct {
    bool (*infer)(void *context, FrTyped *typed);
    void *context;
} FrInferrer;

typedef struct {
    FrTyped *typed;
    FrFunc *fn;
} FrCallee;

typedef FR_VEC(FrCallee) FrCallees;

/* The kernel that code is being lowered for. Inference knows of none. */
typedef struct {
    FrKernel *kernel;
    FrMap shared; /* FrShared * by place */
    bool in_recursion;
} FrKernelState;

struct FrLowering {
    FrBuilder b;
    FrArena *arena;
    FrUnit *unit;
    FrTyped *typed;              /* the function whose code is being evaluated */
    const FrTypingHooks *typing; /* NULL when the code is kept */
    const FrTyped *entry;        /* the function that Python calls, if it is lowered in place */
    const FrValue *arguments;    /* the entry's */
    FrInferrer inferrer;
    FrCallees *callees;     /* the unit's functions that are called, not inlined */
    bool is_threaded;       /* the user's function has parallel=True */
    bool is_offloaded;      /* some arrays may be on a device */
    bool in_task;           /* inside something that threads may already share */
    bool is_alone;          /* Python's call, with the GIL: outside tasks, no other thread runs */
    bool is_pending;        /* waiting for the result type of a recursive call */
    bool has_narrowed_item; /* something was appended to a list of a narrower type */
    FrKernelState *device;  /* NULL in host code */
    uint32_t depth;         /* of inlined calls */
    FrRef evaluating;       /* in typed->fn */
    FrValue pulled;         /* from a generator by PY_MORE, for its PY_NEXT */
    FrDiag *error;
};

/* Making values. */
FrValue fr_scalar(FrLowering *l, FrRef ref);
FrValue fr_value(FrLowering *l, const FrType *type, const FrRef *parts); /* copies the parts */
FrValue fr_partless(const FrType *type);
FrValue fr_literal(FrLowering *l, const FrType *literal);
FrValue fr_zeros(FrLowering *l, const FrType *type);
FrValue fr_constant(FrLowering *l, FrConstant constant);
FrValue fr_with_literals(FrLowering *l, FrValue value); /* as constants, whatever its parts were */
FrValue fr_placeholder(FrLowering *l, const FrType *type);
FrValue fr_parameter(FrLowering *l, const FrType *type);
FrValue fr_phi(FrLowering *l, FrBlockId block, const FrType *type);
void fr_add_incoming(FrLowering *l, FrValue phi, FrValue incoming);
FrValue fr_select_value(FrLowering *l, FrRef condition, FrValue if_true, FrValue if_false);

/* Tuples. */
FrValue fr_tuple(FrLowering *l, const FrValue *items, uint32_t count);
FrValue fr_int_tuple(FrLowering *l, const FrRef *items, uint32_t count);
FrValue fr_item(FrValue tuple, uint32_t index);
FrValue *fr_items(FrLowering *l, FrValue tuple);

/* Slots in the parts' order, or by `order`. `flags` go on the loads of owners. */
FrValue fr_load_value(FrLowering *l, const FrType *type, FrRef owner, FrRef slots,
                      const uint32_t *order, FrFlags flags);
void fr_store_value(FrLowering *l, FrValue value, FrRef owner, FrRef slots, const uint32_t *order);
void fr_for_owners(FrLowering *l, FrOp op, FrValue value);

/* Conversions. */
FrValue fr_cast(FrLowering *l, FrValue value, const FrType *type);
FrRef fr_as(FrLowering *l, FrValue real, const FrType *type);
FrValue fr_payload(FrValue optional);
FrValue fr_unwrap(FrLowering *l, FrValue value); /* raises TypeError for an optional's None */
FrValue fr_decay(FrLowering *l, FrValue value);
/* The number type that a dtype or a class names, or NULL. */
const FrType *fr_named_number(const FrType *type);
/* Can the host make an object of it? */
bool fr_can_box(const FrType *type);

/* Failing at compile time; gives no value. */
FrValue fr_refuse(FrLowering *l, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What the function's options and the device ask to be checked. */
bool fr_checks_bounds(const FrLowering *l);
bool fr_checks_division(const FrLowering *l);
bool fr_checks_conversion(const FrLowering *l);

/* Failing at run time, unless `condition`. */
void fr_require(FrLowering *l, FrRef condition, const char *exception, const char *message);
/* Without a format, the values are the exception's arguments. */
void fr_require_with(FrLowering *l, FrRef condition, const char *exception, const char *format,
                     const FrValue *values, uint32_t count);
FrFault *fr_new_site(FrLowering *l, const FrType *arguments);
void fr_check(FrLowering *l, FrRef condition, const FrFault *site, FrValue arguments);
