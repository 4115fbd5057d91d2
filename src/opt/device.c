/* A device has no C library and no heap, and so nothing to count references to. */
#include "ir/builder.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

enum { LARGEST_MOVE = 4096 };

/* That is how a record is stored. */
static bool is_short_move(const FrFunc *fn, const FrInst *inst, int64_t *size)
{
    return fr_calls(inst, "memmove") && fr_is_int(fn, inst->args[2], size) && *size <= LARGEST_MOVE;
}

/* Every load comes before every store, since the two sides may overlap. */
static void move_words(FrBuilder *b, FrRef to, FrRef from, int64_t at, int64_t size)
{
    if (at >= size)
        return;
    unsigned width = sizeof(uint64_t);
    while (width > size - at)
        width /= 2;
    FrRef word = fr_load_slot(b, fr_offset_bytes(b, from, at), 0, fr_int_type(8 * width, false),
                              FR_UNALIGNED);
    move_words(b, to, from, at + width, size);
    FrRef place = fr_offset_bytes(b, to, at);
    FR_EMIT(b, STORE, fr_void, .flags = FR_UNALIGNED,
            FR_ARGS(fr_zero(b->fn, fr_owner), place, word));
}

static void expand_moves(FrFunc *fn, FrBlockId id)
{
    FrRefs old = fr_block(fn, id)->insts;
    fr_block(fn, id)->insts = (FrRefs){0};
    FR_EACH (ref, old) {
        const FrInst *inst = fr_inst(fn, *ref);
        FrBuilder b = {.fn = fn, .block = id, .span = inst->span};
        int64_t size = 0;
        if (is_short_move(fn, inst, &size))
            move_words(&b, inst->args[0], inst->args[1], 0, size);
        else
            fr_append_inst(fn, id, *ref);
    }
}

static bool only_counts(FrOp op)
{
    return op == FR_OP_RETAIN || op == FR_OP_RELEASE || op == FR_OP_KEEP;
}

const FrInst *fr_drop_owners(FrFunc *fn)
{
    for (FrBlockId id = 0; id < fn->blocks.n; id++)
        expand_moves(fn, id);
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (inst->op == FR_OP_ALLOCATE || inst->op == FR_OP_CALL_C)
                return inst;
        }
    }
    FrRef null = fr_zero(fn, fr_owner);
    FR_EACH (block, fn->blocks) {
        FrRefs *insts = &(*block)->insts;
        uint32_t kept = 0;
        FR_EACH (ref, *insts) {
            FrInst *inst = fr_inst(fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                if (fr_type_of(fn, inst->args[i]) == fr_owner)
                    inst->args[i] = null;
            if (!only_counts(inst->op))
                insts->at[kept++] = *ref;
        }
        insts->n = kept;
    }
    return NULL;
}
