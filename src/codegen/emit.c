/* Functions, control flow and memory. */
#include "codegen/emit.h"

#include "codegen/ptx.h"
#include "codegen/remarks.h"

enum { LIKELY_WEIGHT = 2000 };

void fr_module_fail(FrModule *module, const char *format, ...)
{
    if (module->error)
        return;
    va_list args;
    va_start(args, format);
    module->error = fr_vformat(module->unit->arena, format, args);
    va_end(args);
}

/* One table in place of a symbol for each link: it is unloaded with the code, which the symbols
 * that ORC's C interface defines are not. */
static void define_link_table(FrModule *module)
{
    const FrUnit *unit = module->unit;
    LLVMTypeRef type = LLVMArrayType2(fr_llvm_type(module, fr_pointer), unit->links.n);
    module->link_table_name = fr_format(module->scratch, "%s.links", unit->name);
    module->link_table = LLVMAddGlobal(module->llvm, type, module->link_table_name);
    LLVMSetInitializer(module->link_table, LLVMConstNull(type));
    LLVMSetExternallyInitialized(module->link_table, true);
    LLVMSetVisibility(module->link_table, LLVMProtectedVisibility);
    for (uint32_t i = 0; i < unit->links.n; i++)
        fr_map_slot(module->scratch, &module->link_indexes, &unit->links.at[i], sizeof(FrLink *))
            ->number = i + 1;
}

static LLVMValueRef load_link(FrEmitter *e, const FrLink *link)
{
    FrModule *module = e->module;
    LLVMTypeRef pointer = fr_llvm_type(module, fr_pointer);
    uint64_t number = fr_map_get(&module->link_indexes, &link, sizeof(FrLink *)).number;
    if (!number) {
        fr_module_fail(module, "'%s' is not a link of its unit", link->symbol);
        return LLVMConstNull(pointer);
    }
    LLVMValueRef index = LLVMConstInt(fr_llvm_type(module, fr_int64), number - 1, false);
    LLVMValueRef slot = LLVMConstInBoundsGEP2(pointer, module->link_table, &index, 1);
    LLVMValueRef address = LLVMBuildLoad2(e->b, pointer, slot, "");
    LLVMValueRef empty = fr_llvm_node(module, NULL, 0);
    fr_set_metadata(address, "invariant.load", empty);
    if (link->address)
        fr_set_metadata(address, "nonnull", empty);
    return address;
}

static LLVMValueRef constant(FrEmitter *e, const FrInst *inst)
{
    LLVMTypeRef type = fr_llvm_type(e->module, fr_lane_type(inst->type));
    switch (inst->type->kind) {
    case FR_FLOAT:
        return LLVMConstReal(type, inst->imm.f);
    case FR_BOOL:
        return LLVMConstInt(type, inst->imm.i != 0, false);
    case FR_INT:
        return LLVMConstInt(type, (uint64_t)inst->imm.i & UINT64_MAX >> (64 - inst->type->bits),
                            false);
    default:
        return LLVMConstIntToPtr(
            LLVMConstInt(fr_llvm_type(e->module, fr_int64), (uint64_t)inst->imm.i, false), type);
    }
}

/* LLVM keeps only the entry block's allocations in a fixed frame. */
LLVMValueRef fr_llvm_stack_slots(FrEmitter *e, int64_t count)
{
    LLVMBuilderRef b = LLVMCreateBuilderInContext(e->module->context);
    LLVMPositionBuilder(b, e->blocks[0], LLVMGetFirstInstruction(e->blocks[0]));
    LLVMTypeRef type = LLVMArrayType2(fr_llvm_type(e->module, fr_int64), (uint64_t)count);
    LLVMValueRef slots = LLVMBuildAlloca(b, type, "");
    LLVMDisposeBuilder(b);
    return slots;
}

