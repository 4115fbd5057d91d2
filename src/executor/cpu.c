/* The function that runs one block: uniform values, and the control between the pieces. */
#include "executor/emit.h"
#include "opt/rewrite.h"

enum { DYNAMIC_SHARED_ALIGNMENT = 64 };

FrRef fr_block_field(FrBlockEmitter *e, FrBuilder *b, size_t offset, const FrType *type)
{
    return fr_load_slot(b, fr_offset_bytes(b, e->block, (int64_t)offset), 0, type, 0);
}

FrRef fr_uniform_value(FrBlockEmitter *e, FrRef ref)
{
    return e->values[ref] ? e->values[ref] : ref;
}

static void list_pieces(FrBlockEmitter *e)
{
    const FrPieces *cuts = &e->cuts;
    FR_EACH (id, cuts->cfg.order) {
        if (cuts->is_head[*id]) {
            e->number[*id] = e->pieces.n;
            FR_PUSH(e->scratch, e->pieces, (FrPiece){.start = fr_new_block(e->fn)});
        }
        FrPiece *piece = &e->pieces.at[e->number[cuts->head[*id]]];
        FR_PUSH(e->scratch, piece->blocks, *id);
        piece->loses_threads |= cuts->is_in_step && cuts->way_on[cuts->head[*id]] &&
                                fr_terminator(e->fn, *id)->op == FR_OP_RETURN;
    }
}

static FrPiece *piece_of(const FrBlockEmitter *e, FrBlockId id)
{
    return &e->pieces.at[e->number[e->cuts.head[id]]];
}

static bool looks_outside(const FrBlockEmitter *e, const FrPiece *piece)
{
    FR_EACH (id, piece->blocks) {
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            const FrInst *inst = fr_inst(e->fn, *ref);
            bool reads = inst->op == FR_OP_LOAD || inst->op == FR_OP_ATOMIC;
            if (inst->op == FR_OP_CALL ||
                (reads && e->homes.memories[inst->args[1]] & FR_IN_GLOBAL))
                return true;
        }
    }
    return false;
}

static FrWait wait_before(const FrBlockEmitter *e, const FrPiece *piece)
{
    FrBlockId head = piece->blocks.at[0];
    const FrInst *sync = fr_sync_at(e->fn, head);
    FrWait wait = {.looks_outside = looks_outside(e, piece)};
    if (sync) {
        FrWaitsFor whom = sync->imm.i == FR_BARRIER_GRID ? FR_WAITS_FOR_GRID : FR_WAITS_FOR_BLOCK;
        wait.whom = sync->op == FR_OP_WARP ? FR_WAITS_FOR_WARP : whom;
        wait.kind = sync->imm.i;
        wait.span = sync->span;
    } else if (e->cuts.spins_on[head]) {
        wait.whom = FR_WAITS_FOR_TURN;
        wait.span = fr_inst(e->fn, e->cuts.spins_on[head])->span;
    }
    return wait;
}

static FrCpuKernel *describe(const FrBlockEmitter *e)
{
    const FrKernel *kernel = e->kernel;
    FrWait *waits = FR_NEW(kernel->unit->lasting, FrWait, e->pieces.n);
    FrCpuKernel *result = FR_NEW(kernel->unit->lasting, FrCpuKernel, 1);
    *result = (FrCpuKernel){
        .waits = waits,
        .dynamic_shared_offset = (kernel->static_shared_bytes + DYNAMIC_SHARED_ALIGNMENT - 1) &
                                 -(int64_t)DYNAMIC_SHARED_ALIGNMENT,
        .thread_bytes = e->homes.thread_bytes,
        .has_states = !e->cuts.is_in_step,
        .syncs_grid = kernel->syncs_grid,
        .is_debug = kernel->is_debug,
    };
    FR_EACH (piece, e->pieces) {
        FrWait wait = waits[piece - e->pieces.at] = wait_before(e, piece);
        result->has_states |= piece->loses_threads || wait.whom == FR_WAITS_FOR_WARP ||
                              (wait.whom == FR_WAITS_FOR_BLOCK && wait.kind != FR_BARRIER_BLOCK);
    }
    return result;
}

