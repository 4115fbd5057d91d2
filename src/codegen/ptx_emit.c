/* The operations that only a GPU has, and those that it does its own way. */
#include "codegen/ptx.h"

/* A module has 64 KiB of constant memory, and libdevice may want a little. */
enum { MAX_CONSTANT_BYTES = 60 << 10, DATA_ALIGNMENT = 16 };

static LLVMValueRef int32(const FrEmitter *e, uint32_t value)
{
    return LLVMConstInt(fr_llvm_type(e->module, fr_int32), value, false);
}

LLVMValueRef fr_call_named(FrEmitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                           uint32_t nargs)
{
    LLVMValueRef function = LLVMGetNamedFunction(e->module->llvm, name);
    if (!function) {
        LLVMTypeRef *types = FR_NEW(e->module->scratch, LLVMTypeRef, nargs);
        for (uint32_t i = 0; i < nargs; i++)
            types[i] = LLVMTypeOf(args[i]);
        /* An intrinsic gets its attributes, `convergent` among them, from its name. */
        function =
            LLVMAddFunction(e->module->llvm, name, LLVMFunctionType(result, types, nargs, false));
    }
    return fr_llvm_call(e, function, args, nargs);
}

static LLVMValueRef nvvm(FrEmitter *e, const char *name, const FrType *result, LLVMValueRef *args,
                         uint32_t nargs)
{
    return fr_call_named(e, fr_format(e->module->scratch, "llvm.nvvm.%s", name),
                         fr_llvm_type(e->module, result), args, nargs);
}

/* Memory. The back end infers the address space of each access from these casts. */

static LLVMValueRef generic(const FrModule *module, LLVMValueRef global)
{
    return LLVMConstAddrSpaceCast(global, fr_llvm_type(module, fr_pointer));
}

LLVMValueRef fr_gpu_constant(FrModule *module, const void *data, size_t size, unsigned space)
{
    LLVMValueRef bytes = LLVMConstStringInContext2(module->context, data, size, true);
    LLVMValueRef global =
        LLVMAddGlobalInAddressSpace(module->llvm, LLVMTypeOf(bytes), "fr_data", space);
    LLVMSetInitializer(global, bytes);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, DATA_ALIGNMENT);
    return generic(module, global);
}

static LLVMValueRef copy_of_link(FrModule *module, const FrLink *link)
{
    uintptr_t key = (uintptr_t)link;
    FrMapValue *known = fr_map_slot(module->scratch, &module->link_indexes, &key, sizeof key);
    if (known->pointer)
        return known->pointer;
    if (!link->size) /* the data of an empty array */
        return LLVMConstNull(fr_llvm_type(module, fr_pointer));
    size_t total = module->gpu->constant_bytes + link->size + DATA_ALIGNMENT;
    bool fits = total <= MAX_CONSTANT_BYTES;
    if (fits)
        module->gpu->constant_bytes = total;
    return known->pointer = fr_gpu_constant(module, link->address, link->size,
                                            fits ? FR_CONSTANT_SPACE : FR_GLOBAL_SPACE);
}

/* Each array is a variable of its own, so LLVM knows that no two overlap. */
static LLVMValueRef shared_array(FrModule *module, const FrShared *shared)
{
    const char *name = shared->size
                           ? fr_format(module->scratch, "fr_shared_%lld", (long long)shared->offset)
                           : "fr_dynamic_shared";
    LLVMValueRef global = LLVMGetNamedGlobal(module->llvm, name);
    if (!global) {
        LLVMTypeRef type = LLVMArrayType2(fr_llvm_type(module, fr_int8), (uint64_t)shared->size);
        global = LLVMAddGlobalInAddressSpace(module->llvm, type, name, FR_SHARED_SPACE);
        if (shared->size) {
            LLVMSetInitializer(global, LLVMGetUndef(type));
            LLVMSetLinkage(global, LLVMInternalLinkage);
        }
    }
    if (LLVMGetAlignment(global) < shared->alignment)
        LLVMSetAlignment(global, (unsigned)shared->alignment);
    return generic(module, global);
}

