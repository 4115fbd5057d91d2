/* Finds stencils: loops that read an item which another iteration reads too. */
#include "codegen/emit.h"

/* An address, less a constant number of items. */
typedef struct {
    uint32_t loop;
    FrRef base, index;
} Origin;

static FrRef without_constants(const FrFunc *fn, FrRef index)
{
    for (;;) {
        const FrInst *inst = fr_inst(fn, index);
        bool adds = inst->op == FR_OP_ADD || inst->op == FR_OP_SUB;
        if (inst->op != FR_OP_BOUNDED && !(adds && fr_inst(fn, inst->args[1])->op == FR_OP_CONST))
            return index;
        index = inst->args[0];
    }
}

bool fr_reads_neighbours(const FrEmitter *e, const FrLoopTree *tree)
{
    FrMap first_index = {0}; /* by Origin */
    FR_EACH (id, e->cfg.order) {
        const FrLoopNode *loop = tree->innermost[*id];
        if (!loop || loop->flags & FR_SCALAR_LOOP)
            continue;
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            const FrInst *load = fr_inst(e->fn, *ref);
            const FrInst *address = load->op == FR_OP_LOAD ? fr_inst(e->fn, load->args[1]) : NULL;
            if (!address || address->op != FR_OP_OFFSET)
                continue;
            FrRef index = address->args[1];
            Origin origin = {loop->index, address->args[0], without_constants(e->fn, index)};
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
