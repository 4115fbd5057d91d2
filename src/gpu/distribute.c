/* Flattens a group-level map whose body has no loop. Each in-group operation becomes one over all
 * iterations at once, and the scalar code between them becomes maps. What one leaves for the next
 * goes through memory, and what is pure is worked out again wherever it is used.
 *
 * Blocks are taken in order, and a flag for each iteration says whether it has come that way. A
 * space that differs between iterations is padded to the largest. */
#include "gpu/work.h"
#include "opt/rewrite.h"

typedef struct {
    const FrSite *s;
    const FrWork *map;
    const FrFunc *fn; /* its body */
    FrCells *cells;   /* by ref, for each iteration: a value, or an ALLOCATE's memory */
    FrRef *strides;   /* by ALLOCATE */
    FrCells *flags;   /* by block; none for one that every iteration reaches */
    FrBlockId block;
    FrRef *largest; /* by ref, in this block */
    FrOpenClosure scalars;
    bool has_scalars; /* that closure is open */
    FrBlockId skip;   /* while it has code of this block: where other iterations go on */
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

static bool has_one_identity(const Distributor *d, const FrInst *inst)
{
    FrWork work = fr_work_of(inst);
    return lifted(d, work.identity, (uint32_t)(work.body.captures.at - work.identity));
}

static bool can_distribute(const Distributor *d, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (fr_inst(d->fn, inst->args[i])->op == FR_OP_STACK)
            return false;
    switch (inst->op) {
    case FR_OP_LOAD:
        return fr_is_real(inst->type);
    case FR_OP_PHI:
    case FR_OP_ALLOCATE:
    case FR_OP_PART:
    case FR_OP_CHECK:
    case FR_OP_KEEP:
    case FR_OP_JUMP:
    case FR_OP_BRANCH:
    case FR_OP_RETURN:
    case FR_OP_UNREACHABLE:
        return true;
    default:
        return fr_is_work(inst) ? has_one_identity(d, inst) : fr_is_movable(inst);
    }
}

static bool can_flatten(const Distributor *d, const FrCfg *cfg)
{
    FR_EACH (id, cfg->order) {
        const FrBlock *block = fr_block(d->fn, *id);
        for (uint32_t i = 0; i < block->nsuccs; i++)
            if (cfg->position[block->succs[i]] <= cfg->position[*id])
                return false;
        FR_EACH (ref, block->insts)
            if (!can_distribute(d, fr_inst(d->fn, *ref)))
                return false;
    }
    return true;
}

/* Values */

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

/* Not every device can keep an address in memory, so the cell says which operand to work out. */
static FrRef chosen_address(Distributor *d, FrRef phi)
{
    FrBuilder *b = d->s->b;
    const FrInst *inst = fr_inst(d->fn, phi);
    FrRef edge = *fr_read_cell(d->s, FR_OP_LOAD, &d->cells[phi], d->index), *known = d->values;
    FrRef address = fr_zero(b->fn, inst->type);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrBlockId after = fr_begin_if(b, fr_binary_int(b, FR_OP_EQ, edge, i));
        d->values = fr_copy(d->s->scratch, known, d->fn->insts.n * sizeof *known);
        FrRef operand = value_of(d, inst->args[i]);
        fr_end_if(b, after);
        address = fr_merge(b, address, operand);
    }
    d->values = known;
    return address;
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
    if (inst->op == FR_OP_PHI && !fr_is_real(inst->type))
        return chosen_address(d, ref);
    if (inst->op == FR_OP_LOAD || inst->op == FR_OP_PHI)
        return *fr_read_cell(d->s, FR_OP_LOAD, &d->cells[ref], d->index);
    return copy_of(d, *inst);
}

