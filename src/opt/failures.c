#include "opt/failures.h"

#include "runtime/abi.h"

#include <stdlib.h>

enum { SHORT_CHAIN = 6 };

static FrCleanup *cleanup_before(FrFailures *f, FrFunc *fn, FrCleanup *rest, FrRef owner)
{
    uintptr_t key[] = {(uintptr_t)rest, owner};
    FrMapValue *known = fr_map_slot(f->scratch, &f->chains, key, sizeof key);
    if (!known->pointer) {
        FrCleanup *cleanup = FR_NEW(f->scratch, FrCleanup, 1);
        *cleanup = (FrCleanup){.block = fr_new_block(fn), .owner = owner, .rest = rest};
        FR_PUSH(f->scratch, f->cleanups, cleanup);
        known->pointer = cleanup;
    }
    return known->pointer;
}

static FrCleanup *short_chain(FrFailures *f, FrFunc *fn, const FrRefs *held)
{
    FrCleanup *cleanup = cleanup_before(f, fn, NULL, 0);
    FR_EACH (owner, *held)
        cleanup = cleanup_before(f, fn, cleanup, *owner);
    return cleanup;
}

void fr_note_held(FrFailures *f, FrRef owner, bool is_held)
{
    FrOwnerState *state = &f->owners[owner];
    if (!state->is_changed)
        FR_PUSH(f->scratch, f->changed, owner);
    state->is_changed = true;
    state->is_held = is_held;
}

/* Cuts the latest chain back to owners that are still held. It cuts twice as far as it must, so
 * that each owner is moved only a logarithmic number of times. */
static void cut_latest(FrFailures *f)
{
    uint32_t kept = f->latest.n, moved = 0;
    FR_EACH (owner, f->changed) {
        const FrOwnerState *state = &f->owners[*owner];
        if (!state->is_held && state->place && state->place <= kept)
            kept = state->place - 1;
    }
    for (uint32_t i = kept; i < f->latest.n; i++)
        moved += f->owners[f->latest.at[i]->owner].is_held;
    while (f->latest.n > 0 && f->latest.n + moved > kept) {
        FrRef owner = f->latest.at[--f->latest.n]->owner;
        f->owners[owner].place = 0;
        fr_note_held(f, owner, f->owners[owner].is_held);
    }
}

static int last_to_end_first(const void *a, const void *b, void *owners)
{
    FrRef x = *(const FrRef *)a, y = *(const FrRef *)b;
    uint32_t of_x = ((FrOwnerState *)owners)[x].end, of_y = ((FrOwnerState *)owners)[y].end;
    return of_x != of_y ? (of_x < of_y) - (of_x > of_y) : (x > y) - (x < y);
}

/* In a fixed order, letting go of the oldest of n owners would make n new blocks each time. So this
 * reuses the end of the latest chain, and puts the owners that go soonest at the start. */
static FrCleanup *long_chain(FrFailures *f, FrFunc *fn)
{
    cut_latest(f);
    FrRefs lacking = {0};
    FR_EACH (owner, f->changed) {
        f->owners[*owner].is_changed = false;
        if (f->owners[*owner].is_held && !f->owners[*owner].place)
            FR_PUSH(f->scratch, lacking, *owner);
    }
    f->changed.n = 0;
    if (lacking.n)
        qsort_r(lacking.at, lacking.n, sizeof(FrRef), last_to_end_first, f->owners);
    FrCleanup *cleanup =
        f->latest.n ? f->latest.at[f->latest.n - 1] : cleanup_before(f, fn, NULL, 0);
    FR_EACH (owner, lacking) {
        cleanup = cleanup_before(f, fn, cleanup, *owner);
        FR_PUSH(f->scratch, f->latest, cleanup);
        f->owners[*owner].place = f->latest.n;
    }
    return cleanup;
}

/* The block that the caller's next edge must enter, bringing `fault`. */
static FrBlockId enter_chain(FrFailures *f, FrFunc *fn, const FrRefs *held, FrRef fault)
{
    FrCleanup *cleanup = held->n > SHORT_CHAIN ? long_chain(f, fn) : short_chain(f, fn, held);
    FR_PUSH(f->scratch, cleanup->faults, fault);
    return cleanup->block;
}

static FrRef site_of(FrFailures *f, FrFunc *fn, const FrFault *fault)
{
    uintptr_t key = (uintptr_t)fault;
    FrMapValue *known = fr_map_slot(f->scratch, &f->sites, &key, sizeof key);
    if (!known->number)
        known->number = fr_link(f->unit, fn, fault);
    return (FrRef)known->number;
}

static void go_on_if(FrBuilder *b, FrRef condition, FrBlockId failure)
{
    if (fr_equals_int(b->fn, condition, 0)) {
        fr_jump(b, failure);
        b->block = FR_NO_BLOCK;
        return;
    }
    FrBlockId next = fr_new_block(b->fn);
    fr_inst(b->fn, fr_branch(b, condition, next, failure))->flags |= FR_LIKELY;
    b->block = next;
}

