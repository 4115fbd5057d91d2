#include "ir/print.h"

#include "ir/kernel.h"
#include "ir/levels.h"
#include "runtime/plan.h"

#include <inttypes.h>

typedef struct {
    FrArena *arena;
    FrText text;
    FrDescribeObject *describe;
    FR_VEC(const FrFunc *) funcs; /* the function, then the bodies met so far */
    const FrFunc *fn;
    const FrType *const *types;
} Printer;

#define PUT(p, ...) fr_append((p)->arena, &(p)->text, __VA_ARGS__)

#define X(id, text) text,
static const char *const flag_names[] = {FR_FLAGS(X)};
#undef X

static void put_flags(Printer *p, FrFlags flags)
{
    if ((flags & FR_FASTMATH) == FR_FASTMATH) {
        PUT(p, " !fast");
        flags &= ~FR_FASTMATH;
    }
    for (unsigned bit = 0; bit < FR_FLAG_COUNT; bit++)
        if (flags >> bit & 1)
            PUT(p, " !%s", flag_names[bit]);
}

static void put_constant(Printer *p, const FrInst *inst)
{
    FrKind kind = inst->type->kind;
    if (kind == FR_FLOAT)
        PUT(p, "%.17g:%s", inst->imm.f, inst->type->name);
    else if (kind == FR_BOOL)
        PUT(p, "%s", inst->imm.i ? "true" : "false");
    else if (kind != FR_INT && inst->imm.i == 0)
        PUT(p, "null");
    else if (inst->type == fr_int64)
        PUT(p, "%" PRId64, inst->imm.i);
    else
        PUT(p, "%" PRId64 ":%s", inst->imm.i, inst->type->name);
}

/* Listings are read when something is broken, so a bad reference must print too. */
static void put_value(Printer *p, FrRef ref)
{
    if (ref == 0 || ref >= p->fn->insts.n) {
        PUT(p, "?");
        return;
    }
    const FrInst *inst = fr_inst(p->fn, ref);
    if (inst->op == FR_OP_CONST)
        put_constant(p, inst);
    else if (inst->op == FR_OP_SYMBOL)
        PUT(p, "@%s", inst->imm.link->symbol);
    else if (inst->op == FR_OP_FUNCTION)
        PUT(p, "@%s", inst->imm.func->name);
    else if (inst->op == FR_OP_STACK)
        PUT(p, "stack%" PRIu32 "[%" PRId64 "]", ref, inst->imm.i);
    else if (inst->op == FR_OP_SHARED)
        PUT(p, "shared%" PRId64 "[%" PRId64 "]", inst->imm.shared->offset, inst->imm.shared->size);
    else
        PUT(p, "%s%%%" PRIu32, inst->name ? inst->name : "", ref);
}

static void put_type(Printer *p, FrRef ref)
{
    const FrType *type = p->types && p->types[ref] ? p->types[ref] : fr_type_of(p->fn, ref);
    if (type && type->kind != FR_VOID)
        PUT(p, "  :: %s", type->name);
}

static void put_body(Printer *p, const FrFunc *body)
{
    PUT(p, " @%s", body->name);
    FR_EACH (known, p->funcs)
        if (*known == body)
            return;
    FR_PUSH(p->arena, p->funcs, body);
}

static void put_work(Printer *p, const FrWork *work)
{
    PUT(p, " %s", fr_describe_work(p->arena, work));
    FrWorkFuncs funcs = fr_work_funcs(work);
    for (uint32_t i = 0; i < funcs.n; i++)
        put_body(p, funcs.at[i]);
}

