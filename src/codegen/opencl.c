/* The kernel's function: its parameters, variables, control flow and checks. */
#include <inttypes.h>
#include <string.h>

#include "codegen/opencl_emit.h"

enum { DATA_ALIGNMENT = 16 };

static int64_t aligned(int64_t size)
{
    return (size + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
}

/* A phi has none of its own. */
static FrSpan span_of(const FrFunc *fn, const FrInst *inst)
{
    FrSpan span = inst->span;
    FR_EACH (ref, fr_block(fn, inst->block)->insts)
        span = span.source ? span : fr_inst(fn, *ref)->span;
    return span;
}

void fr_cl_refuse(FrClEmitter *e, const char *need)
{
    if (e->problem)
        return;
    FrSpan span = span_of(e->fn, e->inst);
    bool is_users = span.source && !span.source->is_library;
    e->problem = FR_CL_TEXT(e, "%s%s() needs %s, which %s does not have",
                            is_users ? FR_CL_TEXT(e, "%s:%u: ", span.source->file, span.line) : "",
                            e->made->name, need, e->device->name);
}

/* Statements */

/* A phi has a second variable, so that the phis of a block change all at once. */
static const char *go_to(FrClEmitter *e, FrBlockId from, FrBlockId to)
{
    FrText text = {0};
    uint32_t index = fr_pred_index(e->fn, to, from);
    FR_EACH (ref, fr_block(e->fn, to)->insts) {
        const FrInst *phi = fr_inst(e->fn, *ref);
        if (phi->op == FR_OP_PHI)
            fr_append(e->scratch, &text, "next%u = %s; ", *ref, fr_cl_value(e, phi->args[index]));
    }
    fr_append(e->scratch, &text, "%s", fr_cl_goto(e, from, to));
    return text.at;
}

static void emit_jump(FrClEmitter *e)
{
    FrBlockId id = e->inst->block;
    const FrBlock *block = fr_block(e->fn, id);
    if (e->inst->op == FR_OP_BRANCH)
        FR_CL_LINE(e, "if (%s) { %s }", fr_cl_operand(e, 0), go_to(e, id, block->succs[0]));
    FR_CL_LINE(e, "%s", go_to(e, id, block->succs[block->nsuccs - 1]));
}

static void emit_check(FrClEmitter *e)
{
    const FrInst *check = e->inst;
    FrOpenClKernel *made = e->made;
    FR_PUSH(e->lasting, made->sites, check->imm.fault);
    if (made->sites.record_slots < check->nargs)
        made->sites.record_slots = check->nargs;
    FR_CL_LINE(e, "if (!%s) {", fr_cl_operand(e, 0));
    FR_CL_LINE(e, "if (atomic_cmpxchg((volatile __global uint *)record, 0u, %uu) == 0u) {",
               made->sites.n);
    for (uint32_t i = 1; i < check->nargs; i++) {
        size_t slot = 1 + check->imm.fault->arguments->record_slots[i - 1];
        fr_cl_store(e, FR_GLOBAL, FR_CL_TEXT(e, "(record + %zu)", slot * sizeof(FrSlot)),
                    check->args[i], 0);
    }
    FR_CL_LINE(e, "} %s }", fr_cl_exit(e));
}

static const char *coordinate(FrClEmitter *e)
{
    static const char *const functions[] = {"get_local_id", "get_group_id", "get_local_size",
                                            "get_num_groups"};
    int64_t which = e->inst->imm.i;
    if (which <= FR_GRID_SIZE_Z)
        return FR_CL_TEXT(e, "(int)%s(%d)", functions[which / 3], (int)(which % 3));
    if (which == FR_LANE)
        fr_cl_refuse(e, "warps");
    return "dynamic_bytes";
}

static const char *need_of(FrOp op)
{
    switch (op) {
    case FR_OP_WARP:
        return "warps";
    case FR_OP_PRINT:
        return "printing";
    case FR_OP_CALL:
        return "recursion";
    default:
        return fr_op_info[op].text;
    }
}

/* The pragma reaches no further than one statement, so that has to hold the product too. */
static bool emit_contraction(FrClEmitter *e, FrRef ref)
{
    const FrInst *sum = e->inst;
    if (!(sum->flags & FR_CONTRACT) || sum->type->kind != FR_FLOAT)
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        const FrInst *product = fr_inst(e->fn, sum->args[i]);
        if (product->op != FR_OP_MUL || !(product->flags & FR_CONTRACT))
            continue;
        const char *terms[] = {fr_cl_operand(e, 0), fr_cl_operand(e, 1)};
        terms[i] = FR_CL_TEXT(e, "%s * %s", fr_cl_value(e, product->args[0]),
                              fr_cl_value(e, product->args[1]));
        FR_CL_LINE(e, "{\n#pragma OPENCL FP_CONTRACT ON\n    v%u = %s %c %s; }", ref, terms[0],
                   sum->op == FR_OP_ADD ? '+' : '-', terms[1]);
        return true;
    }
    return false;
}

