/* Address spaces, loads, stores and atomics in OpenCL C. Every pointer points to char. */
#include "codegen/opencl_emit.h"

static const char *const space_names[] = {
    [FR_NO_SPACE] = "__global",
    [FR_GLOBAL] = "__global",
    [FR_LOCAL] = "__local",
    [FR_PRIVATE] = "__private",
};

/* Address spaces */

static FrClSpace space_of_origin(FrOp op)
{
    if (op == FR_OP_PARAM || op == FR_OP_SYMBOL)
        return FR_GLOBAL;
    return op == FR_OP_SHARED ? FR_LOCAL : op == FR_OP_STACK ? FR_PRIVATE : FR_NO_SPACE;
}

/* Gives whether the pointer's space has just been found. */
static bool inherit_space(FrClEmitter *e, FrRef ref)
{
    const FrInst *inst = e->inst = fr_inst(e->fn, ref);
    if (inst->op == FR_OP_LOAD || inst->op == FR_OP_CONVERT || inst->op == FR_OP_BITCAST)
        fr_cl_refuse(e, "an address that is kept in memory or in a number");
    FrClSpace before = e->spaces[ref];
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrClSpace space = e->spaces[inst->args[i]];
        if (!e->spaces[ref])
            e->spaces[ref] = space;
        else if (space && space != e->spaces[ref])
            fr_cl_refuse(e, "one variable for arrays in two kinds of memory");
    }
    return e->spaces[ref] != before;
}

void fr_cl_infer_spaces(FrClEmitter *e)
{
    for (FrRef ref = 1; ref < e->fn->insts.n; ref++)
        if (fr_type_of(e->fn, ref) == fr_pointer)
            e->spaces[ref] = space_of_origin(fr_inst(e->fn, ref)->op);
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (id, e->cfg.order)
            FR_EACH (ref, fr_block(e->fn, *id)->insts)
                if (fr_type_of(e->fn, *ref) == fr_pointer && fr_inst(e->fn, *ref)->op != FR_OP_CALL)
                    changed |= inherit_space(e, *ref);
    }
}

const char *fr_cl_type_of(FrClEmitter *e, FrRef ref)
{
    const FrType *type = fr_type_of(e->fn, ref);
    return type == fr_pointer ? FR_CL_TEXT(e, "%s char *", space_names[e->spaces[ref]])
                              : fr_cl_type(e, type);
}

/* Loads and stores */

static const char *stored_type(FrClEmitter *e, const FrType *type)
{
    return type->kind == FR_BOOL ? "uchar" : fr_cl_type(e, type);
}

static bool is_unaligned(const FrType *type, FrFlags flags)
{
    return flags & FR_UNALIGNED && type->bits > 8;
}

const char *fr_cl_load(FrClEmitter *e)
{
    const FrInst *inst = e->inst;
    const char *type = stored_type(e, inst->type), *space = space_names[e->spaces[inst->args[1]]];
    if (is_unaligned(inst->type, inst->flags))
        return FR_CL_TEXT(e, "as_%s(vload%d(0, (%s uchar *)%s))", type, inst->type->bits / 8, space,
                          fr_cl_operand(e, 1));
    return FR_CL_TEXT(e, "*(%s any_%s *)%s", space, type, fr_cl_operand(e, 1));
}

void fr_cl_store(FrClEmitter *e, FrClSpace space, const char *pointer, FrRef value, FrFlags flags)
{
    const FrType *type = fr_type_of(e->fn, value);
    if (type == fr_pointer)
        fr_cl_refuse(e, "an address that is kept in memory");
    else if (is_unaligned(type, flags))
        FR_CL_LINE(e, "vstore%d(as_uchar%d(%s), 0, (%s uchar *)%s);", type->bits / 8,
                   type->bits / 8, fr_cl_value(e, value), space_names[space], pointer);
    else
        FR_CL_LINE(e, "*(%s any_%s *)%s = %s;", space_names[space], stored_type(e, type), pointer,
                   fr_cl_value(e, value));
}

