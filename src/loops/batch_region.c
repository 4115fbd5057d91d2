/* Finds the region of a loop, and what else each lane needs. Lanes run ahead of the loop, so it may
 * have no way out but its test, and no check that later iterations could rely on. */
#include "loops/batch.h"

#include "loops/dependence.h"
#include "runtime/abi.h"

enum { MOST_LOOP_INSTRUCTIONS = 600, MOST_STEP = 1 << 20 };

bool fr_is_outside_loop(const FrBatch *batch, FrRef ref)
{
    return !fr_is_made_in(batch->fn, batch->loop, ref);
}

bool fr_is_in_region(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    if (inst->block == FR_NO_BLOCK || !batch->all->places[inst->block])
        return false;
    if (inst->block == batch->end)
        return batch->all->aliases.time[ref] <
               batch->all->aliases.time[fr_block(batch->fn, batch->end)->insts.at[batch->end_size]];
    return inst->block != batch->blocks.at[0];
}

int64_t fr_step_of(const FrFunc *fn, const FrLoopNode *loop, FrRef phi)
{
    const FrInst *inst = fr_inst(fn, phi);
    if (inst->block != loop->header || inst->type != fr_int64)
        return 0;
    int64_t step = 0;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        if (!fr_is_in_loop(loop, fr_block(fn, loop->header)->preds.at[i]))
            continue;
        const FrInst *next = fr_inst(fn, inst->args[i]);
        int64_t own = 0;
        if ((next->op != FR_OP_ADD && next->op != FR_OP_SUB) || next->args[0] != phi ||
            !fr_is_int(fn, next->args[1], &own) || own > MOST_STEP || own < -MOST_STEP)
            return 0;
        own = next->op == FR_OP_ADD ? own : -own;
        if (own == 0 || (step && own != step))
            return 0;
        step = own;
    }
    return step;
}

static bool only_reads(const FrInst *inst)
{
    if (inst->op == FR_OP_LOAD)
        return !(inst->flags & FR_OWNED);
    return inst->op == FR_OP_PHI || inst->op == FR_OP_CHECK || inst->op == FR_OP_KEEP ||
           inst->op == FR_OP_JUMP || inst->op == FR_OP_BRANCH || fr_is_pure(inst);
}

static const FrBlockIds *loop_blocks(const FrBatch *batch)
{
    return &batch->all->blocks_of[batch->loop->index];
}

static bool dominates(const FrBatch *batch, FrBlockId a, FrBlockId b)
{
    return fr_dominates(&batch->all->cfg, a, b);
}

/* A `raise` or an `assert` may be how the loop ends, as at a marker in an array's last item. That
 * includes one whose own test never changes, unless every iteration reaches it. */
static bool may_end_loop(const FrBatch *batch, const FrInst *inst)
{
    if (inst->op != FR_OP_CHECK || !inst->imm.fault->exception_class)
        return false;
    FrBlockId last = fr_above_latches(batch->fn, &batch->all->cfg, batch->loop);
    return !fr_can_hoist(batch->fn, batch->loop, inst->args[0]) ||
           !dominates(batch, inst->block, last);
}

/* Also lists the stores. */
static bool is_plain_loop(FrBatch *batch)
{
    uint32_t size = 0;
    FR_EACH (id, *loop_blocks(batch)) {
        const FrRefs *insts = &fr_block(batch->fn, *id)->insts;
        size += insts->n;
        if (size > MOST_LOOP_INSTRUCTIONS ||
            (*id != batch->loop->header && fr_may_leave(batch->fn, batch->loop, *id)))
            return false;
        FR_EACH (ref, *insts) {
            const FrInst *inst = fr_inst(batch->fn, *ref);
            if (inst->op == FR_OP_STORE)
                FR_PUSH(batch->all->scratch, batch->stores, *ref);
            else if (!only_reads(inst) || may_end_loop(batch, inst))
                return false;
        }
    }
    return true;
}

/* The nearest block above this one that is in no inner loop. */
static FrBlockId spine_above(const FrBatch *batch, FrBlockId id)
{
    do
        id = batch->all->cfg.idom[id];
    while (batch->all->tree.innermost[id] != batch->loop);
    return id;
}

static bool is_between(const FrBatch *batch, FrBlockId start, FrBlockId end, FrBlockId id)
{
    return dominates(batch, start, id) && !dominates(batch, end, id);
}

