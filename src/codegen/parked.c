/* In a lightly optimised function, a value that lives through many blocks is parked on the stack.
 * LLVM's register allocator would mostly spill it too, but only after work for each of those
 * blocks, which is quadratic in all. The accesses are volatile, or LLVM would undo this.
 *
 * A *stay* is an outermost short loop, or else a block. It loads each value once, beforehand. */
#include "codegen/emit.h"
#include "ir/lives.h"

enum { LONG_LIFE = 64, LONG_LOOP = 64 }; /* in blocks */

typedef struct {
    bool is_long_lived;
    LLVMValueRef slot, loaded;
    FrBlockId loaded_for; /* the first block of a stay */
} Parked;

struct FrParking {
    Parked *values;          /* by ref */
    const FrLoopNode **loop; /* by block: its stay, if that is a loop */
};

static const FrLoopNode *outermost_short_loop(const FrLoopNode *around)
{
    const FrLoopNode *found = NULL;
    for (; around && around->stretch.n < LONG_LOOP; around = around->parent)
        found = around;
    return found;
}

static FrBlockId stay_of(const FrParking *parking, FrBlockId id)
{
    return parking->loop[id] ? parking->loop[id]->header : id;
}

void fr_plan_parking(FrEmitter *e)
{
    const FrFunc *fn = e->fn;
    FrArena *scratch = e->module->scratch;
    if (!fn->is_light || e->cfg.order.n <= LONG_LIFE)
        return;
    e->parking = FR_NEW(scratch, FrParking, 1);
    e->parking->values = FR_NEW(scratch, Parked, fn->insts.n);
    e->parking->loop = FR_NEW(scratch, const FrLoopNode *, fn->blocks.n);
    FrLives lives = fr_find_lives(fn, &e->cfg, scratch);
    for (FrRef ref = 1; ref < fn->insts.n; ref++)
        e->parking->values[ref].is_long_lived =
            fr_measure_life(&lives, ref, LONG_LIFE) == LONG_LIFE;
    FrLoopTree tree = fr_find_loop_tree(fn, &e->cfg, scratch);
    FR_EACH (id, e->cfg.order)
        e->parking->loop[*id] = outermost_short_loop(tree.innermost[*id]);
}

static void park(FrEmitter *e, FrRef ref)
{
    Parked *parked = &e->parking->values[ref];
    if (!parked->is_long_lived || LLVMIsConstant(e->values[ref]) ||
        fr_has_lanes(fr_type_of(e->fn, ref)))
        return;
    parked->slot = fr_llvm_stack_slots(e, 1);
    LLVMSetVolatile(LLVMBuildStore(e->b, e->values[ref], parked->slot), true);
}

void fr_park_values(FrEmitter *e)
{
    if (!e->parking)
        return;
    LLVMPositionBuilderBefore(e->b, LLVMGetBasicBlockTerminator(e->blocks[e->block]));
    for (uint32_t i = 0; e->block == 0 && i < e->fn->params.n; i++)
        park(e, e->fn->params.at[i]);
    FR_EACH (ref, fr_block(e->fn, e->block)->insts)
        park(e, *ref);
}

LLVMValueRef fr_unpark(FrEmitter *e, FrRef ref)
{
    Parked *parked = &e->parking->values[ref];
    FrBlockId stay = stay_of(e->parking, e->block);
    if (!parked->slot || stay == stay_of(e->parking, fr_defining_block(e->fn, ref)))
        return e->values[ref];
    if (parked->loaded && parked->loaded_for == stay)
        return parked->loaded;
    LLVMBuilderRef b = e->b;
    if (e->parking->loop[e->block]) {
        b = LLVMCreateBuilderInContext(e->module->context);
        LLVMPositionBuilderBefore(b, LLVMGetBasicBlockTerminator(e->blocks[e->cfg.idom[stay]]));
    }
    parked->loaded = LLVMBuildLoad2(b, LLVMTypeOf(e->values[ref]), parked->slot, "");
    parked->loaded_for = stay;
    LLVMSetVolatile(parked->loaded, true);
    if (b != e->b)
        LLVMDisposeBuilder(b);
    return parked->loaded;
}
