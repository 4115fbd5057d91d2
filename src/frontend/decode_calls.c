/* The opcodes that make and call functions. */
#include "frontend/decoder.h"

/* Since 3.13 only its place tells the load of a cell from the load of a value: the loads, a TUPLE
 * and the CONST of the code come just before the FUNCTION. */
static void mark_captures(Decoder *d)
{
    FrStep *code = &d->steps.at[d->steps.n - 1];
    if (code->op != FR_STEP_CONST || !PyCode_Check(code->object))
        return;
    uint32_t count = (uint32_t)((PyCodeObject *)code->object)->co_nfreevars;
    for (uint32_t back = 2; back < count + 2 && back < d->steps.n; back++)
        if ((code - back)->op == FR_STEP_LOAD)
            (code - back)->op = FR_STEP_CAPTURE;
}

bool fr_decode_call(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
#if !SINCE(13)
    case KW_NAMES:
        fr_decode_name(d, LOAD_CONST, arg);
        d->has_keywords = true;
        return true;
#endif
    case CALL:
        add(d, d->has_keywords ? FR_STEP_CALL_KEYWORDS : FR_STEP_CALL, arg);
        d->has_keywords = false;
        return true;
    case CALL_FUNCTION_EX:
        if (!SINCE(14) && !(arg & 1))
            add(d, FR_STEP_NULL, 0);
        add(d, FR_STEP_CALL_SPREAD, 0);
        return true;
    case MAKE_FUNCTION:
        mark_captures(d);
        add(d, FR_STEP_FUNCTION, 0);
        for (uint32_t part = FR_CLOSURE; part && !SINCE(13); part >>= 1)
            if (arg & part)
                add(d, FR_STEP_FUNCTION_PART, part);
        return true;
    default:
        return false;
    }
}