static bool has_loop_between(const FrBatch *batch, FrBlockId start, FrBlockId end)
{
    FR_EACH (id, *loop_blocks(batch))
        if (batch->all->tree.innermost[*id] != batch->loop && is_between(batch, start, end, *id))
            return true;
    return false;
}

static bool list_blocks(FrBatch *batch, FrBlockId start)
{
    FR_EACH (id, *loop_blocks(batch)) {
        if (!is_between(batch, start, batch->end, *id))
            continue;
        if (batch->blocks.n == FR_MOST_REGION_BLOCKS)
            return false;
        FR_PUSH(batch->all->scratch, batch->blocks, *id);
        batch->all->places[*id] = (uint8_t)batch->blocks.n;
        FR_EACH (ref, fr_block(batch->fn, *id)->insts)
            if (*id != start && !only_reads(fr_inst(batch->fn, *ref)))
                return false;
    }
    batch->all->places[batch->end] = (uint8_t)(batch->blocks.n + 1);
    return true;
}

/* Does every iteration run it before the region? */
static bool leads_region(const FrBatch *batch, const FrInst *inst)
{
    return batch->all->tree.innermost[inst->block] == batch->loop &&
           dominates(batch, inst->block, batch->blocks.at[0]);
}

static bool is_address_arithmetic(const FrInst *inst)
{
    return inst->op == FR_OP_OFFSET || inst->op == FR_OP_WRAP_INDEX || inst->op == FR_OP_ADD ||
           inst->op == FR_OP_SUB || inst->op == FR_OP_MUL;
}

int64_t fr_strip_offset(const FrFunc *fn, FrRef *address)
{
    int64_t total = 0, index = 0, stride = 0;
    for (const FrInst *inst = fr_inst(fn, *address);
         inst->op == FR_OP_OFFSET && fr_is_int(fn, inst->args[1], &index) &&
         fr_is_int(fn, inst->args[2], &stride) && (uint64_t)index < MOST_STEP &&
         (uint64_t)stride < MOST_STEP;
         inst = fr_inst(fn, *address)) {
        total += index * stride;
        *address = inst->args[0];
    }
    return total;
}

/* An iteration may update a row of its own, or read one that the loop does not write. Any other use
 * of one array is likely a dependence. */
FrSeparation fr_separation(const FrBatch *batch, const FrInst *load, const FrInst *store)
{
    if ((load->imm.i == FR_IN_HEADER) != (store->imm.i == FR_IN_HEADER) ||
        !fr_may_alias(&batch->all->aliases, load->args[0], store->args[0]))
        return FR_APART;
    if (load->args[0] != store->args[0] || fr_have_other_rows(batch->fn, batch->loop, load, store))
        return FR_APART_IF_TESTED;
    FrRef read = load->args[1], written = store->args[1];
    fr_strip_offset(batch->fn, &read);
    fr_strip_offset(batch->fn, &written);
    return read == written && !fr_is_outside_loop(batch, read) &&
                   dominates(batch, batch->end, store->block)
               ? FR_IN_OWN_ROW
               : FR_DEPENDENT;
}

static bool add_to_slice(FrBatch *batch, FrRef ref)
{
    batch->all->is_sliced[ref] = true;
    FR_PUSH(batch->all->scratch, batch->slice, ref);
    return true;
}

/* For what is safe to work out wherever it stands. */
static bool slice_address(FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    if (fr_is_outside_loop(batch, ref) || batch->all->is_sliced[ref])
        return true;
    if (inst->op == FR_OP_PHI)
        return fr_step_of(batch->fn, batch->loop, ref) && add_to_slice(batch, ref);
    if (fr_is_in_region(batch, ref) || !is_address_arithmetic(inst))
        return false;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!slice_address(batch, inst->args[i]))
            return false;
    return add_to_slice(batch, ref);
}

static bool can_separate(FrBatch *batch, const FrInst *load)
{
    FR_EACH (ref, batch->stores) {
        const FrInst *store = fr_inst(batch->fn, *ref);
        FrSeparation separation = fr_separation(batch, load, store);
        if (separation == FR_DEPENDENT ||
            (separation == FR_APART_IF_TESTED && !slice_address(batch, store->args[1])))
            return false;
    }
    return true;
}

static bool slice(FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    if (slice_address(batch, ref))
        return true;
    if (inst->op == FR_OP_PHI || !leads_region(batch, inst))
        return false;
    for (uint32_t i = 0; i < (inst->op == FR_OP_CHECK ? 1 : inst->nargs); i++)
        if (!slice(batch, inst->args[i]))
            return false;
    return (inst->op != FR_OP_LOAD || can_separate(batch, inst)) && add_to_slice(batch, ref);
}