static void emit_entry(FrBlockEmitter *e)
{
    FrFunc *fn = e->fn;
    FrBuilder *b = &e->b;
    FrRefs params = fn->params;
    fn->params = (FrRefs){0};
    FrRef arguments = fr_add_param(fn, fr_pointer);
    e->block = fr_add_param(fn, fr_pointer);
    for (uint32_t i = 0; i < params.n; i++) {
        const FrInst *param = fr_inst(fn, params.at[i]);
        e->values[params.at[i]] =
            fr_load_slot(b, arguments, i, param->type, param->flags & FR_EXTENT);
    }
    for (size_t i = 0; i < FR_COUNT(e->coordinates); i++)
        e->coordinates[i] = fr_block_field(
            e, b, offsetof(FrThreadBlock, coordinates) + i * sizeof(int32_t), fr_int32);
    e->shared = fr_block_field(e, b, offsetof(FrThreadBlock, shared), fr_pointer);
    e->columns = fr_block_field(e, b, offsetof(FrThreadBlock, columns), fr_pointer);
    e->capacity = fr_block_field(e, b, offsetof(FrThreadBlock, capacity), fr_int64);
    for (FrRef ref = 0; ref < e->cuts.nrefs; ref++) {
        if (fr_inst(fn, ref)->op != FR_OP_SHARED)
            continue;
        const FrShared *array = fr_inst(fn, ref)->imm.shared;
        e->values[ref] = fr_offset_bytes(
            b, e->shared, array->size ? array->offset : e->result->dynamic_shared_offset);
    }
}

static FrRef emit_uniform(FrBlockEmitter *e, const FrInst *inst)
{
    if (inst->op == FR_OP_COORDINATE)
        return e->coordinates[inst->imm.i];
    if (inst->op == FR_OP_PHI)
        return fr_add_phi(e->fn, e->b.block, inst->type);
    if (inst->op == FR_OP_BARRIER && inst->imm.i == FR_BARRIER_LEAST)
        return FR_EMIT(&e->b, CALL_C, fr_int64, .imm.text = "fr_cpu_least", FR_ARGS(e->block));
    if (inst->op == FR_OP_BARRIER)
        return inst->nargs == 0 ? 0
                                : FR_EMIT(&e->b, CALL_C, fr_int32, .imm.text = "fr_cpu_vote",
                                          FR_ARGS(e->block, fr_i64(&e->b, inst->imm.i)));
    FrInst copy = *inst;
    copy.flags &= ~FR_INDEPENDENT;
    copy.args = FR_NEW(e->scratch, FrRef, inst->nargs);
    for (uint32_t i = 0; i < inst->nargs; i++)
        copy.args[i] = fr_uniform_value(e, inst->args[i]);
    e->b.span = inst->span;
    return fr_emit(&e->b, copy);
}

static void emit_uniform_values(FrBlockEmitter *e, const FrBlockIds *blocks)
{
    FR_EACH (id, *blocks) {
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            const FrInst *inst = fr_inst(e->fn, *ref);
            if (e->cuts.is_uniform[*ref] && inst->op != FR_OP_BRANCH && !e->values[*ref])
                e->values[*ref] = emit_uniform(e, inst);
        }
    }
}

/* Threads in step */

static void begin_with_uniform_phis(FrBlockEmitter *e, const FrPiece *piece)
{
    FrBlockId head = piece->blocks.at[0];
    e->b.block = piece->start;
    for (uint32_t i = 0, count = fr_count_phis(e->fn, head); i < count; i++) {
        FrRef phi = fr_block(e->fn, head)->insts.at[i];
        if (e->cuts.is_uniform[phi])
            e->values[phi] = emit_uniform(e, fr_inst(e->fn, phi));
    }
}

static void jump_to_piece(FrBlockEmitter *e, FrBlockId from, FrBlockId head)
{
    uint32_t edge = fr_pred_index(e->fn, head, from);
    for (uint32_t i = 0, count = fr_count_phis(e->fn, head); i < count; i++) {
        FrRef phi = fr_block(e->fn, head)->insts.at[i];
        if (e->cuts.is_uniform[phi])
            fr_add_operand(e->fn, e->values[phi],
                           fr_uniform_value(e, fr_inst(e->fn, phi)->args[edge]));
    }
    fr_inst(e->fn, fr_jump(&e->b, piece_of(e, head)->start))->flags |= FR_SCALAR_LOOP;
}

static void return_if_all_exited(FrBlockEmitter *e)
{
    FrBuilder done = {.fn = e->fn, .block = fr_new_block(e->fn)};
    FrBlockId next = fr_new_block(e->fn);
    FrRef has_live =
        FR_EMIT(&e->b, CALL_C, fr_int64, .imm.text = "fr_cpu_keep_survivors", FR_ARGS(e->block));
    fr_branch(&e->b, fr_convert(&e->b, has_live, fr_bool), next, done.block);
    fr_return_success(&done);
    e->b.block = next;
}

