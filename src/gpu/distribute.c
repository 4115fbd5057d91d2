/* Flattens a group-level map whose body has no branch. Each in-group operation becomes one over all
 * iterations at once, and the loads and checks between them become maps. What one leaves for the
 * next goes through memory, and what is pure is worked out again wherever it is used. */
#include "gpu/work.h"

typedef struct {
    const FrSite *s;
    const FrWork *map;
    const FrFunc *fn; /* its body */
    FrCells *cells;   /* by ref, for each iteration: a value, or an ALLOCATE's memory */
    FrRef *strides;   /* by ALLOCATE */
    FrOpenClosure scalars;
    bool has_scalars; /* that closure is open */
    FrRef *values;    /* by ref, in the open closure */
    FrRef index;
} Distributor;

static FrRef *lifted(const Distributor *d, const FrRef *refs, uint32_t count)
{
    FrRef *values = FR_NEW(d->s->scratch, FrRef, count);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = fr_lift(d->s->b, &d->map->body, refs[i], d->s->scratch);
        if (!values[i])
            return NULL;
    }
    return values;
}

/* Its space and its identity are the same in every iteration. */
static bool is_regular(const Distributor *d, const FrInst *inst)
{
    FrWork work = fr_work_of(inst);
    return lifted(d, inst->args, (uint32_t)(work.body.captures.at - inst->args));
}

static bool can_distribute(const Distributor *d, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (fr_inst(d->fn, inst->args[i])->op == FR_OP_STACK)
            return false;
    switch (inst->op) {
    case FR_OP_ALLOCATE:
        return lifted(d, inst->args, 1);
    case FR_OP_LOAD:
        return fr_is_real(inst->type);
    case FR_OP_PART:
    case FR_OP_CHECK:
    case FR_OP_KEEP:
    case FR_OP_RETURN:
        return true;
    default:
        return fr_is_work(inst) ? is_regular(d, inst) : fr_is_pure(inst);
    }
}

static FrRef value_of(Distributor *d, FrRef ref);

