/* With its frame on the stack and its code in place, LLVM makes a generator a plain loop. */
#include "opt/clone.h"
#include "opt/passes.h"
#include "opt/suspend.h"
#include "opt/uses.h"
#include "runtime/abi.h"

/* Each place that resumes a generator gets a copy of its code, up to this much in all. */
enum { MOST_INLINED_INSTRUCTIONS = 1500 };

typedef enum { UNSEEN, UNDER_WAY, PLACED } Progress;

typedef struct {
    FrBuilder b;
    FrArena *scratch;
    FrLocalGenerator **locals; /* by the ref that makes the generator */
    FrLocalGenerators all;
    FrReplacements replacements;
} Placer;

static FrFunc *generator_made_by(const FrFunc *fn, const FrInst *inst)
{
    return fr_calls(inst, "fr_rt_new_generator") ? fr_inst(fn, inst->args[0])->imm.func : NULL;
}

/* NULL if the generator may outlive this value. */
static FrLocalGenerator *make_local(Placer *p, FrRef ref, FrFunc *resume, const FrRefs *users)
{
    FrLocalGenerator local = {.resume = resume};
    uint32_t inlined = 0;
    FR_EACH (user, *users) {
        const FrInst *inst = fr_inst(p->b.fn, *user);
        if (fr_calls(inst, "fr_rt_resume"))
            inlined += fr_func_size(resume);
        else if (inst->op == FR_OP_STORE && inst->args[2] != ref)
            local.first_store = local.first_store ? local.first_store : *user;
        else if (inst->op != FR_OP_RELEASE && inst->op != FR_OP_OFFSET && inst->op != FR_OP_NE)
            return NULL;
    }
    local.is_inlined = inlined <= MOST_INLINED_INSTRUCTIONS;
    /* Inside a generator, the frame is copied at each yield. */
    if (!local.first_store || (p->b.fn->is_generator && !local.is_inlined))
        return NULL;
    local.memory =
        fr_stack(&p->b, (int64_t)(sizeof(FrGenerator) / sizeof(FrSlot)) + resume->frame.n);
    FR_PUSH(p->scratch, p->all, fr_copy(p->scratch, &local, sizeof local));
    return p->all.at[p->all.n - 1];
}

static Progress place_frames(FrFunc *fn, FrMap *progress, FrArena *scratch);

static void find_locals(Placer *p, FrMap *progress)
{
    FrFunc *fn = p->b.fn;
    const FrRefs *users = NULL;
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            FrFunc *resume = generator_made_by(fn, fr_inst(fn, *ref));
            if (!resume || place_frames(resume, progress, p->scratch) != PLACED)
                continue;
            users = users ? users : fr_find_users(fn, p->scratch);
            p->locals[*ref] = make_local(p, *ref, resume, &users[*ref]);
        }
    }
}

static FrRef frame_of(Placer *p, const FrLocalGenerator *local)
{
    return fr_offset_bytes(&p->b, local->memory, offsetof(FrGenerator, frame));
}

static FrRef resume_local(Placer *p, const FrLocalGenerator *local, FrRef out)
{
    FrRef args[] = {frame_of(p, local), out}, fault = 0;
    if (!local->is_inlined)
        return FR_EMIT(&p->b, CALL, fr_pointer, .imm.func = local->resume, FR_ARGS(args[0], out));
    fr_inline(&p->b, local->resume, args, fr_pointer, &fault, p->scratch);
    return fault;
}

static bool needs_closing(const FrFunc *resume)
{
    FR_EACH (slot, resume->frame)
        if (*slot == fr_owner)
            return true;
    return resume->has_handlers;
}

