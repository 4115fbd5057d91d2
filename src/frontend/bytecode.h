/* One small instruction set for a stack machine, whatever the version of Python. */
#pragma once

#include <Python.h>

#include "frontend/tables.h"

typedef enum {
    FR_STEP_CONST,  /* object */
    FR_STEP_NULL,   /* the unused one of a call's two callee slots */
    FR_STEP_GLOBAL, /* object: the name */
    FR_STEP_POP,
    FR_STEP_COPY, /* arg: the depth, from 1 */
    FR_STEP_SWAP,

    /* arg: the local, which may be a cell or a free variable */
    FR_STEP_LOAD,
    FR_STEP_STORE,
    FR_STEP_UNSET,
    FR_STEP_CAPTURE, /* pushes the variable itself, for a closure */
    FR_STEP_SHADOW,  /* the local is a new variable while what this pushes is on the stack */

    FR_STEP_BUILTIN, /* text, applied to `arg` operands */
    FR_STEP_GETATTR, /* object: the name */
    FR_STEP_UNPACK,  /* arg items, the first on top */

    FR_STEP_TUPLE, /* of `arg` items */
    FR_STEP_LIST,
    FR_STEP_DICT,       /* of `arg` items, keys and values in turn */
    FR_STEP_KEYED_DICT, /* of `arg` values, then a constant tuple of keys */
    FR_STEP_ADD_ITEMS,  /* `arg` items join the display beneath them */
    FR_STEP_SPREAD,     /* an iterable's items join the display beneath it */
    FR_STEP_MERGE,      /* a dict's items join the display beneath it */
    FR_STEP_TO_TUPLE,
    FR_STEP_APPEND, /* to a comprehension's list, at depth `arg` once the item is popped */

    FR_STEP_CALL,          /* two callee slots, `arg` arguments */
    FR_STEP_CALL_KEYWORDS, /* the same, then a constant tuple of names */
    FR_STEP_CALL_SPREAD,   /* two callee slots, a sequence, a dict or NULL */
    FR_STEP_FUNCTION,      /* from a constant code object */
    FR_STEP_FUNCTION_PART, /* a value, then the function that gets it; arg: an FrFunctionPart */

    FR_STEP_BEGIN_LOOP, /* the iterable beneath `arg` unused slots becomes an iterator above them */
    FR_STEP_NEXT,       /* pushes an item, or jumps after popping `arg` values */
    FR_STEP_JUMP,
    FR_STEP_JUMP_IF, /* the popped value's truth equals `arg` */
    FR_STEP_WITH,    /* skips the block of the context manager on top, if that is objmode */
    FR_STEP_RETURN,
    FR_STEP_YIELD, /* replaces the item with None */
    FR_STEP_RAISE,
    FR_STEP_HANDLE,   /* beneath the exception on top, notes that it is being handled */
    FR_STEP_HANDLING, /* pushes the one that is */
    FR_STEP_REFUSE,   /* text */
} FrStepOp;

/* Python's numbering. Other parts are annotations. */
typedef enum { FR_DEFAULTS = 1, FR_KEYWORD_DEFAULTS = 2, FR_CLOSURE = 8 } FrFunctionPart;

typedef struct {
    FrStepOp op;
    uint32_t arg;
    uint32_t target;   /* a step */
    FrHandler handler; /* a later step */
    bool starts_loop;
    union {
        PyObject *object;    /* borrowed */
        const char *text;    /* static */
        uint32_t offsets[2]; /* in the bytecode: of a 'with', and of what follows its block */
    };
    FrSpan span;
} FrStep;

typedef FR_VEC(FrStep) FrSteps;

static inline bool fr_has_target(const FrStep *step)
{
    return step->op == FR_STEP_JUMP || step->op == FR_STEP_JUMP_IF || step->op == FR_STEP_NEXT ||
           step->op == FR_STEP_WITH;
}

/* The steps that can be reached, in an order in which only loops lead backwards. */
FrSteps fr_order_steps(FrArena *arena, const FrSteps *steps);

/* False means that a Python exception is set. */
bool fr_decode(FrArena *arena, PyCodeObject *code, const FrSource *source, FrSteps *steps);
