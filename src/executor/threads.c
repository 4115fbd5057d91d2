/* One piece as a loop over runs of threads, and over x inside that. */
#include "executor/emit.h"
#include "opt/rewrite.h"

/* Columns */

static FrRef place_in_column(FrThreadEmitter *t, FrBuilder *b, int64_t column, int64_t size)
{
    FrRef start = fr_offset(b, t->e->columns, t->e->capacity, fr_i64(b, column));
    return fr_offset(b, start, t->index, fr_i64(b, size));
}

static FrRef load_column(FrThreadEmitter *t, FrBuilder *b, int64_t column, const FrType *type)
{
    return fr_load_slot(b, place_in_column(t, b, column, fr_size_of(type)), 0, type,
                        FR_INDEPENDENT);
}

static void store_column(FrThreadEmitter *t, int64_t column, FrRef value)
{
    FrBuilder *b = &t->b;
    FrRef place = place_in_column(t, b, column, fr_size_of(fr_type_of(b->fn, value)));
    FR_EMIT(b, STORE, fr_void, .flags = FR_INDEPENDENT,
            FR_ARGS(fr_zero(b->fn, fr_owner), place, value));
}

static void set_state(FrThreadEmitter *t, int64_t state)
{
    store_column(t, FR_STATE_COLUMN, fr_int(t->b.fn, fr_int32, state));
}

static FrRef to_bits(FrBuilder *b, FrRef value)
{
    const FrType *type = fr_type_of(b->fn, value);
    if (type->kind == FR_FLOAT)
        value = FR_EMIT(b, BITCAST, fr_int_type(type->bits, false), FR_ARGS(value));
    return fr_convert(b, value, fr_uint64);
}

static FrRef from_bits(FrBuilder *b, FrRef bits, const FrType *type)
{
    if (type->kind != FR_FLOAT)
        return fr_convert(b, bits, type);
    return FR_EMIT(b, BITCAST, type, FR_ARGS(fr_convert(b, bits, fr_int_type(type->bits, false))));
}

/* Values */

static FrRef value_of(FrThreadEmitter *t, FrRef ref);

static FrRef define(FrThreadEmitter *t, FrRef ref, FrRef value)
{
    t->e->stamps[ref] = t->piece;
    return t->e->values[ref] = value;
}

static FrInst copy_of(FrThreadEmitter *t, const FrInst *inst)
{
    FrInst copy = *inst;
    copy.args = FR_NEW(t->e->scratch, FrRef, inst->nargs);
    for (uint32_t i = 0; i < inst->nargs; i++)
        copy.args[i] = value_of(t, inst->args[i]);
    return copy;
}

static FrRef coordinate(FrThreadEmitter *t, int64_t which)
{
    FrRef wide = which == FR_LANE ? fr_binary_int(&t->top, FR_OP_AND, t->index, FR_WARP_SIZE - 1)
                                  : t->position[which - FR_THREAD_X];
    return FR_EMIT(&t->top, CONVERT, fr_int32, .flags = FR_NO_WRAP, FR_ARGS(wide));
}

static FrRef fetch(FrThreadEmitter *t, FrRef ref)
{
    const FrInst *inst = fr_inst(t->e->fn, ref);
    int64_t column = t->e->homes.column[ref];
    if (inst->op == FR_OP_STACK)
        return column ? place_in_column(t, &t->top, column, inst->imm.i * (int64_t)sizeof(FrSlot))
                      : ref;
    if (column)
        return load_column(t, &t->top, column, inst->type);
    if (inst->op == FR_OP_COORDINATE)
        return coordinate(t, inst->imm.i);
    return fr_emit(&t->top, copy_of(t, inst));
}

static FrRef value_of(FrThreadEmitter *t, FrRef ref)
{
    if (t->e->cuts.is_uniform[ref])
        return fr_uniform_value(t->e, ref);
    return t->e->stamps[ref] == t->piece ? t->e->values[ref] : define(t, ref, fetch(t, ref));
}