/* Closes a copy, since LLVM keeps a frame in registers only if no call sees it. */
static void close_local(Placer *p, const FrLocalGenerator *local)
{
    FrBuilder *b = &p->b;
    const FrFunc *resume = local->resume;
    b->fn->has_handlers |= resume->has_handlers;
    FrBlockId unfinished = fr_new_block(b->fn), done = fr_new_block(b->fn);
    FrRef frame = frame_of(p, local), copy = fr_stack(b, resume->frame.n);
    FrRef state = fr_load_slot(b, frame, FR_STATE, fr_int64, 0);
    fr_branch(b, fr_binary_int(b, FR_OP_EQ, state, FR_FINISHED), done, unfinished);
    b->block = unfinished;
    for (uint32_t i = 0; i < resume->frame.n; i++)
        fr_store_slot(b, copy, i, fr_load_slot(b, frame, i, resume->frame.at[i], 0));
    fr_store_slot(b, copy, FR_CLOSING, fr_int(b->fn, fr_bool, true));
    FrRef fault = FR_EMIT(b, CALL, fr_pointer, .imm.func = local->resume,
                          FR_ARGS(copy, fr_zero(b->fn, fr_pointer)));
    FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_rt_discard_fault", FR_ARGS(fault));
    fr_jump(b, done);
    b->block = done;
}

static void rebuild(Placer *p, FrRef ref)
{
    const FrInst *inst = fr_inst(p->b.fn, ref);
    const FrLocalGenerator *used = inst->nargs > 0 ? p->locals[inst->args[0]] : NULL;
    p->b.span = inst->span;
    if (p->locals[ref]) {
        p->replacements.by[ref] = p->locals[ref]->memory;
    } else if (used && inst->op == FR_OP_NE) {
        p->replacements.by[ref] = fr_int(p->b.fn, fr_bool, true);
    } else if (used && inst->op == FR_OP_CALL_C) {
        p->replacements.by[ref] = resume_local(p, used, inst->args[1]);
    } else if (!used || inst->op != FR_OP_RELEASE) {
        fr_append_inst(p->b.fn, p->b.block, ref);
    } else if (needs_closing(used->resume)) {
        close_local(p, used);
    }
}

static void rebuild_all(Placer *p)
{
    FrFunc *fn = p->b.fn;
    p->replacements = fr_new_replacements(fn, p->scratch);
    FrCfg cfg = fr_analyse_cfg(fn, p->scratch);
    FR_EACH (id, cfg.order) {
        FrOpenBlock open = fr_open_block(fn, *id);
        p->b.block = *id;
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++)
            rebuild(p, open.old.insts.at[at]);
        fr_close_block(fn, &open, p->b.block);
    }
    fr_apply_replacements(&p->replacements);
}

/* Does the generators that it makes first. A recursive one is still under way. */
static Progress place_frames(FrFunc *fn, FrMap *progress, FrArena *scratch)
{
    FrMapValue *state = fr_map_slot(scratch, progress, &fn, sizeof(FrFunc *));
    if (state->number != UNSEEN)
        return (Progress)state->number;
    state->number = UNDER_WAY;
    Placer p = {.b = {.fn = fn},
                .scratch = scratch,
                .locals = FR_NEW(scratch, FrLocalGenerator *, fn->insts.n)};
    find_locals(&p, progress);
    if (p.all.n > 0)
        rebuild_all(&p);
    if (fn->is_generator)
        fr_cut_generator(fn, &p.all, scratch);
    fr_map_slot(scratch, progress, &fn, sizeof(FrFunc *))->number = PLACED;
    return PLACED;
}

/* Fills in the sizes of frames on the heap, and notes the generators whose own code is used. */
static void link_generators(FrFunc *fn, FrMap *used, FrArena *scratch)
{
    if (fr_map_slot(scratch, used, &fn, sizeof(FrFunc *))->number++)
        return;
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            FrInst *inst = fr_inst(fn, *ref);
            FrFunc *resume = generator_made_by(fn, inst);
            if (resume)
                inst->args[1] = fr_int(fn, fr_int64, resume->frame.n);
            else if (inst->op == FR_OP_CALL && inst->imm.func->is_generator)
                resume = inst->imm.func;
            if (resume)
                link_generators(resume, used, scratch);
        }
    }
}

void fr_place_frames(FrUnit *unit, FrArena *scratch)
{
    FrMap progress = {0}, used = {0};
    FR_EACH (fn, unit->funcs)
        place_frames(*fn, &progress, scratch);
    FR_EACH (fn, unit->funcs)
        if (!(*fn)->is_generator)
            link_generators(*fn, &used, scratch);
    uint32_t kept = 0;
    FR_EACH (fn, unit->funcs)
        if (fr_map_get(&used, fn, sizeof(FrFunc *)).number)
            unit->funcs.at[kept++] = *fn;
    unit->funcs.n = kept;
}
