/* What a kernel calls: failing, the barrier of a whole grid, and libdevice. */
#include <llvm-c/BitReader.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#include "codegen/ptx.h"

/* codegen.h has the layout. */
static const char state[] =
    "@" FR_GPU_STATE " = addrspace(1) externally_initialized global [2 x i64] zeroinitializer\n";
#define HAS_FAILED "ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @" FR_GPU_STATE ", i64 8)"
#define ARRIVALS "ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @" FR_GPU_STATE ", i64 12)"

/* The first thread to fail writes its values and then its site. Each one exits, which barriers
 * count as arriving. Where another program has loaded the PTX there is no record, so it traps. */
static const char check_start[] =
    ") alwaysinline {\n"
    "  %likely = call i1 @llvm.expect.i1(i1 %holds, i1 true)\n"
    "  br i1 %likely, label %fine, label %failed\n"
    "fine:\n"
    "  ret void\n"
    "failed:\n"
    "  %before = atomicrmw xchg " HAS_FAILED ", i32 1 syncscope(\"device\") monotonic\n"
    "  %is_first = icmp eq i32 %before, 0\n"
    "  br i1 %is_first, label %first, label %leave\n"
    "first:\n"
    "  %record = load volatile ptr, ptr addrspace(1) @" FR_GPU_STATE "\n"
    "  %is_unheard = icmp eq ptr %record, null\n"
    "  br i1 %is_unheard, label %unheard, label %report\n"
    "unheard:\n"
    "  call void @llvm.trap()\n"
    "  unreachable\n"
    "report:\n";
static const char check_end[] = "  call void @llvm.nvvm.membar.sys()\n"
                                "  store volatile i64 %site, ptr %record\n"
                                "  br label %leave\n"
                                "leave:\n"
                                "  call void @llvm.nvvm.exit()\n"
                                "  unreachable\n"
                                "}\n";

/* One thread of each block arrives for it. The first block adds what makes the arrivals sum to
 * 2^31, so the top bit flips when the last is in, and the count never needs resetting. After a
 * failure some may never come, and so all leave. */
static const char grid_barrier[] =
    "define void @fr_sync_grid() alwaysinline convergent {\n"
    "  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n"
    "  %tx = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
    "  %ty = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()\n"
    "  %tz = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()\n"
    "  %txy = or i32 %tx, %ty\n"
    "  %thread = or i32 %txy, %tz\n"
    "  %leads = icmp eq i32 %thread, 0\n"
    "  br i1 %leads, label %arrive, label %rejoin\n"
    "arrive:\n"
    "  %bx = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()\n"
    "  %by = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()\n"
    "  %bz = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()\n"
    "  %bxy = or i32 %bx, %by\n"
    "  %block = or i32 %bxy, %bz\n"
    "  %is_first = icmp eq i32 %block, 0\n"
    "  %nx = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()\n"
    "  %ny = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()\n"
    "  %nz = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()\n"
    "  %nxy = mul i32 %nx, %ny\n"
    "  %blocks = mul i32 %nxy, %nz\n"
    "  %rest = sub i32 u0x80000001, %blocks\n"
    "  %step = select i1 %is_first, i32 %rest, i32 1\n"
    "  call void @llvm.nvvm.membar.gl()\n"
    "  %before = atomicrmw add " ARRIVALS ", i32 %step syncscope(\"device\") monotonic\n"
    "  br label %wait\n"
    "wait:\n"
    "  %now = load volatile i32, " ARRIVALS "\n"
    "  %change = xor i32 %before, %now\n"
    "  %flip = lshr i32 %change, 31\n"
    "  %failure = load volatile i32, " HAS_FAILED "\n"
    "  %either = or i32 %flip, %failure\n"
    "  %waits = icmp eq i32 %either, 0\n"
    "  br i1 %waits, label %wait, label %released\n"
    "released:\n"
    "  call void @llvm.nvvm.membar.gl()\n"
    "  br label %rejoin\n"
    "rejoin:\n"
    "  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n"
    "  %failed = load volatile i32, " HAS_FAILED "\n"
    "  %goes_on = icmp eq i32 %failed, 0\n"
    "  br i1 %goes_on, label %done, label %leave\n"
    "leave:\n"
    "  call void @llvm.nvvm.exit()\n"
    "  unreachable\n"
    "done:\n"
    "  ret void\n"
    "}\n";

