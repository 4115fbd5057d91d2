#include "gpu/results.h"

#include "gpu/uploads.h"
#include "opt/streams.h"
#include "opt/uses.h"

/* Finding */

enum { FROM_HOST = 1, FROM_DEVICE = 2 };

typedef struct {
    const FrMemories *m;
    const FrArgumentPart *arguments;
    uint8_t *origins; /* by ref */
    bool has_changed;
    FrRef *stores; /* by slot of the result */
    FrResults found;
} Finder;

static void add_origins(Finder *f, uint8_t *known, uint8_t more)
{
    f->has_changed |= (more & ~*known) != 0;
    *known |= more;
}

static void fill_from(Finder *f, FrRef pointer, uint8_t origins)
{
    FrMemory *memory = fr_memory_of(f->m, pointer);
    if (memory)
        add_origins(f, &memory->origins, origins);
}

static uint8_t origins_of(const Finder *f, const FrInst *inst)
{
    const FrFunc *fn = f->m->fn;
    if (inst->op == FR_OP_LOAD && fr_base_of(fn, inst->args[1]) == fn->params.at[0]) {
        const FrArgumentPart *part = &f->arguments[fr_slot_at(fn, inst->args[1])];
        return part->is_on_device ? FROM_DEVICE : part->holds_items ? FROM_HOST : 0;
    }
    uint8_t origins = 0;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrMemory *memory = fr_memory_of(f->m, inst->args[i]);
        origins |= f->origins[inst->args[i]] | (memory ? memory->origins : 0);
    }
    return origins;
}

/* An array comes from whatever gave it its size or its items. */
static void follow(Finder *f, FrRef ref)
{
    const FrInst *inst = fr_inst(f->m->fn, ref);
    uint8_t origins = origins_of(f, inst);
    add_origins(f, &f->origins[ref], origins);
    fill_from(f, ref, origins);
    FrRefs outputs = fr_is_sink(inst) ? fr_sink_outputs(f->m->fn, inst) : (FrRefs){0};
    FR_EACH (view, outputs)
        fill_from(f, fr_view(f->m->fn, *view).data, origins);
    for (uint32_t i = 0; i < inst->nargs && (fr_op_info[inst->op].effects & FR_WRITES); i++)
        fill_from(f, inst->args[i], origins);
}

static bool is_result_store(const FrFunc *fn, const FrInst *inst)
{
    return inst->op == FR_OP_STORE && fr_base_of(fn, inst->args[1]) == fn->params.at[1];
}

static void consider(Finder *f, const FrType *array, FrResult result)
{
    const FrMemory *memory = result.memory;
    if (memory && !memory->is_on_device && !memory->is_fixed_on_host &&
        memory->origins != FROM_HOST && array->item->kind != FR_RECORD)
        FR_PUSH(f->m->scratch, f->found, result);
}

static FrMemory *items_of(const FrMemory *list)
{
    const FrMemory *records = list ? fr_contents_of(list) : NULL;
    return records ? fr_contents_of(records) : NULL;
}

static void find_arrays(Finder *f, const FrType *type, const FrRef *stores)
{
    if (type->nowners == 0 || !*stores)
        return;
    FrMemory *memory = fr_memory_of(f->m, fr_inst(f->m->fn, *stores)->args[2]);
    if (type->kind == FR_ARRAY)
        consider(f, type, (FrResult){memory, stores[0], stores[1]});
    else if (type->kind == FR_LIST && !type->is_shared && type->item->kind == FR_ARRAY)
        consider(f, type->item, (FrResult){.memory = items_of(memory)});
    else if (type->kind == FR_OPTIONAL)
        find_arrays(f, type->item, stores + 1);
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++) {
        find_arrays(f, type->items[i], stores);
        stores += type->items[i]->nparts;
    }
}

FrResults fr_find_stray_results(const FrMemories *memories, const FrCfg *cfg,
                                FrSignatureParts signature)
{
    const FrFunc *fn = memories->fn;
    Finder f = {memories, signature.arguments, FR_NEW(memories->scratch, uint8_t, fn->insts.n),
                true, .stores = FR_NEW(memories->scratch, FrRef, signature.result->nparts)};
    while (f.has_changed) {
        f.has_changed = false;
        FR_EACH (id, cfg->order) {
            FR_EACH (ref, fr_block(fn, *id)->insts) {
                const FrInst *inst = fr_inst(fn, *ref);
                if (is_result_store(fn, inst))
                    f.stores[fr_slot_at(fn, inst->args[1])] = *ref;
                else
                    follow(&f, *ref);
            }
        }
    }
    find_arrays(&f, signature.result, f.stores);
    return f.found;
}