/* Leaving the piece */

static void send_operands(FrThreadEmitter *t, const FrInst *sync)
{
    uint32_t at = 0;
    if (sync->op == FR_OP_WARP && at < sync->nargs)
        store_column(t, FR_MASK_COLUMN, value_of(t, sync->args[at++]));
    if (at < sync->nargs)
        store_column(t, FR_SENT_COLUMN, to_bits(&t->b, value_of(t, sync->args[at++])));
    if (at < sync->nargs)
        store_column(t, FR_LANE_COLUMN, value_of(t, sync->args[at]));
}

/* Threads in step need not meet for a plain barrier, or a warp's. */
static bool sends_operands(const FrBlockEmitter *e, const FrInst *sync)
{
    return sync && sync->nargs > 0 &&
           !(e->cuts.is_in_step && sync->op == FR_OP_WARP && sync->imm.i == FR_WARP_SYNC);
}

/* What the edge must store in the column of the head's phi, or 0. */
static FrRef brought_to(const FrBlockEmitter *e, FrBlockId from, FrRef phi)
{
    const FrInst *inst = fr_inst(e->fn, phi);
    FrRef operand = inst->args[fr_pred_index(e->fn, inst->block, from)];
    return e->cuts.is_uniform[phi] || operand == phi ? 0 : operand;
}

static void go_to_head(FrThreadEmitter *t, FrBlockId from, FrBlockId head)
{
    FrBlockEmitter *e = t->e;
    for (uint32_t i = 0, count = fr_count_phis(e->fn, head); i < count; i++) {
        FrRef phi = fr_block(e->fn, head)->insts.at[i], operand = brought_to(e, from, phi);
        if (operand)
            store_column(t, e->homes.column[phi], value_of(t, operand));
    }
    if (sends_operands(e, fr_sync_at(e->fn, head)))
        send_operands(t, fr_sync_at(e->fn, head));
    if (!e->cuts.is_in_step) {
        bool waits = e->result->waits[e->number[head]].whom != FR_WAITS_FOR_NOTHING;
        set_state(t, e->number[head] + (waits ? FR_WAITING : 0));
    }
}

/* Not where they are defined, since that may be in a loop. */
static void store_kept_values(FrThreadEmitter *t, FrBlockId from)
{
    const FrBlockEmitter *e = t->e;
    FR_EACH (ref, t->kept)
        if (fr_dominates(&e->cuts.cfg, fr_inst(e->fn, *ref)->block, from))
            store_column(t, e->homes.column[*ref], e->values[*ref]);
}

static void leave_body(FrThreadEmitter *t, FrBlockId from, FrOp how)
{
    FrBlockEmitter *e = t->e;
    if (how != FR_OP_RETURN) {
        store_kept_values(t, from);
        if (how == FR_OP_JUMP)
            go_to_head(t, from, fr_block(e->fn, from)->succs[0]);
        if (t->piece->loses_threads)
            FR_PUSH(e->scratch, t->survivors, t->b.block);
    } else if (!e->cuts.is_in_step) {
        set_state(t, FR_EXITED);
    }
    fr_jump(&t->b, t->latch);
}

static void emit_terminator(FrThreadEmitter *t, FrBlockId id, FrRef ref)
{
    FrBlockEmitter *e = t->e;
    const FrInst *inst = fr_inst(e->fn, ref);
    const FrBlockId *succs = fr_block(e->fn, id)->succs;
    if (inst->op == FR_OP_UNREACHABLE) {
        FR_EMIT(&t->b, UNREACHABLE, fr_void);
    } else if (inst->op == FR_OP_BRANCH && !e->cuts.is_uniform[ref]) {
        FrRef condition = value_of(t, inst->args[0]);
        FrRef branch = fr_branch(&t->b, condition, e->copies[succs[0]], e->copies[succs[1]]);
        fr_inst(e->fn, branch)->flags = inst->flags;
    } else if (inst->op == FR_OP_JUMP && !e->cuts.is_head[succs[0]]) {
        fr_inst(e->fn, fr_jump(&t->b, e->copies[succs[0]]))->flags =
            e->cuts.unrolls[id] ? FR_UNROLLED : inst->flags;
    } else {
        leave_body(t, id, inst->op);
    }
}

