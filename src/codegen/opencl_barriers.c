/* Barriers in OpenCL C, which all threads of a group must reach together.
 *
 * Where that is proved, a barrier is a barrier. Otherwise the threads take turns: the kernel has
 * one barrier, in a loop. A thread notes where to go on and jumps to it, and one that has returned
 * or failed only waits there, until no thread is left. */
#include "codegen/opencl_emit.h"

#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

typedef struct {
    const FrClEmitter *e;
    bool *varies;   /* by ref: it may differ between the threads of a group */
    bool *is_apart; /* by block: in the region that was last flooded */
    FrBlockIds region;
} Uniformity;

static void add_successors(Uniformity *u, FrBlockId id, FrBlockId meeting)
{
    const FrBlock *block = fr_block(u->e->fn, id);
    for (uint32_t i = 0; i < block->nsuccs; i++) {
        FrBlockId next = block->succs[i];
        if (next != meeting && !u->is_apart[next]) {
            u->is_apart[next] = true;
            FR_PUSH(u->e->scratch, u->region, next);
        }
    }
}

/* Whether threads that part at `fork` all come to `meeting` before any barrier. FR_NO_BLOCK stands
 * for the kernel's end. */
static bool meet_at(Uniformity *u, FrBlockId fork, FrBlockId meeting)
{
    FR_EACH (id, u->region)
        u->is_apart[*id] = false;
    u->region.n = 0;
    add_successors(u, fork, meeting);
    for (uint32_t i = 0; i < u->region.n; i++) {
        FrBlockId id = u->region.at[i];
        if (u->e->has_barrier[id] || (meeting != FR_NO_BLOCK && !fr_block(u->e->fn, id)->nsuccs))
            return false;
        add_successors(u, id, meeting);
    }
    return true;
}

static void vary_phis(const Uniformity *u, FrBlockId id)
{
    FR_EACH (ref, fr_block(u->e->fn, id)->insts)
        u->varies[*ref] |= fr_inst(u->e->fn, *ref)->op == FR_OP_PHI;
}

/* False if the threads may not meet again before a barrier. */
static bool part_and_meet(Uniformity *u, FrBlockId fork)
{
    const FrCfg *cfg = &u->e->cfg;
    if (meet_at(u, fork, FR_NO_BLOCK))
        return true;
    for (uint32_t i = 1; i <= cfg->order.n; i++) {
        FrBlockId meeting = cfg->order.at[(cfg->position[fork] + i) % cfg->order.n];
        if (!meet_at(u, fork, meeting))
            continue;
        FR_EACH (id, u->region)
            vary_phis(u, *id);
        vary_phis(u, meeting);
        return true;
    }
    return false;
}

/* Threads that load from one place get one value, unless they race with a store. */
static bool is_varying(const Uniformity *u, const FrInst *inst)
{
    if (inst->op == FR_OP_COORDINATE)
        return inst->imm.i <= FR_THREAD_Z;
    if (inst->op == FR_OP_BARRIER)
        return false;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (u->varies[inst->args[i]] || u->e->spaces[inst->args[i]] == FR_PRIVATE)
            return true;
    return inst->op == FR_OP_ATOMIC;
}

static bool are_barriers_uniform(Uniformity *u)
{
    const FrFunc *fn = u->e->fn;
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (id, u->e->cfg.order) {
            FR_EACH (ref, fr_block(fn, *id)->insts) {
                const FrInst *inst = fr_inst(fn, *ref);
                if (u->varies[*ref] || !is_varying(u, inst))
                    continue;
                changed = u->varies[*ref] = true;
                if (inst->op == FR_OP_BRANCH && !part_and_meet(u, *id))
                    return false;
            }
        }
    }
    return true;
}

void fr_cl_plan_barriers(FrClEmitter *e)
{
    e->has_barrier = FR_NEW(e->scratch, bool, e->fn->blocks.n);
    bool waits = false, may_fail = false;
    FR_EACH (id, e->cfg.order) {
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            e->has_barrier[*id] |= fr_inst(e->fn, *ref)->op == FR_OP_BARRIER;
            may_fail |= fr_inst(e->fn, *ref)->op == FR_OP_CHECK;
        }
        waits |= e->has_barrier[*id];
    }
    Uniformity u = {
        .e = e,
        .varies = FR_NEW(e->scratch, bool, e->fn->insts.n),
        .is_apart = FR_NEW(e->scratch, bool, e->fn->blocks.n),
    };
    e->takes_turns = waits && (may_fail || !are_barriers_uniform(&u));
}

/* Gives the value of `resume` that leads to the label. */
static uint32_t add_resumption(FrClEmitter *e, const char *label)
{
    FR_PUSH(e->scratch, e->resumptions, label);
    return e->resumptions.n;
}

