/* The debug locations are not the source's. A line is the number of a loop, and a column the number
 * of an instruction in it, so two loops on one line and two copies of one loop stay apart. */
#include "codegen/remarks.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* LLVM makes its remarks only if some are asked for, and the C interface can ask only once for the
 * whole process. Naming a real pass would also change what that pass analyses. */
static void ask_for_remarks(void)
{
    static const char *const options[] = {"ferrule", "-pass-remarks=^$"};
    LLVMParseCommandLineOptions(FR_COUNT(options), options, NULL);
}

static LLVMMetadataRef describe_function(const FrEmitter *e)
{
    LLVMDIBuilderRef b = LLVMCreateDIBuilder(e->module->llvm);
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(b, "loop", 4, "", 0);
    LLVMDIBuilderCreateCompileUnit(b, LLVMDWARFSourceLanguageC, file, "", 0, true, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionNone, 0, false, false, "", 0, "", 0);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(b, file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef scope = LLVMDIBuilderCreateFunction(b, file, "", 0, "", 0, file, 0, type, true,
                                                        true, 0, LLVMDIFlagZero, true);
    LLVMSetSubprogram(e->function, scope);
    LLVMDIBuilderFinalize(b);
    LLVMDisposeDIBuilder(b);
    return scope;
}

static LLVMMetadataRef location(const FrEmitter *e, uint32_t line, uint32_t column)
{
    return LLVMDIBuilderCreateDebugLocation(e->module->context, line, column,
                                            LLVMGetSubprogram(e->function), NULL);
}

static void label_block(const FrEmitter *e, FrBlockId id, uint32_t line)
{
    for (LLVMValueRef inst = LLVMGetFirstInstruction(e->blocks[id]); inst;
         inst = LLVMGetNextInstruction(inst))
        LLVMInstructionSetDebugLoc(inst, location(e, line, 0));
    if (line == 0)
        return;
    FrLoopFate *fate = e->module->remarks->loops.at[line - 1];
    FR_EACH (ref, fr_block(e->fn, id)->insts) {
        LLVMValueRef value = e->values[*ref];
        if (!value || !LLVMIsAInstruction(value) ||
            LLVMGetInstructionParent(value) != e->blocks[id])
            continue;
        FR_PUSH(e->module->scratch, fate->insts, fr_inst(e->fn, *ref));
        LLVMInstructionSetDebugLoc(value, location(e, line, fate->insts.n));
    }
}

/* A loop's place is the first location among its hints. */
static void label_back_edges(const FrEmitter *e, const FrLoopNode *loop, uint32_t line)
{
    FrModule *module = e->module;
    unsigned kind = LLVMGetMDKindIDInContext(module->context, "llvm.loop", strlen("llvm.loop"));
    LLVMValueRef labelled = NULL;
    FR_EACH (pred, fr_block(e->fn, loop->header)->preds) {
        if (!fr_is_in_loop(loop, *pred))
            continue;
        LLVMValueRef edge = LLVMGetBasicBlockTerminator(e->blocks[*pred]);
        LLVMValueRef hints = LLVMGetMetadata(edge, kind);
        if (hints || !labelled) {
            uint32_t count = hints ? LLVMGetMDNodeNumOperands(hints) : 1;
            LLVMValueRef *items = FR_NEW(module->scratch, LLVMValueRef, count + 1);
            if (hints)
                LLVMGetMDNodeOperands(hints, items);
            items[count] = LLVMMetadataAsValue(module->context, location(e, line, 0));
            labelled = fr_loop_node(module, items, count + 1);
        }
        LLVMSetMetadata(edge, kind, labelled);
    }
}

/* If a pass drops the hints, the loop's place is that of the jump into it. */
static void label_entries(const FrEmitter *e, const FrLoopNode *loop, uint32_t line)
{
    FR_EACH (pred, fr_block(e->fn, loop->header)->preds)
        if (!fr_is_in_loop(loop, *pred) && e->blocks[*pred] && fr_block(e->fn, *pred)->nsuccs == 1)
            LLVMInstructionSetDebugLoc(LLVMGetBasicBlockTerminator(e->blocks[*pred]),
                                       location(e, line, 0));
}

void fr_label_loops(const FrEmitter *e)
{
    FrModule *module = e->module;
    if (!module->remarks) {
        module->remarks = FR_NEW(module->scratch, FrRemarks, 1);
        ask_for_remarks();
    }
    FrRemarks *remarks = module->remarks;
    describe_function(e);
    uint32_t base = remarks->loops.n;
    FrLoopTree tree = fr_find_loop_tree(e->fn, &e->cfg, module->scratch);
    FR_EACH (loop, tree.loops) {
        const FrLoopNode *node = *loop;
        FrLoopFate *fate = FR_NEW(module->scratch, FrLoopFate, 1);
        fate->fn = e->fn;
        fate->node = node;
        fate->parent = node->parent ? remarks->loops.at[base + node->parent->index] : NULL;
        fate->keeps_order = e->loop_of[node->header]->keeps_order;
        fate->is_scattered = e->loop_of[node->header]->is_scattered;
        FR_PUSH(module->scratch, remarks->loops, fate);
        label_back_edges(e, node, remarks->loops.n);
    }
    FR_EACH (id, e->cfg.order)
        label_block(e, *id, tree.innermost[*id] ? base + tree.innermost[*id]->index + 1 : 0);
    FR_EACH (loop, tree.loops)
        label_entries(e, *loop, base + (*loop)->index + 1);
}

static FrLoopFate *fate_at(const FrRemarks *remarks, unsigned long line)
{
    return line > 0 && line <= remarks->loops.n ? remarks->loops.at[line - 1] : NULL;
}

static const char *removal_in(const char *text)
{
    static const struct {
        const char *remark, *words;
    } removals[] = {
        {"completely unrolled", "is unrolled completely"},
        {"llvm.memset", "fills memory with memset"},
        {"llvm.memcpy", "copies memory with memcpy"},
        {"llvm.memmove", "copies memory with memmove"},
    };
    for (size_t i = 0; i < FR_COUNT(removals); i++)
        if (strstr(text, removals[i].remark))
            return removals[i].words;
    return NULL;
}

static const char *after(const char *text, const char *prefix)
{
    const char *found = strstr(text, prefix);
    return found ? found + strlen(prefix) : NULL;
}

static void record(FrLoopFate *fate, const FrInst *inst, const char *text)
{
    const char *width = after(text, "vectorization width: "), *removal = removal_in(text);
    const char *refusal = after(text, "loop not vectorized: ");
    refusal = refusal ? refusal : strstr(text, "vectorization is not beneficial");
    fate->is_deleted |= strstr(text, "Loop deleted") != NULL;
    if (removal && !refusal) {
        fate->removal = removal;
        return;
    }
    /* The code of an unrolled loop is now its parent's. */
    while (inst && fate->removal && fate->parent)
        fate = fate->parent;
    if (width) {
        const char *scalable = after(width, "vscale x ");
        fate->width = (unsigned)strtoul(scalable ? scalable : width, NULL, 10);
    } else if (refusal && !fate->refusal[0]) {
        snprintf(fate->refusal, sizeof fate->refusal, "%s", refusal);
        fate->culprit = inst;
    }
}

/* It reads "loop:3:14: text". */
void fr_hear_remark(const FrModule *module, LLVMDiagnosticInfoRef remark)
{
    if (!module->remarks || LLVMGetDiagInfoSeverity(remark) != LLVMDSRemark)
        return;
    char *message = LLVMGetDiagInfoDescription(remark), *rest = strchr(message, ':');
    FrLoopFate *fate = rest ? fate_at(module->remarks, strtoul(rest + 1, &rest, 10)) : NULL;
    if (fate && *rest == ':') {
        unsigned long column = strtoul(rest + 1, &rest, 10);
        record(fate, column > 0 && column <= fate->insts.n ? fate->insts.at[column - 1] : NULL,
               rest);
    }
    LLVMDisposeMessage(message);
}

static bool uses_vectors(LLVMValueRef inst)
{
    LLVMValueRef value = LLVMIsAStoreInst(inst) ? LLVMGetOperand(inst, 0) : inst;
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind;
}

static void inspect_function(const FrRemarks *remarks, LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst;
             inst = LLVMGetNextInstruction(inst)) {
            for (FrLoopFate *fate = fate_at(remarks, LLVMGetDebugLocLine(inst)); fate;
                 fate = fate->parent) {
                fate->has_code = true;
                fate->has_vectors |= uses_vectors(inst);
            }
        }
    }
}

void fr_note_loops(FrModule *module)
{
    if (!module->remarks)
        return;
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function))
        inspect_function(module->remarks, function);
    FR_EACH (loop, module->remarks->loops) {
        /* The vectoriser speaks of every innermost loop that reaches it. */
        bool is_left = (*loop)->width || (*loop)->refusal[0];
        for (FrLoopFate *outer = (*loop)->parent; outer && is_left; outer = outer->parent)
            outer->has_inner_loop = true;
    }
    fr_note_verdicts(module);
}