/* The body */

static FrRef emit_varying(FrThreadEmitter *t, const FrInst *inst)
{
    if (inst->op == FR_OP_COORDINATE)
        return coordinate(t, inst->imm.i);
    if (inst->op == FR_OP_PHI)
        return fr_add_phi(t->b.fn, t->b.block, inst->type);
    if (!(fr_op_info[inst->op].effects & FR_SYNCS))
        return fr_emit_in_thread(t, inst, copy_of(t, inst));
    if (inst->type == fr_void)
        return 0;
    return from_bits(&t->b, load_column(t, &t->b, FR_RESULT_COLUMN, fr_uint64), inst->type);
}

static bool comes_from_outside(const FrBlockEmitter *e, FrRef ref)
{
    const FrInst *inst = fr_inst(e->fn, ref);
    return e->cuts.is_uniform[ref] || (inst->op == FR_OP_PHI && e->cuts.is_head[inst->block]);
}

static void copy_block(FrThreadEmitter *t, FrBlockId id)
{
    FrBlockEmitter *e = t->e;
    const FrRefs *insts = &fr_block(e->fn, id)->insts;
    t->b.block = e->copies[id];
    for (uint32_t i = 0; i + 1 < insts->n; i++) {
        FrRef ref = insts->at[i];
        if (comes_from_outside(e, ref))
            continue;
        t->b.span = fr_inst(e->fn, ref)->span;
        define(t, ref, emit_varying(t, fr_inst(e->fn, ref)));
        if (e->homes.column[ref])
            FR_PUSH(e->scratch, t->kept, ref);
    }
    emit_terminator(t, id, insts->at[insts->n - 1]);
}

static void complete_phis(FrThreadEmitter *t, FrBlockId id)
{
    FrBlockEmitter *e = t->e;
    const FrBlock *block = fr_block(e->fn, id);
    for (uint32_t i = 0, count = fr_count_phis(e->fn, id); i < count; i++) {
        FrInst *phi = fr_inst(e->fn, e->values[block->insts.at[i]]);
        phi->nargs = block->preds.n;
        phi->args = FR_NEW(e->fn->arena, FrRef, phi->nargs);
        for (uint32_t k = 0; k < phi->nargs; k++)
            phi->args[fr_pred_index(e->fn, e->copies[id], e->copies[block->preds.at[k]])] =
                value_of(t, fr_inst(e->fn, block->insts.at[i])->args[k]);
    }
}

static void emit_body(FrThreadEmitter *t)
{
    FrBlockEmitter *e = t->e;
    const FrBlockIds *blocks = &t->piece->blocks;
    if (e->kernel->is_debug)
        fr_store_slot(&t->top, fr_offset_bytes(&t->top, e->block, offsetof(FrThreadBlock, thread)),
                      0, t->index);
    FR_EACH (id, *blocks)
        e->copies[*id] = fr_new_block(e->fn);
    FR_EACH (id, *blocks)
        copy_block(t, *id);
    for (uint32_t i = 1; i < blocks->n; i++)
        complete_phis(t, blocks->at[i]);
    fr_jump(&t->top, e->copies[blocks->at[0]]);
}

static bool stores_on_leaving(const FrBlockEmitter *e, FrBlockId from)
{
    const FrBlock *block = fr_block(e->fn, from);
    if (block->nsuccs != 1 || !e->cuts.is_head[block->succs[0]])
        return false;
    FrBlockId head = block->succs[0];
    for (uint32_t i = 0, count = fr_count_phis(e->fn, head); i < count; i++)
        if (brought_to(e, from, fr_block(e->fn, head)->insts.at[i]))
            return true;
    return sends_operands(e, fr_sync_at(e->fn, head));
}

