/* Trying cuts out, and keeping those across which threads stay in step. */
#pragma once

#include "executor/pieces.h"

typedef struct {
    bool *is_head, *is_uniform;
} FrCuts;

static inline FrRef fr_last_of(const FrPieces *p, FrBlockId id)
{
    const FrRefs *insts = &fr_block(p->fn, id)->insts;
    return insts->at[insts->n - 1];
}

/* in_step.c */

/* Adds heads until each piece has one way in. */
void fr_partition(const FrPieces *p);
/* False if it may differ between threads. */
bool fr_require_uniform(const FrPieces *p, FrRef root);
FrCuts fr_save_cuts(const FrPieces *p);
void fr_restore_cuts(const FrPieces *p, FrCuts saved);
/* Keeps what was changed since `saved` if the threads stay in step, and else goes back. */
bool fr_keep_cuts_if(const FrPieces *p, FrCuts saved, bool is_possible);
bool fr_is_early_exit(const FrPieces *p, FrBlockId id);
void fr_share_what_is_uniform(const FrPieces *p, FrCuts saved);
/* Says whether they can. */
bool fr_keep_in_step(const FrPieces *p);

/* interchange.c */

/* Gives the headers. If there are any, `p` is out of date. */
FrBlockIds fr_peel_common_loops(const FrPieces *p);
/* What a peeled loop has left is too little to be worth it. */
void fr_interchange_loops(const FrPieces *p, FrCuts saved, const FrBlockIds *peeled);
void fr_unroll_short_loops(const FrPieces *p);
