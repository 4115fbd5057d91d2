#include "opt/broadcasts.h"

enum { MAX_STEPS = 64 };

typedef struct {
    const FrBroadcasts *known;
    FrBlockId block;
    unsigned steps;
} Proof;

/* The x of `x == 1`, or 0. */
static FrRef compared_with_one(const FrFunc *fn, FrRef condition)
{
    const FrInst *test = fr_inst(fn, condition);
    bool matches = test->op == FR_OP_EQ && fr_type_of(fn, test->args[0]) == fr_int64 &&
                   fr_equals_int(fn, test->args[1], 1);
    return matches ? test->args[0] : 0;
}

static bool is_joint(const FrFunc *fn, const FrInst *inst)
{
    return inst->op == FR_OP_SELECT && compared_with_one(fn, inst->args[0]) == inst->args[2];
}

/* Matches `extent == 1 | extent == whole`. */
static bool read_fit(const FrFunc *fn, const FrInst *inst, FrRef *extent, FrRef *whole)
{
    for (uint32_t i = 0; i < 2 && inst->op == FR_OP_OR; i++) {
        const FrInst *same = fr_inst(fn, inst->args[1 - i]);
        *extent = compared_with_one(fn, inst->args[i]);
        if (same->op == FR_OP_EQ && (same->args[0] == *extent || same->args[1] == *extent)) {
            *whole = same->args[same->args[0] == *extent];
            return true;
        }
    }
    return false;
}

/* Whether `extent` is sure to be 1 or `whole`. */
static bool fits(Proof *p, FrRef extent, FrRef whole)
{
    const FrFunc *fn = p->known->fn;
    const FrInst *part = fr_inst(fn, extent), *joint = fr_inst(fn, whole);
    if (extent == whole)
        return true;
    if (++p->steps > MAX_STEPS)
        return false;
    if (is_joint(fn, joint)) {
        const FrInst *check = p->known->check[whole];
        bool is_checked = check && fr_dominates(p->known->cfg, check->block, p->block);
        if (fits(p, extent, joint->args[2]) || (is_checked && fits(p, extent, joint->args[1])))
            return true;
    }
    return is_joint(fn, part) && fits(p, part->args[1], whole) && fits(p, part->args[2], whole);
}

void fr_note_broadcast(FrBroadcasts *known, FrRef condition, const FrInst *check)
{
    const FrInst *inst = fr_inst(known->fn, condition);
    FrRef extent = 0, whole = 0;
    if (inst->op == FR_OP_AND) {
        fr_note_broadcast(known, inst->args[0], check);
        fr_note_broadcast(known, inst->args[1], check);
    } else if (read_fit(known->fn, inst, &extent, &whole)) {
        const FrInst *joint = fr_inst(known->fn, whole);
        if (is_joint(known->fn, joint) && joint->args[1] == extent)
            known->check[whole] = check;
    }
}

FrRef fr_fold_broadcast(const FrBroadcasts *known, const FrInst *inst)
{
    Proof p = {known, inst->block, 0};
    FrRef extent = 0, whole = 0;
    if (read_fit(known->fn, inst, &extent, &whole))
        return fits(&p, extent, whole) ? fr_int(known->fn, fr_bool, true) : 0;
    if (!is_joint(known->fn, inst))
        return 0;
    FrRef x = inst->args[2], y = inst->args[1];
    return fits(&p, y, x) ? x : fits(&p, x, y) ? y : 0;
}
