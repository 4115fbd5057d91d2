/* Source lines in PTX, for NVIDIA's profilers. */
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "codegen/ptx.h"

/* The C interface has no name for it. Any other kind marks the PTX as unoptimised. */
enum { DIRECTIVES_ONLY = 3 };

static LLVMMetadataRef file_of(LLVMDIBuilderRef b, const FrSource *source)
{
    return LLVMDIBuilderCreateFile(b, source->file, strlen(source->file), "", 0);
}

void fr_begin_line_info(FrModule *module)
{
    static const char flag[] = "Debug Info Version";
    if (!module->gpu->kernel->has_line_info && !module->gpu->kernel->is_debug)
        return;
    LLVMValueRef version =
        LLVMConstInt(fr_llvm_type(module, fr_int32), LLVMDebugMetadataVersion(), false);
    LLVMAddModuleFlag(module->llvm, LLVMModuleFlagBehaviorWarning, flag, sizeof flag - 1,
                      LLVMValueAsMetadata(version));
    LLVMDIBuilderRef b = module->gpu->debug_info = LLVMCreateDIBuilder(module->llvm);
    LLVMDIBuilderCreateCompileUnit(
        b, LLVMDWARFSourceLanguageC, file_of(b, module->unit->funcs.at[0]->source), "", 0, true, "",
        0, 0, "", 0, (LLVMDWARFEmissionKind)DIRECTIVES_ONLY, 0, false, false, "", 0, "", 0);
}

static void describe_function(FrEmitter *e, LLVMDIBuilderRef b)
{
    const FrSource *source = e->fn->source;
    LLVMMetadataRef file = file_of(b, source);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(b, file, NULL, 0, LLVMDIFlagZero);
    LLVMSetSubprogram(e->function, LLVMDIBuilderCreateFunction(
                                       b, file, source->function, strlen(source->function), "", 0,
                                       file, source->first_line, type, true, true,
                                       source->first_line, LLVMDIFlagZero, true));
}

void fr_set_line(FrEmitter *e, const FrInst *inst)
{
    LLVMDIBuilderRef b = e->module->gpu->debug_info;
    if (!b)
        return;
    if (!LLVMGetSubprogram(e->function))
        describe_function(e, b);
    FrSpan span = inst->span.source ? inst->span : (FrSpan){.source = e->fn->source};
    LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(b, LLVMGetSubprogram(e->function),
                                                                file_of(b, span.source), 0);
    LLVMSetCurrentDebugLocation2(e->b,
                                 LLVMDIBuilderCreateDebugLocation(e->module->context, span.line,
                                                                  span.column + 1, scope, NULL));
}

void fr_end_line_info(FrModule *module)
{
    if (!module->gpu->debug_info)
        return;
    LLVMDIBuilderFinalize(module->gpu->debug_info);
    LLVMDisposeDIBuilder(module->gpu->debug_info);
    module->gpu->debug_info = NULL;
}