static bool has_work(const FrBlockEmitter *e, const FrPiece *piece)
{
    if (!e->cuts.is_in_step || piece->loses_threads)
        return true;
    FR_EACH (id, piece->blocks) {
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            unsigned effects = fr_op_info[fr_inst(e->fn, *ref)->op].effects;
            bool acts = effects & (FR_WRITES | FR_RAISES) && !(effects & FR_SYNCS);
            if (!comes_from_outside(e, *ref) && (acts || e->homes.column[*ref]))
                return true;
        }
        if (stores_on_leaving(e, *id))
            return true;
    }
    return false;
}

/* The loops */

/* The column starts out false, so a thread that a guard keeps out of the loop has exited too. */
static void record_survival(FrThreadEmitter *t)
{
    FrFunc *fn = t->e->fn;
    FrRef survived = fr_add_phi(fn, t->latch, fr_bool);
    FR_EACH (pred, fr_block(fn, t->latch)->preds)
        fr_add_operand(fn, survived, fr_int(fn, fr_bool, fr_is_listed(&t->survivors, *pred)));
    store_column(t, FR_SURVIVED_COLUMN, survived);
}

static FrRef field_of_run(FrBuilder *b, FrRef run, size_t offset)
{
    FrRef field = fr_load_slot(b, fr_offset_bytes(b, run, (int64_t)offset), 0, fr_int32, 0);
    return fr_convert(b, field, fr_int64);
}

/* The loop is closed last, since its body decides its bounds. */
static void emit_run(FrBlockEmitter *e, const FrPiece *piece, FrRef run)
{
    FrFunc *fn = e->fn;
    FrBuilder *b = &e->b, header = {.fn = fn, .block = fr_new_block(fn)};
    FrThreadEmitter t = {.e = e, .piece = piece, .top = {.fn = fn}, .b = {.fn = fn}};
    FrThreadRange range = {0};
    FrRef row_start = field_of_run(b, run, offsetof(FrRun, row_start));
    t.position[1] = field_of_run(b, run, offsetof(FrRun, y));
    t.position[2] = field_of_run(b, run, offsetof(FrRun, z));
    range.start = field_of_run(b, run, offsetof(FrRun, start));
    range.stop = field_of_run(b, run, offsetof(FrRun, stop));
    range.x = t.position[0] = fr_add_phi(fn, header.block, fr_int64);
    range.body = t.top.block = fr_new_block(fn);
    range.latch = t.latch = fr_new_block(fn);
    t.index = fr_exact(&t.top, FR_OP_ADD, row_start, range.x);
    emit_body(&t);
    range.survivors = t.survivors;
    fr_narrow_to_guards(b, &range);

    t.b.block = t.latch;
    if (piece->loses_threads)
        record_survival(&t);
    fr_jump(b, header.block);
    fr_add_operand(fn, range.x, range.start);
    fr_add_operand(fn, range.x, fr_exact(&t.b, FR_OP_ADD, range.x, fr_i64(b, 1)));
    fr_inst(fn, fr_jump(&t.b, header.block))->flags =
        FR_BUILT_IN | (e->kernel->is_debug ? FR_SCALAR_LOOP : FR_INDEPENDENT | FR_SHORT_LOOP);
    b->block = fr_new_block(fn);
    fr_branch(&header, fr_binary(&header, FR_OP_LT, range.x, range.stop), range.body, b->block);
}

void fr_emit_thread_loop(FrBlockEmitter *e, const FrPiece *piece)
{
    if (!has_work(e, piece))
        return;
    FrBuilder *b = &e->b;
    FrRef runs = fr_block_field(e, b, offsetof(FrThreadBlock, runs), fr_pointer);
    FrRef count = fr_block_field(e, b, offsetof(FrThreadBlock, nruns), fr_int64);
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), count, NULL, 0);
    emit_run(e, piece, fr_offset(b, runs, loop.cursor, fr_i64(b, sizeof(FrRun))));
    fr_end_loop(b, &loop, NULL, FR_SCALAR_LOOP);
}