/* The checks come first, since the rest may rely on them. After the region, one of division is
 * allowed: no program counts on it to keep later iterations within their arrays. */
static bool slice_checks(FrBatch *batch)
{
    FR_EACH (id, *loop_blocks(batch)) {
        FR_EACH (ref, fr_block(batch->fn, *id)->insts) {
            const FrInst *inst = fr_inst(batch->fn, *ref);
            if (inst->op != FR_OP_CHECK || fr_is_in_region(batch, *ref))
                continue;
            if (dominates(batch, batch->end, *id) ? !fr_is_division_check(inst)
                                                  : !slice(batch, *ref))
                return false;
        }
    }
    return true;
}

static void add_result(FrBatch *batch, FrRef ref)
{
    FR_EACH (known, batch->results)
        if (*known == ref)
            return;
    FR_PUSH(batch->all->scratch, batch->results, ref);
}

static bool find_inputs_and_results(FrBatch *batch)
{
    const FrInst *entry = fr_terminator(batch->fn, batch->blocks.at[0]);
    if (entry->nargs && !slice(batch, entry->args[0]))
        return false;
    FR_EACH (id, *loop_blocks(batch)) {
        FR_EACH (ref, fr_block(batch->fn, *id)->insts) {
            const FrInst *inst = fr_inst(batch->fn, *ref);
            bool is_inside = fr_is_in_region(batch, *ref);
            for (const FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++) {
                if (is_inside == fr_is_in_region(batch, *arg))
                    continue;
                if (is_inside ? !slice(batch, *arg) : !fr_is_real(fr_type_of(batch->fn, *arg)))
                    return false;
                if (!is_inside)
                    add_result(batch, *arg);
            }
            if (is_inside && inst->op == FR_OP_LOAD && !can_separate(batch, inst))
                return false;
        }
    }
    return batch->results.n > 0;
}

void fr_forget_region(FrBatch *batch)
{
    FR_EACH (id, batch->blocks)
        batch->all->places[*id] = 0;
    batch->all->places[batch->end] = 0;
    FR_EACH (ref, batch->slice)
        batch->all->is_sliced[*ref] = false;
    batch->blocks.n = batch->slice.n = batch->results.n = 0;
}

/* The region starts as late as it can. */
static bool find_start(FrBatch *batch)
{
    for (FrBlockId start = spine_above(batch, batch->end); start != batch->loop->header;
         start = spine_above(batch, start)) {
        bool is_pure = list_blocks(batch, start);
        if (is_pure && slice_checks(batch) && find_inputs_and_results(batch))
            return true;
        fr_forget_region(batch);
        if (!is_pure)
            break;
    }
    return false;
}

/* How many of its instructions lead up to its last slow one before any store. */
static uint32_t size_with_slow_work(const FrFunc *fn, FrBlockId id)
{
    const FrRefs *insts = &fr_block(fn, id)->insts;
    uint32_t size = 0;
    for (uint32_t at = 0; at < insts->n && only_reads(fr_inst(fn, insts->at[at])); at++) {
        const FrInst *inst = fr_inst(fn, insts->at[at]);
        if (inst->type->kind == FR_FLOAT && (inst->op == FR_OP_DIV || inst->op == FR_OP_MATH))
            size = at + 1;
    }
    return size;
}

/* The region ends after the last inner loop, or if it can, after the slow work on its results. */
bool fr_find_region(FrBatch *batch)
{
    const FrLoopNode *loop = batch->loop;
    if (!fr_find_counter(batch->fn, loop, &batch->counter) || batch->counter.tests_last ||
        !fr_step_of(batch->fn, loop, batch->counter.phi) || !is_plain_loop(batch))
        return false;
    batch->end = fr_above_latches(batch->fn, &batch->all->cfg, loop);
    if (batch->all->tree.innermost[batch->end] != loop)
        return false;
    while (batch->end != loop->header &&
           !has_loop_between(batch, spine_above(batch, batch->end), batch->end))
        batch->end = spine_above(batch, batch->end);
    if (batch->end == loop->header)
        return false;
    batch->end_size = size_with_slow_work(batch->fn, batch->end);
    if (batch->end_size && find_start(batch))
        return true;
    batch->end_size = fr_count_phis(batch->fn, batch->end);
    return find_start(batch);
}
