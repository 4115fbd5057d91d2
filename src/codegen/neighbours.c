/* Finds stencils: loops that read or write an item beside the one of their iteration. */
#include "codegen/emit.h"

/* An address, less a constant number of items. */
typedef struct {
    uint32_t loop;
    FrRef base, index;
} Origin;

bool fr_touches_neighbours(const FrEmitter *e, const FrLoopTree *tree, FrOp op)
{
    FrMap first_index = {0}; /* by Origin */
    FR_EACH (id, e->cfg.order) {
        const FrLoopNode *loop = tree->innermost[*id];
        if (!loop || loop->flags & FR_SCALAR_LOOP)
            continue;
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            const FrInst *access = fr_inst(e->fn, *ref);
            const FrInst *address = access->op == op ? fr_inst(e->fn, access->args[1]) : NULL;
            if (!address || address->op != FR_OP_OFFSET)
                continue;
            FrRef index = address->args[1];
            Origin origin = {loop->index, address->args[0], index};
            fr_strip_constants(e->fn, &origin.index);
            if (fr_inst(e->fn, origin.index)->block != loop->header)
                continue;
            uint64_t *first =
                &fr_map_slot(e->module->scratch, &first_index, &origin, sizeof origin)->number;
            if (*first && *first != index)
                return true;
            *first = index;
        }
    }
    return false;
}
