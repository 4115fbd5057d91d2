/* A FILL of a new array takes over the memory of a temporary that it is the last to read. */
#include "arrays/passes.h"
#include "ir/loop_tree.h"
#include "opt/alias.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"
#include "opt/uses.h"

#include <string.h>

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrAliases aliases;
    FrLoopTree loops;
    const FrRefs *users;
    uint32_t *visitor; /* by ref: the search that last came here */
    uint32_t nsearches;
    FrReplacements owners;
} Reuser;

/* Whether everything that uses the value, or an address or a stream made from it, is done by then.
 */
static bool is_finished_by(Reuser *r, FrRef value, FrRef fill, uint32_t search)
{
    FR_EACH (user, r->users[value]) {
        const FrInst *inst = fr_inst(r->fn, *user);
        if (*user == fill || r->visitor[*user] == search)
            continue;
        r->visitor[*user] = search;
        bool passes_on = fr_is_stream(inst) || inst->type == fr_pointer;
        if (!fr_precedes(&r->aliases, *user, fill) ||
            (passes_on && !is_finished_by(r, *user, fill, search)))
            return false;
    }
    return true;
}

static bool have_one_layout(const FrFunc *fn, FrView x, FrView y)
{
    return x.type->ndim == y.type->ndim && x.type->layout == y.type->layout &&
           fr_size_of(x.type->item) == fr_size_of(y.type->item) &&
           memcmp(x.shape, y.shape, 2 * sizeof(FrRef) * x.type->ndim) == 0 &&
           fr_inst(fn, x.owner)->imm.i == fr_inst(fn, y.owner)->imm.i &&
           fr_inst(fn, x.owner)->args[0] == fr_inst(fn, y.owner)->args[0];
}

static bool is_read_otherwise(const FrFunc *fn, const FrStream *stream, FrRef view)
{
    FR_EACH (node, stream->nodes)
        if (*node != view && fr_inst(fn, *node)->op == FR_OP_VIEW &&
            fr_view(fn, *node).owner == fr_view(fn, view).owner)
            return true;
    return false;
}

static bool can_take_over(Reuser *r, FrRef fill, const FrStream *stream, FrRef view)
{
    const FrInst *sink = fr_inst(r->fn, fill);
    FrView from = fr_view(r->fn, view), to = fr_view(r->fn, sink->args[0]);
    if (!fr_starts_allocation(r->fn, from) || !have_one_layout(r->fn, from, to))
        return false;
    FrLoopNode *const *loop = r->loops.innermost;
    return fr_precedes(&r->aliases, from.owner, to.owner) &&
           loop[fr_inst(r->fn, from.owner)->block] == loop[sink->block] &&
           fr_stays_local(r->fn, r->users, from.owner) && !is_read_otherwise(r->fn, stream, view) &&
           is_finished_by(r, from.owner, fill, ++r->nsearches);
}

static bool reuse_for(Reuser *r, FrRef fill)
{
    const FrInst *sink = fr_inst(r->fn, fill);
    FrView to = fr_view(r->fn, sink->args[0]);
    if (!fr_starts_allocation(r->fn, to) || !fr_is_fresh(&r->aliases, to.owner, fill) ||
        fr_inst(r->fn, sink->args[1])->op != FR_OP_MAP || !fr_is_number(to.type->item) ||
        (fr_inst(r->fn, to.owner)->flags & FR_ZEROED))
        return false;
    FrStream stream = fr_sink_stream(r->fn, sink, r->scratch);
    FR_EACH (node, stream.nodes) {
        if (fr_inst(r->fn, *node)->op == FR_OP_VIEW && !stream.reads_anything &&
            can_take_over(r, fill, &stream, *node)) {
            r->owners.by[to.owner] = fr_view(r->fn, *node).owner;
            return true;
        }
    }
    return false;
}

void fr_reuse_buffers(FrFunc *fn, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_FILL))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    Reuser r = {
        .fn = fn,
        .scratch = scratch,
        .aliases = fr_analyse_aliases(fn, &cfg, scratch),
        .loops = fr_find_loop_tree(fn, &cfg, scratch),
        .users = fr_find_users(fn, scratch),
        .visitor = FR_NEW(scratch, uint32_t, fn->insts.n),
        .owners = fr_new_replacements(fn, scratch),
    };
    bool found = false;
    FR_EACH (id, cfg.order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            found |= fr_inst(fn, *ref)->op == FR_OP_FILL && reuse_for(&r, *ref);
    if (!found)
        return;
    fr_apply_replacements(&r.owners);
    fr_simplify(fn, scratch);
}
