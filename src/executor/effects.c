/* What a thread's accesses, atomics and prints become on the CPU. */
#include "executor/emit.h"

static uint8_t memories_of(const FrThreadEmitter *t, const FrInst *access)
{
    return t->e->homes.memories[access->args[1]];
}

/* Threads that race have no defined outcome on a GPU either. */
static FrFlags access_flags(const FrThreadEmitter *t, const FrInst *access)
{
    if (t->e->cuts.is_in_loop[access->block])
        return access->flags;
    if (t->e->homes.has_shared_stack && memories_of(t, access) & FR_IN_LOCAL)
        return access->flags & ~FR_INDEPENDENT;
    return access->flags | FR_INDEPENDENT;
}

/* Races */

static void watch(FrThreadEmitter *t, const FrInst *original, const FrInst *copy, FrAccessKind kind)
{
    FrBlockEmitter *e = t->e;
    FrUnit *unit = e->kernel->unit;
    if (!e->kernel->is_debug || !(memories_of(t, original) & FR_IN_SHARED))
        return;
    const FrType *item = kind == FR_ACCESS_WRITES ? fr_type_of(e->fn, copy->args[2]) : copy->type;
    FrWatchedAccess *access = FR_NEW(unit->lasting, FrWatchedAccess, 1);
    *access = (FrWatchedAccess){kind, fr_size_of(item), original->span};
    if (!e->result->race_granule || access->size < e->result->race_granule)
        e->result->race_granule = access->size;
    FrRef fault = FR_EMIT(&t->b, CALL_C, fr_pointer, .imm.text = "fr_cpu_note_access",
                          FR_ARGS(e->block, fr_link(unit, e->fn, access), copy->args[1]));
    FR_EMIT(&t->b, PROPAGATE, fr_void, FR_ARGS(fault));
}

/* Locks and flags order accesses too. */
static void watch_handover(FrThreadEmitter *t, bool releases, bool acquires)
{
    if (t->e->kernel->is_debug)
        FR_EMIT(&t->b, CALL_C, fr_void, .imm.text = "fr_cpu_note_handover",
                FR_ARGS(t->e->block, fr_i64(&t->b, releases), fr_i64(&t->b, acquires)));
}

/* Atomics */

static FrRef extreme(FrBuilder *b, FrAtomic kind, FrRef old, FrRef value)
{
    bool is_min = kind == FR_ATOMIC_MIN || kind == FR_ATOMIC_NANMIN;
    FrRef wins = fr_binary(b, FR_OP_LT, is_min ? value : old, is_min ? old : value);
    if (kind == FR_ATOMIC_NANMIN || kind == FR_ATOMIC_NANMAX)
        wins = fr_binary(b, FR_OP_OR, wins, fr_binary(b, FR_OP_NE, old, old));
    return fr_select(b, wins, value, old);
}

static FrRef have_same_bits(FrBuilder *b, FrRef x, FrRef y)
{
    const FrType *bits = fr_int_type(fr_type_of(b->fn, x)->bits, false);
    x = FR_EMIT(b, BITCAST, bits, FR_ARGS(x));
    return fr_binary(b, FR_OP_EQ, x, FR_EMIT(b, BITCAST, bits, FR_ARGS(y)));
}

static FrRef updated(FrBuilder *b, const FrInst *atomic, FrRef old)
{
    FrRef value = atomic->args[atomic->nargs - 1];
    switch (atomic->imm.i) {
    case FR_ATOMIC_ADD:
        return fr_binary(b, FR_OP_ADD, old, value);
    case FR_ATOMIC_AND:
        return fr_binary(b, FR_OP_AND, old, value);
    case FR_ATOMIC_OR:
        return fr_binary(b, FR_OP_OR, old, value);
    case FR_ATOMIC_XOR:
        return fr_binary(b, FR_OP_XOR, old, value);
    case FR_ATOMIC_INCREMENT: {
        FrRef next = fr_binary_int(b, FR_OP_ADD, old, 1);
        return fr_select(b, fr_binary(b, FR_OP_LT, old, value), next, fr_zero(b->fn, atomic->type));
    }
    case FR_ATOMIC_DECREMENT: /* 0 wraps round to the largest value */
        return fr_binary(b, FR_OP_MIN, fr_binary_int(b, FR_OP_SUB, old, 1), value);
    case FR_ATOMIC_EXCHANGE:
        return value;
    case FR_ATOMIC_COMPARE_EXCHANGE:
        return fr_select(b, have_same_bits(b, old, atomic->args[2]), value, old);
    default:
        return extreme(b, (FrAtomic)atomic->imm.i, old, value);
    }
}

/* One thread of the pool runs the whole block, so its own memory needs no real atomics. */
static FrRef emit_atomic(FrThreadEmitter *t, const FrInst *original, FrInst copy)
{
    FrBuilder *b = &t->b;
    watch(t, original, &copy, FR_ACCESS_ATOMIC);
    watch_handover(t, copy.imm.i == FR_ATOMIC_EXCHANGE || copy.imm.i == FR_ATOMIC_COMPARE_EXCHANGE,
                   true);
    if (memories_of(t, original) & FR_IN_GLOBAL)
        return fr_emit(b, copy);
    FrRef old = fr_load_slot(b, copy.args[1], 0, copy.type, 0);
    fr_store_slot(b, copy.args[1], 0, updated(b, &copy, old));
    return old;
}

static void emit_print(FrUnit *unit, FrBuilder *b, const FrInst *print)
{
    FrRef slots = fr_stack(b, print->nargs);
    for (uint32_t i = 0; i < print->nargs; i++)
        fr_store_slot(b, slots, i, print->args[i]);
    FrRef site = fr_link(unit, b->fn, print->imm.fault);
    FrRef fault = FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "fr_host_print", FR_ARGS(site, slots));
    FR_EMIT(b, PROPAGATE, fr_void, FR_ARGS(fault));
}

void fr_expand_prints(FrUnit *unit, FrFunc *callee)
{
    for (FrBlockId id = 0; id < callee->blocks.n; id++) {
        FrRefs old = fr_block(callee, id)->insts;
        fr_block(callee, id)->insts = (FrRefs){0};
        FR_EACH (ref, old) {
            const FrInst *inst = fr_inst(callee, *ref);
            if (inst->op == FR_OP_PRINT)
                emit_print(unit, &(FrBuilder){.fn = callee, .block = id, .span = inst->span}, inst);
            else
                fr_append_inst(callee, id, *ref);
        }
    }
}

FrRef fr_emit_in_thread(FrThreadEmitter *t, const FrInst *original, FrInst copy)
{
    switch (copy.op) {
    case FR_OP_LOAD:
    case FR_OP_STORE:
        watch(t, original, &copy, copy.op == FR_OP_LOAD ? FR_ACCESS_READS : FR_ACCESS_WRITES);
        copy.flags = access_flags(t, original);
        break;
    case FR_OP_ATOMIC:
        return emit_atomic(t, original, copy);
    case FR_OP_FENCE:
        watch_handover(t, true, true);
        break;
    case FR_OP_SLEEP: /* a GPU, too, may sleep for no time at all */
        return 0;
    case FR_OP_PRINT:
        emit_print(t->e->kernel->unit, &t->b, &copy);
        return 0;
    default:
        break;
    }
    return fr_emit(&t->b, copy);
}
