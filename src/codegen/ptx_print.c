/* Printing on a GPU, through the driver's vprintf. */
#include <string.h>

#include "codegen/ptx.h"

enum { MAX_VALUES = 32 }; /* vprintf's limit */

/* Each value is 8 bytes wide, so none needs padding. */
typedef struct {
    FrEmitter *e;
    FrText format;
    LLVMValueRef values[MAX_VALUES];
    uint32_t count;
} Line;

static LLVMValueRef string(FrModule *module, const char *text)
{
    return fr_gpu_constant(module, text, strlen(text) + 1, FR_GLOBAL_SPACE);
}

static LLVMValueRef flush(Line *line)
{
    FrEmitter *e = line->e;
    LLVMValueRef buffer = fr_llvm_stack_slots(e, line->count);
    LLVMTypeRef slot = fr_llvm_type(e->module, fr_int64);
    for (uint32_t i = 0; i < line->count; i++) {
        LLVMValueRef index = LLVMConstInt(slot, i, false);
        LLVMBuildStore(e->b, line->values[i], LLVMBuildGEP2(e->b, slot, buffer, &index, 1, ""));
    }
    LLVMValueRef args[] = {string(e->module, line->format.n ? line->format.at : ""),
                           line->count ? buffer : LLVMConstNull(LLVMTypeOf(buffer))};
    *line = (Line){.e = e};
    return fr_call_named(e, "vprintf", fr_llvm_type(e->module, fr_int32), args, 2);
}

static void add_text(Line *line, const char *text)
{
    for (; *text; text++)
        fr_append(line->e->module->scratch, &line->format, *text == '%' ? "%%%c" : "%c", *text);
}

static void add_value(Line *line, const char *conversion, LLVMValueRef value)
{
    if (line->count == MAX_VALUES)
        flush(line);
    fr_append(line->e->module->scratch, &line->format, "%s", conversion);
    line->values[line->count++] = value;
}

static LLVMValueRef as_double(FrEmitter *e, FrRef ref)
{
    return LLVMBuildFPCast(e->b, fr_llvm_value(e, ref), fr_llvm_type(e->module, fr_float64), "");
}

static void add_item(Line *line, const FrType *type, const FrRef *parts)
{
    FrEmitter *e = line->e;
    switch (type->kind) {
    case FR_STRING:
        add_text(line, type->text);
        break;
    case FR_TUPLE:
        add_text(line, "(");
        for (uint32_t i = 0; i < type->count; parts += type->items[i++]->nparts) {
            add_text(line, i ? ", " : "");
            add_item(line, type->items[i], parts);
        }
        add_text(line, type->count == 1 ? ",)" : ")");
        break;
    case FR_BOOL:
        add_value(line, "%s",
                  LLVMBuildSelect(e->b, fr_llvm_value(e, parts[0]), string(e->module, "True"),
                                  string(e->module, "False"), ""));
        break;
    case FR_INT:
        add_value(line, type->is_signed ? "%lld" : "%llu",
                  LLVMBuildIntCast2(e->b, fr_llvm_value(e, parts[0]),
                                    fr_llvm_type(e->module, fr_int64), type->is_signed, ""));
        break;
    case FR_FLOAT:
        add_value(line, "%f", as_double(e, parts[0]));
        break;
    default:
        add_value(line, "(%f", as_double(e, parts[0]));
        add_value(line, "%+fj)", as_double(e, parts[1]));
    }
}

LLVMValueRef fr_emit_gpu_print(FrEmitter *e, const FrInst *inst)
{
    const FrType *items = inst->imm.fault->arguments;
    uint32_t count = items->count - 2;
    const FrType *separator = items->items[count], *end = items->items[count + 1];
    if (separator->kind != FR_STRING || end->kind != FR_STRING) {
        fr_module_fail(e->module, "print's sep and end must be strings");
        return NULL;
    }
    Line line = {.e = e};
    const FrRef *parts = inst->args;
    for (uint32_t i = 0; i < count; parts += items->items[i++]->nparts) {
        add_text(&line, i ? separator->text : "");
        add_item(&line, items->items[i], parts);
    }
    add_text(&line, end->text);
    return flush(&line);
}
