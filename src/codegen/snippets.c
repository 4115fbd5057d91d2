/* LLVM's assembly that users' intrinsics have written. */
#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#include "codegen/emit.h"

/* The verifier takes a misspelt intrinsic for a function. */
static void check_intrinsics(FrModule *module, LLVMModuleRef parsed)
{
    for (LLVMValueRef each = LLVMGetFirstFunction(parsed); each; each = LLVMGetNextFunction(each)) {
        size_t size = 0;
        const char *name = LLVMGetValueName2(each, &size);
        if (strncmp(name, "llvm.", strlen("llvm.")) == 0 && !LLVMGetIntrinsicID(each))
            fr_module_fail(module, "LLVM has no intrinsic named '%s'", name);
    }
}

LLVMModuleRef fr_parse_llvm(FrModule *module, const char *text)
{
    /* The layout decides the alignment of accesses that state none. */
    text = fr_format(module->scratch, "target triple = \"%s\" target datalayout = \"%s\"\n%s",
                     module->machine->triple, LLVMGetDataLayoutStr(module->llvm), text);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true);
    LLVMModuleRef parsed = NULL;
    char *message = NULL;
    LLVMContextSetDiscardValueNames(module->context, false); /* the parser insists */
    bool failed = LLVMParseIRInContext2(module->context, buffer, &parsed, &message) ||
                  LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message);
    LLVMContextSetDiscardValueNames(module->context, true);
    LLVMDisposeMemoryBuffer(buffer);
    const char *problem = message ? fr_take_message(module->scratch, message) : "";
    if (failed)
        fr_module_fail(module, "%s", problem);
    else
        check_intrinsics(module, parsed);
    return module->error ? NULL : parsed;
}

static void make_inlined(LLVMValueRef function)
{
    LLVMSetLinkage(function, LLVMInternalLinkage);
    unsigned never = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
    if (!LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, never))
        fr_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

/* So that two snippets may use one name. */
static void hide_all_but(LLVMModuleRef parsed, LLVMValueRef entry)
{
    for (LLVMValueRef each = LLVMGetFirstFunction(parsed); each; each = LLVMGetNextFunction(each))
        if (each != entry && !LLVMIsDeclaration(each))
            make_inlined(each);
    for (LLVMValueRef each = LLVMGetFirstGlobal(parsed); each; each = LLVMGetNextGlobal(each))
        if (!LLVMIsDeclaration(each))
            LLVMSetLinkage(each, LLVMInternalLinkage);
}

static void link_snippet(FrModule *module, const FrSnippet *snippet)
{
    LLVMValueRef declared = LLVMGetNamedFunction(module->llvm, snippet->symbol);
    LLVMModuleRef parsed =
        declared && LLVMIsDeclaration(declared) ? fr_parse_llvm(module, snippet->text) : NULL;
    if (!parsed)
        return;
    hide_all_but(parsed, LLVMGetNamedFunction(parsed, snippet->symbol));
    if (LLVMLinkModules2(module->llvm, parsed))
        fr_module_fail(module, "LLVM cannot link %s", snippet->symbol);
    else
        make_inlined(LLVMGetNamedFunction(module->llvm, snippet->symbol));
}

void fr_link_snippets(FrModule *module)
{
    if (module->unit->snippets.n == 0 || module->error)
        return;
    LLVMInitializeNativeAsmParser(); /* for inline assembly */
    FR_EACH (snippet, module->unit->snippets)
        if (!module->error)
            link_snippet(module, snippet);
}