static void put_immediate(Printer *p, const FrInst *inst)
{
    if (fr_is_work(inst))
        put_work(p, inst->imm.work);
    switch (inst->op) {
    case FR_OP_PY_CONST:
        PUT(p, " %s", p->describe ? p->describe(p->arena, inst->imm.object) : "<object>");
        break;
    case FR_OP_PY_GETATTR:
    case FR_OP_PY_BUILTIN:
    case FR_OP_CALL_C:
        PUT(p, " %s", inst->imm.text);
        break;
    case FR_OP_PY_REFUSE:
        PUT(p, " \"%s\"", inst->imm.text);
        break;
    case FR_OP_PY_UNPACK:
    case FR_OP_PY_ITEM:
    case FR_OP_ALLOCATE:
    case FR_OP_PART:
    case FR_OP_COORDINATE:
    case FR_OP_ATOMIC:
    case FR_OP_FENCE:
    case FR_OP_BARRIER:
    case FR_OP_WARP:
        PUT(p, " #%" PRId64, inst->imm.i);
        break;
    case FR_OP_SIZE:
    case FR_OP_THRESHOLD:
        PUT(p, " %s", inst->imm.tunable->name);
        break;
    case FR_OP_SIZE_LIMIT:
        PUT(p, " %s", fr_size_class_names[inst->imm.i]);
        break;
    case FR_OP_MATH:
        PUT(p, " %s", fr_math_info[inst->imm.i].text);
        break;
    case FR_OP_VIEW:
        PUT(p, " %s", inst->imm.type->name);
        break;
    case FR_OP_CALL:
        PUT(p, " @%s", inst->imm.func->name);
        break;
    case FR_OP_MAP:
    case FR_OP_REDUCE:
    case FR_OP_FOLD:
    case FR_OP_SCAN:
        put_body(p, inst->imm.func);
        break;
    default:
        break;
    }
}

static void put_operand_prefix(Printer *p, const FrBlock *block, const FrInst *inst, uint32_t i)
{
    if (inst->op == FR_OP_PHI && i < block->preds.n)
        PUT(p, "b%" PRIu32 ":", block->preds.at[i]);
    if (inst->op != FR_OP_PY_CALL || !inst->imm.call)
        return;
    uint32_t first_keyword = inst->nargs - inst->imm.call->nkeywords;
    if (i >= first_keyword)
        PUT(p, "%s=", inst->imm.call->keywords[i - first_keyword]);
    else if (inst->imm.call->spreads && i + 1 == first_keyword)
        PUT(p, "*");
}

static void put_inst(Printer *p, const FrBlock *block, FrRef ref)
{
    const FrInst *inst = fr_inst(p->fn, ref);
    bool jumps = fr_op_info[inst->op].effects & FR_JUMPS;
    PUT(p, "    ");
    if (!jumps && !(inst->type && inst->type->kind == FR_VOID)) {
        put_value(p, ref);
        PUT(p, " = ");
    }
    PUT(p, "%s", fr_op_info[inst->op].text);
    put_immediate(p, inst);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        PUT(p, "%s", i ? ", " : " ");
        put_operand_prefix(p, block, inst, i);
        put_value(p, inst->args[i]);
    }
    for (uint32_t i = 0; jumps && i < block->nsuccs; i++)
        PUT(p, "%sb%" PRIu32, i ? ", " : " -> ", block->succs[i]);
    put_flags(p, inst->flags);
    put_type(p, ref);
    PUT(p, "\n");
}

static void put_func(Printer *p)
{
    const FrFunc *fn = p->fn;
    PUT(p, "func %s\n", fn->name);
    FR_EACH (param, fn->params) {
        PUT(p, "    param ");
        put_value(p, *param);
        put_type(p, *param);
        PUT(p, "\n");
    }
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        const FrBlock *block = fr_block(fn, id);
        if (block->insts.n == 0 && block->preds.n == 0)
            continue;
        PUT(p, "b%" PRIu32 ":", id);
        for (uint32_t i = 0; i < block->preds.n; i++)
            PUT(p, "%sb%" PRIu32, i ? ", " : " <- ", block->preds.at[i]);
        PUT(p, "\n");
        FR_EACH (ref, block->insts)
            put_inst(p, block, *ref);
    }
}

const char *fr_print_func(FrArena *arena, const FrFunc *fn, const FrType *const *types,
                          FrDescribeObject *describe)
{
    Printer p = {.arena = arena, .describe = describe};
    FR_PUSH(arena, p.funcs, fn);
    for (uint32_t i = 0; i < p.funcs.n; i++) {
        p.fn = p.funcs.at[i];
        p.types = i == 0 ? types : NULL;
        if (i > 0)
            PUT(&p, "\n");
        put_func(&p);
    }
    return p.text.at;
}