static FrRef value_of(Distributor *d, FrRef ref)
{
    FrRef value = d->values[ref] ? d->values[ref] : work_out(d, ref);
    return d->values[ref] = value;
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

static FrRef is_here(const Distributor *d)
{
    const FrCells *flag = &d->flags[d->block];
    return flag->item ? *fr_read_cell(d->s, FR_OP_LOAD, flag, d->index)
                      : fr_int(d->s->b->fn, fr_bool, true);
}

/* Scalar code */

static void begin_scalars(Distributor *d)
{
    if (!d->has_scalars)
        d->scalars = open_closure(d, 0, fr_none);
    d->has_scalars = true;
    if (!d->skip)
        d->skip = fr_begin_if(d->s->b, is_here(d));
}

static void leave_block(Distributor *d)
{
    if (d->skip)
        fr_end_if(d->s->b, d->skip);
    d->skip = 0;
    d->values = FR_NEW(d->s->scratch, FrRef, d->fn->insts.n);
}

static void end_scalars(Distributor *d)
{
    leave_block(d);
    if (d->has_scalars)
        fr_launch_work(d->s, fr_cut_map(d->s, &d->scalars, next_name(d), d->map->extents),
                       FR_LEVEL_THREAD, NULL);
    d->has_scalars = false;
}

/* The host allocates the cells before the open closure runs. */
static void keep_value(Distributor *d, FrCells *cells, FrRef value)
{
    FrBuilder *b = d->s->b;
    if (!cells->item) {
        FrBlockId inside = b->block;
        b->block = d->scalars.outside;
        *cells = fr_allocate_cells(d->s, fr_type_of(b->fn, value), d->map->extents[0], 0);
        b->block = inside;
    }
    fr_write_cell(d->s, cells, d->index, &value);
}

static void add_scalar(Distributor *d, FrRef ref)
{
    const FrInst *inst = fr_inst(d->fn, ref);
    begin_scalars(d);
    d->values[ref] = copy_of(d, *inst);
    if (inst->op == FR_OP_LOAD)
        keep_value(d, &d->cells[ref], d->values[ref]);
}

/* What a group would leave to one of its threads. */
static void add_single(Distributor *d, FrClosure body)
{
    begin_scalars(d);
    body.captures.at = values_of(d, body.captures.at, body.captures.n);
    fr_run_closure(d->s->b, &body, (FrBodyArguments){0}, fr_none, d->s->scratch);
}

static void take_edge(Distributor *d, const FrInst *last, uint32_t which)
{
    FrBuilder *b = d->s->b;
    FrBlockId to = fr_block(d->fn, d->block)->succs[which];
    const FrRef *phis = fr_block(d->fn, to)->insts.at;
    uint32_t nphis = fr_count_phis(d->fn, to), pred = fr_pred_index(d->fn, to, d->block);
    if (!nphis && !d->flags[to].item)
        return;
    begin_scalars(d);
    FrRef always = fr_int(b->fn, fr_bool, true), *inputs = FR_NEW(d->s->scratch, FrRef, nphis);
    FrRef condition = last->op == FR_OP_BRANCH ? value_of(d, last->args[0]) : always;
    for (uint32_t i = 0; i < nphis; i++) {
        const FrInst *phi = fr_inst(d->fn, phis[i]);
        inputs[i] = fr_is_real(phi->type) ? value_of(d, phi->args[pred]) : fr_i64(b, pred);
    }
    FrBlockId after = fr_begin_if(b, which ? fr_not(b, condition) : condition);
    for (uint32_t i = 0; i < nphis; i++)
        keep_value(d, &d->cells[phis[i]], inputs[i]);
    if (d->flags[to].item)
        fr_write_cell(d->s, &d->flags[to], d->index, &always);
    fr_end_if(b, after);
}

/* Spaces */

/* A kernel finds the most that a count is in the iterations that come here. */
static FrRef measure(Distributor *d, FrRef count)
{
    const FrSite *s = d->s;
    FrRef zero = fr_i64(s->b, 0);
    FrWork work = {.name = next_name(d), .rank = 1, .ninner = 1, .extents = d->map->extents};
    work.item = fr_int64;
    work.identity = &zero;
    FrOpenClosure open = fr_open_closure(s->b, 2, fr_none);
    FrRef larger = fr_binary(s->b, FR_OP_MAX, open.params.at[0], open.params.at[1]);
    work.combine = fr_cut_closure(&open, "larger", &larger, 1, s->scratch).fn;

    open = open_closure(d, 0, fr_none);
    FrBlockId after = fr_begin_if(s->b, is_here(d));
    FrRef value = value_of(d, count);
    fr_end_if(s->b, after);
    work.body =
        fr_cut_closure(&open, "count", &(FrRef){fr_merge(s->b, zero, value)}, 1, s->scratch);
    FrCells result = fr_store_in_cell(s, &work);
    fr_launch_work(s, work, FR_LEVEL_THREAD, NULL);
    return *fr_read_cell(s, FR_OP_FETCH, &result, zero);
}

/* Or 0. A count behind a branch may be absurd when nothing goes that way, but no array's is. */
static FrRef common_count(const Distributor *d, FrRef count)
{
    const FrInst *inst = fr_inst(d->fn, count);
    bool is_sane = !d->flags[d->block].item || inst->op == FR_OP_CONST || (inst->flags & FR_EXTENT);
    return is_sane ? fr_lift(d->s->b, &d->map->body, count, d->s->scratch) : 0;
}

static FrRef largest(Distributor *d, FrRef count)
{
    FrRef *known = &d->largest[count];
    *known = *known ? *known : common_count(d, count);
    return *known = *known ? *known : measure(d, count);
}

static FrRef is_inside(Distributor *d, const FrWork *inner, const FrRef *indices, uint32_t rank)
{
    FrBuilder *b = d->s->b;
    FrRef inside = fr_int(b->fn, fr_bool, true);
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (common_count(d, inner->extents[axis]))
            continue;
        FrRef fits = fr_binary(b, FR_OP_LT, indices[axis], value_of(d, inner->extents[axis]));
        inside = fr_binary(b, FR_OP_AND, inside, fits);
    }
    return inside;
}