/* Copying */

typedef struct {
    FrFunc *fn;
    FrRef *sizes; /* by owner */
    bool is_unknown;
} Measurer;

static FrRef size_in_bytes(Measurer *m, FrRef owner)
{
    FrFunc *fn = m->fn;
    const FrInst *inst = fr_inst(fn, owner);
    FrRef *size = &m->sizes[owner];
    if (*size)
        return *size;
    FrInst made = {.op = inst->op, .type = fr_int64, .span = inst->span};
    switch (inst->op) {
    case FR_OP_ALLOCATE:
        made = (FrInst){.op = FR_OP_MUL,
                        .type = fr_int64,
                        FR_ARGS(inst->args[0], fr_int(fn, fr_int64, inst->imm.i))};
        return *size = fr_insert_before(fn, owner, made);
    case FR_OP_PHI:
    case FR_OP_SELECT:
        made.args = inst->args;
        made.nargs = inst->nargs;
        *size = fr_insert_before(fn, owner, made);
        for (uint32_t i = inst->op == FR_OP_SELECT; i < inst->nargs; i++)
            fr_inst(fn, *size)->args[i] = size_in_bytes(m, inst->args[i]);
        return *size;
    default:
        m->is_unknown |= inst->op != FR_OP_CONST;
        return fr_zero(fn, fr_int64);
    }
}

/* The function ends by retaining and storing its result. Nothing may fail after that begins. */
static uint32_t start_of_return(const FrFunc *fn, const FrRefs *insts)
{
    uint32_t start = insts->n - 1;
    for (uint32_t at = start; at-- > 0;) {
        const FrInst *inst = fr_inst(fn, insts->at[at]);
        if (inst->op == FR_OP_RETAIN)
            start = at;
        else if (!is_result_store(fn, inst) && fr_base_of(fn, insts->at[at]) != fn->params.at[1])
            break;
    }
    return start;
}

static void return_copy(FrOffload *offload, FrFunc *fn, FrResult result, FrRef *copies,
                        FrArena *scratch)
{
    FrRef *owner = &fr_inst(fn, result.owner)->args[2], *data = &fr_inst(fn, result.data)->args[2];
    Measurer measurer = {fn, .sizes = FR_NEW(scratch, FrRef, fn->insts.n)};
    FrRef size = size_in_bytes(&measurer, *owner), original = *owner;
    if (measurer.is_unknown)
        return;
    FrBuilder b = {fn, fr_inst(fn, result.owner)->block, fr_inst(fn, original)->span, 0};
    b.span = b.span.source ? b.span : fr_inst(fn, result.owner)->span;
    FrRefs *insts = &fr_block(fn, b.block)->insts;
    uint32_t start = start_of_return(fn, insts);
    FrRefs ending = {.n = insts->n - start};
    ending.at = fr_copy(scratch, insts->at + start, ending.n * sizeof(FrRef));
    insts->n = start;

    if (!copies[original])
        copies[original] = fr_upload(offload, &b, original, (FrExtent){size, 1, FR_DATA_OFFSET});
    FrRef offset = fr_binary(&b, FR_OP_SUB, fr_convert(&b, *data, fr_int64),
                             fr_convert(&b, original, fr_int64));
    *owner = copies[original];
    *data = fr_offset(&b, *owner, offset, fr_i64(&b, 1));
    bool is_retained = false;
    FR_EACH (ref, ending) {
        const FrInst *inst = fr_inst(fn, *ref);
        if (!is_retained && inst->op == FR_OP_RETAIN && inst->args[0] == original) {
            inst->args[0] = *owner;
            is_retained = true;
        }
        fr_append_inst(fn, b.block, *ref);
    }
}

void fr_upload_results(FrOffload *offload, FrFunc *fn, const FrResults *results, FrArena *scratch)
{
    FrRef *copies = FR_NEW(scratch, FrRef, fn->insts.n);
    FR_EACH (result, *results)
        if (result->owner && !result->memory->is_on_device)
            return_copy(offload, fn, *result, copies, scratch);
}
