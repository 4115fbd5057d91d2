/* What LLVM did with each loop, for a report. Used only when the unit has notes. */
#pragma once

#include "codegen/emit.h"
#include "ir/loop_tree.h"

enum { FR_LONGEST_REMARK = 256 };

typedef struct FrLoopFate FrLoopFate;
struct FrLoopFate {
    const FrFunc *fn;
    const FrLoopNode *node;
    FrLoopFate *parent;
    FR_VEC(const FrInst *) insts;
    bool keeps_order;  /* of a sum, for which the emitter forbade vectors */
    bool is_scattered; /* in its accesses, for which it did too */

    /* From the remarks. LLVM may make several versions of one loop. */
    unsigned width;
    const char *removal; /* what took its place */
    bool is_deleted;
    char refusal[FR_LONGEST_REMARK];
    const FrInst *culprit; /* that the refusal is about, or NULL */

    /* From the optimised IR. */
    bool has_code, has_vectors;
    bool has_inner_loop;
};

struct FrRemarks {
    FR_VEC(FrLoopFate *) loops;
};

/* Once a function is emitted: labels its code, so that remarks can be traced to its loops. */
void fr_label_loops(const FrEmitter *e);
/* Runs under LLVM's frames, and so uses no arena. */
void fr_hear_remark(const FrModule *module, LLVMDiagnosticInfoRef remark);
/* After optimising. */
void fr_note_loops(FrModule *module);

/* verdicts.c: puts the fates into words. */
void fr_note_verdicts(const FrModule *module);