LLVMValueRef fr_llvm_value(FrEmitter *e, FrRef ref)
{
    if (e->values[ref])
        return e->parking ? fr_unpark(e, ref) : e->values[ref];
    const FrInst *inst = fr_inst(e->fn, ref);
    if (e->module->gpu && (inst->op == FR_OP_SYMBOL || inst->op == FR_OP_SHARED))
        return e->values[ref] = fr_gpu_address(e->module, inst);
    switch (inst->op) {
    case FR_OP_SYMBOL: /* at each use, so that the paths that fail pay for their own faults */
        return load_link(e, inst->imm.link);
    case FR_OP_CONST:
        return e->values[ref] =
                   fr_llvm_repeated(fr_llvm_type(e->module, inst->type), constant(e, inst));
    case FR_OP_FUNCTION:
        return e->values[ref] = fr_declare_function(e->module, inst->imm.func);
    case FR_OP_STACK:
        return e->values[ref] = fr_llvm_stack_slots(e, inst->imm.i);
    default:
        fr_module_fail(e->module, "'%s' is used before it is defined in %s",
                       fr_op_info[inst->op].text, e->fn->name);
        return LLVMGetPoison(fr_llvm_type(e->module, inst->type));
    }
}

LLVMValueRef *fr_llvm_operands(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef *operands = FR_NEW(e->module->scratch, LLVMValueRef, inst->nargs);
    for (uint32_t i = 0; i < inst->nargs; i++)
        operands[i] = fr_llvm_value(e, inst->args[i]);
    return operands;
}

/* Not `inbounds`: an empty view may point outside its buffer. That the address does not wrap is
 * all that the vectoriser needs. */
static LLVMValueRef emit_offset(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef *x = fr_llvm_operands(e, inst);
    LLVMTypeRef step = fr_llvm_type(e->module, fr_int8);
    LLVMValueRef index = x[1];
    int64_t stride;
    if (!fr_is_int(e->fn, inst->args[2], &stride) || stride <= 0 || stride > INT32_MAX)
        index = LLVMBuildNSWMul(e->b, index, x[2], "");
    else if (stride > 1)
        step = LLVMArrayType2(step, (uint64_t)stride);
    return LLVMBuildGEPWithNoWrapFlags(e->b, step, x[0], &index, 1, "", LLVMGEPFlagNUSW);
}

static void describe_access(FrEmitter *e, const FrInst *inst, LLVMValueRef access)
{
    const FrType *type = inst->op == FR_OP_LOAD ? inst->type : fr_type_of(e->fn, inst->args[2]);
    if (inst->flags & FR_UNALIGNED)
        LLVMSetAlignment(access, 1);
    else if (fr_has_lanes(type))
        LLVMSetAlignment(access, (unsigned)fr_size_of(type));
    if (inst->flags & FR_INDEPENDENT)
        fr_annotate_access(e, inst, access);
    fr_annotate_origin(e, inst, access);
}

static LLVMValueRef emit_load(FrEmitter *e, const FrInst *inst)
{
    bool is_bool = inst->type->kind == FR_BOOL;
    LLVMTypeRef type = fr_llvm_type_like(e->module, is_bool ? fr_uint8 : inst->type, inst->type);
    LLVMValueRef load = LLVMBuildLoad2(e->b, type, fr_llvm_value(e, inst->args[1]), "");
    describe_access(e, inst, load);
    if (inst->flags & FR_EXTENT) {
        LLVMValueRef range[] = {LLVMConstNull(type), LLVMConstInt(type, FR_MAX_EXTENT + 1, false)};
        fr_set_metadata(load, "range", fr_llvm_node(e->module, range, 2));
    }
    return is_bool ? LLVMBuildIsNotNull(e->b, load, "") : load;
}

static LLVMValueRef emit_store(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef value = fr_llvm_value(e, inst->args[2]);
    const FrType *type = fr_type_of(e->fn, inst->args[2]);
    if (type->kind == FR_BOOL)
        value = LLVMBuildZExt(e->b, value, fr_llvm_type_like(e->module, fr_uint8, type), "");
    LLVMValueRef store = LLVMBuildStore(e->b, value, fr_llvm_value(e, inst->args[1]));
    describe_access(e, inst, store);
    return store;
}

