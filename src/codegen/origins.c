/* Tells LLVM that memory from one allocation is distinct from another's and from the arguments'.
 * It cannot see that for itself once a new array is returned or released, and would keep values out
 * of registers and check for overlap at run time.
 *
 * The facts take the form of its type-based alias tree, in which only ancestors and descendants
 * alias:  area -> given,  area -> made -> each allocation.  The areas are the headers of lists,
 * the fields of instances, and all other memory. */
#include <string.h>

#include "codegen/emit.h"

/* An origin is one of these, or the call that allocates. */
static const FrRef UNSEEN = 0, ANYWHERE = UINT32_MAX, GIVEN = UINT32_MAX - 1, MADE = UINT32_MAX - 2;

bool fr_is_allocator(const char *symbol)
{
    return !strcmp(symbol, "fr_rt_allocate") || !strcmp(symbol, "fr_rt_allocate_zeroed");
}

static FrRef join(FrRef x, FrRef y)
{
    if (x == UNSEEN || x == y)
        return y;
    if (y == UNSEEN)
        return x;
    return x <= MADE && y <= MADE ? MADE : ANYWHERE;
}

/* Entry points and tasks load their arguments first of all. */
static bool precedes_all_calls(const FrFunc *fn, FrRef ref)
{
    FR_EACH (at, fr_block(fn, 0)->insts) {
        FrOp op = fr_inst(fn, *at)->op;
        if (*at == ref || op == FR_OP_CALL || op == FR_OP_CALL_C)
            return *at == ref;
    }
    return false;
}

/* What `ref` adds to the origin of `owner`. */
static FrRef trace(const FrEmitter *e, FrRef ref, FrRef owner)
{
    FrOrigin *known = &e->origins[ref];
    if (known->origin != UNSEEN || known->traced_for == owner)
        return known->origin;
    known->traced_for = owner;
    const FrFunc *fn = e->fn;
    const FrInst *inst = fr_inst(fn, ref);
    FrRef origin = UNSEEN;
    switch (inst->op) {
    case FR_OP_PARAM:
    case FR_OP_SYMBOL:
        return GIVEN;
    case FR_OP_LOAD:
        if (inst->flags & FR_SEPARATE)
            return ref;
        return precedes_all_calls(fn, ref) ? GIVEN : ANYWHERE;
    case FR_OP_CALL_C:
        return fr_is_allocator(inst->imm.text) || !strcmp(inst->imm.text, "fr_rt_list_new") ||
                       !strcmp(inst->imm.text, "fr_rt_list_gather")
                   ? ref
                   : ANYWHERE;
    case FR_OP_PHI:
    case FR_OP_SELECT:
        for (uint32_t i = inst->op == FR_OP_SELECT; i < inst->nargs; i++)
            if (!(inst->flags & FR_OR_STACK) || !fr_equals_int(fn, inst->args[i], 0))
                origin = join(origin, trace(e, inst->args[i], owner));
        return origin;
    default:
        return ANYWHERE;
    }
}

static LLVMValueRef zero_offset(const FrModule *module)
{
    return LLVMConstNull(fr_llvm_type(module, fr_int64));
}

static LLVMValueRef child(const FrModule *module, LLVMValueRef parent, const char *name)
{
    LLVMValueRef items[] = {fr_llvm_string(module, name), parent, zero_offset(module)};
    return fr_llvm_node(module, items, FR_COUNT(items));
}

static LLVMValueRef tree_node(const FrModule *module, FrRef origin, int64_t part)
{
    LLVMValueRef name = fr_llvm_string(module, "memory");
    const char *area_name = part == FR_IN_HEADER   ? "headers"
                            : part == FR_IN_FIELDS ? "fields"
                                                   : "items";
    LLVMValueRef area = child(module, fr_llvm_node(module, &name, 1), area_name);
    if (origin == UNSEEN || origin == ANYWHERE)
        return area;
    if (origin == GIVEN)
        return child(module, area, "given");
    LLVMValueRef made = child(module, area, "made");
    return origin == MADE ? made : child(module, made, fr_format(module->scratch, "%u", origin));
}

void fr_annotate_origin(FrEmitter *e, const FrInst *inst, LLVMValueRef access)
{
    FrRef owner = inst->args[0];
    FrRef *origin = &e->origins[owner].origin;
    *origin = trace(e, owner, owner);
    if (fr_equals_int(e->fn, owner, 0) && !inst->imm.i)
        return;
    LLVMValueRef node = tree_node(e->module, *origin, inst->imm.i);
    LLVMValueRef tag[] = {node, node, zero_offset(e->module)};
    fr_set_metadata(access, "tbaa", fr_llvm_node(e->module, tag, FR_COUNT(tag)));
}
