/* Since 3.12 handlers lie at the end of the code, and jump back into it. This is reverse postorder.
 */
#include "frontend/bytecode.h"

typedef struct {
    uint32_t step;
    uint32_t nfollowed;
} Visit;

static bool falls_through(const FrStep *step)
{
    return step->op != FR_STEP_JUMP && step->op != FR_STEP_RETURN && step->op != FR_STEP_RAISE &&
           step->op != FR_STEP_REFUSE;
}

/* Gives how many there are. What is followed last comes first. */
static uint32_t postorder(FrArena *arena, const FrSteps *steps, uint32_t *order)
{
    bool *is_seen = FR_NEW(arena, bool, steps->n);
    Visit *path = FR_NEW(arena, Visit, steps->n);
    uint32_t depth = 1, count = 0;
    is_seen[0] = true;
    while (depth > 0) {
        Visit *visit = &path[depth - 1];
        const FrStep *step = &steps->at[visit->step];
        uint32_t successors[] = {step->handler.start, fr_has_target(step) ? step->target : 0,
                                 falls_through(step) ? visit->step + 1 : 0};
        if (visit->nfollowed == FR_COUNT(successors)) {
            order[count++] = path[--depth].step;
            continue;
        }
        uint32_t next = successors[visit->nfollowed++];
        if (next < steps->n && !is_seen[next]) {
            is_seen[next] = true;
            path[depth++] = (Visit){next, 0};
        }
    }
    return count;
}

FrSteps fr_order_steps(FrArena *arena, const FrSteps *steps)
{
    uint32_t *order = FR_NEW(arena, uint32_t, steps->n);
    uint32_t *moved_to = FR_NEW(arena, uint32_t, steps->n + 1);
    FrSteps ordered = {0};
    for (uint32_t i = postorder(arena, steps, order); i-- > 0;) {
        const FrStep *step = &steps->at[order[i]];
        moved_to[order[i]] = ordered.n;
        FR_PUSH(arena, ordered, *step);
        if (falls_through(step) && (i == 0 || order[i - 1] != order[i] + 1))
            FR_PUSH(arena, ordered,
                    (FrStep){.op = FR_STEP_JUMP, .target = order[i] + 1, .span = step->span});
    }
    moved_to[steps->n] = ordered.n;
    FR_EACH (step, ordered) {
        step->target = moved_to[step->target];
        step->handler.start = moved_to[step->handler.start];
    }
    return ordered;
}
