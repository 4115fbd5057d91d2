/* Threads go round a grid-stride loop nearly, but not quite, equally often. A copy of the loop for
 * the iterations that all of them run is uniform, so they can run it side by side. */
#include "executor/pieces.h"
#include "opt/rewrite.h"

bool fr_can_peel(const FrPieces *p, FrBlockId header, const bool *inside)
{
    FrLoopCount counter;
    if (!fr_is_counted(p, header, inside, &counter) || !p->is_uniform[counter.start] ||
        fr_type_of(p->fn, counter.limit) != fr_int64)
        return false;
    FR_EACH (ref, fr_block(p->fn, header)->insts)
        if (fr_op_info[fr_inst(p->fn, *ref)->op].effects & (FR_WRITES | FR_RAISES))
            return false;
    FR_EACH (id, p->cfg.order) {
        if (!inside[*id] || *id == header)
            continue;
        const FrBlock *block = fr_block(p->fn, *id);
        if (fr_is_loop_header(p, *id) || !inside[block->succs[0]] ||
            !inside[block->succs[block->nsuccs - 1]])
            return false;
    }
    return true;
}

typedef struct {
    FrFunc *fn;
    FrBlockId *blocks; /* by the original's; 0 outside the loop */
    FrRef *values;     /* likewise */
} Copy;

static FrRef copied(const Copy *c, FrRef ref)
{
    return c->values[ref] ? c->values[ref] : ref;
}

/* Edges into and out of the loop are left leading to block 0. */
static void connect(const Copy *c, FrBlockId id)
{
    const FrBlock *original = fr_block(c->fn, id);
    FrBlock *copy = fr_block(c->fn, c->blocks[id]);
    FR_EACH (pred, original->preds)
        FR_PUSH(c->fn->arena, copy->preds, c->blocks[*pred]);
    for (; copy->nsuccs < original->nsuccs; copy->nsuccs++)
        copy->succs[copy->nsuccs] = c->blocks[original->succs[copy->nsuccs]];
    FR_EACH (ref, copy->insts) {
        const FrInst *inst = fr_inst(c->fn, *ref);
        for (uint32_t i = 0; i < inst->nargs; i++)
            inst->args[i] = copied(c, inst->args[i]);
    }
}

static Copy copy_loop(const FrPieces *p, const bool *inside)
{
    FrFunc *fn = p->fn;
    Copy c = {fn, FR_NEW(p->scratch, FrBlockId, fn->blocks.n),
              FR_NEW(p->scratch, FrRef, fn->insts.n)};
    FR_EACH (id, p->cfg.order) {
        if (!inside[*id])
            continue;
        c.blocks[*id] = fr_new_block(fn);
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            c.values[*ref] = fr_new_inst(fn, fr_inst(fn, *ref));
            fr_append_inst(fn, c.blocks[*id], c.values[*ref]);
        }
    }
    FR_EACH (id, p->cfg.order)
        if (inside[*id])
            connect(&c, *id);
    return c;
}

void fr_peel_common_iterations(const FrPieces *p, FrBlockId header, const bool *inside)
{
    FrFunc *fn = p->fn;
    uint32_t entering = inside[fr_block(fn, header)->preds.at[0]];
    FrBlockId meeting = fr_split_edge(fn, fr_block(fn, header)->preds.at[entering], header);
    FrBlockId between = fr_split_edge(fn, meeting, header);
    Copy c = copy_loop(p, inside);
    FrBlock *common = fr_block(fn, c.blocks[header]);
    fr_block(fn, meeting)->succs[0] = fr_block(fn, between)->preds.at[0] = c.blocks[header];
    common->preds.at[entering] = meeting;
    common->succs[1] = between;
    for (uint32_t i = 0, count = fr_count_phis(fn, header); i < count; i++) {
        FrRef phi = fr_block(fn, header)->insts.at[i];
        fr_inst(fn, phi)->args[entering] = c.values[phi];
    }

    FrInst *test = fr_inst(fn, fr_terminator(fn, c.blocks[header])->args[0]);
    FrOpenBlock open = fr_open_block(fn, meeting);
    test->args[1] = FR_EMIT(&((FrBuilder){.fn = fn, .block = meeting}), BARRIER, fr_int64,
                            .imm.i = FR_BARRIER_LEAST, FR_ARGS(test->args[1]));
    fr_close_block(fn, &open, meeting);
}
