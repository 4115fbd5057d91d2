/* Shared by bytecode.c and decode_*.c, which hold every difference between Python's versions. */
#pragma once

#include "frontend/bytecode.h"

#include <opcode.h>

#if PY_MAJOR_VERSION != 3 || PY_MINOR_VERSION < 11 || PY_MINOR_VERSION > 15 || \
    defined(Py_GIL_DISABLED)
#error "Ferrule reads the bytecode of CPython 3.11 to 3.15, built with the GIL"
#endif

#define SINCE(minor) (PY_MINOR_VERSION >= (minor))

typedef struct {
    uint8_t opcode, arg;
} Unit;

typedef struct {
    FrArena *arena;
    PyCodeObject *code;
    const Unit *units;
    uint32_t nunits;
    const FrSpan *spans;
    FrSteps steps;
    uint32_t *step_of_unit;

    FrSpan span;
    FrHandler handler;
    uint32_t unit;
    uint32_t next;     /* the unit after this instruction and its caches */
    bool has_keywords; /* the coming call's names are on the stack */
} Decoder;

static inline FrStep *add(Decoder *d, FrStepOp op, uint32_t arg)
{
    FR_PUSH(d->arena, d->steps,
            (FrStep){.op = op, .arg = arg, .handler = d->handler, .span = d->span});
    return &d->steps.at[d->steps.n - 1];
}

static inline void builtin(Decoder *d, const char *name, uint32_t noperands)
{
    add(d, FR_STEP_BUILTIN, noperands)->text = name;
}

static inline void refuse(Decoder *d, const char *reason)
{
    add(d, FR_STEP_REFUSE, 0)->text = reason;
}

static inline void named(Decoder *d, FrStepOp op, uint32_t name)
{
    add(d, op, 0)->object = PyTuple_GET_ITEM(d->code->co_names, name);
}

void fr_add_constant(Decoder *d, PyObject *object);
/* For the objects that the interpreter never frees: small integers and the empty string. */
void fr_add_singleton(Decoder *d, PyObject *object);

/* Each is false if the opcode is not one of its own. */
bool fr_decode_name(Decoder *d, int opcode, uint32_t arg);
bool fr_decode_operator(Decoder *d, int opcode, uint32_t arg);
bool fr_decode_call(Decoder *d, int opcode, uint32_t arg);
bool fr_decode_display(Decoder *d, int opcode, uint32_t arg);
bool fr_decode_control(Decoder *d, int opcode, uint32_t arg);
