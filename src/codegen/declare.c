/* Types, attributes and calls. */
#include <string.h>

#include "codegen/emit.h"

/* LLVM's `memory` attribute has a read bit and a write bit for each kind of memory. */
enum { NO_MEMORY = 0, PRIVATE_MEMORY = 3 << 2, DATA_ALIGNMENT = 32 };

LLVMTypeRef fr_llvm_type(const FrModule *module, const FrType *type)
{
    if (fr_has_lanes(type))
        return LLVMVectorType(fr_llvm_type(module, fr_lane_type(type)), FR_LANES);
    switch (type ? type->kind : FR_VOID) {
    case FR_VOID:
        return LLVMVoidTypeInContext(module->context);
    case FR_BOOL:
        return LLVMInt1TypeInContext(module->context);
    case FR_INT:
        return LLVMIntTypeInContext(module->context, type->bits);
    case FR_FLOAT:
        return type->bits == 32 ? LLVMFloatTypeInContext(module->context)
                                : LLVMDoubleTypeInContext(module->context);
    default:
        return LLVMPointerTypeInContext(module->context, 0);
    }
}

static LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void fr_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value)
{
    LLVMAddAttributeAtIndex(
        function, index,
        LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), value));
}

static void add_trait(LLVMValueRef function, const char *name, uint64_t value)
{
    fr_add_attribute(function, LLVMAttributeFunctionIndex, name, value);
}

void fr_set_metadata(LLVMValueRef inst, const char *kind, LLVMValueRef node)
{
    LLVMSetMetadata(inst, LLVMGetMDKindIDInContext(context_of(inst), kind, strlen(kind)), node);
}

LLVMValueRef fr_llvm_string(const FrModule *module, const char *text)
{
    return LLVMMetadataAsValue(module->context,
                               LLVMMDStringInContext2(module->context, text, strlen(text)));
}

LLVMValueRef fr_llvm_node(const FrModule *module, const LLVMValueRef *items, uint32_t count)
{
    LLVMMetadataRef *operands = FR_NEW(module->scratch, LLVMMetadataRef, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = LLVMValueAsMetadata(items[i]);
    return LLVMMetadataAsValue(module->context,
                               LLVMMDNodeInContext2(module->context, operands, count));
}

static LLVMTypeRef signature(FrModule *module, const FrType *result, const FrFunc *fn,
                             const FrRef *args, uint32_t nargs)
{
    LLVMTypeRef *types = FR_NEW(module->scratch, LLVMTypeRef, nargs);
    for (uint32_t i = 0; i < nargs; i++)
        types[i] = fr_llvm_type(module, fr_type_of(fn, args[i]));
    return LLVMFunctionType(fr_llvm_type(module, result), types, nargs, false);
}

/* Nothing unwinds, so the object file needs no tables for it. Binding early spares calls a stub. */
static LLVMValueRef add_function(FrModule *module, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMAddFunction(module->llvm, name, type);
    add_trait(function, "nounwind", 0);
    add_trait(function, "nonlazybind", 0);
    return function;
}

static void mark_extent(LLVMValueRef function, uint32_t position)
{
    const uint64_t low = 0, high = FR_MAX_EXTENT + 1;
    LLVMAddAttributeAtIndex(function, position + 1,
                            LLVMCreateConstantRangeAttribute(
                                context_of(function), attribute_kind("range"), 64, &low, &high));
}

/* C's convention widens what is narrower than an int. */
static const char *extension_of(const FrType *type)
{
    if (!fr_is_integral(type) || type->bits >= 32)
        return NULL;
    return type->is_signed ? "signext" : "zeroext";
}

LLVMValueRef fr_declare_function(FrModule *module, const FrFunc *fn)
{
    LLVMValueRef function = LLVMGetNamedFunction(module->llvm, fn->name);
    if (function)
        return function;
    const FrType *result = module->gpu && fn == module->unit->funcs.at[0] ? fr_void : fr_pointer;
    result = fn->c_result ? fn->c_result : result;
    function =
        add_function(module, fn->name, signature(module, result, fn, fn->params.at, fn->params.n));
    if (extension_of(result))
        fr_add_attribute(function, LLVMAttributeReturnIndex, extension_of(result), 0);
    if (!fn->blocks.n)
        return function;
    if (fn->is_light)
        LLVMAddAttributeAtIndex(
            function, LLVMAttributeFunctionIndex,
            LLVMCreateStringAttribute(module->context, FR_LIGHT, strlen(FR_LIGHT), "", 0));
    if (fn->is_exported)
        LLVMSetVisibility(function, LLVMProtectedVisibility);
    else
        LLVMSetLinkage(function, LLVMInternalLinkage);
    for (uint32_t i = 0; i < fn->params.n; i++)
        if (fr_inst(fn, fn->params.at[i])->flags & FR_EXTENT)
            mark_extent(function, i);
    return function;
}

LLVMValueRef fr_declare_pure(FrModule *module, const char *name, LLVMTypeRef type, uint32_t nargs)
{
    LLVMValueRef function = LLVMGetNamedFunction(module->llvm, name);
    if (function)
        return function;
    LLVMTypeRef types[] = {type, type, type};
    function = add_function(module, name, LLVMFunctionType(type, types, nargs, false));
    add_trait(function, "memory", NO_MEMORY);
    add_trait(function, "willreturn", 0);
    return function;
}

LLVMValueRef fr_declare_intrinsic(FrModule *module, const char *name, LLVMTypeRef type)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return LLVMGetIntrinsicDeclaration(module->llvm, id, &type, 1);
}