static bool loop_has_barrier(const FrClEmitter *e, FrBlockId header)
{
    const bool *inside = fr_loop_blocks(e->fn, &e->cfg, header, e->scratch);
    FR_EACH (id, e->cfg.order)
        if (inside[*id] && e->has_barrier[*id])
            return true;
    return false;
}

/* A loop that is entered in its middle is irreducible, which OpenCL need not accept. So one that
 * has a barrier goes round by way of the switch. */
const char *fr_cl_goto(FrClEmitter *e, FrBlockId from, FrBlockId to)
{
    const char *label = FR_CL_TEXT(e, "b%u", to);
    if (e->takes_turns && fr_dominates(&e->cfg, to, from) && loop_has_barrier(e, to))
        return FR_CL_TEXT(e, "resume = %u; goto go_on;", add_resumption(e, label));
    return FR_CL_TEXT(e, "goto %s;", label);
}

/* These two leave in `counted` how many threads' `vote` was true, unless it is NULL. The counters
 * only grow, which saves a barrier for clearing them. */
static void wait_for_turn(FrClEmitter *e, const char *vote)
{
    const char *label = FR_CL_TEXT(e, "after%u", e->resumptions.n);
    if (vote)
        FR_CL_LINE(e, "if (%s) atomic_inc(&votes[turn & 1]);", vote);
    FR_CL_LINE(e, "resume = %u; goto wait;\n%s:;", add_resumption(e, label), label);
}

static void wait_together(FrClEmitter *e, const char *vote)
{
    if (vote)
        FR_CL_LINE(e, "counted = votes[0]; " BARRIER " if (%s) atomic_inc(&votes[0]);", vote);
    FR_CL_LINE(e, BARRIER "%s", vote ? " counted = votes[0] - counted;" : "");
}

void fr_cl_barrier(FrClEmitter *e, FrRef result)
{
    FrBarrier kind = (FrBarrier)e->inst->imm.i;
    if (kind == FR_BARRIER_GRID)
        fr_cl_refuse(e, "a barrier between groups");
    const char *vote = NULL;
    if (e->inst->nargs)
        vote = FR_CL_TEXT(e, "%s%s", kind == FR_BARRIER_ALL ? "!" : "", fr_cl_operand(e, 0));
    (e->takes_turns ? wait_for_turn : wait_together)(e, vote);
    if (!vote)
        return;
    e->counts_votes = true;
    FR_CL_LINE(e, "v%u = counted%s;", result,
               kind == FR_BARRIER_COUNT ? "" : (kind == FR_BARRIER_ALL ? " == 0" : " != 0"));
}

const char *fr_cl_exit(const FrClEmitter *e)
{
    return e->takes_turns ? "resume = -1; goto wait;" : "return;";
}

/* Live threads mark their turn. Odd and even turns each have a mark and a counter, so that the next
 * turn does not touch what slower threads have yet to read. */
static void append_turns(FrClEmitter *e, FrText *text)
{
    fr_append(e->scratch, text,
              "    __local uint marks[2];\n"
              "    int resume = 0;\n"
              "    uint turn = 0, last_total = 0, total_before = 0;\n"
              "    if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0)\n"
              "        marks[0] = marks[1] = votes[0] = votes[1] = 0;\n"
              "    " BARRIER "\n"
              "    do {\n"
              "go_on:\n"
              "    switch (resume) {\n"
              "    case 0: goto b0;\n");
    for (uint32_t i = 0; i < e->resumptions.n; i++)
        fr_append(e->scratch, text, "    case %u: goto %s;\n", i + 1, e->resumptions.at[i]);
    fr_append(e->scratch, text,
              "    default: goto wait;\n"
              "    }\n"
              "%s"
              "wait:\n"
              "    if (resume >= 0)\n"
              "        marks[turn & 1] = turn + 1;\n"
              "    " BARRIER "\n",
              e->body.at);
    if (e->counts_votes)
        fr_append(e->scratch, text,
                  "    counted = votes[turn & 1] - total_before;\n"
                  "    total_before = last_total;\n"
                  "    last_total = votes[turn & 1];\n");
    fr_append(e->scratch, text, "    turn++;\n    } while (marks[~turn & 1] == turn);\n");
}

void fr_cl_append_body(FrClEmitter *e, FrText *text)
{
    if (e->counts_votes || e->takes_turns)
        fr_append(e->scratch, text, "    volatile __local uint votes[2];\n    uint counted;\n");
    if (e->takes_turns)
        append_turns(e, text);
    else
        fr_append(e->scratch, text, "%s", e->body.at);
}