static FrRef fault_with_values(FrFailures *f, FrBuilder *b, const FrInst *check, FrRef site)
{
    const FrType *arguments = check->imm.fault->arguments;
    if (!f->record)
        f->record = fr_stack(b, arguments->nparts);
    FrInst *record = fr_inst(b->fn, f->record);
    if (record->imm.i < arguments->nparts)
        record->imm.i = arguments->nparts;
    for (uint32_t i = 0; i < arguments->nparts; i++)
        fr_store_slot(b, f->record, arguments->record_slots[i], check->args[1 + i]);
    return FR_EMIT(
        b, CALL_C, fr_pointer, .imm.text = "fr_rt_fault",
        FR_ARGS(site, f->record, fr_i64(b, arguments->nparts), fr_i64(b, arguments->nowners)));
}

void fr_lower_failure(FrFailures *f, FrBuilder *b, const FrInst *inst, const FrRefs *held)
{
    FrFunc *fn = b->fn;
    if (inst->op == FR_OP_PROPAGATE) {
        FrRef succeeded = fr_binary_int(b, FR_OP_EQ, inst->args[0], 0);
        go_on_if(b, succeeded, enter_chain(f, fn, held, inst->args[0]));
        return;
    }
    FrRef site = site_of(f, fn, inst->imm.fault);
    if (inst->nargs == 1) {
        go_on_if(b, inst->args[0], enter_chain(f, fn, held, site));
        return;
    }
    FrBuilder failing = {.fn = fn, .block = fr_new_block(fn), .span = b->span};
    go_on_if(b, inst->args[0], failing.block);
    fr_jump(&failing, enter_chain(f, fn, held, fault_with_values(f, &failing, inst, site)));
}

void fr_call_allocator(FrBuilder *b, FrRef ref)
{
    FrInst *inst = fr_inst(b->fn, ref);
    fr_add_operand(b->fn, ref, fr_i64(b, inst->imm.i));
    inst->op = FR_OP_CALL_C;
    inst->imm.text = inst->flags & FR_ZEROED ? "fr_rt_allocate_zeroed" : "fr_rt_allocate";
    inst->flags = FR_OWNED;
    fr_append_inst(b->fn, b->block, ref);
}

static FrRef lack_of_memory(FrFailures *f, const FrBuilder *b)
{
    FrFault *fault = FR_NEW(f->unit->lasting, FrFault, 1);
    *fault = (FrFault){.builtin = "MemoryError", .span = b->span};
    return site_of(f, b->fn, fault);
}

void fr_fail_if_null(FrFailures *f, FrBuilder *b, FrRef allocated, const FrRefs *held)
{
    FrRef succeeded = fr_binary_int(b, FR_OP_NE, allocated, 0);
    go_on_if(b, succeeded, enter_chain(f, b->fn, held, lack_of_memory(f, b)));
}

FrFailure fr_branch_off(FrFailures *f, FrBuilder *b, FrRef ref)
{
    const FrInst *inst = fr_inst(b->fn, ref);
    FrBuilder failing = {.fn = b->fn, .block = fr_new_block(b->fn), .span = b->span};
    FrRef succeeded = inst->args[0], fault = inst->args[0];
    if (inst->op == FR_OP_ALLOCATE) {
        fr_call_allocator(b, ref);
        succeeded = fr_binary_int(b, FR_OP_NE, ref, 0);
        fault = lack_of_memory(f, b);
    } else if (inst->op == FR_OP_PROPAGATE) {
        succeeded = fr_binary_int(b, FR_OP_EQ, fault, 0);
    } else {
        fault = site_of(f, b->fn, inst->imm.fault);
        fault = inst->nargs > 1 ? fault_with_values(f, &failing, inst, fault) : fault;
        for (uint32_t i = 1; i < inst->nargs; i++)
            if (fr_type_of(b->fn, inst->args[i]) == fr_owner)
                FR_EMIT(&failing, KEEP, fr_void, FR_ARGS(inst->args[i]));
    }
    FrBlockId next = fr_new_block(b->fn);
    fr_inst(b->fn, fr_branch(b, succeeded, next, failing.block))->flags |= FR_LIKELY;
    b->block = next;
    return (FrFailure){failing.block, fault};
}

void fr_finish_failures(FrFailures *f, FrFunc *fn)
{
    for (uint32_t i = f->cleanups.n; i-- > 0;) {
        const FrCleanup *cleanup = f->cleanups.at[i];
        FrBuilder b = {.fn = fn, .block = cleanup->block};
        FrRef fault = cleanup->faults.at[0];
        if (cleanup->faults.n > 1)
            fault = FR_EMIT(&b, PHI, fr_pointer, .args = cleanup->faults.at,
                            .nargs = cleanup->faults.n);
        if (!cleanup->rest) {
            FR_EMIT(&b, RETURN, fr_void, FR_ARGS(fault));
            continue;
        }
        FR_EMIT(&b, RELEASE, fr_void, FR_ARGS(cleanup->owner));
        FR_PUSH(f->scratch, cleanup->rest->faults, fault);
        fr_jump(&b, cleanup->rest->block);
    }
}