LLVMValueRef fr_gpu_address(FrModule *module, const FrInst *inst)
{
    return inst->op == FR_OP_SHARED ? shared_array(module, inst->imm.shared)
                                    : copy_of_link(module, inst->imm.link);
}

/* Threads */

static LLVMValueRef coordinate(FrEmitter *e, FrCoordinate which)
{
    static const char *const registers[] = {
        [FR_THREAD_X] = "tid.x",       [FR_THREAD_Y] = "tid.y",
        [FR_THREAD_Z] = "tid.z",       [FR_BLOCK_X] = "ctaid.x",
        [FR_BLOCK_Y] = "ctaid.y",      [FR_BLOCK_Z] = "ctaid.z",
        [FR_BLOCK_SIZE_X] = "ntid.x",  [FR_BLOCK_SIZE_Y] = "ntid.y",
        [FR_BLOCK_SIZE_Z] = "ntid.z",  [FR_GRID_SIZE_X] = "nctaid.x",
        [FR_GRID_SIZE_Y] = "nctaid.y", [FR_GRID_SIZE_Z] = "nctaid.z",
        [FR_LANE] = "laneid",          [FR_DYNAMIC_SHARED_BYTES] = "dynamic_smem_size",
    };
    const char *name = fr_format(e->module->scratch, "read.ptx.sreg.%s", registers[which]);
    return nvvm(e, name, fr_int32, NULL, 0);
}

static LLVMValueRef fence(FrEmitter *e, FrScope scope)
{
    static const char *const names[] = {[FR_SCOPE_BLOCK] = "membar.cta",
                                        [FR_SCOPE_DEVICE] = "membar.gl",
                                        [FR_SCOPE_SYSTEM] = "membar.sys"};
    return nvvm(e, names[scope], fr_void, NULL, 0);
}

static LLVMValueRef barrier(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef args[] = {int32(e, 0), inst->nargs ? fr_llvm_value(e, inst->args[0]) : NULL};
    switch ((FrBarrier)inst->imm.i) {
    case FR_BARRIER_BLOCK:
        return nvvm(e, "barrier.cta.sync.aligned.all", fr_void, args, 1);
    case FR_BARRIER_COUNT:
        return nvvm(e, "barrier.cta.red.popc.aligned.all", fr_int32, args, 2);
    case FR_BARRIER_GRID:
        return fr_emit_grid_barrier(e);
    default: {
        const char *name = inst->imm.i == FR_BARRIER_ALL ? "barrier.cta.red.and.aligned.all"
                                                         : "barrier.cta.red.or.aligned.all";
        return LLVMBuildZExt(e->b, nvvm(e, name, fr_bool, args, 2), LLVMTypeOf(args[0]), "");
    }
    }
}

/* The hardware moves 32 bits at a time. Its last operand is the lane that no source may pass. */
static LLVMValueRef shuffle(FrEmitter *e, const FrInst *inst, const char *name, LLVMValueRef *x)
{
    LLVMValueRef limit = int32(e, inst->imm.i == FR_WARP_SHUFFLE_UP ? 0 : FR_WARP_SIZE - 1);
    uint32_t nwords = inst->type->bits / 32;
    LLVMValueRef words =
        LLVMBuildBitCast(e->b, x[1], LLVMVectorType(LLVMTypeOf(limit), nwords), "");
    for (uint32_t i = 0; i < nwords; i++) {
        LLVMValueRef word = LLVMBuildExtractElement(e->b, words, int32(e, i), "");
        word = nvvm(e, name, fr_int32, (LLVMValueRef[]){x[0], word, x[2], limit}, 4);
        words = LLVMBuildInsertElement(e->b, words, word, int32(e, i), "");
    }
    return LLVMBuildBitCast(e->b, words, LLVMTypeOf(x[1]), "");
}

static LLVMValueRef match(FrEmitter *e, const FrInst *inst, LLVMValueRef *x)
{
    FrArena *scratch = e->module->scratch;
    unsigned bits = fr_type_of(e->fn, inst->args[1])->bits;
    if (inst->imm.i == FR_WARP_MATCH_ANY)
        return nvvm(e, fr_format(scratch, "match.any.sync.i%u", bits), fr_int32, x, 2);
    LLVMTypeRef parts[] = {fr_llvm_type(e->module, fr_int32), fr_llvm_type(e->module, fr_bool)};
    LLVMValueRef pair =
        fr_call_named(e, fr_format(scratch, "llvm.nvvm.match.all.sync.i%up", bits),
                      LLVMStructTypeInContext(e->module->context, parts, 2, false), x, 2);
    return LLVMBuildExtractValue(e->b, pair, 0, "");
}