/* For reading data, into every level of cache. */
static LLVMValueRef emit_prefetch(FrEmitter *e, const FrInst *inst)
{
    LLVMTypeRef i32 = fr_llvm_type(e->module, fr_int32);
    LLVMValueRef args[] = {fr_llvm_value(e, inst->args[0]), LLVMConstInt(i32, 0, false),
                           LLVMConstInt(i32, 3, false), LLVMConstInt(i32, 1, false)};
    LLVMValueRef prefetch = fr_declare_intrinsic(e->module, "llvm.prefetch", LLVMTypeOf(args[0]));
    return fr_llvm_call(e, prefetch, args, FR_COUNT(args));
}

static void mark_likely(FrEmitter *e, LLVMValueRef branch)
{
    LLVMTypeRef i32 = fr_llvm_type(e->module, fr_int32);
    LLVMValueRef weights[] = {fr_llvm_string(e->module, "branch_weights"),
                              LLVMConstInt(i32, LIKELY_WEIGHT, false), LLVMConstInt(i32, 1, false)};
    fr_set_metadata(branch, "prof", fr_llvm_node(e->module, weights, FR_COUNT(weights)));
}

static LLVMValueRef emit_branch(FrEmitter *e, const FrInst *inst)
{
    const FrBlockId *to = fr_block(e->fn, inst->block)->succs;
    if (inst->op == FR_OP_JUMP)
        return LLVMBuildBr(e->b, e->blocks[to[0]]);
    LLVMValueRef condition = fr_llvm_value(e, inst->args[0]);
    LLVMValueRef branch = LLVMBuildCondBr(e->b, condition, e->blocks[to[0]], e->blocks[to[1]]);
    if (inst->flags & FR_LIKELY)
        mark_likely(e, branch);
    return branch;
}

/* NULL for an operation that is not part of the scalar IR. */
static LLVMValueRef emit_inst(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef on_gpu = e->module->gpu ? fr_emit_on_gpu(e, inst) : NULL;
    if (on_gpu)
        return on_gpu;
    switch (inst->op) {
    case FR_OP_PHI:
        return LLVMBuildPhi(e->b, fr_llvm_type(e->module, inst->type), "");
    case FR_OP_JUMP:
    case FR_OP_BRANCH:
        return emit_branch(e, inst);
    case FR_OP_RETURN:
        if (e->fn->c_result == fr_void)
            return LLVMBuildRetVoid(e->b);
        return inst->nargs == 1 ? LLVMBuildRet(e->b, fr_llvm_value(e, inst->args[0])) : NULL;
    case FR_OP_UNREACHABLE:
        return LLVMBuildUnreachable(e->b);
    case FR_OP_OFFSET:
        return emit_offset(e, inst);
    case FR_OP_LOAD:
        return emit_load(e, inst);
    case FR_OP_STORE:
        return emit_store(e, inst);
    case FR_OP_PREFETCH:
        return emit_prefetch(e, inst);
    case FR_OP_CALL:
    case FR_OP_CALL_C:
    case FR_OP_RETAIN:
    case FR_OP_RELEASE:
        return fr_emit_call(e, inst);
    case FR_OP_ATOMIC:
        return fr_emit_atomic(e, inst);
    case FR_OP_FENCE:
        return fr_emit_fence(e, inst);
    case FR_OP_CONCEAL:
        return fr_conceal(e, fr_llvm_value(e, inst->args[0]));
    case FR_OP_SIGNALLED:
    case FR_OP_STACK_UNSURE:
        return fr_emit_alert(e, inst);
    case FR_OP_PACK:
        return fr_emit_pack(e, inst);
    case FR_OP_MASK:
        return fr_emit_mask(e, inst);
    case FR_OP_BLEND:
        return fr_emit_blend(e, inst);
    case FR_OP_MATH:
        return fr_emit_math(e, inst);
    default:
        return fr_emit_arithmetic(e, inst);
    }
}