static void end_guard(const Distributor *d, FrBlockId after, const FrWork *inner, FrRef *item)
{
    fr_end_if(d->s->b, after);
    for (uint32_t i = 0; item && i < inner->item->nparts; i++)
        item[i] = fr_merge(d->s->b, *lifted(d, &inner->identity[i], 1), item[i]);
}

/* Points that an iteration lacks give the identity, and store nothing. */
static FrClosure for_every_iteration(Distributor *d, const FrWork *inner, bool is_store)
{
    FrBuilder *b = d->s->b;
    FrClosure closure = is_store ? inner->store : inner->body;
    const FrType *item = is_store ? inner->item : fr_none,
                 *result = is_store ? fr_none : inner->item;
    uint32_t rank = inner->rank - (is_store && inner->op != FR_OP_SEG_SCAN ? inner->ninner : 0);
    FrOpenClosure open = open_closure(d, rank, item);
    FrBlockId elsewhere = fr_begin_if(b, is_here(d));
    FrBlockId outside = fr_begin_if(b, is_inside(d, inner, open.params.at + 1, rank));
    closure.captures.at = values_of(d, closure.captures.at, closure.captures.n);
    FrBodyArguments arguments = {open.params.at + 1, rank + item->nparts, NULL};
    FrRef *parts = fr_run_closure(b, &closure, arguments, result, d->s->scratch);
    end_guard(d, outside, inner, is_store ? NULL : parts);
    end_guard(d, elsewhere, inner, is_store ? NULL : parts);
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
    if (inner.op == FR_OP_SEG_MAP && inner.rank == 0) {
        add_single(d, inner.body);
        return;
    }
    end_scalars(d);
    work.mode = FR_VIRTUALISED;
    work.extents = FR_NEW(d->s->scratch, FrRef, ++work.rank);
    for (uint32_t axis = 0; axis < work.rank; axis++)
        work.extents[axis] = axis ? largest(d, inner.extents[axis - 1]) : d->map->extents[0];
    work.name = next_name(d);
    work.identity = lifted(d, inner.identity, work.item->nparts);
    work.initial = lifted(d, inner.initial, work.op == FR_OP_SEG_SCAN ? work.item->nparts : 0);
    work.body = for_every_iteration(d, &inner, false);
    if (inner.store.fn)
        work.store = for_every_iteration(d, &inner, true);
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
        d->cells[ref] = fr_allocate_parts(d->s, largest(d, inst->args[0]), inst->imm.i,
                                          d->map->extents[0], &d->strides[ref]);
    } else if (fr_is_work(inst)) {
        distribute_work(d, ref);
    } else if (fr_op_info[inst->op].effects & FR_JUMPS) {
        for (uint32_t which = 0; which < fr_block(d->fn, d->block)->nsuccs; which++)
            take_edge(d, inst, which);
        leave_block(d);
    }
}

/* An iteration misses a block only by jumping over it, or by ending before it. */
static void allocate_flags(Distributor *d, const FrCfg *cfg)
{
    uint32_t reach = 0;
    FR_EACH (id, cfg->order) {
        const FrBlock *block = fr_block(d->fn, *id);
        if (reach > cfg->position[*id])
            d->flags[*id] = fr_allocate_cells(d->s, fr_bool, d->map->extents[0], FR_ZEROED);
        for (uint32_t i = 0; i < block->nsuccs; i++)
            reach = cfg->position[block->succs[i]] > reach ? cfg->position[block->succs[i]] : reach;
        reach = fr_terminator(d->fn, *id)->op == FR_OP_RETURN ? UINT32_MAX : reach;
    }
}

bool fr_distribute(const FrSite *s, const FrWork *map)
{
    const FrFunc *fn = map->body.fn;
    FrCfg cfg = fr_analyse_cfg(fn, s->scratch);
    Distributor d = {s,
                     map,
                     fn,
                     FR_NEW(s->scratch, FrCells, fn->insts.n),
                     .strides = FR_NEW(s->scratch, FrRef, fn->insts.n),
                     .flags = FR_NEW(s->scratch, FrCells, fn->blocks.n)};
    if (!can_flatten(&d, &cfg))
        return false;
    FrSpan span = s->b->span;
    allocate_flags(&d, &cfg);
    FR_EACH (id, cfg.order) {
        d.block = *id;
        d.largest = FR_NEW(s->scratch, FrRef, fn->insts.n);
        FR_EACH (ref, fr_block(fn, *id)->insts)
            distribute_inst(&d, *ref);
    }
    end_scalars(&d);
    s->b->span = span;
    return true;
}