static void define_check(FrModule *module, const char *name, uint32_t nvalues)
{
    FrArena *scratch = module->scratch;
    FrText *text = &module->gpu->support;
    fr_append(scratch, text, "define void @%s(i1 %%holds, i64 %%site", name);
    for (uint32_t i = 1; i <= nvalues; i++)
        fr_append(scratch, text, ", i64 %%value%u", i);
    fr_append(scratch, text, "%s", check_start);
    for (uint32_t i = 1; i <= nvalues; i++)
        fr_append(scratch, text,
                  "  %%slot%u = getelementptr i64, ptr %%record, i64 %u\n"
                  "  store volatile i64 %%value%u, ptr %%slot%u\n",
                  i, i, i, i);
    fr_append(scratch, text, "%s", check_end);
}

static LLVMValueRef as_slot(FrEmitter *e, FrRef ref)
{
    const FrType *type = fr_type_of(e->fn, ref);
    LLVMValueRef value = fr_llvm_value(e, ref);
    if (type->kind == FR_FLOAT)
        value =
            LLVMBuildBitCast(e->b, value, LLVMIntTypeInContext(e->module->context, type->bits), "");
    return LLVMBuildZExtOrBitCast(e->b, value, fr_llvm_type(e->module, fr_int64), "");
}

LLVMValueRef fr_emit_gpu_check(FrEmitter *e, const FrInst *inst)
{
    FrModule *module = e->module;
    FrPtx *result = module->gpu->result;
    const FrType *arguments = inst->imm.fault->arguments;
    if (arguments && arguments->nowners) {
        fr_module_fail(module, "an exception on a GPU holds only numbers and constant strings");
        return NULL;
    }
    FR_PUSH(module->unit->lasting, result->sites, inst->imm.fault);
    if (result->record_slots < inst->nargs)
        result->record_slots = inst->nargs;

    LLVMValueRef *args = FR_NEW(module->scratch, LLVMValueRef, inst->nargs + 1);
    args[0] = fr_llvm_value(e, inst->args[0]);
    args[1] = LLVMConstInt(fr_llvm_type(module, fr_int64), result->sites.n, false);
    for (uint32_t i = 1; i < inst->nargs; i++)
        args[i + 1] = as_slot(e, inst->args[i]);
    const char *name = fr_format(module->scratch, "fr_check_%u", inst->nargs - 1);
    if (!LLVMGetNamedFunction(module->llvm, name))
        define_check(module, name, inst->nargs - 1);
    return fr_call_named(e, name, fr_llvm_type(module, fr_void), args, inst->nargs + 1);
}

LLVMValueRef fr_emit_grid_barrier(FrEmitter *e)
{
    FrModule *module = e->module;
    if (!LLVMGetNamedFunction(module->llvm, "fr_sync_grid"))
        fr_append(module->scratch, &module->gpu->support, "%s", grid_barrier);
    return fr_call_named(e, "fr_sync_grid", fr_llvm_type(module, fr_void), NULL, 0);
}

/* Takes only the functions that are called. LLVM reports a failure to the context's handler. */
static void link_library(FrModule *module, LLVMModuleRef library)
{
    LLVMSetTarget(library, module->machine->triple);
    LLVMSetModuleDataLayout(library, module->machine->layout);
    for (LLVMValueRef function = LLVMGetFirstFunction(library); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    LLVMLinkModules2(module->llvm, library);
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function))
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
}

static void link_own_functions(FrModule *module)
{
    FrText *text = &module->gpu->support;
    fr_append(module->scratch, text, "%s", state);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(text->at, strlen(text->at), "", true);
    LLVMModuleRef library;
    char *message;
    LLVMContextSetDiscardValueNames(module->context, false); /* the parser insists */
    bool failed = LLVMParseIRInContext2(module->context, buffer, &library, &message);
    LLVMContextSetDiscardValueNames(module->context, true);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        fr_module_fail(module, "%s", fr_take_message(module->scratch, message));
    else
        link_library(module, library);
}

static bool calls_libdevice(const FrModule *module)
{
    size_t size;
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function))
        if (!strncmp(LLVMGetValueName2(function, &size), "__nv_", strlen("__nv_")))
            return true;
    return false;
}

/* A function's body is read from the file only if it is linked. */
static void link_libdevice(FrModule *module)
{
    const char *path = module->gpu->target->libdevice;
    LLVMMemoryBufferRef buffer;
    LLVMModuleRef library;
    char *message;
    if (!path) {
        fr_module_fail(module, "libdevice is missing");
    } else if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message)) {
        fr_module_fail(module, "%s: %s", path, fr_take_message(module->scratch, message));
    } else if (LLVMGetBitcodeModuleInContext2(module->context, buffer, &library)) {
        LLVMDisposeMemoryBuffer(buffer);
    } else {
        link_library(module, library);
        return;
    }
    module->gpu->result->lacks_libdevice = true;
}

void fr_link_gpu_support(FrModule *module)
{
    if (module->gpu->support.n)
        link_own_functions(module);
    if (calls_libdevice(module))
        link_libdevice(module);
}