static void allow_fast_math(LLVMValueRef value, FrFlags flags)
{
    const struct {
        FrFlags ours;
        LLVMFastMathFlags theirs;
    } pairs[] = {
        {FR_NNAN, LLVMFastMathNoNaNs},
        {FR_NINF, LLVMFastMathNoInfs},
        {FR_NSZ, LLVMFastMathNoSignedZeros},
        {FR_ARCP, LLVMFastMathAllowReciprocal},
        {FR_CONTRACT, LLVMFastMathAllowContract},
        {FR_AFN, LLVMFastMathApproxFunc},
        {FR_REASSOC, LLVMFastMathAllowReassoc},
    };
    if (!LLVMIsAInstruction(value) || !LLVMCanValueUseFastMathFlags(value))
        return;
    LLVMFastMathFlags allowed = LLVMGetFastMathFlags(value);
    for (size_t i = 0; i < FR_COUNT(pairs); i++)
        if (flags & pairs[i].ours)
            allowed |= pairs[i].theirs;
    LLVMSetFastMathFlags(value, allowed);
}

static void emit_block(FrEmitter *e, FrBlockId id)
{
    e->block = id;
    LLVMPositionBuilderAtEnd(e->b, e->blocks[id]);
    FR_EACH (ref, fr_block(e->fn, id)->insts) {
        const FrInst *inst = fr_inst(e->fn, *ref);
        LLVMValueRef value = e->values[*ref] = emit_inst(e, inst);
        if (!value) {
            fr_module_fail(e->module, "'%s' in %s has no machine code", fr_op_info[inst->op].text,
                           e->fn->name);
            return;
        }
        /* A conversion may give its operand back, whose flags are not ours to change. */
        if (inst->flags & FR_FASTMATH && inst->op != FR_OP_CONVERT && inst->op != FR_OP_BITCAST)
            allow_fast_math(value, inst->flags);
    }
    fr_park_values(e);
}

static void complete_phis(FrEmitter *e, const FrBlock *block)
{
    FR_EACH (ref, block->insts) {
        const FrInst *phi = fr_inst(e->fn, *ref);
        if (phi->op != FR_OP_PHI)
            return;
        for (uint32_t i = 0; i < phi->nargs; i++) {
            if (!fr_is_reachable(&e->cfg, block->preds.at[i]))
                continue;
            e->block = block->preds.at[i];
            LLVMBasicBlockRef from = e->blocks[e->block];
            LLVMPositionBuilderBefore(e->b, LLVMGetBasicBlockTerminator(from));
            LLVMValueRef value = fr_llvm_value(e, phi->args[i]);
            LLVMAddIncoming(e->values[*ref], &value, &from, 1);
        }
    }
}

static void emit_function(FrModule *module, const FrFunc *fn)
{
    FrEmitter e = {
        .module = module,
        .b = module->builder,
        .fn = fn,
        .cfg = fr_analyse_cfg(fn, module->scratch),
        .function = fr_declare_function(module, fn),
        .values = FR_NEW(module->scratch, LLVMValueRef, fn->insts.n),
        .origins = FR_NEW(module->scratch, FrOrigin, fn->insts.n),
        .blocks = FR_NEW(module->scratch, LLVMBasicBlockRef, fn->blocks.n),
    };
    fr_find_loops(&e);
    fr_plan_parking(&e);
    for (uint32_t i = 0; i < fn->params.n; i++)
        e.values[fn->params.at[i]] = LLVMGetParam(e.function, i);
    FR_EACH (id, e.cfg.order)
        e.blocks[*id] = LLVMAppendBasicBlockInContext(module->context, e.function, "");
    FR_EACH (id, e.cfg.order)
        if (!module->error)
            emit_block(&e, *id);
    if (module->error)
        return;
    FR_EACH (id, e.cfg.order) {
        complete_phis(&e, fr_block(fn, *id));
        fr_annotate_back_edges(&e, *id);
    }
    if (module->unit->notes)
        fr_label_loops(&e);
}

void fr_emit_unit(FrModule *module)
{
    if (module->unit->links.n && !module->gpu)
        define_link_table(module);
    fr_find_infallible(module);
    FR_EACH (fn, module->unit->funcs)
        if ((*fn)->blocks.n)
            emit_function(module, *fn);
    fr_link_snippets(module);
}
