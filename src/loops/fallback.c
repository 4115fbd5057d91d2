/* A copy of a loop, for the runs in which it may not be changed. */
#include "loops/counted.h"

typedef struct {
    FrFunc *fn;
    FrReplacements values; /* the original's, to the copy's */
    FrBlockId *blocks;     /* likewise */
} Copy;

static void copy_insts(Copy *c, FrBlockId id)
{
    c->blocks[id] = fr_new_block(c->fn);
    FR_EACH (ref, fr_block(c->fn, id)->insts) {
        c->values.by[*ref] = fr_new_inst(c->fn, fr_inst(c->fn, *ref));
        fr_append_inst(c->fn, c->blocks[id], c->values.by[*ref]);
    }
}

static void copy_edges(const Copy *c, FrBlockId id)
{
    const FrBlock *original = fr_block(c->fn, id);
    FrBlock *copy = fr_block(c->fn, c->blocks[id]);
    FR_EACH (ref, copy->insts)
        fr_resolve_operands(&c->values, fr_inst(c->fn, *ref));
    FR_EACH (pred, original->preds)
        FR_PUSH(c->fn->arena, copy->preds, c->blocks[*pred]);
    for (; copy->nsuccs < original->nsuccs; copy->nsuccs++)
        copy->succs[copy->nsuccs] = c->blocks[original->succs[copy->nsuccs]];
}

/* Only the header's values can be used after the loop. */
static void merge_results(const FrNests *n, const FrCounted *loop, const Copy *c, FrBuilder *b)
{
    FrRef *merged = FR_NEW(n->scratch, FrRef, c->values.count);
    for (FrBlockId id = 0; id < b->block; id++) {
        if (fr_is_in_loop(loop->node, id))
            continue;
        FR_EACH (ref, fr_block(n->fn, id)->insts) {
            const FrInst *inst = fr_inst(n->fn, *ref);
            for (FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++) {
                if (!fr_loop_defines(n, loop, *arg))
                    continue;
                if (!merged[*arg])
                    merged[*arg] = fr_merge(b, *arg, c->values.by[*arg]);
                *arg = merged[*arg];
            }
        }
    }
}

void fr_keep_fallback(const FrNests *n, const FrCounted *loop, FrBuilder *b,
                      const FrOpenBlock *entry, FrRef condition)
{
    FrFunc *fn = n->fn;
    FrBlockId header = loop->node->header, usual = fr_new_block(fn), other = fr_new_block(fn);
    fr_branch(b, condition, usual, other);
    fr_close_block(fn, entry, usual);
    FrBlockId join = fr_split_edge(fn, header, fr_block(fn, header)->succs[1]);

    Copy c = {fn, fr_new_replacements(fn, n->scratch), FR_NEW(n->scratch, FrBlockId, fn->blocks.n)};
    c.blocks[usual] = other;
    c.blocks[join] = join;
    FR_EACH (id, loop->blocks)
        copy_insts(&c, *id);
    FR_EACH (id, loop->blocks) {
        copy_edges(&c, *id);
        if (*id == n->loops[n->tree.innermost[*id]->index].latch)
            fr_terminator(fn, c.blocks[*id])->flags |= FR_SCALAR_LOOP;
    }
    b->block = other;
    FR_EMIT(b, JUMP, fr_void);
    fr_block(fn, other)->succs[fr_block(fn, other)->nsuccs++] = c.blocks[header];
    FR_PUSH(fn->arena, fr_block(fn, join)->preds, c.blocks[header]);
    b->block = join;
    merge_results(n, loop, &c, b);
}