/* All of a piece's edges to heads lead the same way, so the first one will do. */
static void leave_piece(FrBlockEmitter *e, const FrPiece *piece)
{
    FR_EACH (id, piece->blocks) {
        const FrBlock *block = fr_block(e->fn, *id);
        if (block->nsuccs == 0 || !e->cuts.is_head[block->succs[0]] ||
            (block->nsuccs == 2 && !e->cuts.is_head[block->succs[1]]))
            continue;
        if (piece->loses_threads)
            return_if_all_exited(e);
        if (block->nsuccs == 1)
            jump_to_piece(e, *id, block->succs[0]);
        else
            fr_branch(&e->b, fr_uniform_value(e, fr_terminator(e->fn, *id)->args[0]),
                      piece_of(e, block->succs[0])->start, piece_of(e, block->succs[1])->start);
        return;
    }
    fr_return_success(&e->b);
}

static void emit_in_step(FrBlockEmitter *e)
{
    fr_jump(&e->b, e->pieces.at[0].start);
    FR_EACH (piece, e->pieces)
        begin_with_uniform_phis(e, piece);
    FR_EACH (piece, e->pieces) {
        const FrInst *sync = fr_sync_at(e->fn, piece->blocks.at[0]);
        e->b.block = piece->start;
        if (sync && sync->op == FR_OP_WARP && sync->imm.i != FR_WARP_SYNC)
            FR_EMIT(&e->b, CALL_C, fr_void, .imm.text = "fr_cpu_exchange_in_warps",
                    FR_ARGS(e->block, fr_i64(&e->b, sync->imm.i)));
        emit_uniform_values(e, &piece->blocks);
        fr_emit_thread_loop(e, piece);
        leave_piece(e, piece);
    }
}

/* Threads with states of their own */

static void emit_scheduled(FrBlockEmitter *e)
{
    FrBlockId dispatch = fr_new_block(e->fn), again = fr_new_block(e->fn);
    emit_uniform_values(e, &e->cuts.cfg.order);
    fr_jump(&e->b, dispatch);
    FrBuilder b = {.fn = e->fn, .block = again};
    fr_inst(e->fn, fr_jump(&b, dispatch))->flags |= FR_SCALAR_LOOP;

    b.block = dispatch;
    FrRef next = FR_EMIT(&b, CALL_C, fr_int64, .imm.text = "fr_cpu_next_piece", FR_ARGS(e->block));
    FR_EACH (piece, e->pieces) {
        FrBlockId otherwise = fr_new_block(e->fn);
        fr_branch(&b, fr_binary_int(&b, FR_OP_EQ, next, piece - e->pieces.at), piece->start,
                  otherwise);
        b.block = otherwise;
        e->b.block = piece->start;
        fr_emit_thread_loop(e, piece);
        fr_jump(&e->b, again);
    }
    fr_return_success(&b);
}

const FrCpuKernel *fr_kernel_for_cpu(const FrKernel *kernel, FrArena *scratch)
{
    FrFunc *fn = kernel->unit->funcs.at[0];
    FrBlockEmitter e = {.kernel = kernel, .fn = fn, .scratch = scratch};
    e.cuts = fr_cut_kernel(kernel, scratch);
    e.homes = fr_find_homes(&e.cuts);
    e.number = FR_NEW(scratch, uint32_t, e.cuts.nblocks);
    e.copies = FR_NEW(scratch, FrBlockId, e.cuts.nblocks);
    e.values = FR_NEW(scratch, FrRef, e.cuts.nrefs);
    e.stamps = FR_NEW(scratch, const FrPiece *, e.cuts.nrefs);
    list_pieces(&e);
    e.result = describe(&e);

    FrBlockId entry = fr_new_block(fn);
    e.b = (FrBuilder){.fn = fn, .block = entry};
    emit_entry(&e);
    if (e.cuts.is_in_step)
        emit_in_step(&e);
    else
        emit_scheduled(&e);

    for (FrBlockId id = 0; id < e.cuts.nblocks; id++)
        *fr_block(fn, id) = (FrBlock){0};
    fr_jump(&(FrBuilder){.fn = fn, .block = 0}, entry);
    fn->is_exported = true;
    for (uint32_t i = 1; i < kernel->unit->funcs.n; i++)
        fr_expand_prints(kernel->unit, kernel->unit->funcs.at[i]);
    return e.result;
}