/* Atomics */

/* What replaces `old`, given the operand `x`. */
static const char *update(FrAtomic kind)
{
    static const char *const expressions[] = {
        [FR_ATOMIC_ADD] = "old + x",
        [FR_ATOMIC_AND] = "old & x",
        [FR_ATOMIC_OR] = "old | x",
        [FR_ATOMIC_XOR] = "old ^ x",
        [FR_ATOMIC_MIN] = "x < old ? x : old",
        [FR_ATOMIC_MAX] = "x > old ? x : old",
        [FR_ATOMIC_NANMIN] = "x < old || old != old ? x : old",
        [FR_ATOMIC_NANMAX] = "x > old || old != old ? x : old",
        [FR_ATOMIC_INCREMENT] = "old >= x ? 0 : old + 1",
        [FR_ATOMIC_DECREMENT] = "old == 0 || old > x ? x : old - 1",
    };
    return expressions[kind];
}

/* The end of the name of the built-in function, if there is one. */
static const char *built_in(FrAtomic kind, const FrType *type)
{
    static const char *const names[FR_ATOMIC_COMPARE_EXCHANGE + 1] = {
        [FR_ATOMIC_ADD] = "add",       [FR_ATOMIC_AND] = "and",
        [FR_ATOMIC_OR] = "or",         [FR_ATOMIC_XOR] = "xor",
        [FR_ATOMIC_MIN] = "min",       [FR_ATOMIC_MAX] = "max",
        [FR_ATOMIC_EXCHANGE] = "xchg", [FR_ATOMIC_COMPARE_EXCHANGE] = "cmpxchg",
    };
    if (kind == FR_ATOMIC_EXCHANGE || kind == FR_ATOMIC_COMPARE_EXCHANGE)
        return names[kind];
    return type->kind == FR_INT && (type->bits == 32 || kind == FR_ATOMIC_ADD) ? names[kind] : NULL;
}

void fr_cl_atomic(FrClEmitter *e, FrRef result)
{
    const FrInst *inst = e->inst;
    FrAtomic kind = (FrAtomic)inst->imm.i;
    FrClSpace space = e->spaces[inst->args[1]];
    const char *type = fr_cl_type(e, inst->type);
    bool is_wide = inst->type->bits == 64;
    e->uses_atomics64 |= is_wide;
    if (is_wide && !e->device->has_atomics64)
        fr_cl_refuse(e, "64-bit atomics");
    if (space == FR_PRIVATE)
        fr_cl_refuse(e, "an atomic operation on a thread's own memory");

    const char *prefix = is_wide ? "atom" : "atomic";
    const char *bits = inst->type->kind == FR_INT ? type : fr_cl_unsigned(inst->type);
    const char *name = built_in(kind, inst->type), *x = fr_cl_operand(e, inst->nargs - 1);
    const char *pointer =
        FR_CL_TEXT(e, "(volatile %s %s *)%s", space_names[space], bits, fr_cl_operand(e, 1));
    if (name) {
        const char *expected =
            inst->nargs == 4 ? FR_CL_TEXT(e, "as_%s(%s), ", bits, fr_cl_operand(e, 2)) : "";
        FR_CL_LINE(e, "v%u = as_%s(%s_%s(%s, %sas_%s(%s)));", result, type, prefix, name, pointer,
                   expected, bits, x);
        return;
    }
    /* The first guess is 0, since a plain load would race with the other threads. */
    FR_CL_LINE(e, "{ %s x = %s, old; %s seen = 0; do {", type, x, bits);
    FR_CL_LINE(e, "old = as_%s(seen); seen = %s_cmpxchg(%s, seen, as_%s((%s)(%s)));", type, prefix,
               pointer, bits, type, update(kind));
    FR_CL_LINE(e, "} while (seen != as_%s(old)); v%u = old; }", bits, result);
}
