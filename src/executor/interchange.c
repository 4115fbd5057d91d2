/* Chooses for each of a kernel's loops: outside the loop over threads, inside it, or unrolled. */
#include "executor/in_step.h"

enum { MAX_UNROLLED_SIZE = 400 };

static bool is_whole_loop(const FrPieces *p, FrBlockId id)
{
    return !p->is_head[id] && fr_is_loop_header(p, id);
}

static bool has_early_exit(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order)
        if (fr_is_early_exit(p, *id))
            return true;
    return false;
}

/* Cutting a loop at its header puts the loop over threads inside it. After early exits,
 * only neighbouring accesses are a sign that enough of them take part. */
static void try_interchange(const FrPieces *p, FrBlockId header, FrAccessPattern pattern,
                            FrCuts saved)
{
    if (pattern == FR_SCATTERED)
        return;
    FrCuts before = fr_save_cuts(p);
    p->is_head[header] = true;
    if (!fr_keep_cuts_if(p, saved, true))
        return;
    fr_share_what_is_uniform(p, saved);
    if (pattern == FR_NEIGHBOURING || !has_early_exit(p))
        return;
    fr_restore_cuts(p, before);
    fr_keep_cuts_if(p, saved, true);
}

static bool is_short(const FrPieces *p, FrBlockId header, const bool *inside)
{
    return fr_unrolled_size(p, header, inside) <= MAX_UNROLLED_SIZE;
}

void fr_interchange_loops(const FrPieces *p, FrCuts saved, const FrBlockIds *peeled)
{
    const int64_t *slopes = fr_guess_slopes(p);
    FR_EACH (id, p->cfg.order) {
        if (fr_is_listed(peeled, *id) || !is_whole_loop(p, *id))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *id, p->scratch);
        if (!is_short(p, *id, inside))
            try_interchange(p, *id, fr_access_pattern(p, slopes, inside), saved);
    }
}

/* Whether all threads reach the loop together, but may leave it at different times. */
static bool only_leaves_apart(const FrPieces *p, FrBlockId header, FrCuts saved)
{
    bool leaves_together = fr_require_uniform(p, fr_last_of(p, header));
    fr_restore_cuts(p, saved);
    p->is_head[p->cfg.idom[header]] = true;
    return fr_keep_cuts_if(p, saved, !leaves_together);
}

FrBlockIds fr_peel_common_loops(const FrPieces *p)
{
    const int64_t *slopes = fr_guess_slopes(p);
    FrCuts saved = fr_save_cuts(p);
    FrBlockIds headers = {0};
    FR_VEC(const bool *) bodies = {0};
    FR_EACH (id, p->cfg.order) {
        if (!is_whole_loop(p, *id))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *id, p->scratch);
        if (fr_can_peel(p, *id, inside) &&
            fr_access_pattern(p, slopes, inside) == FR_NEIGHBOURING &&
            only_leaves_apart(p, *id, saved)) {
            FR_PUSH(p->scratch, headers, *id);
            FR_PUSH(p->scratch, bodies, inside);
        }
    }
    for (uint32_t i = 0; i < headers.n; i++)
        fr_peel_common_iterations(p, headers.at[i], bodies.at[i]);
    return headers;
}

/* Outer loops come first. */
void fr_unroll_short_loops(const FrPieces *p)
{
    FR_EACH (header, p->cfg.order) {
        if (!is_whole_loop(p, *header))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *header, p->scratch);
        if (!p->is_in_loop[*header] && is_short(p, *header, inside)) {
            FR_EACH (pred, fr_block(p->fn, *header)->preds)
                p->unrolls[*pred] = inside[*pred];
            continue;
        }
        FR_EACH (id, p->cfg.order)
            p->is_in_loop[*id] |= inside[*id];
    }
}