static void emit_assignment(FrClEmitter *e, FrRef ref)
{
    FrOp op = e->inst->op;
    if ((op == FR_OP_ADD || op == FR_OP_SUB) && emit_contraction(e, ref))
        return;
    const char *value = op == FR_OP_PHI          ? FR_CL_TEXT(e, "next%u", ref)
                        : op == FR_OP_COORDINATE ? coordinate(e)
                        : op == FR_OP_LOAD       ? fr_cl_load(e)
                                                 : fr_cl_arithmetic(e);
    if (value)
        FR_CL_LINE(e, "v%u = %s;", ref, value);
    else
        fr_cl_refuse(e, need_of(op));
}

static void emit_inst(FrClEmitter *e, FrRef ref)
{
    const FrInst *inst = e->inst = fr_inst(e->fn, ref);
    switch (inst->op) {
    case FR_OP_JUMP:
    case FR_OP_BRANCH:
        emit_jump(e);
        break;
    case FR_OP_RETURN:
    case FR_OP_UNREACHABLE:
        FR_CL_LINE(e, "%s", fr_cl_exit(e));
        break;
    case FR_OP_CHECK:
        emit_check(e);
        break;
    case FR_OP_STORE:
        fr_cl_store(e, e->spaces[inst->args[1]], fr_cl_operand(e, 1), inst->args[2], inst->flags);
        break;
    case FR_OP_ATOMIC:
        fr_cl_atomic(e, ref);
        break;
    case FR_OP_BARRIER:
        fr_cl_barrier(e, ref);
        break;
    case FR_OP_FENCE:
        if (inst->imm.i != FR_SCOPE_BLOCK)
            fr_cl_refuse(e, "a fence between groups");
        FR_CL_LINE(e, "%s", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
        break;
    default:
        emit_assignment(e, ref);
    }
    /* So that a type the device lacks is refused at its first line. */
    if (inst->type != fr_void)
        fr_cl_type_of(e, ref);
}

/* Declarations */

static void declare_params(FrClEmitter *e, FrText *text)
{
    fr_append(e->scratch, text,
              "__kernel void " FR_OPENCL_ENTRY "(__global char *constants, __global char *record,\n"
              "    __local ulong2 *group_memory, int dynamic_bytes");
    for (uint32_t slot = 0; slot < e->fn->params.n; slot++) {
        FrRef ref = e->fn->params.at[slot];
        const FrType *type = fr_type_of(e->fn, ref);
        if (!e->is_used[ref])
            continue;
        FrOpenClParam param = {slot, type == fr_pointer ? 0 : (uint32_t)fr_size_of(type)};
        FR_PUSH(e->lasting, e->made->params, param);
        if (type == fr_pointer)
            fr_append(e->scratch, text, ",\n    __global char *buffer%u, long offset%u", ref, ref);
        else
            fr_append(e->scratch, text, ",\n    %s v%u",
                      type == fr_bool ? "uchar" : fr_cl_type(e, type), ref);
    }
    fr_append(e->scratch, text, ")\n{\n");
}

/* Gives where the link's data goes among the constants. */
static int64_t place_constant(FrClEmitter *e, const FrLink *link, FrMap *places)
{
    FrMapValue *place = fr_map_slot(e->scratch, places, &link->address, sizeof link->address);
    if (!place->number) {
        place->number = (uint64_t)e->made->constant_bytes + 1;
        e->made->constant_bytes += aligned((int64_t)link->size);
    }
    return (int64_t)place->number - 1;
}

/* The declaration of a pointer that belongs to no block, or NULL. */
static const char *declare_origin(FrClEmitter *e, FrRef ref, FrMap *places)
{
    const FrInst *inst = fr_inst(e->fn, ref);
    switch (inst->op) {
    case FR_OP_PARAM:
        return FR_CL_TEXT(e, "__global char *v%u = buffer%u + offset%u", ref, ref, ref);
    case FR_OP_SYMBOL:
        return FR_CL_TEXT(e, "__global char *v%u = constants + %" PRId64, ref,
                          place_constant(e, inst->imm.link, places));
    case FR_OP_SHARED:
        return FR_CL_TEXT(e, "__local char *v%u = (__local char *)group_memory + %" PRId64, ref,
                          inst->imm.shared->size ? inst->imm.shared->offset
                                                 : e->made->static_local_bytes);
    case FR_OP_STACK:
        e->made->private_bytes += inst->imm.i * (int64_t)sizeof(FrSlot);
        return FR_CL_TEXT(e, "long slots%u[%" PRId64 "]; __private char *v%u = (char *)slots%u",
                          ref, inst->imm.i ? inst->imm.i : 1, ref, ref);
    default:
        return NULL;
    }
}

static void declare_origins(FrClEmitter *e, FrText *text)
{
    FrMap places = {0};
    for (FrRef ref = 1; ref < e->fn->insts.n; ref++) {
        bool is_pointer = e->is_used[ref] && fr_type_of(e->fn, ref) == fr_pointer;
        const char *declaration = is_pointer ? declare_origin(e, ref, &places) : NULL;
        if (declaration)
            fr_append(e->scratch, text, "    %s;\n", declaration);
    }
    char *constants = fr_alloc(e->scratch, (size_t)e->made->constant_bytes);
    for (FrRef ref = 1; ref < e->fn->insts.n; ref++) {
        const FrInst *inst = fr_inst(e->fn, ref);
        if (e->is_used[ref] && inst->op == FR_OP_SYMBOL && inst->imm.link->size)
            memcpy(constants + place_constant(e, inst->imm.link, &places), inst->imm.link->address,
                   inst->imm.link->size);
    }
    e->made->constants = constants;
}

static void declare_variables(FrClEmitter *e, FrText *text)
{
    FR_EACH (id, e->cfg.order) {
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            const FrInst *inst = fr_inst(e->fn, *ref);
            if (inst->type == fr_void)
                continue;
            fr_append(e->scratch, text, "    %s v%u;\n", fr_cl_type_of(e, *ref), *ref);
            if (inst->op == FR_OP_PHI)
                fr_append(e->scratch, text, "    %s next%u;\n", fr_cl_type_of(e, *ref), *ref);
        }
    }
}

