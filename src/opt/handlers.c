/* Until now a landing has one edge, from its TRY, and failing ends no block. */
#include "opt/failures.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

typedef struct Region {
    FrBlockId landing;
    FrRefs faults; /* by predecessor of the landing */
    struct Region *outer;
} Region;

typedef struct {
    FrBuilder b;
    FrArena *scratch;
    FrFailures failures;
    Region **entered_in; /* by block */
    FR_VEC(Region *) regions;
} Connector;

static void fail_to(Connector *c, Region *region, FrFailure failure)
{
    FR_PUSH(c->scratch, region->faults, failure.fault);
    fr_jump(&(FrBuilder){.fn = c->b.fn, .block = failure.block, .span = c->b.span},
            region->landing);
}

/* Gives the region that the next instruction is in. */
static Region *connect_inst(Connector *c, Region *region, FrRef ref)
{
    const FrInst *inst = fr_inst(c->b.fn, ref);
    c->b.span = inst->span;
    if (region && inst->op == FR_OP_END_TRY)
        return region->outer;
    if (region && fr_can_fail(inst))
        fail_to(c, region, fr_branch_off(&c->failures, &c->b, ref));
    else
        fr_append_inst(c->b.fn, c->b.block, ref);
    return region;
}

static Region *enter_region(Connector *c, FrBlockId id, Region *outer)
{
    FrFunc *fn = c->b.fn;
    Region *region = FR_NEW(c->scratch, Region, 1);
    *region = (Region){.landing = fr_block(fn, id)->succs[1], .outer = outer};
    FR_PUSH(c->scratch, c->regions, region);
    c->entered_in[region->landing] = outer;
    fr_remove_edge(fn, id, region->landing);
    fr_terminator(fn, id)->op = FR_OP_JUMP;
    return region;
}

static void connect_block(Connector *c, FrBlockId id)
{
    FrFunc *fn = c->b.fn;
    Region *region = c->entered_in[id];
    FrOpenBlock open = fr_open_block(fn, id);
    c->b.block = id;
    for (uint32_t at = 0; at + 1 < open.old.insts.n; at++)
        region = connect_inst(c, region, open.old.insts.at[at]);
    fr_close_block(fn, &open, c->b.block);
    if (fr_terminator(fn, c->b.block)->op == FR_OP_TRY)
        region = enter_region(c, c->b.block, region);
    const FrBlock *last = fr_block(fn, c->b.block);
    for (uint32_t i = 0; i < last->nsuccs; i++)
        c->entered_in[last->succs[i]] = region;
}

void fr_connect_handlers(FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_TRY))
        return;
    fn->has_handlers = true;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    Connector c = {
        .b = {.fn = fn},
        .scratch = scratch,
        .failures = {.unit = unit, .scratch = scratch},
        .entered_in = FR_NEW(scratch, Region *, fn->blocks.n),
    };
    FR_EACH (id, cfg.order)
        connect_block(&c, *id);
    FR_EACH (region, c.regions) {
        FrInst *phi = fr_inst(fn, fr_block(fn, (*region)->landing)->insts.at[0]);
        phi->op = FR_OP_PHI;
        phi->nargs = (*region)->faults.n;
        phi->args = fr_copy(fn->arena, (*region)->faults.at, phi->nargs * sizeof(FrRef));
    }
    fr_simplify(fn, scratch);
    fr_remove_dead(fn, scratch);
}
