#include "lower/limits.h"

#include "ir/loop_tree.h"

enum {
    DEEPEST_TYPE = 128,
    DEEPEST_CALL = 400,
    DEEPEST_INLINING = 500, /* with the prelude's calls */
    DEEPEST_LOOP = 64,
    MOST_FUNCTIONS = 5000,
    MOST_MEGABYTES = 128,
};

static const char growth[] = "check whether the types grow with each recursion";

/* `format` takes the limit. */
static bool is_within(FrLowering *l, uint64_t amount, unsigned limit, const char *format,
                      const char *help)
{
    if (amount <= limit)
        return true;
    fr_refuse(l, format, limit);
    fr_help(l->error, "%s", help);
    l->error->is_final = true;
    return false;
}

static bool check_tuple(FrLowering *l, uint32_t length, uint64_t nvalues)
{
    static const char help[] = "use an array or a list";
    return is_within(l, length, FR_MAX_TUPLE_LENGTH, "a tuple may have at most %u items", help) &&
           is_within(l, nvalues, FR_MAX_TYPE_VALUES,
                     "a tuple may hold at most %u values, counting those of nested tuples", help);
}

bool fr_check_type_size(FrLowering *l, const FrType *type)
{
    return check_tuple(l, type->kind == FR_TUPLE ? type->count : 0, type->nvalues) &&
           is_within(l, type->depth, DEEPEST_TYPE,
                     "tuples and containers may be nested at most %u deep", growth);
}

FrValue fr_checked_tuple(FrLowering *l, const FrValue *items, uint32_t count)
{
    uint64_t nvalues = 0;
    for (uint32_t i = 0; i < count; i++)
        nvalues += fr_values_in(items[i].type);
    return check_tuple(l, count, nvalues) ? fr_tuple(l, items, count) : FR_NO_VALUE;
}

bool fr_check_code_size(FrLowering *l)
{
    return is_within(l, l->arena->size >> 20, MOST_MEGABYTES,
                     "this function, with what it calls, makes more than %u MB of code",
                     "split it, or inline less");
}

bool fr_check_inlining_depth(FrLowering *l)
{
    return is_within(l, l->depth, DEEPEST_INLINING, "inlined calls nest more than %u deep",
                     "give some of the functions inline='never'");
}

bool fr_check_loop_depth(FrLowering *l)
{
    const FrFunc *fn = l->b.fn;
    if (fn->blocks.n <= 2 * DEEPEST_LOOP)
        return true;
    FrCfg cfg = fr_analyse_cfg(fn, l->arena);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, l->arena);
    FR_EACH (loop, tree.loops) {
        if (!is_within(l, (*loop)->depth, DEEPEST_LOOP,
                       "loops, with those of inlined calls, nest more than %u deep",
                       "give some of the functions inline='never'")) {
            fr_label(l->error, (*loop)->span, NULL);
            return false;
        }
    }
    return true;
}

bool fr_check_call_depth(FrLowering *l, uint32_t depth)
{
    return is_within(l, depth, DEEPEST_CALL, "calls nest more than %u deep", growth);
}

bool fr_check_function_count(FrLowering *l, uint32_t count)
{
    return is_within(l, count, MOST_FUNCTIONS,
                     "one compilation may specialise functions at most %u times", growth);
}