static FrRef *values_of(Distributor *d, const FrRef *refs, uint32_t count)
{
    FrRef *values = FR_NEW(d->s->scratch, FrRef, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = value_of(d, refs[i]);
    return values;
}

static FrRef copy_of(Distributor *d, FrInst inst)
{
    FrRef base = inst.op == FR_OP_OFFSET ? inst.args[0] : 0;
    inst.args = values_of(d, inst.args, inst.nargs);
    if (d->strides[base])
        inst.args[0] = fr_part_of_memory(d->s->b, d->cells[base].data, d->index, d->strides[base]);
    return fr_emit(d->s->b, inst);
}

static FrRef work_out(Distributor *d, FrRef ref)
{
    const FrInst *inst = fr_inst(d->fn, ref);
    if (inst->op == FR_OP_PARAM && inst->imm.i == 0)
        return d->index;
    if (inst->op == FR_OP_PARAM || inst->op == FR_OP_CONST)
        return *lifted(d, &ref, 1);
    if (inst->op == FR_OP_ALLOCATE)
        return d->cells[ref].owner;
    if (inst->op == FR_OP_PART)
        return fr_read_cell(d->s, FR_OP_LOAD, &d->cells[inst->args[0]], d->index)[inst->imm.i];
    return inst->op == FR_OP_LOAD ? *fr_read_cell(d->s, FR_OP_LOAD, &d->cells[ref], d->index)
                                  : copy_of(d, *inst);
}

static FrRef value_of(Distributor *d, FrRef ref)
{
    if (!d->values[ref])
        d->values[ref] = work_out(d, ref);
    return d->values[ref];
}

/* Its first index is the iteration. */
static FrOpenClosure open_closure(Distributor *d, uint32_t nindices, const FrType *item)
{
    FrOpenClosure open = fr_open_closure(d->s->b, 1 + nindices, item);
    d->values = FR_NEW(d->s->scratch, FrRef, d->fn->insts.n);
    d->index = open.params.at[0];
    return open;
}

static const char *next_name(const Distributor *d)
{
    return fr_format(d->s->offload->unit->lasting, "%s.%s", d->map->name,
                     fr_name_operation(d->s, "step"));
}

static void end_scalars(Distributor *d)
{
    if (d->has_scalars)
        fr_launch_work(d->s, fr_cut_map(d->s, &d->scalars, next_name(d), d->map->extents),
                       FR_LEVEL_THREAD, NULL);
    d->has_scalars = false;
}

static void add_scalar(Distributor *d, FrRef ref)
{
    FrBuilder *b = d->s->b;
    const FrInst *inst = fr_inst(d->fn, ref);
    if (!d->has_scalars)
        d->scalars = open_closure(d, 0, fr_none);
    d->has_scalars = true;
    d->values[ref] = copy_of(d, *inst);
    if (inst->op != FR_OP_LOAD)
        return;
    FrBlockId inside = b->block;
    b->block = d->scalars.outside;
    d->cells[ref] = fr_allocate_cells(d->s, inst->type, d->map->extents[0], 0);
    b->block = inside;
    fr_write_cell(d->s, &d->cells[ref], d->index, &d->values[ref]);
}

static FrClosure for_every_iteration(Distributor *d, FrClosure closure, uint32_t nindices,
                                     const FrType *item, const FrType *result)
{
    FrOpenClosure open = open_closure(d, nindices, item);
    closure.captures.at = values_of(d, closure.captures.at, closure.captures.n);
    FrBodyArguments arguments = {open.params.at + 1, nindices + item->nparts, NULL};
    const FrRef *parts = fr_run_closure(d->s->b, &closure, arguments, result, d->s->scratch);
    return fr_cut_closure(&open, closure.fn->name, parts, result->nparts, d->s->scratch);
}

static FrClosure store_for_later(Distributor *d, FrRef ref, const FrType *item)
{
    d->cells[ref] = fr_allocate_cells(d->s, item, d->map->extents[0], 0);
    FrOpenClosure open = open_closure(d, 0, item);
    fr_write_cell(d->s, &d->cells[ref], d->index, open.params.at + 1);
    return fr_cut_closure(&open, "result", NULL, 0, d->s->scratch);
}

static void distribute_work(Distributor *d, FrRef ref)
{
    FrWork inner = fr_work_of(fr_inst(d->fn, ref)), work = inner;
    work.name = next_name(d);
    work.mode = FR_VIRTUALISED;
    work.extents = FR_NEW(d->s->scratch, FrRef, ++work.rank);
    for (uint32_t axis = 0; axis < work.rank; axis++)
        work.extents[axis] = axis ? *lifted(d, &inner.extents[axis - 1], 1) : d->map->extents[0];
    work.identity = lifted(d, inner.identity, work.item->nparts);
    bool scans = work.op == FR_OP_SEG_SCAN;
    work.initial = lifted(d, inner.initial, scans ? work.item->nparts : 0);
    work.body = for_every_iteration(d, inner.body, inner.rank, fr_none, work.item);
    if (inner.store.fn)
        work.store = for_every_iteration(d, inner.store, inner.rank - (scans ? 0 : inner.ninner),
                                         work.item, fr_none);
    else if (work.combine)
        work.store = store_for_later(d, ref, work.item);
    fr_launch_work(d->s, work, FR_LEVEL_THREAD, NULL);
}

static void distribute_inst(Distributor *d, FrRef ref)
{
    const FrInst *inst = fr_inst(d->fn, ref);
    d->s->b->span = inst->span.source ? inst->span : d->s->b->span;
    if (inst->op == FR_OP_LOAD || inst->op == FR_OP_CHECK) {
        add_scalar(d, ref);
    } else if (inst->op == FR_OP_ALLOCATE) {
        end_scalars(d);
        d->cells[ref] = fr_allocate_parts(d->s, *lifted(d, inst->args, 1), inst->imm.i,
                                          d->map->extents[0], &d->strides[ref]);
    } else if (fr_is_work(inst)) {
        end_scalars(d);
        distribute_work(d, ref);
    }
}

bool fr_distribute(const FrSite *s, const FrWork *map)
{
    const FrFunc *fn = map->body.fn;
    Distributor d = {s, map, fn, FR_NEW(s->scratch, FrCells, fn->insts.n),
                     .strides = FR_NEW(s->scratch, FrRef, fn->insts.n)};
    FR_EACH (ref, fr_block(fn, 0)->insts)
        if (!can_distribute(&d, fr_inst(fn, *ref)))
            return false;
    FrSpan span = s->b->span;
    FR_EACH (ref, fr_block(fn, 0)->insts)
        distribute_inst(&d, *ref);
    end_scalars(&d);
    s->b->span = span;
    return true;
}
