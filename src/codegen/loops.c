/* What LLVM is told about loops. */
#include <llvm-c/DebugInfo.h>

#include "codegen/emit.h"
#include "ir/loop_tree.h"

enum { SCATTERED_COPIES = 4, MOST_PAIRED_PHIS = 100 };

static bool is_back_edge(const FrEmitter *e, FrBlockId from, FrBlockId to)
{
    return fr_is_reachable(&e->cfg, from) && fr_dominates(&e->cfg, to, from);
}

static bool divides_floats(const FrFunc *fn, FrBlockId id)
{
    FR_EACH (ref, fr_block(fn, id)->insts) {
        const FrInst *inst = fr_inst(fn, *ref);
        if (inst->op == FR_OP_MATH ? inst->imm.i == FR_MATH_SQRT
                                   : inst->op == FR_OP_DIV && inst->type->kind == FR_FLOAT &&
                                         fr_inst(fn, inst->args[1])->op != FR_OP_CONST)
            return true;
    }
    return false;
}

/* Where one iteration's pair straddles the last one's stores, its load waits for both to reach the
 * cache. And the search for pairs among phis is quadratic. */
static bool is_bad_for_pairing(const FrEmitter *e, const FrLoopTree *tree)
{
    FR_EACH (id, e->cfg.order) {
        const FrRefs *insts = &fr_block(e->fn, *id)->insts;
        if (insts->n > MOST_PAIRED_PHIS &&
            fr_inst(e->fn, insts->at[MOST_PAIRED_PHIS])->op == FR_OP_PHI)
            return true;
    }
    return fr_touches_neighbours(e, tree, FR_OP_STORE);
}

void fr_find_loops(FrEmitter *e)
{
    FrArena *scratch = e->module->scratch;
    FrLoopTree tree = fr_find_loop_tree(e->fn, &e->cfg, scratch);
    FrLoopFacts *facts = FR_NEW(scratch, FrLoopFacts, tree.loops.n);
    FR_EACH (each, tree.loops) {
        const FrLoopNode *loop = *each;
        facts[loop->index].header = loop->header;
        if (loop->flags & FR_UNROLLED && loop->parent)
            facts[loop->index].unrolled_into = &facts[loop->parent->index];
    }
    e->loop_of = FR_NEW(scratch, FrLoopFacts *, e->fn->blocks.n);
    FR_EACH (id, e->cfg.order) {
        e->loop_of[*id] = tree.innermost[*id] ? &facts[tree.innermost[*id]->index] : NULL;
        if (e->loop_of[*id])
            e->loop_of[*id]->divides |= divides_floats(e->fn, *id);
    }
    fr_find_scattered_loops(e, &tree);
    e->module->has_stencil |= fr_touches_neighbours(e, &tree, FR_OP_LOAD);
    e->module->skips_pairing |= is_bad_for_pairing(e, &tree);
}

/* The C interface can make an empty distinct node only by parsing one. It belongs to the context,
 * and so outlives the module that held it. */
static LLVMValueRef new_access_group(FrModule *module)
{
    LLVMModuleRef holder = fr_parse_llvm(module, "!group = !{!0} !0 = distinct !{}");
    if (!holder)
        return fr_llvm_node(module, NULL, 0);
    LLVMValueRef group;
    LLVMGetNamedMetadataOperands(holder, "group", &group);
    LLVMDisposeModule(holder);
    return group;
}

void fr_annotate_access(FrEmitter *e, const FrInst *inst, LLVMValueRef access)
{
    FrLoopFacts *loop = e->loop_of[inst->block];
    if (!loop)
        return;
    while (loop->unrolled_into)
        loop = loop->unrolled_into;
    if (!loop->access_group)
        loop->access_group = new_access_group(e->module);
    fr_set_metadata(access, "llvm.access.group", loop->access_group);
}

static bool adds_in_order(const FrFunc *fn, FrRef sum, FrRef total)
{
    const FrInst *inst = fr_inst(fn, sum);
    return inst->op == FR_OP_ADD && !(inst->flags & FR_REASSOC) && fr_has_operand(inst, total);
}