static LLVMValueRef warp(FrEmitter *e, const FrInst *inst)
{
    static const char *const names[] = {
        [FR_WARP_SYNC] = "bar.warp.sync",
        [FR_WARP_ACTIVE] = "activemask",
        [FR_WARP_SHUFFLE_INDEX] = "shfl.sync.idx.i32",
        [FR_WARP_SHUFFLE_UP] = "shfl.sync.up.i32",
        [FR_WARP_SHUFFLE_DOWN] = "shfl.sync.down.i32",
        [FR_WARP_SHUFFLE_XOR] = "shfl.sync.bfly.i32",
        [FR_WARP_ALL] = "vote.all.sync",
        [FR_WARP_ANY] = "vote.any.sync",
        [FR_WARP_SAME] = "vote.uni.sync",
        [FR_WARP_BALLOT] = "vote.ballot.sync",
    };
    LLVMValueRef *x = fr_llvm_operands(e, inst);
    switch ((FrWarp)inst->imm.i) {
    case FR_WARP_SHUFFLE_INDEX:
    case FR_WARP_SHUFFLE_UP:
    case FR_WARP_SHUFFLE_DOWN:
    case FR_WARP_SHUFFLE_XOR:
        return shuffle(e, inst, names[inst->imm.i], x);
    case FR_WARP_MATCH_ANY:
    case FR_WARP_MATCH_ALL:
        return match(e, inst, x);
    default:
        return nvvm(e, names[inst->imm.i], inst->type, x, inst->nargs);
    }
}

/* Math */

static bool has_fast_form(FrMath math)
{
    return math == FR_MATH_SIN || math == FR_MATH_COS || math == FR_MATH_TAN ||
           math == FR_MATH_EXP || math == FR_MATH_LOG || math == FR_MATH_LOG2 ||
           math == FR_MATH_LOG10;
}

/* NULL for what is an instruction here too. */
static LLVMValueRef library_math(FrEmitter *e, const FrInst *inst)
{
    FrMath math = (FrMath)inst->imm.i;
    if (inst->type->kind != FR_FLOAT || math <= FR_MATH_MAXIMUM)
        return NULL;
    bool is_single = inst->type->bits == 32;
    bool is_fast = is_single && inst->flags & FR_AFN && has_fast_form(math);
    const char *name = fr_format(e->module->scratch, "__nv_%s%s%s", is_fast ? "fast_" : "",
                                 fr_math_info[math].text, is_single ? "f" : "");
    return fr_call_named(e, name, fr_llvm_type(e->module, inst->type), fr_llvm_operands(e, inst),
                         inst->nargs);
}

LLVMValueRef fr_emit_on_gpu(FrEmitter *e, const FrInst *inst)
{
    fr_set_line(e, inst);
    switch (inst->op) {
    case FR_OP_RETURN:
        return e->fn == e->module->unit->funcs.at[0] ? LLVMBuildRetVoid(e->b) : NULL;
    case FR_OP_CHECK:
        return fr_emit_gpu_check(e, inst);
    case FR_OP_PROPAGATE: /* a thread that fails never returns */
        return fr_llvm_value(e, inst->args[0]);
    case FR_OP_COORDINATE:
        return coordinate(e, (FrCoordinate)inst->imm.i);
    case FR_OP_FENCE:
        return fence(e, (FrScope)inst->imm.i);
    case FR_OP_SLEEP:
        return nvvm(e, "nanosleep", fr_void, fr_llvm_operands(e, inst), 1);
    case FR_OP_BARRIER:
        return barrier(e, inst);
    case FR_OP_WARP:
        return warp(e, inst);
    case FR_OP_PRINT:
        return fr_emit_gpu_print(e, inst);
    case FR_OP_MATH:
        return library_math(e, inst);
    default:
        return NULL;
    }
}
