/* What LLVM is told about loops. */
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>

#include "codegen/emit.h"

static bool is_back_edge(const FrEmitter *e, FrBlockId from, FrBlockId to)
{
    return fr_is_reachable(&e->cfg, from) && fr_dominates(&e->cfg, to, from);
}

static bool is_header(const FrEmitter *e, FrBlockId id)
{
    FR_EACH (pred, fr_block(e->fn, id)->preds)
        if (is_back_edge(e, *pred, id))
            return true;
    return false;
}

void fr_find_loops(FrEmitter *e)
{
    FrArena *scratch = e->module->scratch;
    e->access_groups = FR_NEW(scratch, LLVMValueRef, e->fn->blocks.n);
    e->loop_of = FR_NEW(scratch, FrBlockId, e->fn->blocks.n);
    FR_EACH (id, e->cfg.order)
        e->loop_of[*id] = FR_NO_BLOCK;
    /* Outer headers come first, so the innermost loop has the last word. */
    FR_EACH (header, e->cfg.order) {
        if (!is_header(e, *header))
            continue;
        const bool *inside = fr_loop_blocks(e->fn, &e->cfg, *header, scratch);
        FR_EACH (id, e->cfg.order)
            if (inside[*id])
                e->loop_of[*id] = *header;
    }
}

/* The C interface can make an empty distinct node only by parsing one. It belongs to the context,
 * and so outlives the module that held it. */
static LLVMValueRef new_access_group(FrModule *module)
{
    static const char text[] = "!group = !{!0} !0 = distinct !{}";
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(text, sizeof text - 1, "", true);
    LLVMModuleRef holder;
    LLVMContextSetDiscardValueNames(module->context, false); /* the parser insists */
    bool failed = LLVMParseIRInContext2(module->context, buffer, &holder, NULL);
    LLVMContextSetDiscardValueNames(module->context, true);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed) {
        fr_module_fail(module, "LLVM refused an access group");
        return fr_llvm_node(module, NULL, 0);
    }
    LLVMValueRef group;
    LLVMGetNamedMetadataOperands(holder, "group", &group);
    LLVMDisposeModule(holder);
    return group;
}

static LLVMValueRef access_group(FrEmitter *e, FrBlockId header)
{
    if (!e->access_groups[header])
        e->access_groups[header] = new_access_group(e->module);
    return e->access_groups[header];
}

void fr_annotate_access(FrEmitter *e, const FrInst *inst, LLVMValueRef access)
{
    FrBlockId header = e->loop_of[inst->block];
    if (header != FR_NO_BLOCK)
        fr_set_metadata(access, "llvm.access.group", access_group(e, header));
}

static LLVMMetadataRef property(const FrModule *module, const char *name, LLVMValueRef value)
{
    LLVMValueRef items[] = {fr_llvm_string(module, name), value};
    return LLVMValueAsMetadata(fr_llvm_node(module, items, value ? 2 : 1));
}

static LLVMValueRef describe_loop(FrEmitter *e, FrBlockId header, uint32_t flags)
{
    const FrModule *module = e->module;
    LLVMMetadataRef items[4];
    size_t count = 1;
    if (flags & FR_INDEPENDENT)
        items[count++] = property(module, "llvm.loop.parallel_accesses", access_group(e, header));
    if (flags & FR_SCALAR_LOOP) {
        LLVMValueRef one = LLVMConstInt(fr_llvm_type(module, fr_int32), 1, false);
        items[count++] = property(module, "llvm.loop.isvectorized", one);
        items[count++] = property(module, "llvm.loop.unroll.disable", NULL);
    }
    /* A loop's node is its own first operand. */
    items[0] = LLVMTemporaryMDNode(module->context, NULL, 0);
    LLVMMetadataRef node = LLVMMDNodeInContext2(module->context, items, count);
    LLVMMetadataReplaceAllUsesWith(items[0], node);
    return LLVMMetadataAsValue(module->context, node);
}

void fr_annotate_back_edge(FrEmitter *e, const FrInst *inst, LLVMValueRef branch)
{
    if (!(inst->flags & (FR_INDEPENDENT | FR_SCALAR_LOOP)))
        return;
    const FrBlock *block = fr_block(e->fn, inst->block);
    for (uint32_t i = 0; i < block->nsuccs; i++)
        if (is_back_edge(e, inst->block, block->succs[i]))
            fr_set_metadata(branch, "llvm.loop", describe_loop(e, block->succs[i], inst->flags));
}