/* Memory is viewed as any type, which C allows only of these. */
static void append_preamble(FrClEmitter *e, FrText *text)
{
    static const char *const types[] = {"char", "uchar", "short", "ushort", "int",
                                        "uint", "long",  "ulong", "float",  "double"};
    if (e->uses_float64)
        fr_append(e->scratch, text, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    if (e->uses_atomics64)
        fr_append(e->scratch, text,
                  "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    fr_append(e->scratch, text, "#pragma OPENCL FP_CONTRACT OFF\n");
    for (size_t i = 0; i < FR_COUNT(types) - !e->uses_float64; i++)
        fr_append(e->scratch, text, "typedef %s __attribute__((may_alias)) any_%s;\n", types[i],
                  types[i]);
}

const char *fr_emit_opencl(const FrKernel *kernel, const FrDeviceFacts *device, FrArena *scratch,
                           FrOpenClKernel *made)
{
    const FrFunc *fn = kernel->unit->funcs.at[0];
    FrClEmitter e = {
        .fn = fn,
        .cfg = fr_analyse_cfg(fn, scratch),
        .device = device,
        .scratch = scratch,
        .lasting = kernel->unit->lasting,
        .made = made,
        .spaces = FR_NEW(scratch, FrClSpace, fn->insts.n),
        .is_used = FR_NEW(scratch, bool, fn->insts.n),
    };
    *made = (FrOpenClKernel){.name = fr_kernel_name(kernel),
                             .static_local_bytes = aligned(kernel->static_shared_bytes)};
    fr_cl_infer_spaces(&e);
    fr_cl_plan_barriers(&e);
    FR_EACH (id, e.cfg.order) {
        fr_append(scratch, &e.body, "b%u:\n", *id);
        FR_EACH (ref, fr_block(fn, *id)->insts)
            emit_inst(&e, *ref);
    }
    if (e.problem)
        return e.problem;
    FrText text = {0};
    append_preamble(&e, &text);
    declare_params(&e, &text);
    declare_origins(&e, &text);
    declare_variables(&e, &text);
    fr_cl_append_body(&e, &text);
    fr_append(scratch, &text, "}\n");
    made->source = text.at;
    return e.problem;
}
