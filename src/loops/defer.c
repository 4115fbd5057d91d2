/* A check is a way out of its loop, which then cannot be vectorised. Dividing a float by zero harms
 * nothing, so where nobody could see what a loop goes on to do, it raises after the loop instead.
 */
#include "loops/passes.h"
#include "opt/polls.h"
#include "opt/rewrite.h"
#include "opt/trips.h"
#include "opt/uses.h"
#include "runtime/abi.h"

#include <string.h>

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    const FrCfg *cfg;
    FrRefs *users;
    bool *is_data; /* by ref: in a loop, it may be nonsense after a division by zero */
    FrRefs insts;  /* of the loop */
} Deferrer;

typedef struct {
    const FrLoopNode *loop;
    FrRefs checks;
    const char *message; /* of them all */
    int entry;           /* among the header's predecessors */
    bool exit;           /* among the successors of `test` */
    FrBlockId test;      /* the only block that leaves the loop */
} Choice;

/* Only what is worked out from the counter and from outside the loop is not data. */
static void mark_data(Deferrer *d, const FrCounter *counter)
{
    FR_EACH (ref, d->insts) {
        const FrInst *inst = fr_inst(d->fn, *ref);
        bool is_data = inst->op == FR_OP_LOAD || (inst->op == FR_OP_PHI && *ref != counter->phi);
        for (uint32_t i = 0; inst->op != FR_OP_PHI && i < inst->nargs; i++)
            is_data |=
                d->is_data[inst->args[i]] || fr_type_of(d->fn, inst->args[i])->kind == FR_FLOAT;
        d->is_data[*ref] = is_data;
    }
}

static bool is_private(Deferrer *d, const FrLoopNode *loop, FrRef owner)
{
    if (!d->users)
        d->users = fr_find_users(d->fn, d->scratch);
    return fr_is_private(d->fn, d->cfg, d->users, owner, loop, d->scratch);
}

static bool can_run_on(Deferrer *d, const Choice *choice, const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_STORE:
        return !d->is_data[inst->args[1]] && is_private(d, choice->loop, inst->args[0]);
    case FR_OP_LOAD:
        return !d->is_data[inst->args[1]];
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return inst->type->kind == FR_FLOAT || fr_inst(d->fn, inst->args[1])->op == FR_OP_CONST;
    case FR_OP_CHECK:
        return fr_is_division_check(inst) && strcmp(inst->imm.fault->format, choice->message) == 0;
    case FR_OP_PHI:
    case FR_OP_KEEP:
        return true;
    default:
        return (fr_op_info[inst->op].effects & ~(unsigned)(FR_COMMUTES | FR_JUMPS)) == 0;
    }
}

/* Lists the instructions of a loop that is innermost and has one way out. */
static bool collect(Deferrer *d, const FrLoopTree *tree, Choice *choice)
{
    d->insts.n = 0;
    FR_EACH (id, choice->loop->stretch) {
        if (!fr_is_in_loop(choice->loop, *id))
            continue;
        if (tree->innermost[*id] != choice->loop ||
            (*id != choice->test && fr_may_leave(d->fn, choice->loop, *id)))
            return false;
        FR_EACH (ref, fr_block(d->fn, *id)->insts)
            FR_PUSH(d->scratch, d->insts, *ref);
    }
    return true;
}

static bool choose_checks(Deferrer *d, Choice *choice)
{
    FR_EACH (ref, d->insts) {
        const FrInst *inst = fr_inst(d->fn, *ref);
        if (fr_is_division_check(inst) && d->is_data[inst->args[0]]) {
            FR_PUSH(d->scratch, choice->checks, *ref);
            choice->message = inst->imm.fault->format;
        }
    }
    bool can_defer = choice->checks.n > 0;
    FR_EACH (ref, d->insts)
        can_defer = can_defer && can_run_on(d, choice, fr_inst(d->fn, *ref));
    return can_defer;
}

/* Each check leaves its outcome in a slot, which LLVM turns into a reduction. */
static void defer(FrFunc *fn, const Choice *choice)
{
    const FrLoopNode *loop = choice->loop;
    const FrBlockId *ways = fr_block(fn, choice->test)->succs;
    FrBlockId entry = fr_block(fn, loop->header)->preds.at[choice->entry];
    FrBlockId exit = ways[choice->exit];
    FrRef before = fr_block(fn, fr_split_edge(fn, entry, loop->header))->insts.at[0];
    FrRef after = fr_block(fn, fr_split_edge(fn, choice->test, exit))->insts.at[0];
    fr_inst(fn, after)->imm.i = FR_AFTER_DEFERRED;
    FrRef none = fr_zero(fn, fr_owner), yes = fr_int(fn, fr_bool, true);
    FR_EACH (ref, choice->checks) {
        FrInst *check = fr_inst(fn, *ref), deferred = *check;
        FrRef slot = fr_stack(&(FrBuilder){.fn = fn}, 1);
        FrInst load = {FR_OP_LOAD, .type = fr_bool, FR_ARGS(none, slot), .span = check->span};
        FrInst store = {FR_OP_STORE, .type = fr_void, FR_ARGS(none, slot, yes),
                        .span = check->span};
        fr_insert_before(fn, before, store);
        FrInst both = {FR_OP_AND, .type = fr_bool, .span = check->span,
                       FR_ARGS(fr_insert_before(fn, *ref, load), check->args[0])};
        store.args[2] = fr_insert_before(fn, *ref, both);
        store.args = fr_copy(fn->arena, store.args, store.nargs * sizeof *store.args);
        store.block = check->block;
        *check = store;
        deferred.args[0] = fr_insert_before(fn, after, load);
        fr_insert_before(fn, after, deferred);
    }
}

static bool divides(const FrFunc *fn)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_is_division_check(fr_inst(fn, *ref)))
                return true;
    return false;
}

void fr_defer_checks(FrFunc *fn, FrArena *scratch)
{
    /* A handler would see the variables, and a generator's caller its arrays. */
    if (fn->is_generator || !divides(fn) || fr_contains_op(fn, FR_OP_TRY))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    Deferrer d = {fn, scratch, &cfg, .is_data = FR_NEW(scratch, bool, fn->insts.n)};
    /* All are chosen first, since deferring adds blocks that the analyses do not know. */
    FR_VEC(Choice) choices = {0};
    FR_EACH (loop, tree.loops) {
        FrCounter counter;
        if (!fr_find_counter(fn, *loop, &counter))
            continue;
        Choice choice = {*loop, .entry = fr_only_entry(fn, *loop), .test = counter.test};
        choice.exit = fr_is_in_loop(*loop, fr_block(fn, counter.test)->succs[0]);
        if (!collect(&d, &tree, &choice))
            continue;
        mark_data(&d, &counter);
        if (choose_checks(&d, &choice))
            FR_PUSH(scratch, choices, choice);
        FR_EACH (ref, d.insts)
            d.is_data[*ref] = false;
    }
    FR_EACH (choice, choices)
        defer(fn, choice);
}