/* Does the loop add floats to a variable, perhaps under a test, in an order that must be kept? */
static bool has_ordered_sum(const FrFunc *fn, FrBlockId header, FrBlockId latch)
{
    uint32_t edge = fr_pred_index(fn, header, latch);
    FR_EACH (ref, fr_block(fn, header)->insts) {
        const FrInst *phi = fr_inst(fn, *ref);
        if (phi->op != FR_OP_PHI)
            break;
        if (phi->type->kind != FR_FLOAT)
            continue;
        if (adds_in_order(fn, phi->args[edge], *ref))
            return true;
        const FrInst *next = fr_inst(fn, phi->args[edge]);
        for (uint32_t i = 0; next->op == FR_OP_PHI && fr_has_operand(next, *ref) && i < next->nargs;
             i++)
            if (adds_in_order(fn, next->args[i], *ref))
                return true;
    }
    return false;
}

typedef struct {
    const FrModule *module;
    LLVMValueRef items[8];
    uint32_t count;
} Hints;

static void add_hint(Hints *hints, const char *name, LLVMValueRef value)
{
    LLVMValueRef pair[] = {fr_llvm_string(hints->module, name), value};
    hints->items[hints->count++] = fr_llvm_node(hints->module, pair, value ? 2 : 1);
}

LLVMValueRef fr_loop_node(const FrModule *module, const LLVMValueRef *items, uint32_t count)
{
    /* Before the temporary node, which the context would not free. */
    LLVMMetadataRef *operands = FR_NEW(module->scratch, LLVMMetadataRef, count);
    for (uint32_t i = 1; i < count; i++)
        operands[i] = LLVMValueAsMetadata(items[i]);
    operands[0] = LLVMTemporaryMDNode(module->context, NULL, 0);
    LLVMMetadataRef node = LLVMMDNodeInContext2(module->context, operands, count);
    LLVMMetadataReplaceAllUsesWith(operands[0], node);
    return LLVMMetadataAsValue(module->context, node);
}

static void annotate_back_edge(FrEmitter *e, FrBlockId latch, FrLoopFacts *loop)
{
    FrFlags flags = fr_terminator(e->fn, latch)->flags;
    LLVMValueRef one = LLVMConstInt(fr_llvm_type(e->module, fr_int32), 1, false);
    Hints hints = {.module = e->module, .count = 1};
    if (flags & FR_INDEPENDENT && loop->access_group)
        add_hint(&hints, "llvm.loop.parallel_accesses", loop->access_group);
    /* An ordered sum waits on each addition, so vectors pay only where its terms are costly. */
    bool is_light = !loop->has_vector_math && !loop->divides;
    loop->keeps_order = is_light && has_ordered_sum(e->fn, loop->header, latch);
    loop->is_scattered &= is_light && !loop->keeps_order;
    if (flags & FR_SCALAR_LOOP || loop->keeps_order || loop->is_scattered)
        add_hint(&hints, "llvm.loop.isvectorized", one);
    if (flags & FR_SCALAR_LOOP)
        add_hint(&hints, "llvm.loop.unroll.disable", NULL);
    /* No vector register survives a call, so interleaving calls only adds spills. */
    if (loop->has_vector_math || flags & FR_SHORT_LOOP)
        add_hint(&hints, "llvm.loop.interleave.count", one);
    if (flags & FR_SHORT_LOOP)
        add_hint(&hints, "llvm.loop.unroll.disable", NULL);
    if (flags & FR_UNROLLED)
        add_hint(&hints, "llvm.loop.unroll.full", NULL);
    if (loop->is_scattered && !(flags & (FR_SCALAR_LOOP | FR_SHORT_LOOP | FR_UNROLLED)))
        add_hint(&hints, "llvm.loop.unroll.count",
                 LLVMConstInt(fr_llvm_type(e->module, fr_int32), SCATTERED_COPIES, false));
    if (hints.count > 1)
        fr_set_metadata(LLVMGetBasicBlockTerminator(e->blocks[latch]), "llvm.loop",
                        fr_loop_node(e->module, hints.items, hints.count));
}

void fr_annotate_back_edges(FrEmitter *e, FrBlockId from)
{
    const FrBlock *block = fr_block(e->fn, from);
    for (uint32_t i = 0; i < block->nsuccs; i++)
        if (is_back_edge(e, from, block->succs[i]))
            annotate_back_edge(e, from, e->loop_of[block->succs[i]]);
}
