#include "arrays/relabel.h"

#include "opt/alias.h"
#include "opt/rewrite.h"
#include "opt/streams.h"
#include "opt/uses.h"

enum { NEW_AXIS = -1 };

typedef struct {
    FrFunc *fn;
    FrRef fill;
    FrArena *scratch;
    uint32_t old_rank, rank;
    int origins[FR_MAX_RANK]; /* by new axis: the old one */
    bool is_reversed;
} Relabelling;

static uint32_t count_long_axes(const FrFunc *fn, FrView view)
{
    uint32_t count = 0;
    for (uint32_t axis = 0; axis < view.type->ndim; axis++)
        count += !fr_equals_int(fn, view.shape[axis], 1);
    return count;
}

/* Pairs off the axes that are not 1, in the same order or in reverse as the layouts say. */
static bool match_axes(Relabelling *r, FrView old, FrView new)
{
    uint32_t count = count_long_axes(r->fn, old);
    if (old.type->item != new.type->item || old.type->layout == FR_LAYOUT_ANY ||
        new.type->layout == FR_LAYOUT_ANY || count != count_long_axes(r->fn, new))
        return false;
    r->old_rank = old.type->ndim;
    r->rank = new.type->ndim;
    r->is_reversed = old.type->layout != new.type->layout;
    int step = r->is_reversed ? -1 : 1, from = r->is_reversed ? (int)r->old_rank - 1 : 0;
    for (uint32_t axis = 0; axis < r->rank; axis++) {
        r->origins[axis] = NEW_AXIS;
        if (fr_equals_int(r->fn, new.shape[axis], 1))
            continue;
        while (fr_equals_int(r->fn, old.shape[from], 1))
            from += step;
        if (old.shape[from] != new.shape[axis])
            return false;
        r->origins[axis] = from;
        from += step;
    }
    return true;
}

static void relabel_view(const Relabelling *r, FrInst *inst, FrView view)
{
    FrLayout layout = view.type->layout;
    if (r->is_reversed && layout != FR_LAYOUT_ANY)
        layout = layout == FR_LAYOUT_C ? FR_LAYOUT_F : FR_LAYOUT_C;
    inst->imm.type = fr_array_type(view.type->item, r->rank, layout, view.type->is_readonly,
                                   view.type->is_unaligned);
    inst->nargs = 2 + 2 * r->rank;
    inst->args = FR_NEW(r->scratch, FrRef, inst->nargs);
    inst->args[0] = view.owner;
    inst->args[1] = view.data;
    for (uint32_t axis = 0; axis < r->rank; axis++) {
        int own = r->origins[axis] + (int)view.type->ndim - (int)r->old_rank;
        bool has_it = r->origins[axis] != NEW_AXIS && own >= 0;
        inst->args[2 + axis] = has_it ? view.shape[own] : fr_int(r->fn, fr_int64, 1);
        inst->args[2 + r->rank + axis] = has_it ? view.strides[own] : fr_zero(r->fn, fr_int64);
    }
}

static void relabel_iota(const Relabelling *r, FrInst *inst)
{
    int old = (int)r->old_rank - 1 - (int)inst->imm.i;
    inst->imm.i = r->rank; /* on no axis */
    for (uint32_t axis = 0; axis < r->rank; axis++)
        if (old >= 0 && r->origins[axis] == old)
            inst->imm.i = r->rank - 1 - axis;
}

static FrRef relabelled(const void *context, FrRef node, FrInst copy)
{
    const Relabelling *r = context;
    if (copy.op == FR_OP_VIEW)
        relabel_view(r, &copy, fr_view(r->fn, node));
    else if (copy.op == FR_OP_IOTA)
        relabel_iota(r, &copy);
    return fr_insert_before(r->fn, r->fill, copy);
}

/* The one other VIEW of a temporary that this FILL makes, or 0. */
static FrRef other_view(const FrFunc *fn, const FrRefs *users, const FrInst *fill)
{
    FrRef written = fill->args[0];
    FrView view = fr_view(fn, written);
    if (fr_inst(fn, view.owner)->op != FR_OP_ALLOCATE || users[written].n != 1 ||
        users[view.owner].n != 3 || users[view.data].n != 2 ||
        fr_inst(fn, fill->args[1])->op == FR_OP_SELECTED)
        return 0;
    FrRef other = users[view.data].at[users[view.data].at[0] == written];
    return fr_inst(fn, other)->op == FR_OP_VIEW ? other : 0;
}

bool fr_relabel_temporaries(FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrAliases order = fr_analyse_aliases(fn, &cfg, scratch);
    const FrRefs *users = fr_find_users(fn, scratch);
    FrReplacements views = fr_new_replacements(fn, scratch);
    FrRefs fills = {0};
    FR_EACH (id, cfg.order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            if (fr_inst(fn, *ref)->op == FR_OP_FILL)
                FR_PUSH(scratch, fills, *ref);
    bool changed = false;
    FR_EACH (ref, fills) {
        FrInst *fill = fr_inst(fn, *ref);
        FrRef read = other_view(fn, users, fill);
        Relabelling r = {.fn = fn, .fill = *ref, .scratch = scratch};
        if (!read || !fr_precedes(&order, *ref, read) ||
            !match_axes(&r, fr_view(fn, fill->args[0]), fr_view(fn, read)))
            continue;
        fill->args[1] = fr_rewrite_stream(fn, fill->args[1], relabelled, &r, scratch);
        fill->args[0] = views.by[read] =
            fr_rewrite_stream(fn, fill->args[0], relabelled, &r, scratch);
        changed = true;
    }
    fr_apply_replacements(&views);
    return changed;
}
