#include "loops/slopes.h"

void fr_set_slope(FrSlopes *s, FrRef ref, FrSlope slope)
{
    fr_map_slot(s->n->scratch, &s->of, &ref, sizeof ref)->number = slope;
}

FrSlope fr_slope(const FrSlopes *s, FrRef ref)
{
    return fr_loop_defines(s->n, s->loop, ref)
               ? (FrSlope)fr_map_get(&s->of, &ref, sizeof ref).number
               : FR_LEVEL;
}

static FrSlope negated(FrSlope slope)
{
    return slope == FR_RISING ? FR_FALLING : slope == FR_FALLING ? FR_RISING : slope;
}

static FrSlope added(FrSlope x, FrSlope y)
{
    return x == FR_LEVEL ? y : y == FR_LEVEL ? x : FR_IRREGULAR;
}

FrSlope fr_derive_slope(const FrSlopes *s, FrRef ref)
{
    const FrInst *inst = fr_inst(s->n->fn, ref);
    if (ref == s->loop->counter.phi)
        return FR_RISING;
    if (!fr_is_harmless(s->n->fn, inst))
        return FR_IRREGULAR;
    bool is_level = true;
    for (uint32_t i = 0; i < inst->nargs; i++)
        is_level &= fr_slope(s, inst->args[i]) == FR_LEVEL;
    if (is_level)
        return FR_LEVEL;
    FrSlope x = fr_slope(s, inst->args[0]);
    switch (inst->op) {
    case FR_OP_ADD:
        return added(x, fr_slope(s, inst->args[1]));
    case FR_OP_SUB:
        return added(x, negated(fr_slope(s, inst->args[1])));
    case FR_OP_NEG:
        return negated(x);
    case FR_OP_WRAP_INDEX:
        return fr_slope(s, inst->args[1]) == FR_LEVEL ? x : FR_IRREGULAR;
    default:
        return FR_IRREGULAR;
    }
}

const FrInst *fr_moving_offset(const FrSlopes *s, FrRef address)
{
    const FrInst *inst = fr_inst(s->n->fn, address);
    if (inst->op != FR_OP_OFFSET || fr_slope(s, inst->args[2]) != FR_LEVEL)
        return NULL;
    FrSlope index = fr_slope(s, inst->args[1]);
    if (fr_slope(s, inst->args[0]) == FR_LEVEL)
        return fr_is_sloped(index) ? inst : NULL;
    return index == FR_LEVEL ? fr_moving_offset(s, inst->args[0]) : NULL;
}