LLVMValueRef fr_llvm_call(FrEmitter *e, LLVMValueRef function, LLVMValueRef *args, uint32_t nargs)
{
    return LLVMBuildCall2(e->b, LLVMGlobalGetValueType(function), function, args, nargs, "");
}

/* Generated code never reads a reference count, so counts are the runtime's private memory.
 * Releasing stays opaque: it may free whatever a list holds, and no access may move past that. */
static void describe_runtime(LLVMValueRef function, const char *name)
{
    bool allocates = fr_is_allocator(name);
    bool retains = !strcmp(name, "fr_rt_retain");
    bool polls = !strcmp(name, "fr_rt_attend") || !strcmp(name, "fr_rt_attend_in_recursion");
    if (allocates) {
        fr_add_attribute(function, LLVMAttributeReturnIndex, "noalias", 0);
        fr_add_attribute(function, LLVMAttributeReturnIndex, "align", DATA_ALIGNMENT);
    }
    if (allocates || retains) {
        add_trait(function, "memory", PRIVATE_MEMORY);
        add_trait(function, "willreturn", 0);
    }
    /* The address of a thread's random state never changes. */
    if (!strcmp(name, "fr_legacy_source") || !strcmp(name, "fr_stdlib_source")) {
        add_trait(function, "memory", NO_MEMORY);
        add_trait(function, "willreturn", 0);
        add_trait(function, "speculatable", 0);
    }
    if (!strcmp(name, "fr_rt_fault") || !strcmp(name, "fr_rt_out_of_memory") || polls)
        add_trait(function, "cold", 0);
    /* Keeps LLVM from making copies of a loop that polls, which take time and gain little. */
    if (polls)
        add_trait(function, "convergent", 0);
}

static void extend_arguments(FrEmitter *e, const FrInst *inst, LLVMValueRef call)
{
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const char *extension = extension_of(fr_type_of(e->fn, inst->args[i]));
        if (!extension)
            continue;
        unsigned kind = attribute_kind(extension);
        LLVMAddCallSiteAttribute(call, i + 1, LLVMCreateEnumAttribute(e->module->context, kind, 0));
    }
}

static LLVMValueRef call_address(FrEmitter *e, LLVMTypeRef type, LLVMValueRef function,
                                 const FrInst *inst)
{
    LLVMValueRef *args = fr_llvm_operands(e, inst);
    LLVMValueRef call = LLVMBuildCall2(e->b, type, function, args, inst->nargs, "");
    extend_arguments(e, inst, call);
    return call;
}

static LLVMValueRef call_indirectly(FrEmitter *e, const FrInst *inst)
{
    FrInst rest = {.args = inst->args + 1, .nargs = inst->nargs - 1};
    LLVMTypeRef type = signature(e->module, inst->type, e->fn, rest.args, rest.nargs);
    return call_address(e, type, fr_llvm_value(e, inst->args[0]), &rest);
}

static LLVMValueRef call_c(FrEmitter *e, const FrInst *inst, const char *name, const FrType *result)
{
    LLVMTypeRef type = signature(e->module, result, e->fn, inst->args, inst->nargs);
    LLVMValueRef function = LLVMGetNamedFunction(e->module->llvm, name);
    if (!function) {
        function = add_function(e->module, name, type);
        describe_runtime(function, name);
    }
    return call_address(e, type, function, inst);
}

static LLVMValueRef call_compiled(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef function = fr_declare_function(e->module, inst->imm.func);
    LLVMValueRef fault = fr_llvm_call(e, function, fr_llvm_operands(e, inst), inst->nargs);
    return fr_is_infallible(e->module, inst->imm.func) ? LLVMConstNull(LLVMTypeOf(fault)) : fault;
}

LLVMValueRef fr_emit_call(FrEmitter *e, const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_RETAIN:
        return call_c(e, inst, "fr_rt_retain", fr_void);
    case FR_OP_RELEASE:
        return call_c(e, inst, "fr_rt_release", fr_void);
    case FR_OP_CALL_C:
        if (!strcmp(inst->imm.text, FR_INDIRECT))
            return call_indirectly(e, inst);
        return call_c(e, inst, inst->imm.text, inst->type);
    default:
        return call_compiled(e, inst);
    }
}
