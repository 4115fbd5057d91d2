/* enumerate, zip and reversed objects keep no position, so a second pass over one would start again
 * where Python's would be exhausted. */
#include "infer/inference.h"

#include "lower/table.h"

#include <string.h>

static bool is_one_shot(const FrTyped *typed, FrRef ref)
{
    const FrType *type = typed->types[ref];
    /* `a.flat` is indexed as well as iterated over. */
    return type && type->kind == FR_ITERATOR && fr_inst(typed->fn, ref)->op != FR_OP_PY_ITER &&
           strcmp(type->text, "flat") != 0 && !fr_is_table_view(type);
}

/* Inside 'try', straight code is several blocks. */
static FrBlockId start_of_run(const FrFunc *fn, FrBlockId id)
{
    if (id == FR_NO_BLOCK)
        return 0;
    const FrBlockIds *preds = &fr_block(fn, id)->preds;
    for (; preds->n == 1 && fr_terminator(fn, preds->at[0])->op == FR_OP_TRY &&
           fr_block(fn, preds->at[0])->succs[0] == id;
         preds = &fr_block(fn, id)->preds)
        id = preds->at[0];
    return id;
}

FrDiag *fr_check_iterators(FrInference *in)
{
    const FrTyped *typed = in->typed;
    bool *is_used = FR_NEW(in->l.arena, bool, typed->fn->insts.n);
    FR_EACH (id, typed->cfg.order) {
        FR_EACH (ref, fr_block(typed->fn, *id)->insts) {
            const FrInst *inst = fr_inst(typed->fn, *ref);
            for (uint32_t i = 0; typed->types[*ref] && i < inst->nargs; i++) {
                FrRef operand = inst->args[i];
                if (!is_one_shot(typed, operand))
                    continue;
                FrBlockId home = start_of_run(typed->fn, fr_inst(typed->fn, operand)->block);
                if (!is_used[operand] && start_of_run(typed->fn, *id) == home) {
                    is_used[operand] = true;
                    continue;
                }
                fr_refuse(&in->l,
                          "the result of %s() can be used only once, straight after it is made",
                          typed->types[operand]->text);
                fr_label(in->l.error, inst->span, NULL);
                fr_help(in->l.error, "call it in the 'for' statement itself");
                return in->l.error;
            }
        }
    }
    return NULL;
}
